verdict_of <- function(result) paste(attr(result, "Metadata")$verdict, collapse = " ")

uneven <- stepping(c(0.1, 0.1, 0.5, 0.1))
even <- stepping(rep(0.2, 4))

test_that("a comparison says what changed and why, before its table", {
  changes <- prof_compare(uneven, even)
  expect_equal(attr(changes, "Metadata")$verdict, c(
    "The run is faster: it went from 6.01 s to 3.01 s, 3 s (50%) less.",
    "Parallel efficiency: 0.50 to 1.00 (load balance 0.50 to 1.00, communication still 1.00).",
    "Per process, time in MPI fell by 3 s, mostly in MPI_Barrier.",
    "The waiting caused by solve fell from 3 s to 0 s per process."
  ))
  expect_match(utils::capture.output(changes)[1], "^The run is faster")
  expect_match(verdict_of(prof_compare(even, uneven)), "slower.*caused by solve rose")
})

test_that("a small change is not oversold, and no change gets no explanation", {
  expect_match(verdict_of(prof_compare(even, stepping(rep(0.19, 4)))), "may be chance")
  same <- attr(prof_compare(even, even), "Metadata")$verdict
  expect_length(same, 2)
  expect_match(same[1], "about as long")
})

test_that("call paths are matched, also under a renamed program, and add up", {
  changes <- prof_compare(even, stepping(rep(0.05, 4), root = "main_v2"), by = "path")
  expect_equal(list(changes$Path[1], changes$Change[1]), list("main > solve", -1.5))
  expect_equal(sum(changes$Change), -1.5)
  expect_setequal(changes$Routine[changes$Before > 1e-6], c("solve", "rest", "MPI_Barrier"))
  expect_equal(rev(axis_labels(autoplot(changes), "y"))[1], "main > solve")
})

test_that("runs can be given as paths, and profiles blame the busiest rank", {
  paths <- vapply(c("amdahl-2.mpiP", "amdahl-8.mpiP"), prof_example, "", USE.NAMES = FALSE)
  changes <- prof_compare(paths[1], paths[2])
  expect_equal(changes, prof_compare(read.prof(paths[1]), read.prof(paths[2])))
  expect_match(verdict_of(changes), "on 2 processes to .* on 8 processes")
  expect_error(prof_compare(paths, paths[1]), class = "mpiprof_error_argument")
})

test_that("a gain that the next bottleneck takes is explained", {
  step <- function(first, start) {
    rbind(
      calls(0:2, c("first", "second", "third"), start, start + c(first, 0.4, 0.1)),
      calls(0:2, "MPI_Barrier", start + c(first, 0.4, 0.1), start + max(first, 0.4) + 0.001)
    )
  }
  run <- function(first) {
    trace_of(do.call(rbind, lapply(0:9 * (max(first, 0.4) + 0.001), step, first = first)))
  }
  expect_match(verdict_of(quietly(prof_compare(run(0.7), run(0.1)))), "first fell .* second rose")
})
