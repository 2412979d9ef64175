report <- sample_members("halo-4.mpiP")
archivers <- list(tar = tar_bytes, zip = zip_bytes)

test_that("every sample is read from a tar and from a zip archive", {
  for (name in grep("halo", prof_example(), value = TRUE)) {
    members <- c(list(README = as_bytes("A run.")), sample_members(name, file.path("job/7", name)))
    clean <- quietly(read_sample(name))
    for (archiver in archivers) {
      x <- quietly(read_copy(archiver(members)))
      expect_same_run(x, clean, label = name)
      expect_identical(prof_problems(x)$Message, prof_problems(clean)$Message)
    }
  }
})

test_that("an archive may be compressed, inside another, or come from a connection", {
  clean <- read_sample("halo-4-otf2")
  tar <- tar_bytes(sample_members("halo-4-otf2"))
  for (compressor in list(gzfile, bzfile, xzfile)) {
    expect_same_run(expect_silent(read_copy(packed(tar, compressor))), clean)
  }
  mailed <- zip_bytes(list(run.tgz = packed(tar, gzfile)))
  expect_same_run(read_copy(mailed), clean)
  expect_same_run(read.prof(withr::local_connection(rawConnection(mailed))), clean)
  expect_same_run(parse.prof(structure(tar, class = "otf2")), clean)
  expect_error(read_copy(tar_bytes(list(mailed = mailed))), "Unpack", class = "mpiprof_error")
})

test_that("what R's own tar() writes is read, also in part", {
  archive <- withr::local_tempfile()
  withr::with_dir(
    dirname(prof_example("halo-4-paraver")),
    utils::tar(archive, "halo-4-paraver", compression = "gzip", tar = "internal")
  )
  part <- read.prof(archive, ranks = 1:2, from = 1.3)
  expect_same_run(part, prof_filter(read_sample("halo-4-paraver"), ranks = 1:2, from = 1.3))
})

test_that("no member's name leads out of the scratch space", {
  outside <- withr::local_tempdir()
  names <- c(file.path(outside, "a"), paste0(c("../", "x/../../", "..\\"), basename(outside), "/a"))
  before <- list.files(tempdir(), all.files = TRUE)
  for (name in names[nchar(names) < 100]) {
    for (archive in lapply(archivers, do.call, list(stats::setNames(report, name)))) {
      expect_same_run(parse.prof(structure(archive, class = "mpip")), read_sample("halo-4.mpiP"))
    }
  }
  expect_identical(list.files(outside), character())
  expect_identical(list.files(tempdir(), all.files = TRUE), before)
})

test_that("no link is written or read through", {
  outside <- local_members(c(report, list(kept = "as it was")))
  link <- function(name, type, to) tar_entry(name, type = type, target = to)
  for (target in c(outside, file.path("..", basename(outside)))) {
    links <- c(link("door", "2", target), link("kept", "1", file.path(target, "kept")))
    members <- list("door/new" = as_bytes("x"), kept = as_bytes("x"))
    expect_error(read_copy(tar_bytes(members, links)), "without the output")
    for (type in c("1", "2")) {
      archive <- tar_bytes(list(), link("run", type, file.path(target, "halo-4.mpiP")))
      expect_error(read_copy(archive), "without the output")
    }
  }
  expect_setequal(list.files(outside), c("halo-4.mpiP", "kept"))
  expect_identical(readLines(file.path(outside, "kept")), "as it was")
})

test_that("a link to another member works", {
  members <- sample_members("halo-4-paraver", "run")
  names(members)[endsWith(names(members), ".pcf")] <- "shared/labels"
  for (link in list(c("1", "shared/labels"), c("2", "../shared/labels"))) {
    archive <- tar_bytes(members, tar_entry("run/halo-4.pcf", type = link[1], target = link[2]))
    expect_same_run(read_copy(archive), read_sample("halo-4-paraver"))
  }
})

test_that("the limit on unpacked size holds for all members together", {
  withr::local_options(mpiprof.max_unpacked_bytes = 1e5)
  members <- c(report, list(a = raw(6e4), b = raw(6e4)))
  for (archive in list(zip_bytes(members), packed(tar_bytes(members), gzfile))) {
    expect_error(read_copy(archive), "max_unpacked_bytes", class = "mpiprof_error_limit")
  }
  expect_identical(nrow(read_copy(zip_bytes(members[1:2]))), 32L)
  copies <- unlist(lapply(letters, tar_entry, type = "1", target = "a"))
  expect_error(read_copy(tar_bytes(members[1:2], copies)), class = "mpiprof_error_limit")
})

test_that("an archive that is cut short gives what came before the cut", {
  members <- c(report, list(noise = as.raw(seq_len(5e4)^2 %/% 7 %% 251)))
  tar <- tar_bytes(members)
  cuts <- list(
    head(tar, -3000), head(tar, 512 * (1 + ceiling(length(report[[1]]) / 512))),
    head(packed(tar, gzfile), -100), head(zip_bytes(members), -300)
  )
  for (archive in cuts) {
    x <- expect_problem(read_copy(archive), "broken archive")
    expect_same_run(x, read_sample("halo-4.mpiP"))
  }
  expect_error(read_copy(head(tar, 512)), "cut short", class = "mpiprof_error_archive")
  expect_error(read_copy("PK\003\004"), "cut short", class = "mpiprof_error_archive")
})

test_that("a zip member with a wrong checksum is not used", {
  archive <- zip_bytes(sample_members("halo-4-tau"))
  archive[300] <- xor(archive[300], as.raw(1))
  x <- expect_problem(read_copy(archive), c("broken archive", "missing ranks"))
  expect_setequal(x$Rank, 1:3)
})

test_that("zeros after compressed data are ignored, and anything else is not", {
  for (path in matching_paths(fixture("padded/*"))) {
    expect_identical(nrow(expect_silent(read.prof(path))), 4L)
  }
  halves <- split(report[[1]], seq_along(report[[1]]) > 3000)
  for (compressor in list(gzfile, bzfile, xzfile)) {
    padded <- unlist(lapply(halves, function(half) c(packed(half, compressor), raw(10240))))
    expect_same_run(expect_silent(read_copy(unname(padded))), read_sample("halo-4.mpiP"))
    expect_error(read_copy(c(unname(padded), as_bytes(letters))), class = "mpiprof_error_archive")
  }
})

test_that("an xz header does not get the memory that it claims", {
  skip_if_not(file.exists("/proc/self/status"))
  archive <- sound <- packed(report[[1]], xzfile)
  # The block's header now asks for a dictionary of 4 GiB. A gzip file ends with the same checksum.
  expect_identical(archive[13:16], as.raw(c(2, 0, 0x21, 1)))
  archive[17] <- as.raw(40)
  archive[21:24] <- tail(packed(archive[13:20], gzfile), 8)[1:4]
  peak_bytes <- function() {
    1024 * as.double(gsub("\\D", "", grep("^VmPeak", readLines("/proc/self/status"), value = TRUE)))
  }
  path <- local_copy(archive)
  # A forked child starts with a new peak, which any read raises.
  outcome <- parallel::mccollect(parallel::mcparallel({
    read_copy(sound)
    before <- peak_bytes()
    c(rows = nrow(read.prof(path)), growth = peak_bytes() - before)
  }))[[1]]
  expect_identical(outcome[["rows"]], 32)
  expect_lt(outcome[["growth"]], 2^30)
})

test_that("a member that is only named like one of Cube's does not make an archive a report", {
  run <- sample_members("halo-4.mpiP")
  input <- list("1.data" = as_bytes("1 2 3"), "1.index" = as_bytes("1"))
  for (members in list(c(input, run), c(run, input))) {
    expect_same_run(read_copy(tar_bytes(members)), read_sample("halo-4.mpiP"))
  }
})

test_that("every sample is read from archives as macOS and Windows make them", {
  resource_fork <- c(as.raw(c(0, 5, 0x16, 7, 0, 2, 0, 0)), charToRaw("Mac OS X"), raw(200))
  for (name in grep("halo", prof_example(), value = TRUE)) {
    members <- sample_members(name, file.path("my run", name))
    twins <- lapply(members, function(member) resource_fork)
    names(twins) <- sub("([^/]*)$", "._\\1", names(members))
    renamed <- function(files, ...) stats::setNames(files, gsub(..., x = names(files)))
    archives <- list(
      tar_bytes(c(twins, members)), zip_bytes(c(members, renamed(twins, "^my", "__MACOSX/my"))),
      zip_bytes(renamed(members, "/", "\\\\"))
    )
    for (archive in archives) {
      expect_same_run(quietly(read_copy(archive)), quietly(read_sample(name)), label = name)
    }
  }
})
