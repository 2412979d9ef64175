verdict_of <- function(result) paste(attr(result, "Metadata")$verdict, collapse = " ")

uneven <- stepping(c(0.1, 0.1, 0.5, 0.1))
even <- stepping(rep(0.2, 4))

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
