read_clog2 <- function(name, ...) read.prof(fixture(paste0(name, ".clog2.xz")), ...)

edit_preamble <- function(from, to) {
  bytes <- bytes_of(prof_example("halo-4.clog2"))
  overwrite_at(bytes, grepRaw(from, bytes, fixed = TRUE) - 1, charToRaw(to))
}

test_that("type clog takes both generations", {
  expect_identical(read_sample("halo-4.clog2", type = "clog"), read_sample("halo-4.clog2"))
})

test_that("the oldest version and odd block sizes are read", {
  old <- expect_silent(read_clog2("v210-halo-4"))
  expect_identical(attr(old, "Metadata")$processes, 4L)
  expect_identical(sum(old$Data.Sent), 204800)
  expect_identical(sum(expect_silent(read_clog2("block1000-2"))$Data.Sent), 102400)
})

test_that("info buffers become text", {
  x <- expect_silent(read_clog2("info-2"))
  tables <- prof_tables(x)
  text_of <- function(routine) {
    tables$arguments$Text[tables$arguments$State %in% which(x$Routine == routine & x$Rank == 0)]
  }
  expect_identical(text_of("iterate"), paste0("iter=", 0:2, " residual=", c("1.0", "0.5", "0.25")))
  expect_identical(text_of("mixed"), "h=-7 l=5000000000 e=1.5 x=beef X=1122334455667788")
  expect_identical(text_of("load"), "file=mesh.dat n=42")
  expect_setequal(tables$events$Text, c(NA, "text=hello", "plain text"))
})

test_that("threads keep their own states, and their messages match", {
  x <- expect_silent(read_clog2("threads-2"))
  sends <- x[x$Routine == "MPI_Send", ]
  expect_identical(sends$Thread, rep(1:2, each = 3))
  expect_identical(sends$Data.Sent, rep(c(200, 100), each = 3))
  expect_identical(sends$Depth, rep(0L, 6))
  expect_identical(messages_by_pair(x), c("0>1" = 6L))
})

test_that("peers on an intercommunicator and on its merger are world ranks", {
  expect_identical(
    messages_by_pair(expect_silent(read_clog2("intercomm-4"))),
    c("0>1" = 3L, "0>3" = 1L, "1>2" = 1L, "2>0" = 1L, "2>3" = 3L, "3>1" = 1L)
  )
})

test_that("collectives know their communicator, and calls keep the file's label", {
  x <- read_clog2("subcomm-4")
  collectives <- prof_tables(x)$collectives
  on_world <- collectives$Communicator == 0
  expect_setequal(x$Routine[collectives$State[on_world]], c("MPI_Barrier", "MPI_Comm_split_type"))
  members <- split(x$Rank[collectives$State[!on_world]], collectives$Communicator[!on_world])
  expect_setequal(vapply(members, function(ranks) toString(unique(ranks)), ""), c("0, 2", "1, 3"))
  expect_identical(sum(x$Routine == "MPI_Comm_split_type"), 4L)
})

test_that("every rank has its host", {
  expect_length(attr(read_sample("halo-4.clog2"), "Metadata")$hosts, 4)
})

test_that("MPE's wrappers are the profiler's, and a start carries its bytes", {
  x <- expect_silent(read_clog2("persistent-3"))
  expect_setequal(x$Routine[x$Group == "profiler"], c("MPE_Isend_waited", "MPE_Irecv_waited"))
  expect_identical(sum(x$Data.Sent[startsWith(x$Routine, "MPI_Start")]), 9 * 256)
})

test_that("MPI_PROC_NULL is no peer, and bytes pass 2^31", {
  expect_identical(
    messages_by_pair(expect_silent(read_clog2("procnull-3"))),
    c("0>1" = 3L, "1>0" = 3L, "1>2" = 3L, "2>1" = 3L)
  )
  expect_identical(sum(expect_silent(read_clog2("bulk-2"))$Data.Sent), 40 * 2^26)
})

test_that("recursive, undefined, unended and unstarted states are all rows", {
  x <- expect_problem(read_clog2("odd-2"), "open states")
  x <- x[x$Rank == 0, ]
  expect_identical(x$Depth[x$Routine == "recurse"], 0:2)
  expect_identical(order(x$End[x$Routine == "recurse"]), 3:1)
  expect_true("state_606" %in% x$Routine)
  expect_identical(x$Routine[is.na(x$End)], "never_ends")
  expect_identical(which(is.na(x$Start)), 1L)
  expect_identical(is.na(x$Time), is.na(x$Start) | is.na(x$End))
})

test_that("solo events are listed, with or without a name", {
  events <- prof_tables(expect_silent(read_clog2("solo-2")))$events
  expect_identical(sum(events$Name == "tick", na.rm = TRUE), 10L)
  expect_identical(events$Rank[events$Name %in% "checkpoint"], 1L)
  expect_identical(events$Event[is.na(events$Name)], c(5002L, 5002L))
})

test_that("one tag on two communicators is two channels, and what MPE omits is unmatched", {
  x <- expect_problem(read_clog2("gaps-2"), "unmatched messages")
  messages <- prof_messages(x)
  twins <- messages[messages$Tag == 3, ]
  expect_identical(twins$Bytes[order(twins$Received)], c(44, 33))
  expect_identical(x$Data.Sent[x$Routine == "MPI_Ibsend"], NA_real_)
})

test_that("the file of a crashed process has MPI names without definitions", {
  x <- expect_problem(read_clog2("crashed-rank0"), c("cut short", "missing ranks"))
  expect_identical(attr(x, "Metadata")$processes, 2L)
  expect_setequal(x$Rank, 0L)
  expect_none(startsWith(x$Routine, "state_"))
})

test_that("a cut file gives its first states", {
  whole <- read_sample("halo-4.clog2", align = FALSE)
  bytes <- bytes_of(prof_example("halo-4.clog2"))
  x <- expect_problem(read_trace_bytes(bytes[1:20001]), "cut short")
  closed <- do.call(paste, x[!is.na(x$End), c("Routine", "Rank", "Start", "End")])
  expect_gt(length(closed), 100)
  expect_all(closed %in% do.call(paste, whole[c("Routine", "Rank", "Start", "End")]))
  expect_error(read_trace_bytes(bytes[1:500]), "preamble", class = "mpiprof_error_parse")
})

test_that("a block of zeros is not taken for the end of the log", {
  bytes <- bytes_of(fixture("block1000-2.clog2.xz"))
  x <- expect_problem(read_trace_bytes(overwrite_at(bytes, 6024, raw(1000))), "corrupt")
  expect_identical(max(x$End, na.rm = TRUE), max(read_trace_bytes(bytes)$End))
})

test_that("an unknown version or a damaged preamble is an error", {
  expect_error(read_trace_bytes(edit_preamble("02.44", "02.99")), "02.99",
               class = "mpiprof_error_unsupported")
  expect_error(read_trace_bytes(edit_preamble("block_size=", "block_sixe=")), "block_size",
               class = "mpiprof_error_parse")
})

test_that("an absurd rank costs its record only, even where no preamble counts the ranks", {
  bytes <- bytes_of(fixture("v210-halo-4.clog2.xz"))
  whole <- read_trace_bytes(bytes)
  send <- grepRaw(writeBin(-101L, raw(), endian = "big"), bytes, fixed = TRUE) - 1
  x <- expect_problem(read_trace_bytes(overwrite_at(bytes, send - 4, 1000000000L)), "corrupt")
  expect_identical(attr(x, "Metadata")$processes, 4L)
  expect_identical(x$End, whole$End)
})

test_that("the logger's writes to disk are its own time, and pauses", {
  x <- read.prof(corpus_path("clog2", "recorded", "flush-2.clog2"))
  writes <- x[x$Routine == "CLOG_Buffer_write2disk", ]
  expect_setequal(as.character(writes$Group), "profiler")
  expect_identical(bare_columns(fact_of(x, "pauses"), c("Rank", "Start", "End")),
                   bare_columns(writes, c("Rank", "Start", "End")))
})
