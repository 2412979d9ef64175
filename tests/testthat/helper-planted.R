# Small traces with planted answers, written as CLOG2 and read back.

# A call with a `to` sends `bytes` at its start; one with a `from` receives at its end.
calls <- function(rank, routine, start, end, to = NA, from = NA, bytes = 8) {
  data.frame(rank, routine, start, end, to, from, bytes)
}

trace_of <- function(..., align = TRUE, detail = "states", from = NULL, to = NULL) {
  states <- rbind(...)
  states <- states[order(states$rank, states$start, -states$end), ]
  names <- unique(states$routine)
  event <- 600 + 2 * match(states$routine, names)
  ints <- function(...) {
    matrix(writeBin(as.integer(rbind(...)), raw(), endian = "big"), ncol = nrow(states))
  }
  record <- function(time, type, body) {
    times <- matrix(writeBin(as.double(time), raw(), endian = "big"), nrow = 8)
    asplit(rbind(times, ints(0, states$rank, 0, type), body), 2)
  }
  message <- function(time, kind, peer) record(time, 7, ints(kind, 0, peer, 0, states$bytes, 0))
  records <- c(
    record(states$start, 5, ints(event, 0)), message(states$start, -101, states$to),
    message(states$end, -102, states$from), record(states$end, 5, ints(event + 1, 0))
  )
  time <- c(states$start, states$start + 0 * states$to, states$end + 0 * states$from, states$end)
  # At one instant, what ends comes before what starts.
  rows <- order(time, rep(c(3, 4, 1, 2), each = nrow(states)), na.last = NA)

  big <- function(...) writeBin(as.integer(c(...)), raw(), endian = "big")
  padded <- function(text, width) c(charToRaw(text), raw(width - nchar(text)))
  define <- function(i) {
    c(raw(20), big(2, 0, 600 + 2 * i, 601 + 2 * i), raw(28), padded(names[i], 72))
  }
  end_of_log <- c(writeBin(1e8, raw(), endian = "big"), raw(16))
  block <- c(unlist(records[rows]), unlist(lapply(seq_along(names), define)), end_of_log)
  tokens <- c(
    "CLOG-02.44", "is_big_endian=", "TRUE ", "block_size=", sprintf("%d", length(block)),
    "max_comm_world_size=", max(states$rank) + 1
  )
  preamble <- writeBin(tokens, raw())
  bytes <- structure(c(preamble, raw(1024 - length(preamble)), block), class = "clog2")
  quietly(parse.prof(bytes, align = align, detail = detail, from = from, to = to))
}

# Each rank works for its time and then waits in a barrier for the slowest.
work_then_barrier <- function(work, start = 0) {
  rank <- seq_along(work) - 1
  rbind(
    calls(rank, "work", start, start + work),
    calls(rank, "MPI_Barrier", start + work, start + max(work) + 0.001)
  )
}

expect_within <- function(actual, expected, tolerance) {
  testthat::expect_length(actual, length(expected))
  testthat::expect_lte(max(abs(actual - expected)), tolerance)
}

by_rank <- function(values, rank) as.vector(tapply(values, rank, sum))

# A loop of `solve`, `mix` and an Allreduce on four ranks. `solve` gives that function's seconds.
loop_of <- function(solve, steps = 30, skew = numeric(4), functions = TRUE) {
  start <- 0
  rounds <- lapply(seq_len(steps), function(step) {
    solved <- start + vapply(0:3, solve, 1, step = step)
    end <- max(solved) + 1.001
    on.exit(start <<- end)
    rbind(
      if (functions) calls(0:3, "solve", start, solved),
      if (functions) calls(0:3, "mix", solved, solved + 1),
      calls(0:3, "MPI_Allreduce", solved + 1, end)
    )
  })
  states <- rbind(calls(0:3, "MPI_Init", -1, 0), do.call(rbind, rounds))
  states[c("start", "end")] <- states[c("start", "end")] + 1 + skew[states$rank + 1]
  trace_of(states)
}

# Rounds that end in a barrier. `states` gives a rank's calls in a step, from time 0.
rounds_of <- function(states, ranks = 4, steps = 20, ...) {
  start <- 0
  rounds <- lapply(seq_len(steps), function(step) {
    own <- do.call(rbind, lapply(seq_len(ranks) - 1, states, step))
    done <- as.vector(tapply(own$end, own$rank, max))
    own <- rbind(own, calls(seq_len(ranks) - 1, "MPI_Barrier", done, max(done) + 2^-10))
    own[c("start", "end")] <- own[c("start", "end")] + start
    start <<- max(own$end)
    own
  })
  trace_of(calls(seq_len(ranks) - 1, "MPI_Init", -1, 0), do.call(rbind, rounds), ...)
}

# Functions that follow each other, from their named seconds.
in_turn <- function(rank, seconds) {
  calls(rank, names(seconds), cumsum(seconds) - seconds, cumsum(seconds))
}

expect_only_finding <- function(x, ..., gain = NULL) {
  found <- summary(x)$findings
  testthat::expect_identical(as.list(found[...names()]), list(...), ignore_attr = TRUE)
  if (!is.null(gain)) testthat::expect_equal(found$Gain, gain, tolerance = 0.01)
  invisible(found)
}

# Ten steps of `solve`, for as long as `work` says, and of `rest` on every rank.
stepping <- function(work, root = "main", rest = 0.1, steps = 10, sync = "MPI_Barrier") {
  ranks <- seq_along(work) - 1
  length <- max(work) + rest + 0.001
  states <- do.call(rbind, lapply(length * (seq_len(steps) - 1), function(start) {
    rbind(calls(ranks, "rest", start, start + rest), work_then_barrier(work, start + rest))
  }))
  states$routine <- c(work = "solve", rest = "rest", MPI_Barrier = sync)[states$routine]
  end <- max(states$end)
  trace_of(
    calls(ranks, root, -2, end + 2), calls(ranks, "MPI_Init", -1, 0), states,
    calls(ranks, "MPI_Finalize", end, end + 1)
  )
}

# A run of stepping() for each of `speeds`, in which all times are that many times as long.
repeats_of <- function(work, speeds, ...) {
  lapply(speeds, function(speed) stepping(work * speed, rest = 0.1 * speed, ...))
}
