part_times <- function(x, ...) {
  bars <- autoplot(x, "tree", ...)$data
  totals_by(bars$Time, bars$Part)
}

test_that("the tree's waiting and computing are those of the account", {
  for (name in c("faults/polling", "faults/idle-threads")) {
    x <- read.prof(fixture(name))
    account <- quietly(summary(x))$account
    parts <- part_times(x, top = 100)
    waiting <- sum(account$Time[startsWith(account$Category, "waiting")])
    expect_equal(parts[["Waiting"]], waiting, tolerance = 0.02)
    computing <- account$Time[account$Category == "computing"]
    expect_equal(parts[["Computing"]] + time_outside(x), computing, tolerance = 0.02)
  }
})

test_that("the profiler's time is not computing", {
  x <- read_sample("halo-4-paraver")
  expect_equal(part_times(x, top = 100)[["Profiler"]], sum(x$Time[x$Group == "profiler"]))
})

test_that("shares of a tree of MPI calls are of the whole run", {
  x <- trace_of(calls(0:1, "MPI_Barrier", 0, 1), calls(0:1, "MPI_Allreduce", 8, 10))
  text <- caption(autoplot(x, "tree", top = 1))
  expect_match(text, "(20% of all), and their callers", fixed = TRUE)
  expect_match(text, "14 s of computing outside any timed call (70% of all)", fixed = TRUE)
  expect_no_match(caption(autoplot(read_sample("halo-4-otf2"), "tree")), "outside any")
})

test_that("by default the tree has no more rows than can be read", {
  start <- rep(10 * 0:9, each = 3) + 0:2
  x <- written_trace(planted_states(0, paste0("f", 1:30), start, start + c(9, 7.5, 6)))
  expect_length(axis_labels(autoplot(x, "tree"), "y"), 18)
  expect_length(axis_labels(autoplot(x, "tree", top = 10), "y"), 30)
})
