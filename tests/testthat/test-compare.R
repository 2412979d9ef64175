explained <- function(result) paste(metadata(result)$explanation, collapse = " ")

uneven <- stepping(c(0.1, 0.1, 0.5, 0.1))
even <- stepping(rep(0.2, 4))
old_runs <- repeats_of(rep(0.2, 4), c(1, 1.02, 0.98, 1.01, 0.99))
slow_runs <- repeats_of(c(0.2, 0.2, 0.3, 0.2), c(1.015, 0.985, 1.005, 0.995))

test_that("one run on each side states the difference and its cause, but gives no verdict", {
  changes <- prof_compare(uneven, even)
  expect_identical(metadata(changes)$verdict, "unclear")
  expect_equal(metadata(changes)$explanation, c(
    paste(
      "The time went from 6.01 s to 3.01 s (-50%).",
      "One run on each side cannot tell a change from noise: repeat the runs."
    ),
    "Finding gone: load imbalance in solve, which cost 3 s per process.",
    "Parallel efficiency: 0.50 to 1.00 (load balance 0.50 to 1.00, communication still 1.00).",
    "Per process, time in MPI fell by 3 s, mostly in MPI_Barrier.",
    "The waiting caused by solve fell from 3 s to 0 s per process."
  ))
  expect_identical(c(changes$Low, changes$High), rep(NA_real_, 2 * nrow(changes)))
  expect_match(utils::capture.output(changes)[1], "^The time went")
  expect_match(explained(prof_compare(even, uneven)), "New finding.*caused by solve rose")
  expect_length(metadata(prof_compare(even, even))$explanation, 2)
})

test_that("repeats give Welch's interval for the run and for each row", {
  changes <- prof_compare(old_runs, slow_runs, by = "function")
  time_of <- function(runs) vapply(runs, function(run) prof_efficiency(run)$Time, 1)
  welch <- stats::t.test(time_of(slow_runs), time_of(old_runs))
  whole <- metadata(changes)
  expect_identical(whole$verdict, "slower")
  expect_equal(c(whole$After, whole$Before), unname(welch$estimate))
  expect_equal(c(whole$Low, whole$High), as.vector(welch$conf.int))
  expect_equal(whole$runs, c(before = 5, after = 4))

  solve <- changes[changes$Routine == "solve", ]
  expect_equal(solve$Change, 0.25)
  expected <- stats::t.test(2.25 * c(1.015, 0.985, 1.005, 0.995), 2 * c(1, 1.02, 0.98, 1.01, 0.99))
  expect_equal(c(solve$Low, solve$High), as.vector(expected$conf.int))
  rest <- changes[changes$Routine == "rest", ]
  expect_true(rest$Low < 0 && rest$High > 0)
  expect_equal(sum(changes$Change), whole$Change)
  expect_identical(metadata(prof_compare(slow_runs, old_runs))$verdict, "faster")
})

test_that("one new run is judged by the spread of the old ones", {
  changes <- metadata(prof_compare(old_runs, slow_runs[[1]]))
  old <- 3 * c(1, 1.02, 0.98, 1.01, 0.99)
  half_width <- stats::qt(0.975, 4) * stats::sd(old) * sqrt(1 + 1 / 5)
  expect_identical(changes$verdict, "slower")
  expect_equal(changes$High - changes$Change, half_width)
  usual <- repeats_of(rep(0.2, 4), 1.025)
  expect_identical(metadata(prof_compare(old_runs, usual))$verdict, "unclear")
})

test_that("noise of 3% is seldom called a change, and a slowdown of 15% nearly always is", {
  withr::local_seed(20)
  run <- measure_run(even, "routine")
  side <- function(n, speed) {
    lapply(stats::rnorm(n, speed, 0.03 * speed), function(time) {
      run$totals$Time <- time
      run
    })
  }
  verdicts <- function(speed) replicate(400, whole_run_change(side(5, 1), side(4, speed))$verdict)
  expect_gte(mean(verdicts(1) == "unclear"), 0.95)
  expect_gte(mean(verdicts(1.15) == "slower"), 0.95)
})

test_that("findings are new, gone, changed or the same, each with its function", {
  status <- function(before, after) {
    as.list(metadata(prof_compare(before, after))$findings[c("Status", "Kind", "Routine")])
  }
  is <- function(status) list(Status = status, Kind = "load imbalance", Routine = "solve")
  expect_equal(status(old_runs, slow_runs), is("new"))
  expect_equal(status(slow_runs, old_runs), is("gone"))
  expect_equal(status(slow_runs, repeats_of(c(0.2, 0.2, 0.6, 0.2), c(1, 1.01))), is("changed"))
  expect_equal(status(slow_runs[1:2], slow_runs[3:4]), is("same"))
})

test_that("a copy of a run is not taken for a repeat", {
  expect_warning(
    changes <- prof_compare(list(even, even, even), uneven), "left out as a copy",
    class = "mpiprof_warning"
  )
  expect_identical(metadata(changes)$verdict, "unclear")
})

test_that("a run that was cut short is not called faster", {
  whole <- bytes_of(prof_example("halo-4.clog2"))
  cut <- quietly(read_copy(utils::head(whole, 10000)))
  changes <- quietly(prof_compare(old_runs, cut))
  expect_identical(metadata(changes)$verdict, "unclear")
  expect_match(explained(changes), "damaged or did not finish")
})

test_that("each note names the runs that it is about", {
  changes <- quietly(prof_compare(prof_example("halo-4.fpmpi"), prof_example("halo-4.mpiP")))
  expect_match(metadata(changes)$notes, "^Before [(]halo-4.fpmpi[)]: ", all = FALSE)
  expect_match(metadata(changes)$notes, "different profilers", all = FALSE)
})

test_that("call paths are matched, also under a renamed program, and add up", {
  changes <- prof_compare(even, stepping(rep(0.05, 4), root = "main_v2"), by = "path")
  expect_equal(list(changes$Path[1], changes$Change[1]), list("main > solve", -1.5))
  expect_equal(sum(changes$Change), -1.5)
  expect_setequal(changes$Routine[changes$Before > 1e-6], c("solve", "rest", "MPI_Barrier"))
  expect_equal(rev(axis_labels(autoplot(changes), "y"))[1], "main > solve")
})

test_that("runs can be given as paths, and a side must be repeats", {
  paths <- vapply(c("amdahl-2.mpiP", "amdahl-8.mpiP"), prof_example, "", USE.NAMES = FALSE)
  changes <- prof_compare(paths[1], paths[2])
  expect_equal(changes, prof_compare(read.prof(paths[1]), read.prof(paths[2])))
  expect_match(explained(changes), "on 2 processes to .* on 8 processes")
  expect_error(prof_compare(paths, paths[1]), "2 and 8 processes", class = "mpiprof_error_argument")
  expect_error(prof_compare(list(), even), "`before` must be", class = "mpiprof_error_argument")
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
  expect_match(explained(quietly(prof_compare(run(0.7), run(0.1)))), "first fell .* second rose")
})

test_that("the plot draws the intervals, and greys what is within the noise", {
  changes <- prof_compare(old_runs, slow_runs, by = "function")
  plot <- autoplot(changes)
  expect_equal(drawn(plot, "GeomLinerange")$xmin, changes$Low[!is.na(changes$Low)])
  fills <- stats::setNames(drawn(plot, "GeomCol")$fill, changes$Routine)
  expect_equal(fills[c("solve", "rest")], c(solve = "#D55E00", rest = "grey70"))
})
