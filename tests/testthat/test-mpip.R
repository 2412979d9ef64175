halo <- lines_of(prof_example("halo-4.mpiP"))

heading <- function(title) {
  c(strrep("-", 75), paste("@---", title, strrep("-", 20)), strrep("-", 75))
}

before_end <- function(lines, inserted) {
  append(lines, inserted, grep("End of Report", lines) - 2)
}

test_that("a verbose report has a row per site and rank, and no row for `*`", {
  x <- expect_silent(read_sample("halo-4.mpiP"))
  expect_named(x, c("Routine", "Calls", "Time", "Data.Sent", "Rank", "Group", "Site"))
  expect_identical(x$Rank, rep(0:3, 8))
  expect_identical(total_of(x, "MPI_Isend", "Calls"), 80)
  expect_identical(total_of(x, "MPI_Isend", "Data.Sent"), 204800)
  expect_identical(total_of(x, "MPI_Irecv", "Data.Sent"), 0)
  expect_equal(x$Time[1], 10 * 20.4e-3)
  expect_identical(
    metadata(x)[c("date", "processes", "time", "version", "command", "hosts")],
    list(
      date = "2026 12 25 11:48:00", processes = 4L, time = 0.315, version = "3.5.0",
      command = "./workload halo 10 10", hosts = rep("vm", 4)
    )
  )
})

test_that("sections come in file order, as printed", {
  tables <- prof_tables(read_sample("halo-4.mpiP"))
  expect_named(
    tables, c("mpi_time", "callsites", "top_time", "top_sent", "site_time", "site_sent")
  )
  expect_identical(tables$mpi_time$Task, c("0", "1", "2", "3", "*"))
  expect_identical(tables$top_sent$Total, c(1.64e5, 4.1e4, 320))
  old <- prof_tables(read.prof(fixture("v341-halo-4.mpiP")))
  expect_named(old, names(tables))
  expect_identical(setdiff(names(tables$top_time), names(old$top_time)), "Count")
})

test_that("the titles of version 2 give the same tables", {
  old <- sub("Callsite (Time|Message Sent) statistics", "Callsite statistics", halo)
  expect_same_run(read_copy(old), read_copy(halo))
})

test_that("optional sections and their prose are read", {
  sections <- function(name) names(prof_tables(expect_silent(read.prof(fixture(name)))))
  expect_all(c("top_io", "site_io") %in% sections("io-2.mpiP"))
  expect_all(c("top_rma", "site_rma") %in% sections("rma-2.mpiP"))
  expect_false("callsites" %in% sections("opt-k0-4.mpiP"))
  tables <- prof_tables(expect_silent(read.prof(fixture("opt-y-p-no-p2p-2.mpiP"))))
  expect_identical(tables$top_collective$Data.Size.Max, c(2047, 15, 7))
  expect_identical(dim(tables$top_p2p), c(0L, 6L))
  x <- expect_silent(read.prof(fixture("opt-m-4.mpiP")))
  expect_match(metadata(x)$message_threshold, "40 of 120")
})

test_that("a concise report gives each site's total", {
  x <- expect_silent(read.prof(fixture("opt-c-4.mpiP")))
  expect_identical(metadata(x)[c("processes", "time")], list(processes = 4L, time = 0.444909))
  expect_identical(x$Rank, rep(NA_integer_, 8))
  expect_equal(total_of(x, "MPI_Allreduce", "Time"), 4 * 196.1e-3)
  expect_identical(total_of(x, "MPI_Isend", "Calls"), 80)
  expect_identical(total_of(x, "MPI_Isend", "Data.Sent"), 204800)
})

test_that("-nan is a missing value", {
  times <- prof_tables(expect_silent(read.prof(fixture("opt-c-1.mpiP"))))$task_time
  expect_true(is.na(times$AppTime[times$Statistic == "Stddev"]))
})

test_that("rows hidden by -t come back without a rank", {
  x <- expect_silent(read.prof(fixture("opt-t10-4.mpiP")))
  expect_identical(sum(x$Calls[!is.na(x$Rank)]), 51)
  expect_identical(sum(x$Calls), 248)
  expect_identical(sum(x$Data.Sent), 205120)
  expect_equal(sum(x$Time), 1.02, tolerance = 0.005)
})

test_that("with -d, only time beyond a full top twenty is (unlisted)", {
  short <- lines_of(fixture("opt-d-4.mpiP"))
  x <- read_copy(short)
  expect_identical(nrow(x), 8L)
  expect_identical(sum(x$Calls), 248)

  top <- grep("Aggregate Time", short) + 2 + 1:8
  twenty <- sprintf("Barrier %d 49.6 2.67 4.00 4 0.10", 101:120)
  x <- read_copy(append(short[-top], twenty, top[1] - 1))
  expect_equal(total_of(x, "(unlisted)", "Time"), 1.24 - 20 * 0.0496)
})

test_that("one site can have several calls", {
  x <- expect_silent(read.prof(fixture("v341-shared-site-2.mpiP")))
  expect_identical(x$Routine, rep(c("MPI_Send", "MPI_Ssend"), each = 2))
  expect_identical(x$Data.Sent, c(24, 24, 48, 48))
})

test_that("call sites keep spaces, C++ names, addresses and frames", {
  sites <- function(name) prof_tables(expect_silent(read.prof(fixture(name))))$callsites
  spaces <- sites("spaces-2.mpiP")[1:2, ]
  expect_identical(spaces$File.Address, rep("work load.c", 2))
  expect_identical(spaces$Line, c(26L, 39L))
  expect_identical(spaces$MPI_Call, c("Irecv", NA))
  expect_true("grid::Field<long double, 4>::~Field()" %in% sites("cxx-2.mpiP")$Parent_Funct)
  address <- sites("no-debug-info-4.mpiP")[6, ]
  expect_identical(address$File.Address, "0x408c9a")
  expect_identical(address$Line, NA_integer_)
  expect_identical(address$Parent_Funct, "main")
  touching <- sites("insert-src-2.mpiP")[1, ]
  expect_identical(touching$File.Address, "boundary_exchange_kernels.c")
  expect_identical(touching$Line, 12345L)
})

test_that("a sender that mpiP does not measure has unknown bytes", {
  x <- expect_silent(read.prof(fixture("collectives-4.mpiP.xz")))
  for (routine in c("MPI_Alltoallv", "MPI_Scatterv", "MPI_Reduce_scatter", "MPI_Start")) {
    expect_identical(total_of(x, routine, "Data.Sent"), NA_real_, label = routine)
  }
  expect_identical(total_of(x, "MPI_Bcast", "Data.Sent"), 400)
  expect_identical(total_of(x, "MPI_Recv", "Data.Sent"), 0)
})

test_that("bytes pass 2^31, and mpiP's own faults are reported", {
  expect_identical(sum(read.prof(fixture("opt-e-bulk-2.mpiP"))$Data.Sent), 40 * 2^26)
  x <- expect_problem(read.prof(fixture("wide-counts-2.mpiP")), "overflow")
  expect_identical(x$Data.Sent[x$Routine == "MPI_Send"], c(6e9, 6e9, NA, NA))
  expect_problem(read.prof(fixture("v350-y-p-4.mpiP")), "doubtful")
  threaded <- sub("^   0      0.315", "   0        315", halo)
  expect_problem(read_copy(threaded), "doubtful")
})

test_that("a report is found in a job log, and `report` picks among several", {
  expect_identical(metadata(expect_silent(read.prof(fixture("in-stdout-2.txt"))))$processes, 2L)
  noisy <- append(halo, "mpiP: Storing mpiP output", grep("^Name", halo)[1] - 1)
  expect_same_run(expect_silent(read_copy(noisy)), read_copy(halo))

  second <- lines_of(fixture("latesender-4.mpiP"))
  log <- local_copy(c("job 7", halo, "step 2", second))
  expect_same_run(expect_problem(read.prof(log), "several reports"), read_copy(halo))
  expect_same_run(expect_silent(read.prof(log, report = 2)), read_copy(second))
  expect_error(read.prof(log, report = 3), "holds 2", class = "mpiprof_error")
})

test_that("an unknown section is kept and reported", {
  lines <- before_end(halo, c(heading("Energy Use (joules)"), "Task Joules", "0 17"))
  x <- expect_problem(read_copy(lines), "unknown section")
  expect_identical(prof_tables(x)$unknown_energy_use$Text, c("Task Joules", "0 17"))
})

test_that("a repeated section is not counted twice", {
  rows <- seq(grep("Callsite Time", halo) - 1, grep("Callsite Message", halo) - 2)
  x <- expect_problem(read_copy(before_end(halo, halo[rows])), "corrupt")
  expect_identical(sum(x$Calls), 248)
})

test_that("damage to the byte table gives unknown bytes, not zero", {
  row <- grep("^Isend +7 +1 +10 +4096", halo)
  header <- grep("Sum$", halo)
  damaged <- list(
    corrupt = halo[-row],
    skipped = replace(halo, row, sub("4096", "40?6", halo[row])),
    corrupt = replace(halo, header, sub("Sum", "Su?", halo[header])),
    skipped = halo[-header]
  )
  for (i in seq_along(damaged)) {
    x <- expect_problem(read_copy(damaged[[i]]), names(damaged)[i])
    expect_identical(x$Data.Sent[x$Site == 7 & x$Rank == 1], NA_real_)
  }
})

test_that("a missing rank in MPI Time leaves the wall time unknown", {
  x <- expect_problem(read_copy(halo[-grep("^   3 ", halo)[1]]), "missing ranks")
  expect_identical(metadata(x)[c("processes", "time")], list(processes = 4L, time = NA_real_))
})

test_that("a repeated row is not counted twice", {
  row <- grep("^Barrier +6 +0", halo)
  x <- expect_problem(read_copy(append(halo, halo[row], row)), "skipped")
  expect_same_run(x, read_copy(halo))
})

test_that("a concise report without its mean does not guess the world's size", {
  lines <- lines_of(fixture("opt-c-4.mpiP"))
  x <- expect_problem(read_copy(lines[!startsWith(lines, "Mean")]), "corrupt")
  expect_identical(metadata(x)$processes, NA_integer_)
})

test_that("a site's function is demangled", {
  sites <- prof_sites(read.prof(fixture("fortran-2.mpiP")))
  expect_identical(sites$Function, c("comms::shift", "MAIN__"))
  mangled <- gsub(" exchange ", " _ZN4Grid4swapEv ", halo)
  expect_true("Grid::swap()" %in% prof_sites(read_copy(mangled))$Function)
})

test_that("an excerpt gives the tables that it has", {
  whole <- read_copy(halo)
  from <- function(text) halo[grep(text, halo)[1]:length(halo)]
  for (lines in list(from("@--- MPI Time"), from("@ Version"), paste(">", from("@--- MPI Time")))) {
    x <- expect_problem(read_copy(lines), "cut short")
    expect_identical(prof_tables(x), prof_tables(whole))
    expect_identical(list(x$Time, metadata(x)$processes), list(whole$Time, 4L))
  }
  top <- head(from("@--- Aggregate Time"), 11)
  x <- expect_problem(read_copy(top), "cut short")
  expect_identical(prof_tables(x), prof_tables(whole)["top_time"])
  expect_identical(metadata(x)$processes, NA_integer_)
  expect_error(quietly(prof_efficiency(x)), class = "mpiprof_error")
})
