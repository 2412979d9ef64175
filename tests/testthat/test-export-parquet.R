# The tables' contents are tested in Rust, and against DuckDB by scripts/test-parquet.

test_that("each table has a folder, and each rank its files", {
  folder <- to_parquet(prof_example("halo-4-otf2"))
  expect_setequal(contents(folder), c("about.txt", "collectives", "messages", "paths", "states"))
  expect_equal(contents(file.path(folder, "states")), paste0("rank_block=", 0:3))
  for (file in file.path(folder, names(checksums(folder)))) {
    expect_equal(readChar(file, 4, useBytes = TRUE), "PAR1")
  }
  about <- read.dcf(file.path(folder, "about.txt"))[1, ]
  expect_equal(about[c("profiler", "processes")], c(profiler = "otf2", processes = "4"))
})

test_that("a path and its trace in memory give the same files, however it is cut", {
  withr::local_options(mpiprof.portion_size = 1)
  for (name in c("subcomm-4-otf2", "halo-4.clog2", "halo-4.slog")) {
    streamed <- to_parquet(prof_example(name))
    expect_equal(checksums(streamed), checksums(to_parquet(read_sample(name))), info = name)
  }
})

test_that("a damaged trace is exported with a warning, and the folder says so", {
  folder <- withr::local_tempfile()
  file <- fixture("crashed-rank0.clog2.xz")
  expect_warning(prof_export(file, folder, "parquet"), class = "mpiprof_warning")
  expect_match(readLines(file.path(folder, "about.txt")), "^problem: ", all = FALSE)
})

test_that("nothing is replaced, and a failure leaves nothing", {
  parent <- withr::local_tempdir()
  path <- prof_example("halo-4.clog2")
  own <- file.path(parent, "own.txt")
  writeLines("mine", own)
  for (taken in c(parent, own, file.path(parent, "no", "folder"))) {
    expect_error(prof_export(path, taken, "parquet"), "Cannot write", class = "mpiprof_error_io")
  }
  for (no_trace in list(prof_example("halo-4.mpiP"), read_sample("halo-4.mpiP"), own, 1)) {
    expect_error(prof_export(no_trace, file.path(parent, "*"), "parquet"), class = "mpiprof_error")
  }
  expect_equal(contents(parent), "own.txt")
  expect_equal(readLines(own), "mine")

  empty <- withr::local_tempdir()
  expect_length(contents(prof_export(path, empty, "parquet")), 5)
})

test_that("an export that is interrupted just before its end leaves nothing", {
  parent <- withr::local_tempdir()
  # The name is written to `about.txt`, when all tables are complete.
  x <- read_sample("halo-4.clog2")
  attr(x, "mpiprof")$metadata$file <- structure("run", class = "mpiprof_interrupting")
  seen <- NULL
  registerS3method("toString", "mpiprof_interrupting", function(...) {
    seen <<- contents(parent)
    rlang::interrupt()
  })
  folder <- file.path(parent, "run")
  expect_equal(tryCatch(prof_export(x, folder, "parquet"), interrupt = function(i) "stop"), "stop")
  expect_match(seen, "^run-incomplete-")
  expect_length(contents(parent), 0)
})

test_that("an empty folder of one's own is filled without a change to its parent", {
  parent <- withr::local_tempdir()
  own <- file.path(parent, "own")
  dir.create(own)
  # Permissions do not bind root, but the parent's time shows any entry that came or went.
  Sys.setFileTime(parent, "2001-01-01")
  Sys.chmod(parent, "555")
  withr::defer(Sys.chmod(parent, "755"))
  prof_export(prof_example("halo-4.clog2"), own, "parquet")
  expect_true("about.txt" %in% contents(own))
  expect_equal(format(file.mtime(parent), "%Y"), "2001")
})

test_that("a disk that fills at about.txt gives an error and no folder", {
  skip_if_not(file.exists("/dev/full"), "the system has no device that is always full")
  parent <- withr::local_tempdir()
  x <- read_sample("halo-4.clog2")
  # The name is worded when all tables are complete, and just before about.txt is written.
  attr(x, "mpiprof")$metadata$file <- structure("run", class = "mpiprof_filling")
  registerS3method("toString", "mpiprof_filling", function(...) {
    file.symlink("/dev/full", file.path(parent, contents(parent), "about.txt"))
    "run"
  })
  expect_error(
    prof_export(x, file.path(parent, "run"), "parquet"), "^Cannot write .* disk may be full",
    class = "mpiprof_error_io"
  )
  expect_length(contents(parent), 0)
})
