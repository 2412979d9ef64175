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
  expect_true(all(tricky %in% x$Routine))
  expect_true(all(x$Group[x$Routine == "MPI_my_own_setup()"] == "user"))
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
  expect_true(all(is.na(x$Time)))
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
