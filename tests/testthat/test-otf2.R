read_corners <- function() quietly(read.prof(local_otf2("corners-4-otf2")))

states_of_ranks <- function(x, ranks) {
  bare_columns(x, c("Routine", "Rank", "Start", "End", "Time"), x$Rank %in% ranks)
}

test_that("the anchor and its folder give the same run", {
  folder <- prof_example("halo-4-otf2")
  x <- expect_silent(read.prof(file.path(folder, "traces.otf2")))
  expect_identical(states_of_ranks(x, 0:3), states_of_ranks(read.prof(folder), 0:3))
  expect_identical(nrow(x), 352L)
  expect_match(attr(x, "Metadata")$creator, "Score-P")
})

test_that("peers are world ranks on every kind of communicator", {
  messages <- prof_messages(read_corners())
  messages <- messages[!is.na(messages$Received), ]
  expect_identical(
    bare_columns(messages, c("Tag", "From", "To"), order(messages$Tag)),
    list(Tag = c(1:5, 5L), From = c(0L, 1L, 3L, 0L, 0L, 0L), To = c(0L, 3L, 1L, 1L, 2L, 2L))
  )
})

test_that("receives match in the order in which they were posted", {
  messages <- prof_messages(read_corners())
  twins <- messages[messages$Tag == 5, ]
  expect_identical(twins$Bytes[order(twins$Sent)], c(500, 5 * 2^30))
  expect_identical(twins$Bytes[order(twins$Received)], c(5 * 2^30, 500))
})

test_that("a cancelled send is none, and chunks and clock offsets are followed", {
  x <- expect_problem(
    read.prof(local_otf2("corners-4-otf2")),
    c("open states", "unmatched messages")
  )
  expect_identical(nrow(prof_messages(x)), 7L)
  expect_identical(sum(x$Data.Sent), sum(prof_messages(x)$Bytes))
  expect_identical(sum(!is.na(x$Time)), 12028L)
  expect_equal(sum(x$End - x$Start, na.rm = TRUE), 0.843208)
})

test_that("a message knows the four calls that carried it", {
  x <- read_sample("halo-4-otf2")
  rows <- prof_tables(x)$messages[c("Sent.In", "Completed.In", "Posted.In", "Received.In")]
  expect_identical(
    unname(vapply(rows, function(row) unique(x$Routine[row]), "")),
    c("MPI_Isend", "MPI_Waitall", "MPI_Irecv", "MPI_Waitall")
  )
})

test_that("EZTrace's calls are MPI, and its missing receives are explained", {
  x <- expect_problem(read.prof(local_otf2("eztrace-halo-4-otf2")), "unmatched messages")
  expect_identical(sum(x$Routine == "MPI_Isend" & x$Group == "MPI"), 80L)
  expect_match(prof_problems(x)$Message, "EZTrace")
})

test_that("SIONlib containers and compressed archives are refused", {
  refusals <- list(list(offset = 28, text = "SIONlib"), list(offset = 29, text = "compressed"))
  for (refusal in refusals) {
    anchor <- file.path(local_otf2("halo-4-otf2"), "traces.otf2")
    edit_bytes(anchor, function(bytes) overwrite_at(bytes, refusal$offset, as.raw(2)))
    expect_error(read.prof(anchor), refusal$text, class = "mpiprof_error_unsupported")
  }
})

test_that("one unreadable file costs one thread", {
  others <- states_of_ranks(read_sample("halo-4-otf2"), c(0, 1, 3))
  damages <- list(
    "2.evt" = unlink,
    "2.evt" = function(path) writeLines("not events", path),
    "2.def" = function(path) edit_bytes(path, function(bytes) bytes[1:50])
  )
  for (i in seq_along(damages)) {
    folder <- local_otf2("halo-4-otf2")
    damages[[i]](file.path(folder, "traces", names(damages)[i]))
    x <- expect_problem(read.prof(folder), "unreadable file")
    expect_match(prof_problems(x)$Where[1], names(damages)[i], fixed = TRUE)
    expect_identical(states_of_ranks(x, 0:3), others)
    expect_identical(attr(x, "Metadata")$processes, 4L)
  }
})

test_that("a cut event file gives its first states", {
  folder <- local_otf2("halo-4-otf2")
  edit_bytes(file.path(folder, "traces", "2.evt"), function(bytes) bytes[1:2000])
  x <- expect_problem(read.prof(folder), "cut short")
  whole <- read_sample("halo-4-otf2")
  starts <- x$Start[x$Rank == 2]
  expect_gt(length(starts), 30)
  expect_identical(starts, whole$Start[whole$Rank == 2][seq_along(starts)])
})

test_that("zeros in place of events do not pass for padding", {
  folder <- local_otf2("corners-4-otf2")
  events <- file.path(folder, "corners", "30.evt")
  edit_bytes(events, function(bytes) replace(bytes, 1e5:2^18, raw(1)))
  x <- expect_problem(read.prof(folder), "corrupt")
  expect_match(prof_problems(x)$Message, "fewer events", all = FALSE)
})

test_that("nor do zeros in place of definitions", {
  folder <- local_otf2("halo-4-otf2")
  path <- file.path(folder, "traces.def")
  bytes <- bytes_of(path)
  anchor <- bytes_of(file.path(folder, "traces.otf2"))
  chunk_size <- readBin(anchor[21:24], "integer", endian = "little")
  header <- bytes[1:18]
  first_chunk <- c(header, raw(chunk_size - 18))
  writeBin(c(first_chunk, bytes), path)
  expect_silent(read.prof(folder))

  # The second record, after the clock, is a string.
  string <- 18 + 2 + as.integer(bytes[20])
  writeBin(c(first_chunk, bytes[-(string + 1:(2 + as.integer(bytes[string + 2])))]), path)
  x <- expect_problem(read.prof(folder), "corrupt")
  expect_match(prof_problems(x)$Message, "definitions were found")
})

test_that("an archive without definitions or events is an error that says where they belong", {
  folder <- local_otf2("halo-4-otf2")
  for (path in list.files(folder, "[.]evt$", recursive = TRUE, full.names = TRUE)) {
    writeLines("not events", path)
  }
  expect_error(read.prof(folder), "event files", class = "mpiprof_error_io")
  unlink(file.path(folder, "traces.def"))
  expect_error(read.prof(folder), "traces.def", class = "mpiprof_error_io")
})

test_that("one long name for very many regions cannot fill the memory", {
  folder <- local_otf2("halo-4-otf2")
  # A string of 60,000 bytes with the id 65535, and regions that are all named by it.
  id <- as.raw(c(2, 255, 255))
  string <- c(as.raw(c(10, 255)), writeBin(c(60004L, 0L), raw(), endian = "little"),
              id, rep(charToRaw("a"), 60000), raw(1))
  region <- function(n) c(as.raw(c(15, 11, 2, n %% 256, 16 + n %/% 256)), id, raw(5))
  edit_bytes(file.path(folder, "traces.def"), function(bytes) {
    append(bytes, c(string, unlist(lapply(1:2000, region))), after = 18)
  })
  expect_error(read.prof(folder), "names", class = "mpiprof_error_parse")
})

# `byte` counts from 1.
read_flipped <- function(file, byte, bit = 1L) {
  folder <- local_otf2("halo-4-otf2")
  edit_bytes(file.path(folder, file), function(bytes) {
    replace(bytes, byte, xor(bytes[byte], as.raw(bit)))
  })
  read.prof(folder)
}

test_that("a flipped bit that takes a time out of the run or out of order is noticed", {
  whole <- attr(read_sample("halo-4-otf2"), "Metadata")$time
  x <- expect_problem(read_flipped("traces/1.evt", 2571), "corrupt")
  expect_identical(attr(x, "Metadata")$time, whole)
})
