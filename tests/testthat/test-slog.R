read_slog <- function(name) read.prof(fixture(paste0(name, ".slog.xz")), align = FALSE)

state_columns <- c("Routine", "Rank", "Thread", "Start", "End", "Depth")

# The labelled arguments of a thread's n-th state of one routine.
arguments_of <- function(x, routine, rank, thread, n = 1) {
  row <- which(x$Routine == routine & x$Rank == rank & x$Thread == thread)[n]
  arguments <- prof_tables(x)$arguments
  stats::setNames(arguments$Value, arguments$Label)[arguments$State == row]
}

# Positions take 8 bytes, of which a small file needs the last 4.
position_at <- function(bytes, offset) integer_at(bytes, offset + 4)
first_directory <- function(bytes) position_at(bytes, 66)

test_that("states that cross frames count once", {
  expect_identical(
    bare_columns(expect_silent(read_slog("halo-frames-4")), state_columns),
    bare_columns(read_sample("halo-4.slog", align = FALSE), state_columns)
  )
})

test_that("a converted file has the calls and times of its CLOG", {
  columns <- c("Routine", "Rank", "Time")
  expect_equal(
    bare_columns(read_sample("halo-4.slog"), columns),
    bare_columns(read_sample("halo-4.clog"), columns)
  )
})

test_that("twin arrows both count, and all directories are read", {
  x <- expect_silent(read_slog("api-frames"))
  expect_identical(nrow(x), 112L)
  expect_identical(sum(duplicated(prof_messages(x))), 1L)
  relinked <- expect_silent(read_slog("relinked-directories"))
  expect_identical(bare_columns(relinked, state_columns), bare_columns(x, state_columns))
})

test_that("version 0.7 is read", {
  x <- expect_silent(read_slog("version07-relay-4"))
  expect_identical(messages_by_pair(x), c("0>1" = 10L, "1>2" = 10L, "2>3" = 10L, "3>0" = 10L))
})

test_that("pieces join into one state with all their arguments", {
  x <- expect_silent(read_slog("api-pieces"))
  row <- which(x$Routine == "MPI_Recv" & x$Rank == 2 & x$Thread == 0)[1]
  expect_identical(
    bare_columns(x, c("Start", "End", "Time", "Depth"), row),
    list(Start = 1, End = 3, Time = 2, Depth = 1L)
  )
  expect_identical(x$Routine[x$Parent[row]], "solve phase")
  expect_identical(
    arguments_of(x, "MPI_Recv", 2, 0),
    c(address = 0x2000, tag = 7, bufferSize = 512, src = 0, size = 256)
  )
})

test_that("a backward arrow arrives before it leaves", {
  expect_identical(
    bare_columns(prof_messages(read_slog("api-pieces")), c("From", "To", "Sent", "Received")),
    list(From = 0:1, To = 1:2, Sent = c(0.5, 5), Received = c(3.375, 4.5))
  )
})

test_that("a missing piece leaves its time and its arguments unknown", {
  x <- expect_problem(read_slog("api-missing-pieces"), "open states")
  expect_identical(sum(is.na(x$Time)), 6L)
  expect_identical(x$Start[1], NA_real_)
  expect_identical(x$End[1], 3.25)
  arguments <- arguments_of(x, "MPI_Recv", 0, 2)
  expect_identical(names(which(is.na(arguments))), c("tag", "bufferSize"))
  expect_identical(arguments[["size"]], 256)
})

test_that("links are skipped, arguments are signed, and lists are read", {
  x <- expect_silent(read_slog("api-variable"))
  expect_identical(arguments_of(x, "linked", 1, 1), c(a = 0, b = -1, c = 2^31 - 1))
  expect_identical(unname(arguments_of(x, "MPI_Waitall", 2, 0, n = 2)), c(0, 10, 11))
})

test_that("the thread table maps nodes to ranks, and the other tables are kept", {
  tables <- prof_tables(read_slog("api-variable"))
  expect_identical(
    bare_columns(tables$threads, c("Node", "Thread", "Rank")),
    list(Node = c(0L, 0L, 0L, 1L, 1L), Thread = c(0:2, 0:1), Rank = c(2L, 2L, 0L, 1L, 1L))
  )
  expect_identical(tables$record_definitions$Links, c(0L, 2L, 1L, 0L))
  expect_identical(tables$definitions$Arguments[2], "a, b, c")
})

test_that("SLOG-2 is refused, with what to read instead", {
  bytes <- c(as.raw(c(0, 10)), charToRaw("SLOG 2.0.6"), raw(200))
  expect_error(read_trace_bytes(bytes), "SLOG-2.*CLOG2", class = "mpiprof_error_unsupported")
  expect_error(read_trace_bytes(bytes, type = "slog"), "SLOG-2")
})

test_that("a loop of directories ends, and nothing counts twice", {
  bytes <- bytes_of(fixture("relinked-directories.slog.xz"))
  last <- position_at(bytes, position_at(bytes, first_directory(bytes) + 8) + 8)
  for (target in c(first_directory(bytes), last)) {
    x <- expect_problem(read_trace_bytes(overwrite_at(bytes, last + 12, target)), "corrupt")
    expect_identical(nrow(x), 112L)
  }
})

test_that("a frame that is listed twice is read once", {
  bytes <- bytes_of(fixture("halo-frames-4.slog.xz"))
  slots <- first_directory(bytes) + 20
  twice <- overwrite_at(bytes, slots + 24 + 4, position_at(bytes, slots))
  x <- expect_problem(read_trace_bytes(twice), "corrupt")
  expect_identical(anyDuplicated(x[state_columns]), 0L)
})

test_that("zeros in place of a frame or a directory are noticed", {
  bytes <- bytes_of(fixture("halo-frames-4.slog.xz"))
  second_frame <- position_at(bytes, first_directory(bytes) + 20 + 24)
  for (start in c(second_frame, first_directory(bytes))) {
    expect_problem(read_trace_bytes(overwrite_at(bytes, start, raw(100))), "corrupt")
  }
})

test_that("an absurd count in a table is an error", {
  bytes <- bytes_of(fixture("api-frames.slog.xz"))
  for (table in c(42, 50, 58)) {
    absurd <- overwrite_at(bytes, position_at(bytes, table), -1L)
    expect_error(read_trace_bytes(absurd), "byte [0-9]+", class = "mpiprof_error_parse")
  }
})

test_that("a cut file gives its first frames, and an aborted one no rows", {
  bytes <- bytes_of(fixture("halo-frames-4.slog.xz"))
  second_frame <- position_at(bytes, first_directory(bytes) + 20 + 24)
  x <- expect_problem(read_trace_bytes(bytes[1:(second_frame + 100)]), "cut short")
  rows <- function(x) do.call(paste, x[state_columns])
  expect_gt(nrow(x), 50)
  expect_all(rows(x) %in% rows(read_trace_bytes(bytes)))

  aborted <- expect_problem(read_slog("aborted-conversion"), "cut short")
  expect_identical(nrow(aborted), 0L)
  expect_identical(lapply(aborted, class), lapply(x, class))
})
