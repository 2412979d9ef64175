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

test_that("POP's factors multiply, and the one that falls most is named with its routine", {
  runs <- list(stepping(0.8, rest = 0.4), stepping(c(0.5, 0.1, 0.1, 0.1), rest = 0.1))
  scaling <- prof_scaling(runs)
  expect_within(scaling$Load.Balance, c(1, 0.5), 0.001)
  expect_within(scaling$Computation, c(1, 1), 0.001)
  expect_equal(scaling$Global, scaling$Efficiency * scaling$Parallel[1])
  expect_equal(scaling$Communication, scaling$Serialisation * scaling$Transfer)
  expect_equal(scaling$IPC, c(NA_real_, NA_real_))
  expect_match(verdict_of(scaling), "poorly.*load balance.*rank 0 computes 3 s more.*in solve")
  expect_equal(autoplot(scaling, "factors")$data$Efficiency[1], scaling$Global[1])

  repeated <- prof_scaling(list(runs[[1]], stepping(rep(0.2, 4), rest = 0.3)))
  expect_within(repeated$Computation, c(1, 0.6), 0.001)
  expect_match(verdict_of(repeated), "computation scaling.*2 s longer.*mostly in rest")
})

test_that("the factors of an even number of repeats still multiply", {
  scaling <- prof_scaling(list(stepping(0.8, rest = 0.4), even, stepping(c(0.1, 0.1, 0.4, 0.3))))
  expect_equal(scaling$Global, scaling$Efficiency * scaling$Parallel[1])
  expect_equal(scaling$Parallel, scaling$Load.Balance * scaling$Communication)
})

test_that("a serial fraction outside 0 to 1 is explained", {
  base <- stepping(rep(0.4, 2), rest = 0.2)
  printed <- function(run) {
    paste(utils::capture.output(quietly(prof_scaling(list(base, run)))), collapse = " ")
  }
  expect_match(printed(stepping(rep(0.15, 4))), "serial fraction is negative on 4")
  expect_match(printed(stepping(c(0.1, 0.1, 0.7, 0.1))), "serial fraction is above 1 on 4")
  expect_false(grepl("serial fraction is", printed(uneven)))
})

test_that("runs that do not look like one problem get a warning", {
  warns <- function(runs, sign, ...) {
    expect_warning(suppressMessages(prof_scaling(runs, ...)), sign, class = "mpiprof_warning")
  }
  warns(list(stepping(0.2), even), "4 times the base's [(]as with scaling = \"weak\"")
  warns(list(stepping(0.8, rest = 0.4), even), "as with scaling = \"strong\"", "weak")
  warns(list(even, stepping(rep(0.9, 4))), "the repeats on 4 processes")
  reducing <- function(work, steps) stepping(work, steps = steps, sync = "MPI_Allreduce")
  warns(list(reducing(rep(0.5, 2), 20), reducing(rep(0.2, 4), 30)), "20 times on 2 and 30 times")
  warns(list(even, trace_of(calls(0:7, "other_code", 0, 1.5))), "different functions")
  expect_silent(prof_scaling(list(stepping(0.2), even), "weak"))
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

test_that("counters give the factors that BSC published for the EPOCH series", {
  folder <- corpus_path("paraver", "public")
  theirs <- utils::read.csv2(
    file.path(folder, "epoch-modelfactors.csv"), row.names = 1, dec = ".", comment.char = "#"
  )
  # They measure the whole trace, and not from the end of MPI_Init.
  from_the_start <- function(processes) {
    x <- read.prof(file.path(folder, sprintf("epoch-%d.prv.gz", processes)))
    attr(x, "mpiprof")$facts$spans$Begin <- 0
    x
  }
  ours <- quietly(prof_scaling(lapply(c(1, 2, 4, 8), from_the_start)))
  rows <- c(
    Load.Balance = "Load balance", Instructions = "Instruction scalability", IPC = "IPC scalability"
  )
  expect_within(unlist(ours[names(rows)]), c(t(theirs[rows, 1:4])) / 100, 0.005)
  expect_equal(ours$Instructions * ours$IPC * ours$Frequency, ours$Computation)
  expect_false(grepl("one problem", verdict_of(ours)))
})
