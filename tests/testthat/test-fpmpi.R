halo <- lines_of(prof_example("halo-4.fpmpi"))

tables_of <- function(name) prof_tables(expect_silent(read.prof(fixture(name))))

test_that("the main frame holds the printed means", {
  x <- expect_silent(read_sample("halo-4.fpmpi"))
  expect_named(x, c("Routine", "Calls", "Time", "Data.Sent", "SyncTime", "Rank", "Group"))
  calls <- c("Allreduce", "Isend", "Irecv", "Waitall", "Barrier")
  expect_identical(x$Routine, paste0("MPI_", calls))
  expect_identical(x$Calls, c(10, 20, 20, 10, 2))
  expect_identical(x$Data.Sent, c(80, 204800 / 4, 204800 / 4, 0, 0))
  expect_identical(x$SyncTime, c(0.207, 0, 0, 0, 0))
  expect_identical(
    metadata(x)[c("date", "processes", "time", "basis")],
    list(date = "Fri Dec 25 11:41:16 2026", processes = 4L, time = 0.6873, basis = "mean")
  )
})

test_that("every part of the report is a table", {
  tables <- prof_tables(read_sample("halo-4.fpmpi"))
  expect_identical(tables$timing$Max.Rank, c(3L, 1L, 1L))
  expect_identical(as.list(tables$memory)[1:3], list(Min = 14336, Max = 14452, Unit = "KB"))
  expect_identical(tables$details$Time.Max, c(0.128, 0.000459, 8.09e-05, 0.0491, 0.0357))
  expect_identical(tables$details$Time.Max.Rank, c(0L, 2L, 0L, 3L, 3L))
  expect_identical(tables$bins$Upper, c(8, 1024, 4096, 1024, 4096))
  expect_identical(tables$bins$SyncTime.Max, c(0.265, NA, NA, NA, NA))
  expect_identical(tables$partner_counts$Mean, 2)
  expect_identical(tables$partners$To, c(1L, 3L, 0L, 2L, 1L, 3L, 0L, 2L))
  expect_identical(sum(tables$volume$Bytes), 204800)
  details <- tables_of("waittest-4.fpmpi")$details
  expect_identical(details$Successful[details$Routine == "MPI_Test"], 3)
})

test_that("the volume is read in both layouts, and once when it is printed twelve times", {
  coo <- tables_of("env-coo-4.fpmpi")$volume
  expect_identical(coo$Bytes[coo$From == 0], c(12288, 3072))
  expect_identical(tables_of("pcontrol-0x87-2.fpmpi")$volume$Bytes, c(25000, 25000))
  expect_identical(nrow(tables_of("env-novolume-4.fpmpi")$volume), 0L)
})

test_that("a mesh that is not square is read by columns", {
  expect_identical(tables_of("halo-6.fpmpi")$distances$Distance, c(3L, 2L, 2L, 2L, 2L, 3L))
})

test_that("phases are added up in the main frame and kept apart in the tables", {
  x <- expect_silent(read.prof(fixture("phases-4.fpmpi")))
  expect_identical(prof_tables(x)$phases$Phase, c("setup", "solve: step 1", "output"))
  expect_identical(total_of(x, "MPI_Send", "Data.Sent"), 13000)
  details <- prof_tables(x)$details
  expect_identical(details$Calls[details$Routine == "MPI_Send"], c(5, 2))
})

test_that("older and unusual builds are read", {
  details <- tables_of("v22-halo-4.fpmpi")$details
  waitall <- details[details$Routine == "MPI_Waitall", ]
  expect_identical(c(waitall$Time, waitall$Time.Max), c(0.0854, NA))
  expect_identical(tables_of("procstat-halo-4.fpmpi")$memory$Unit, "pages")
  expect_true("MPI_Reduce_scatter_block" %in% tables_of("allroutines-4.fpmpi")$details$Routine)
})

test_that("a run without calls has the usual columns", {
  x <- expect_silent(read.prof(fixture("nocalls-2.fpmpi")))
  expect_identical(nrow(x), 0L)
  expect_identical(lapply(x, class), lapply(read_sample("halo-4.fpmpi"), class))
})

test_that("means stay as printed: rounded down, and past 2^31", {
  expect_identical(total_of(read.prof(fixture("farm-4.fpmpi")), "MPI_Send", "Calls"), 7)
  x <- read.prof(fixture("bulk70-2.fpmpi"))
  expect_identical(total_of(x, "MPI_Send", "Data.Sent"), 2.35e9)
  expect_identical(prof_tables(x)$volume$Bytes, 70 * 2^26)
})

test_that("fpMPI's own faults are reported", {
  x <- expect_problem(read.prof(fixture("initthread-2.fpmpi")), "doubtful")
  expect_identical(metadata(x)$time, NA_real_)
  x <- expect_problem(read.prof(fixture("hugemessage-1.fpmpi")), "overflow")
  expect_identical(prof_tables(x)$bins$Upper[1], Inf)
  expect_problem(read.prof(fixture("env-off-4.fpmpi")), "doubtful")
})

test_that("a damaged line gives an unknown value, not zero", {
  x <- expect_problem(read_copy(sub(":      0.207", ": 0.?07", halo)), "skipped")
  expect_identical(total_of(x, "MPI_Allreduce", "SyncTime"), NA_real_)
})

test_that("a lost routine name does not give its values to the routine before", {
  for (damaged in list(halo[halo != "MPI_Irecv:"], sub("^MPI_Irecv:", "?PI_Irecv", halo))) {
    x <- quietly(read_copy(damaged))
    expect_gt(nrow(prof_problems(x)), 0)
    expect_identical(total_of(x, "MPI_Isend", "Time"), 0.000405)
    expect_identical(total_of(x, "MPI_Irecv", "Time"), 5.51e-05)
    expect_identical(sum(prof_tables(x)$bins$Routine == "MPI_Isend"), 2L)
  }
})

test_that("`report` picks among several", {
  second <- lines_of(fixture("farm-4.fpmpi"))
  log <- local_copy(c(halo, "next step", second))
  expect_same_run(expect_problem(read.prof(log), "several reports"), read_copy(halo))
  expect_same_run(expect_silent(read.prof(log, report = 2)), read_copy(second))
})

test_that("a lost time and a repeated name are reported", {
  expect_problem(read_copy(halo[!startsWith(halo, "Execute time")]), "corrupt")
  x <- quietly(read_copy(append(halo, "MPI_Isend:", which(halo == "MPI_Isend:"))))
  expect_match(prof_problems(x)$Message, "MPI_Isend")
  expect_identical(x$Calls, c(10, 20, 20, 10, 2))
})
