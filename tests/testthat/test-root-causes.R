degrading <- function(rank, step) if (rank == 2 && step > 20) 3 else 1

test_that("the first finding names the function, the rank, the onset and the gain", {
  x <- loop_of(degrading)
  found <- summary(x)$findings
  expect_identical(
    as.list(found[c("Routine", "Rank", "Iteration")]),
    list(Routine = "solve", Rank = 2L, Iteration = 21L)
  )
  expect_equal(c(found$Time, found$Gain), c(60, 20), tolerance = 1e-6)
  expect_match(found$Message, "solve is slow on rank 2 from iteration 21 of 30.", fixed = TRUE)
  expect_identical(x$Rank[found$State], 2L)
  expect_equal(
    quietly(prof_causes(x))[1, c("Rank", "Time")], data.frame(Rank = 2L, Time = 60),
    ignore_attr = TRUE
  )
})

test_that("without functions, the computation is named by the calls around it", {
  x <- loop_of(degrading, functions = FALSE)
  expect_identical(quietly(prof_causes(x))$Path[1], "(between MPI_Allreduce and MPI_Allreduce)")
  expect_identical(quietly(prof_iterations(x))$Slowest.Rank[21:30], rep(2L, 10))
})

test_that("periodic steps, a moving imbalance and a common slowdown are told as such", {
  said <- function(solve) summary(loop_of(solve, 40))$findings[1, ]
  periodic <- said(function(rank, step) if (rank == 0 && step %% 8 == 3) 9 else 1)
  expect_match(periodic$Message, "every 8 iterations, from iteration 3 of 40")
  moving <- said(function(rank, step) if (rank == (step - 1) %/% 10) 3 else 1)
  expect_match(moving$Message, "rank 0 at first and rank 3 at the end")
  expect_identical(moving$Rank, NA_integer_)
  expect_equal(moving$Gain, 40 * 1.5, tolerance = 1e-6)
  slower <- said(function(rank, step) if (step > 25) 4 else 1)
  expect_identical(
    list(slower$Kind, slower$Routine, slower$Iteration), list("slowdown", "solve", 26L)
  )
  expect_equal(slower$Gain, 15 * 3, tolerance = 1e-6)
})

test_that("shifting one rank's clock changes no finding's kind or rank", {
  withr::local_seed(1)
  for (trial in 1:8) {
    slow <- sample(0:3, 1)
    times <- matrix(stats::runif(120, 1, 1.05), 4) + 2 * (0:3 == slow)
    solve <- function(rank, step) times[rank + 1, step]
    skew <- sample(c(stats::runif(1, -0.9, 5), 0, 0, 0))
    for (x in list(loop_of(solve), loop_of(solve, skew = skew))) {
      expect_identical(
        as.list(summary(x)$findings[c("Kind", "Rank")]), list(Kind = "load imbalance", Rank = slow),
        ignore_attr = TRUE
      )
    }
  }
})

test_that("a prediction stops at the next bottleneck", {
  x <- loop_of(function(rank, step) c(1, 4, 3, 1)[rank + 1], 10)
  gain <- function(...) quietly(prof_predict(x, ...))$Gain
  expect_equal(gain(), 0)
  expect_equal(gain(network = "ideal"), 0.01)
  expect_equal(gain(balance = "solve"), 10 * (4 - 2.25))
  expect_equal(gain(speedup = c(solve = 2, mix = Inf)), 10 * 3)
  expect_error(gain(balance = "slove"), "no routine or path", class = "mpiprof_error")
  expect_error(gain(speedup = 2), class = "mpiprof_error_argument")
})

test_that("there is no prediction where the dependencies are not recorded", {
  x <- read_sample("halo-4.clog")
  expect_warning(prediction <- suppressMessages(prof_predict(x, "ideal")), "no prediction")
  expect_identical(prediction$Gain, NA_real_)
  expect_identical(quietly(prof_efficiency(x))$Transfer, NA_real_)
})

test_that("iterations are found in phases, or by a marker", {
  step <- 0:11
  x <- trace_of(do.call(rbind, lapply(0:1, function(rank) {
    rbind(
      calls(rank, "relax", step, step + 0.5), calls(rank, "MPI_Barrier", step + 0.5, step + 1),
      calls(rank, "advance", 12 + 2 * step[1:5], 14 + 2 * step[1:5])
    )
  })))
  expect_identical(quietly(prof_iterations(x))$Phase, rep(1:2, c(12, 5)))
  expect_equal(quietly(prof_iterations(x, "advance"))$Time, rep(2, 5))
  expect_error(prof_iterations(x, "nothing"), "no routine", class = "mpiprof_error")
})

test_that("the tree keeps callers apart, and sites follow from it", {
  x <- trace_of(
    calls(0:1, "main", 0, 10), calls(0:1, "first", 1, 3), calls(0:1, "MPI_Barrier", c(1.5, 2), 2.5),
    calls(0:1, "second", 4, 9), calls(0:1, "MPI_Barrier", c(8, 5), 8.5)
  )
  tree <- prof_tree(x)
  expect_identical(tree$Path[c(3, 5)], paste("main >", c("first", "second"), "> MPI_Barrier"))
  expect_identical(tree$Parent, c(NA, 1L, 2L, 1L, 4L))
  expect_equal(tree$Inclusive, c(20, 4, 1.5, 10, 4))
  expect_equal(tree$Wait.Time, c(0, 0, 0.5, 0, 3))
  expect_equal(subset(prof_tree(x, by = "rank"), Rank == 1)$Time, c(3, 1.5, 0.5, 1.5, 3.5))
  expect_identical(prof_sites(x)$Function, c("second", "first"))
})

test_that("a recursion of 100,000 levels has a tree and a diagnosis", {
  level <- seq_len(1e5)
  x <- trace_of(calls(0, "descend", level, 3e5 - level), calls(0, "MPI_Barrier", 1e5 + 1, 1e5 + 2))
  tree <- quietly(prof_tree(x))
  expect_identical(tree$Depth, 0:100000)
  expect_equal(tree$Inclusive[1], 3e5 - 2)
  expect_identical(anyDuplicated(tree$Path), 0L)
  expect_true(summary(x)$healthy)
})

test_that("the pauses of a polling loop are waiting only inside a function, and that is said", {
  poll <- 0:9 / 1000
  polled <- rbind(
    calls(0, "MPI_Test", poll, poll + 0.0005, from = c(rep(NA, 9), 1)),
    calls(1, "work", 0, 0.009), calls(1, "MPI_Send", 0.009, 0.0091, to = 0)
  )
  expect_equal(quietly(prof_waits(trace_of(polled)))$Time, 0.0045)
  x <- trace_of(polled, calls(0, "await", -0.001, 0.01))
  expect_equal(quietly(prof_waits(x))$Time, 0.009)
  expect_match(summary(x)$notes, "assumed to be waiting", all = FALSE)
})

test_that("a rank with another job does not hide the slow one among the rest", {
  start <- rep(0:19 * 2, each = 5)
  solved <- start + c(1, 1, 1.5, 1, 1)
  x <- trace_of(
    calls(0:4, "solve", start, solved), calls(5, "draw", unique(start), unique(start) + 1.49),
    calls(0:4, "MPI_Barrier", solved, start + 1.501),
    calls(5, "MPI_Barrier", unique(start) + 1.49, unique(start) + 1.501)
  )
  found <- summary(x)$findings[1, ]
  expect_identical(list(found$Routine, found$Rank), list("solve", 2L))
  # Rank 5 takes nearly as long, so no gain may be promised.
  expect_identical(found$Gain, NA_real_)
})

test_that("a chain without functions is one finding, though its ends make other calls", {
  for (ranks in c(3, 8)) {
    start <- rep(0:9 * (ranks + 1), each = ranks)
    rank <- rep(seq_len(ranks) - 1, 10)
    done <- start + rank + 1
    states <- rbind(
      calls(rank, "MPI_Recv", start, done - 1 + 2^-10, from = rank - 1)[rank > 0, ],
      calls(rank, "MPI_Send", done, done + 2^-11, to = rank + 1)[rank < ranks - 1, ],
      calls(rank, "MPI_Barrier", done + 2^-10, start + ranks + 2^-9)
    )
    states[c("start", "end")] <- states[c("start", "end")] - states$start %/% (ranks + 1) * 0.99
    findings <- summary(trace_of(calls(seq_len(ranks) - 1, "MPI_Init", -1, 0), states))$findings
    expect_identical(findings$Kind, "serialisation")
  }
})
