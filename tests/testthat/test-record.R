# Recordings of version 1, which every later release must read. They are never made anew.
# tests/recording has the tests that record.

recordings <- withr::local_tempdir()
utils::untar(fixture("recordings-1.tar.xz"), exdir = recordings)
ring <- file.path(recordings, "ring")

test_that("a stored recording opens whole, and names its functions without the program", {
  x <- expect_silent(read.prof(ring))
  expect_identical(
    metadata(x)[c("processes", "profiler")], list(processes = 2L, profiler = "record")
  )
  expect_identical(sum(x$Routine == "MPI_Sendrecv"), 80L)
  expect_identical(unique(prof_messages(x)$Bytes), 8)
  expect_identical(with(prof_sites(x), Line[Routine == "MPI_Allreduce"]), 33L)
  expect_identical(nrow(prof_iterations(x)), 40L)
  found <- expect_only_finding(x, Routine = "refine", Rank = 1L, Pattern = "constant")
  expect_match(found$Message, "hottest line is ring.c:16")
  expect_true(found$Gain.Low < found$Gain && found$Gain < found$Gain.High)
  expect_equal(read.prof(file.path(ring, "rank-1.mpiprof"), "record"), x, ignore_attr = TRUE)
})

test_that("windows, parts, totals, plots and exports work on a recording", {
  x <- read.prof(ring)
  middle <- unname(stats::quantile(prof_messages(x)$Sent, c(0.3, 0.7)))
  expect_equal(
    read.prof(ring, from = middle[1], to = middle[2]),
    prof_filter(x, from = middle[1], to = middle[2])
  )
  expect_identical(summary(prof_filter(x, iterations = 11:40))$findings$Routine, "refine")
  expect_same_totals(ring, portion_size = 50)
  expect_identical(summary(read_totals(ring))$findings$Routine, "refine")
  expect_match(autoplot(x)$labels$subtitle, "refine")
  file <- prof_export(x, withr::local_tempfile(fileext = ".json"))
  expect_match(readLines(file), "refine", all = FALSE)
})

test_that("even work on a slow core is blamed on no function", {
  # Both ranks of this Python program do the same work, on a virtual machine with a busy host.
  path <- fixture("slow-core-recording.tar.xz")
  for (x in list(read.prof(path), read_totals(path))) {
    diagnosis <- summary(x)
    expect_lt(diagnosis$efficiency$Load.Balance, 0.9)
    expect_identical(diagnosis$findings$Message, character())
    expect_match(diagnosis$notes, "^The core of rank 0 was slow", all = FALSE)
  }
})

test_that("a short delay that the speed test misses is blamed on no function either", {
  x <- read.prof(fixture("slow-core-recording.tar.xz"))
  attr(x, "mpiprof")$facts$core_speeds$Speed <- 25
  diagnosis <- summary(x)
  expect_identical(diagnosis$findings$Message, character())
  expect_match(diagnosis$notes, "^Rank 0 computed longer than .* cannot tell", all = FALSE)
})

test_that("a stored deadlock is told with each rank's call, line and partner", {
  x <- expect_problem(read.prof(file.path(recordings, "deadlock")), "cut short")
  expect_match(summary(x)$verdict, "ranks 0-1 wait for each other in a deadlock")
  expect_identical(
    prof_tables(x)$standstills[c("Line", "Awaits")], data.frame(Line = 21L, Awaits = 1:0)
  )
  totals <- read_totals(file.path(recordings, "deadlock"))
  expect_identical(summary(totals)$verdict, summary(x)$verdict)
})

test_that("a recording that is cut anywhere reads up to the cut", {
  folder <- withr::local_tempdir()
  file.copy(list.files(ring, full.names = TRUE), folder)
  path <- file.path(folder, "rank-1.mpiprof")
  bytes <- bytes_of(path)
  calls <- function(x) sum(x$Rank == 1 & x$Group == "MPI" & !is.na(x$End))
  counts <- vapply(round(seq(0, length(bytes) - 1, length.out = 60)), function(length) {
    writeBin(utils::head(bytes, length), path)
    expect_warning(x <- read.prof(folder), class = "mpiprof_warning")
    calls(x)
  }, 1L)
  expect_false(is.unsorted(counts))
  expect_identical(range(counts), c(0L, calls(read.prof(ring))))
})

test_that("a recording of a later version is refused", {
  folder <- withr::local_tempdir()
  writeBin(
    replace(bytes_of(file.path(ring, "rank-0.mpiprof")), 9, as.raw(2)),
    file.path(folder, "rank-0.mpiprof")
  )
  expect_error(read.prof(folder), "version 2.*Update mpiprof")
})
