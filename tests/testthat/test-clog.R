read_ragged <- function() quietly(read.prof(fixture("ragged-2.clog.xz"), align = FALSE))

test_that("little-endian files with small blocks are read", {
  x <- expect_silent(read.prof(fixture("little-endian-relay-3.clog.xz")))
  expect_identical(attr(x, "Metadata")$byte_order, "little")
  expect_identical(messages_by_pair(x), c("0>1" = 4L, "1>2" = 4L, "2>0" = 4L))
})

test_that("old records behind the end of a block are not read", {
  x <- expect_silent(read.prof(fixture("halo-blocks-2.clog.xz")))
  expect_identical(nrow(x), 1204L)
  expect_identical(sum(x$Data.Sent), 1024000)
})

test_that("recursive states get their depth, parent and exclusive time", {
  x <- expect_silent(read.prof(fixture("nested-3.clog.xz")))
  step <- 2:7
  expect_identical(
    bare_columns(x, c("Routine", "Depth", "Parent"), step),
    list(
      Routine = c("step", "a long state na", rep("recurse", 3), "MPI_Sendrecv"),
      Depth = c(0:4, 2L),
      Parent = c(NA, 2:5, 3L)
    )
  )
  expect_identical(as.character(x$Group[step]), c(rep("user", 5), "MPI"))
  expect_equal(sum(x$Time[step]), x$End[2] - x$Start[2])
})

test_that("solo events are listed, with or without a name", {
  events <- prof_tables(read.prof(fixture("nested-3.clog.xz")))$events
  expect_identical(events$Name[order(events$Event)], rep(c("checkpoint", NA), c(12, 3)))
})

test_that("a state that lacks an end or a start has no time", {
  x <- expect_problem(read.prof(fixture("ragged-2.clog.xz")), "open states")
  expect_identical(x$Routine[is.na(x$Time)], c("unfinished", "unstarted"))
  expect_identical(x$Routine[is.na(x$End)], "unfinished")
})

test_that("crossing states share their time", {
  x <- read_ragged()
  expect_identical(x$Routine[2:3], c("A", "B"))
  expect_equal(x$Time[2:3], c(x$Start[3] - x$Start[2], x$End[3] - x$Start[3]))
})

test_that("messages match by tag, whichever end comes first", {
  messages <- prof_messages(read_ragged())
  tagged <- function(tag) messages[messages$Tag == tag, ]
  expect_gt(tagged(1)$Received, tagged(2)$Received)
  expect_lt(tagged(6)$Received, tagged(6)$Sent)
  expect_identical(tagged(8)$Received, NA_real_)
  expect_identical(tagged(5)$Sent, NA_real_)
})

test_that("sizes that MPE logs late, in part or not at all are handled", {
  x <- read_ragged()
  expect_identical(x$Data.Sent[x$Routine == "MPI_Start"], c(30, 30))
  expect_identical(x$Data.Sent[x$Routine == "MPI_Irsend"], NA_real_)
  expect_match(prof_problems(x)$Message, "last digits", all = FALSE)
})

test_that("a cut file gives its first states, named although the definitions are lost", {
  whole <- read_sample("halo-4.clog", align = FALSE)
  bytes <- bytes_of(prof_example("halo-4.clog"))
  x <- expect_problem(read_trace_bytes(bytes[1:20001]), "cut short")
  expect_identical(prof_problems(x)$Where[1], "byte 20001")
  closed <- do.call(paste, x[!is.na(x$End), c("Routine", "Rank", "Start", "End")])
  expect_gt(length(closed), 100)
  expect_all(closed %in% do.call(paste, whole[c("Routine", "Rank", "Start", "End")]))
})

test_that("a corrupt record costs the rest of its block only", {
  bytes <- bytes_of(fixture("halo-blocks-2.clog.xz"))
  x <- expect_problem(read_trace_bytes(overwrite_at(bytes, 65536 + 8, 99L)), "corrupt")
  expect_identical(prof_problems(x)$Where[1], "byte 65536")
  expect_identical(max(x$End, na.rm = TRUE), max(read_trace_bytes(bytes)$End))
})

test_that("a wrong length is reported even where the file ends in its record", {
  bytes <- bytes_of(fixture("halo-blocks-2.clog.xz"))[seq_len(65536 + 30)]
  expect_problem(read_trace_bytes(overwrite_at(bytes, 65536 + 12, 99L)), c("cut short", "corrupt"))
})

test_that("an impossible time or rank costs its record only", {
  bytes <- bytes_of(fixture("halo-blocks-2.clog.xz"))
  x <- expect_problem(read_trace_bytes(overwrite_at(bytes, 65536, Inf)), "corrupt")
  expect_lt(attr(x, "Metadata")$time, 1)
  for (rank in c(2L, 66L, .Machine$integer.max)) {
    damaged <- expect_problem(read_trace_bytes(overwrite_at(bytes, 65536 + 16, rank)), "corrupt")
    expect_identical(prof_problems(damaged)$Where[1], "byte 65536")
    expect_identical(attr(damaged, "Metadata")$processes, 2L)
    expect_identical(bare_columns(damaged, names(x)), bare_columns(x, names(x)))
  }
})

# A CLOG in blocks of 1024 bytes. `calls` are labels; the k-th starts with event 2k - 1.
synthetic_clog <- function(time, rank, event, calls) {
  integers <- function(...) writeBin(as.integer(c(...)), raw(), endian = "big")
  text <- function(text, size) c(charToRaw(text), raw(size - nchar(text)))
  record <- function(type, length, rank = 0, body = raw(8 * length - 24)) {
    c(raw(8), integers(type, length, rank, 0), body)
  }
  block <- function(...) c(..., raw(1024))[1:1024]
  definitions <- lapply(seq_along(calls), function(k) {
    record(6, 10, body = c(integers(k, 2 * k - 1, 2 * k, 0), raw(24), text(calls[k], 16)))
  })
  fields <- rbind(1, 7, rank, 0, event, 1 - rank, 0, 0)
  events <- rbind(matrix(writeBin(time, raw(), endian = "big"), 8), matrix(integers(fields), 32),
                  matrix(text("1 8", 16), 16, length(time)))
  blocks <- matrix(events, 12 * 56)
  c(block(record(7, 9), record(4, 5), record(4, 5, 1), unlist(definitions), record(-1, 3)),
    rbind(blocks, matrix(block(record(-1, 3))[1:352], 352, ncol(blocks))), block(record(-2, 3)))
}

test_that("a window of a long trace knows of a send that was omitted long before", {
  skip_on_cran()
  steps <- 120000
  event <- rep(c(1, -101, 2, 3, -102, 4), steps)
  # The first send is an MPI_Ibsend, which logs no message.
  event[1:3] <- c(5, 600, 6)
  time <- rep(seq_len(steps) - 1, each = 6) + (0:5) / 8
  path <- withr::local_tempfile()
  writeBin(synthetic_clog(time, rep(c(0, 0, 0, 1, 1, 1), steps), event,
                          c("SEND", "RECV", "IBSEND")), path)
  x <- expect_problem(read.prof(path, from = 100, to = 102), "unmatched messages")
  expect_identical(bare_columns(prof_messages(x), c("Sent", "Received")),
                   list(Sent = c(100.125, 101.125), Received = c(100.5, 101.5)))
  expect_identical(x, quietly(prof_filter(read.prof(path), from = 100, to = 102)))
})
