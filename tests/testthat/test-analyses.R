test_that("a rank that never calls a routine counts as 0 in its spread", {
  x <- trace_of(calls(0:2, "work", 0, 1), calls(1:2, "MPI_Iprobe", 1, c(4, 7)))
  probe <- subset(prof_routines(x), Routine == "MPI_Iprobe")
  expect_equal(
    unlist(probe[c("Time", "Min", "Mean", "Max", "Max.Rank")], use.names = FALSE), c(9, 0, 3, 6, 2)
  )
})

test_that("fpMPI's sync time is MPI time, and its means hide load balance", {
  x <- read_sample("halo-4.fpmpi")
  expect_equal(quietly(prof_routines(x))$Time[1], 4 * (0.0809 + 0.207))
  expect_warning(efficiency <- prof_efficiency(x), "MPI_Init")
  expect_equal(efficiency$Parallel, 1 - sum(x$Time, x$SyncTime) / 0.6873)
  expect_identical(efficiency$Load.Balance, NA_real_)
})

test_that("TAU's sync time is MPI time but no call, and MPI_Init is not measured", {
  x <- read_sample("halo-4-tau")
  expect_equal(subset(prof_routines(x), Routine == "MPI Collective Sync")$Calls, 0)
  rank <- quietly(prof_ranks(x))[1, ]
  expect_equal(rank$Time, (865041 - 249305 - 31458) / 1e6)
  expect_equal(rank$MPI.Time, (10 + 1 + 7145 + 165 + 895 + 15444 + 215283 + 236958) / 1e6)
})

test_that("size bins are inclusive and end at powers of two", {
  bytes <- c(0, 1, 2, 3, 4, 5, 1024, 1025)
  sizes <- prof_sizes(trace_of(calls(0, "MPI_Send", 1:8, 1:8 + 0.5, to = 0, bytes = bytes)))
  expect_equal(sizes$Lower, c(0, 1, 2, 3, 5, 513, 1025))
  expect_equal(sizes$Upper, c(0, 1, 2, 4, 8, 1024, 2048))
  expect_equal(sizes$Bytes, c(0, 1, 2, 7, 5, 1024, 1025))
})

test_that("a message that arrives before it was sent caps the wait and is reported", {
  x <- trace_of(
    calls(0, "MPI_Send", 5, 6, to = 1), calls(1, "MPI_Recv", 1, 3, from = 0), align = FALSE
  )
  expect_warning(waits <- prof_waits(x), "up to 2 s before")
  expect_equal(waits$Time, 2)
})

test_that("waits that need an unknown root or communicator are left out, with a warning", {
  expect_warning(waits <- prof_waits(trace_of(calls(0:1, "MPI_Bcast", c(0, 3), 4))), "root")
  expect_identical(nrow(waits), 0L)
  expect_identical(
    vapply(waits, class, ""), vapply(prof_waits(read_sample("halo-4-otf2")), class, "")
  )
  expect_warning(suppressMessages(prof_waits(read_sample("halo-4.clog"))), "communicator")
})

test_that("the changes of a comparison add up, and what one side lacks stays", {
  before <- read_sample("halo-4-otf2")
  after <- read_sample("relay-4-otf2")
  changes <- prof_compare(before, after)
  expect_equal(sum(changes$Change), mean(prof_ranks(after)$Time) - mean(prof_ranks(before)$Time))
  expect_identical(changes$Routine[1], "MPI_Recv")
  expect_identical(changes$Before[1], 0)
  outside <- changes[changes$Routine == "(outside MPI)", ]
  expect_equal(outside$Before, mean(prof_ranks(before)$Useful.Time))
})

test_that("sites are compared by their place, not their ID", {
  x <- read_sample("halo-4.mpiP")
  lines <- readLines(prof_example("halo-4.mpiP"))
  lines <- sub("^( +)([1-8])( +0 workload)", "\\11\\2\\3", lines)
  lines <- sub("^([A-Z][a-z]+ +)([1-8] )", "\\11\\2", lines)
  renumbered <- parse.prof(structure(lines, class = "mpip"))
  expect_identical(renumbered$Site, x$Site + 10L)
  expect_equal(prof_compare(x, renumbered, by = "site")$Change, rep(0, 9))
})

test_that("scaling takes the median of repeats, and can be weak", {
  run <- function(ranks, time) trace_of(calls(seq_len(ranks) - 1, "work", 0, time))
  runs <- list(run(2, 8), run(8, 10), run(8, 30), run(8, 16))
  weak <- quietly(prof_scaling(runs, "weak"))
  expect_equal(weak$Time, c(8, 16))
  expect_equal(weak$Max, c(8, 30))
  expect_equal(weak$Efficiency, c(1, 0.5))
  expect_equal(quietly(prof_scaling(runs))$Efficiency, c(1, 0.125))
  expect_error(prof_scaling(runs[[1]]), class = "mpiprof_error_argument")
})

test_that("the manual's table of functions against formats is true", {
  support <- read.delim(system.file("support.tsv", package = "mpiprof"), row.names = 1)
  samples <- c(
    mpiP = "halo-4.mpiP", fpMPI = "halo-4.fpmpi", TAU = "halo-4-tau", CLOG = "halo-4.clog",
    CLOG2 = "halo-4.clog2", SLOG = "halo-4.slog", OTF2 = "halo-4-otf2", IPM = "halo-4.ipm.xml",
    Cube = "halo-4.cubex", Paraver = "halo-4-paraver", Totals = "halo-4-otf2"
  )
  for (format in names(samples)) {
    x <- read_sample(samples[[format]], detail = if (format == "Totals") "totals" else "states")
    answers <- function(name) {
      input <- switch(name, prof_compare = list(x, x), prof_scaling = list(list(x)), list(x))
      tryCatch(nrow(quietly(do.call(name, input))) > 0, mpiprof_error_missing = function(e) FALSE)
    }
    expect_identical(
      unname(vapply(rownames(support), answers, NA)),
      !support[[format]] %in% c("no", "with Scalasca"),
      info = format
    )
  }
})

test_that("what TAU shows inside MPI_Finalize is not measured, or else is doubted", {
  rows <- c(
    '"main" 1 2 30 1000 0 GROUP="TAU_DEFAULT"', '"MPI_Barrier()" 2 0 910 910 0 GROUP="MPI"',
    '"MPI_Finalize()" 1 1 60 960 0 GROUP="MPI"',
    '"MPI_Finalize() => MPI_Barrier()" 1 0 900 900 0 GROUP="TAU_CALLPATH|MPI"'
  )
  read_rows <- function(rows) {
    folder <- withr::local_tempdir()
    lines <- c(paste(length(rows), "templated_functions_MULTI_TIME"), rows, "0 aggregates")
    writeLines(lines, file.path(folder, "profile.0.0.0"))
    read.prof(folder)
  }
  x <- read_rows(rows)
  expect_equal(quietly(prof_efficiency(x))$Parallel, 0.75)
  expect_equal(sort(quietly(prof_compare(x, x))$Before), c(10e-6, 30e-6))
  expect_warning(suppressMessages(prof_efficiency(read_rows(rows[1:3]))), "TAU_CALLPATH")
})

test_that("a part of a run without MPI calls has no sites, in the usual columns", {
  x <- read_sample("halo-4-otf2")
  longest <- which.max(x$Time * (x$Group == "user"))
  middle <- (x$Start[longest] + x$End[longest]) / 2
  part <- prof_filter(x, ranks = x$Rank[longest], from = middle, to = middle + 1e-6)
  expect_identical(c(prof_sites(part)), c(prof_sites(x)[0, ]))
  expect_error(prof_predict(read_sample("halo-4.mpiP")), "to work out a prediction")
})
