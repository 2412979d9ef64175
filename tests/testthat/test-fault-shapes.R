# Programs whose faults are easy to mistake for others.

test_that("the levels of a recursion are one place", {
  x <- rounds_of(function(rank, step) {
    level <- seq_len(if (rank == 3) 48 else 16) - 1
    calls(rank, "walk", level / 16, length(level) / 8 - level / 16)
  }, steps = 5)
  found <- expect_only_finding(x, Path = "walk", Rank = 3L, gain = 5 * 4)
  expect_match(found$Message, "3.0 times as long")
})

test_that("a rank that is slow in very many functions gains in all of them", {
  x <- rounds_of(function(rank, step) {
    in_turn(rank, stats::setNames(rep(if (rank == 1) 0.5 else 0.25, 64), paste0("kernel", 1:64)))
  }, steps = 4)
  found <- expect_only_finding(x, Rank = 1L, gain = 4 * 16)
  expect_match(found$Advice, "slow or shared core")
})

test_that("work that passes from rank to rank is named, though all do it equally often", {
  x <- rounds_of(function(rank, step) {
    in_turn(rank, c(update = 1, if (step %% 4 == rank) c(panel = 2)))
  })
  found <- expect_only_finding(x, Routine = "panel", Rank = NA_integer_, gain = 20 * 1.5)
  expect_no_match(found$Message, "at first")
  expect_equal(prof_predict(x, balance = "panel")$Gain, found$Gain)
})

test_that("ranks with work of their own take over only as much as evens it out", {
  x <- rounds_of(function(rank, step) in_turn(rank, if (rank < 3) c(air = 4) else c(sea = 2)))
  found <- expect_only_finding(x, Routine = "air", gain = 20 * 0.5)
  expect_match(found$Advice, "Move work to rank 3")
})

test_that("without functions, the order of a rank's calls is not taken for its work", {
  x <- rounds_of(ranks = 6, function(rank, step) {
    work <- c(2, 2, 3, 2, 2, 2) + 0:5 / 1024
    own <- work[rank + 1]
    peer <- bitwXor(rank, 1)
    both <- max(own, work[peer + 1])
    if (rank %% 2 == 0) {
      rbind(
        calls(rank, "MPI_Send", own, own + 2^-12, to = peer),
        calls(rank, "MPI_Recv", own + 2^-11, both + 2^-9, from = peer)
      )
    } else {
      rbind(
        calls(rank, "MPI_Recv", own, both + 2^-11, from = peer),
        calls(rank, "MPI_Send", both + 2^-10, both + 2^-9, to = peer)
      )
    }
  })
  found <- expect_only_finding(x, Rank = 2L, Iteration = 1L, gain = 20)
  expect_match(found$Message, "1.5 times as long")
  causes <- quietly(prof_causes(x))
  expect_equal(sum(causes$Time[causes$Rank == 2]), 5 * 20, tolerance = 0.01)
})

test_that("jitter is no finding, and neither are steps of random length", {
  withr::local_seed(1)
  jitter <- rounds_of(function(rank, step) in_turn(rank, c(a = stats::runif(1, 1, 1.25))), 6, 40)
  expect_lt(summary(jitter)$efficiency$Parallel, 0.95)
  expect_true(summary(jitter)$healthy)
  for (trial in 1:6) {
    lengths <- sample(2:12, 40, replace = TRUE)
    expect_true(summary(loop_of(function(rank, step) lengths[step], 40))$healthy)
  }
})

test_that("what grows from the start sets in at the start", {
  expect_only_finding(
    loop_of(function(rank, step) 1 + step / 8, 60), Kind = "slowdown", Iteration = 1L
  )
  expect_only_finding(
    loop_of(function(rank, step) 1 + (rank == 1) * step / 8, 60), Rank = 1L, Iteration = 1L
  )
})

test_that("an imbalance has no onset where the steps merely grow", {
  x <- rounds_of(function(rank, step) {
    in_turn(rank, c(a = (1 + (rank == 2)) * if (step > 10) 8 else 1))
  })
  found <- summary(x)$findings
  expect_identical(found$Iteration[found$Kind == "load imbalance"], 1L)
})

test_that("a window counts its own iterations, and is not compared as a faster run", {
  x <- loop_of(function(rank, step) if (rank == 2 && step > 20) 3 else 1)
  window <- quietly(prof_filter(x, from = 21))
  expect_match(summary(window)$findings$Message, "in this window")
  comparison <- metadata(quietly(prof_compare(x, window)))
  expect_identical(comparison$verdict, "unclear")
  expect_match(comparison$explanation, "not filtered alike")
})

test_that("an early finish is put down to a rank only if that one computes", {
  start <- calls(0:3, "MPI_Init", -1, 0)
  busy <- trace_of(start, calls(0:3, "solve", 0, 1), calls(2, "tidy_up", 1, 3))
  expect_only_finding(
    busy, Kind = "late start or early finish", Routine = "tidy_up", Rank = 2L, gain = 1.5
  )
  waiting <- trace_of(start, calls(0:3, "solve", 0, 1), calls(2, "MPI_Recv", 1, 3))
  found <- summary(waiting)$findings
  expect_identical(found$Rank[found$Kind == "late start or early finish"], NA_integer_)
})

test_that("a rank whose threads are all slow is a slow rank, and one slow thread is not", {
  # Three ranks of three threads, in microseconds. `work` is by thread and rank.
  hybrid <- function(work) {
    records <- lapply(0:9 * (max(work) + 40), function(start) {
      ends <- start + work
      met <- apply(ends, 2, max)[col(work)] + 1
      joined <- apply(ends, 2, max) + 3
      state <- function(event, from, to) {
        value <- rep(1:0, each = length(work))
        sprintf("2:0:1:%d:%d:%.0f:%d:%d", col(work), row(work), c(from, to), event, value)
      }
      threads <- c(state(60000018, 0 * ends + start + 2, met + 1), state(60000005, ends, met))
      c(threads, unlist(lapply(0:2, function(rank) {
        c(
          prv_events(rank, start + 1, 60000001, 3), prv_events(rank, joined[rank + 1], 60000001, 0),
          prv_collective(rank, joined[rank + 1] + 1, max(joined) + 30)
        )
      })))
    })
    records <- unlist(records)
    times <- as.numeric(vapply(strsplit(records, ":"), `[`, "", 6))
    header <- sprintf("#Paraver (01/02/03 at 04:05):%.0f:1(9):1:3(3:1,3:1,3:1),1", max(times))
    path <- local_copy(c(header, "c:1:1:3:1:2:3", records[order(times)]), "trace.prv")
    quietly(read.prof(path))
  }
  work <- matrix(1e4, 3, 3)
  slow_rank <- hybrid(replace(work, 4:6, 2e4))
  expect_only_finding(slow_rank, Kind = "load imbalance", Rank = 1L, gain = 0.1)
  expect_only_finding(hybrid(replace(work, 5, 2e4)), Kind = "thread imbalance", Rank = 1L)
})

test_that("totals name a function over all of its callers, and keep a call that never ended", {
  expect_match(
    summary(read_totals(fixture("crashed-rank0.clog2.xz")))$findings$Kind, "unfinished call",
    all = FALSE
  )
  x <- rounds_of(detail = "totals", function(rank, step) {
    own <- if (rank == 2) 3 else 1
    calls(rank, c("a", "dot", "b", "dot"), c(0, 1, 2, 3) + c(0, 0, own, own),
          c(1.5, 1, 3.5, 3) + c(own, own, 2 * own, 2 * own))
  })
  expect_match(
    summary(x)$findings$Message[1], "dot is slow on rank 2. It computes 3.0 times", fixed = TRUE
  )
})

test_that("a routine is sped up only once", {
  x <- read_sample("halo-4-otf2")
  expect_error(prof_predict(x, speedup = c(a = 2, a = 2)), class = "mpiprof_error_argument")
})

test_that("a rank that one waits for and the rest finish without is one finding", {
  x <- trace_of(
    calls(0:3, "MPI_Init", -1, 0), calls(0:3, "solve", 0, c(1, 1, 1, 4)),
    calls(3, "MPI_Send", 4, 4.001, to = 0), calls(0, "MPI_Recv", 1, 4.002, from = 3)
  )
  found <- expect_only_finding(x, Routine = "solve", Rank = 3L, gain = 3)
  expect_equal(found$Time, 9, tolerance = 0.01)
})

test_that("balancing that would slow the run comes with a warning", {
  x <- rounds_of(function(rank, step) in_turn(rank, if (rank < 2) c(air = 4) else c(sea = 4)))
  expect_warning(slower <- prof_predict(x, balance = "air"), "no time to spare")
  expect_equal(slower$Gain, -20 * 2, tolerance = 0.01)
})

test_that("totals keep the causes that lie outside any state", {
  read <- function(detail) {
    steps <- lapply(0:19 * 4, function(start) {
      calls(0:3, "MPI_Barrier", start + c(1, 1, 3, 1), start + 3.5)
    })
    trace_of(calls(0:3, "MPI_Init", -1, 0), do.call(rbind, steps), detail = detail)
  }
  causes <- quietly(prof_causes(read("totals")))
  expect_equal(causes, quietly(prof_causes(read("states"))), ignore_attr = TRUE)
  expect_equal(sum(causes$Time[causes$Rank == 2]), 20 * 3 * 2)
  expect_identical(nrow(quietly(prof_causes(prof_filter(read("totals"), ranks = 0:1)))), 0L)
  even <- rounds_of(function(rank, step) in_turn(rank, c(a = 1)), detail = "totals")
  expect_identical(nrow(quietly(prof_causes(even))), 0L)
})

test_that("an early finish is not put down to work that the others have waited for", {
  x <- trace_of(
    calls(0:3, "MPI_Init", -1, 0), calls(0, "set_up", 0, 8),
    calls(0:3, "MPI_Barrier", c(8, 0, 0, 0), 8.001), calls(0, "tidy_up", 8.001, 10)
  )
  found <- summary(x)$findings
  expect_match(found$Message, "^set_up and tidy_up are slow on rank 0.* lose 24 s .* idle for 6 s")
  expect_equal(c(found$Time, found$Gain), c(24, 10), tolerance = 1e-3)
})
