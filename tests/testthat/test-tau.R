halo <- prof_example("halo-4-tau")

profile_of <- function(folder, rank) {
  list.files(folder, sprintf("^profile[.]%d[.]0[.]0", rank), full.names = TRUE)
}

# Each thread's exclusive times add up to its root's inclusive time only if none counts twice.
expect_counted_once <- function(x) {
  expect_equal(sum(x$Time), sum(x$Inclusive[x$Routine == ".TAU application"]), tolerance = 1e-3)
}

test_that("a folder gives a row per function and thread", {
  x <- expect_silent(read.prof(halo))
  expect_named(
    x, c("Routine", "Calls", "Time", "Data.Sent", "Rank", "Group", "Thread", "Inclusive")
  )
  expect_identical(metadata(x)$processes, 4L)
  expect_identical(total_of(x, "MPI_Isend", "Calls"), 80)
  expect_identical(total_of(x, "MPI_Isend", "Data.Sent"), 204800)
  expect_identical(total_of(x, "MPI_Allreduce", "Data.Sent"), 320)
  expect_identical(total_of(x, "MPI_Irecv", "Data.Sent"), 0)
  expect_counted_once(x)
})

test_that("one file has its rank from its name, and cannot tell the world's size", {
  x <- expect_silent(read.prof(profile_of(halo, 2)))
  expect_identical(unique(x$Rank), 2L)
  expect_identical(metadata(x)$processes, NA_integer_)
  expect_identical(unique(read_copy(bytes_of(profile_of(halo, 2)))$Rank), NA_integer_)
  helper_thread <- expect_silent(read.prof(fixture("names-2-tau/profile.1.0.1.xz")))
  expect_identical(metadata(helper_thread)$processes, NA_integer_)
})

test_that("names are read from the right, and a user's MPI_ name is not MPI", {
  x <- expect_silent(read.prof(fixture("names-2-tau")))
  tricky <- c("read \"mesh\" 1 2 3", "auto operator<=>(const A &) const", "r\u00e9solution \u0394t")
  expect_all(tricky %in% x$Routine)
  expect_all(x$Group[x$Routine == "MPI_my_own_setup()"] == "user")
  event <- prof_tables(x)$user_events[1, ]
  expect_identical(list(event$Name, event$Max, event$Min), list("Residual \"L2\" norm", 1e-9, -2.5))
  expect_identical(metadata(x)$time, 0.169586)
})

test_that("rows that count time again go to tables of their own", {
  folders <- c(
    call_paths = "callpath-depth2-2-tau", samples = "sampling-2-tau",
    call_sites = "callsite-latesender-2-tau"
  )
  for (table in names(folders)) {
    x <- expect_silent(read.prof(fixture(folders[[table]])))
    expect_gt(nrow(prof_tables(x)[[table]]), 0)
    expect_counted_once(x)
  }
})

test_that("with several metrics, the main frame has the wall clock and calls count once", {
  x <- expect_silent(read.prof(fixture("cputime-latesender-2-tau")))
  send <- x[x$Routine == "MPI_Send", ]
  expect_identical(c(send$Calls, send$Time, send$Data.Sent), c(10, 370e-6, NA))
  metrics <- prof_tables(x)$metrics
  expect_identical(metrics$Exclusive[metrics$Name == "MPI_Send"], c(402, 370))
})

test_that("counts are not taken for time", {
  counted <- sub("MULTI_TIME", "MULTI_PAPI_TOT_CYC", lines_of(profile_of(halo, 0)))
  x <- expect_problem(read_copy(counted), "doubtful")
  expect_all(is.na(x$Time))
})

test_that("a throttled call stays MPI and is reported", {
  x <- expect_problem(read.prof(fixture("throttle-1-tau")), "doubtful")
  expect_identical(as.character(x$Group[x$Routine == "MPI_Comm_rank"]), "MPI")
  expect_identical(total_of(x, "MPI_Comm_rank", "Calls"), 100001)
})

test_that("merged files and snapshots are read without their derived profiles", {
  merged <- expect_silent(read.prof(fixture("merged-halo-4-tau")))
  expect_identical(unique(merged$Rank), 0:3)
  expect_identical(total_of(merged, "MPI_Isend", "Calls"), 80)
  expect_same_run(read.prof(fixture("merged-halo-4-tau/tauprofile.xml.xz")), merged)
  snapshots <- expect_silent(read.prof(fixture("snapshot-latesender-2-tau")))
  expect_identical(total_of(snapshots, "MPI_Send", "Time"), 371e-6)
})

test_that("an unreadable file costs its thread, not the run", {
  clean <- read.prof(halo)
  for (junk in list(raw(), as.raw(rep(0:255, 9)), "not a profile")) {
    folder <- local_folder_copy(halo)
    writeBin(as_bytes(junk), profile_of(folder, 3))
    x <- expect_problem(read.prof(folder), "unreadable file")
    expect_identical(x$Time, clean$Time[clean$Rank != 3])
    expect_identical(metadata(x)$processes, 4L)
  }
})

test_that("a missing rank is reported", {
  folder <- local_folder_copy(halo)
  unlink(profile_of(folder, 1))
  expect_identical(unique(expect_problem(read.prof(folder), "missing ranks")$Rank), c(0L, 2L, 3L))
})

test_that("other files, copies and an earlier run's ranks are not counted", {
  folder <- local_folder_copy(halo)
  lines <- lines_of(profile_of(folder, 3))
  writeLines(lines, file.path(folder, "dump.3.0.0"))
  writeBin(packed(as_bytes(lines), gzfile), paste0(profile_of(folder, 3), ".gz"))
  expect_same_run(expect_silent(read.prof(folder)), read.prof(halo))

  earlier <- sub("(Starting Timestamp</name><value>)17", "\\116", lines)
  writeLines(earlier, file.path(folder, "profile.4.0.0"))
  expect_same_run(expect_problem(read.prof(folder), "several reports"), read.prof(halo))
})

test_that("joined profiles give the first, with a warning", {
  first <- lines_of(profile_of(halo, 0))
  x <- expect_problem(read_copy(c(first, lines_of(profile_of(halo, 1)))), "several reports")
  expect_same_run(x, read_copy(first))
})

test_that("more user events than announced leave the bytes unknown", {
  lines <- lines_of(profile_of(halo, 0))
  row <- grep("sent to node 1 :", lines)
  x <- expect_problem(read_copy(append(lines, lines[row], row)), "corrupt")
  expect_identical(total_of(x, "MPI_Isend", "Data.Sent"), NA_real_)
})

test_that("a clock is known under any of its names", {
  x <- expect_silent(read.prof(fixture("clock-name-tau")))
  expect_equal(c(total_of(x, "MPI_Allreduce", "Time"), metadata(x)$time), c(7, 10.2))
  expect_identical(expect_silent(read.prof(local_tau(
    profile.0.0.0 = timer("main", 2),
    metric = "Time"
  )))$Time, 2)
  expect_silent(read.prof(fixture("gpu-clock-tau/run")))
  x <- expect_problem(read.prof(fixture("gpu-clock-tau/with-leftovers")), "several reports")
  expect_identical(metadata(x)$processes, 2L)
})

test_that("files may have a prefix, which tells runs apart", {
  x <- expect_silent(read.prof(fixture("prefixed-merged-tau/run")))
  expect_identical(nrow(x), 2L)
  expect_same_run(x, read.prof(fixture("prefixed-merged-tau/run/first-tauprofile.xml")))
  folder <- local_tau(`v1.2-profile.0.0.0` = timer("main", 1))
  expect_identical(expect_silent(read.prof(folder))$Time, 1)
  write_tau(timer("main", 2), file.path(folder, "v2-profile.0.0.0"))
  expect_error(read.prof(folder), "v1.2-profile.0.0.0, v2-profile.0.0.0", class = "mpiprof_error")
  write_tau(timer("main", 3), file.path(folder, "profile.0.0.0"))
  expect_identical(expect_problem(read.prof(folder), "several reports")$Time, 3)
})

test_that("dumps stand in for the profiles that a hung run never wrote", {
  hung <- local_tau(dump.0.0.0 = timer("main", 1), dump.1.0.0 = timer("main", 2))
  x <- expect_problem(read.prof(hung), "doubtful")
  expect_identical(list(x$Time, x$Rank, metadata(x)$processes), list(c(1, 2), 0:1, 2L))
  write_tau(timer("main", 5), file.path(hung, "profile.0.0.0"))
  x <- expect_problem(read.prof(hung), "doubtful")
  expect_identical(x$Time, c(5, 2))
  expect_match(prof_problems(x)$Message, "1 of its 2")
})

test_that("dumps of a later run are not passed over in silence", {
  folder <- local_folder_copy(halo)
  later <- sub("(Starting Timestamp</name><value>)17", "\\118", lines_of(profile_of(folder, 0)))
  writeLines(later, file.path(folder, "dump.0.0.0"))
  expect_same_run(expect_problem(read.prof(folder), "several reports"), read.prof(halo))
})

test_that("a process without a rank is read alone, and reported beside others", {
  x <- expect_silent(read.prof(local_tau(`profile.-1.0.0` = timer("main", 1))))
  expect_identical(list(x$Time, x$Rank, metadata(x)$processes), list(1, 0L, 1L))
  parallel <- local_tau(`profile.-1.0.0` = timer("MPI_Send()", 1, group = "MPI"))
  x <- expect_problem(read.prof(parallel), "doubtful")
  expect_identical(c(x$Rank, metadata(x)$processes), c(NA_integer_, NA))

  folder <- local_folder_copy(halo)
  write_tau(timer("mpiexec", 1), file.path(folder, "profile.-1.0.0"))
  x <- expect_problem(read.prof(folder), "several reports")
  expect_identical(prof_problems(x)$Where, "profile.-1.0.0")
  expect_same_run(x, read.prof(halo))
})

test_that("decorated calls are MPI in any group, and symbols are demangled", {
  names <- c("mpi_ibarrier_", "MPI_Send() C", "MPI Collective Sync", "mpi_helper_", "_ZN1a1bEv")
  x <- read.prof(local_tau(profile.0.0.0 = timer(names, 1)))
  expect_identical(
    x$Routine, c("MPI_Ibarrier", "MPI_Send", "MPI Collective Sync", "mpi_helper_", "a::b()")
  )
  expect_identical(x$Group == "MPI", c(TRUE, TRUE, TRUE, FALSE, FALSE))
})

test_that("a worker does not stand in for a lost main thread", {
  thread <- function(mpi) {
    c(timer(".TAU application", 10 - mpi, 10), timer("MPI_Recv()", mpi, group = "MPI"))
  }
  folder <- local_tau(
    profile.0.0.0 = thread(4), profile.1.0.1 = thread(1), profile.2.0.0 = thread(4)
  )
  x <- expect_problem(read.prof(folder), "missing ranks")
  expect_identical(quietly(prof_ranks(x))$Rank, c(0L, 2L))
  expect_equal(quietly(prof_efficiency(x))$Load.Balance, 1)
})

test_that("sampled functions lead, with time that their timer gives up", {
  routines <- quietly(prof_routines(expect_silent(read.prof(fixture("samples-tau")))))
  expect_identical(routines$Routine[1], "update_forces")
  expect_equal(c(routines$Min[1], routines$Max[1], routines$Calls[1]), c(7, 7, NA))
  expect_equal(sum(routines$Time), 2 * 10.2)
})

test_that("samples take no time from MPI, and no more than their timer has", {
  unresolved <- read.prof(fixture("sampling-2-tau"))
  routines <- prof_routines(unresolved)
  totals <- rowsum(unresolved$Time, unresolved$Routine)
  expect_equal(routines$Time, unname(totals[routines$Routine, ]))

  hits <- paste("main => [CONTEXT] main => [SAMPLE]", c("f [{a.c} {1}]", "f [{a.c} {2}]", "main"))
  hits <- c(hits, "MPI_Recv() => [CONTEXT] MPI_Recv() => [SAMPLE] poll")
  timers <- c(
    timer("main", 3), timer("MPI_Recv()", 0.5, group = "MPI"),
    timer(hits, 2, group = "TAU_SAMPLE|TAU_CALLPATH")
  )
  routines <- quietly(prof_routines(read.prof(local_tau(profile.0.0.0 = timers))))
  expect_equal(setNames(routines$Time, routines$Routine), c(f = 2, main = 1, MPI_Recv = 0.5))
})

test_that("reading some ranks of a folder is filtering them", {
  folders <- matching_paths(fixture("*-tau"))
  folders <- sub("gpu-clock-tau", "gpu-clock-tau/run", folders)
  for (folder in c(folders, prof_example("halo-4-tau"))) for (end in c(min, max)) {
    whole <- quietly(read.prof(folder))
    rank <- end(whole$Rank)
    part <- quietly(read.prof(folder, ranks = rank))
    filtered <- prof_filter(whole, ranks = rank)
    expect_same_run(part, filtered, label = folder)
    expect_identical(prof_problems(part), prof_problems(filtered))
    for (analyse in list(prof_routines, prof_tree, prof_ranks, prof_matrix)) {
      answer <- function(x) tryCatch(c(quietly(analyse(x))), mpiprof_error = conditionMessage)
      expect_identical(answer(part), answer(filtered), label = folder)
    }
  }
})
