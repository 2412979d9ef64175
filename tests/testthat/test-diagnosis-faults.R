# Small traces that were once diagnosed wrongly.

read_fault <- function(...) quietly(read.prof(fixture(file.path("faults", ...))))

waited <- function(x, kind) {
  waits <- quietly(prof_waits(x))
  waits[waits$Kind == kind, ]
}

test_that("a ring that probes or polls has the late senders of one that receives", {
  for (ring in list(list("probe", 3, "MPI_Probe"), list("polling", 2.85, "MPI_Test"))) {
    x <- read_fault(ring[[1]])
    waits <- waited(x, "late sender")
    expect_within(sum(waits$Time), ring[[2]], 0.01)
    expect_identical(unique(waits$Routine), ring[[3]])
    expect_identical(summary(x)$findings$Kind, "serialisation")
  }
})

test_that("Alltoallv, scans and intercommunicators have waits", {
  expect_within(sum(waited(read_fault("other-collectives"), "wait at NxN")$Time), 2.16, 0.01)
  scan <- waited(read_fault("scan-waits"), "early scan")
  expect_within(sum(scan$Time), 2.7, 0.01)
  expect_identical(unique(scan$Cause), 0L)
  broadcast <- waited(read_fault("otf2-intercomm-root"), "late broadcast")
  expect_identical(broadcast$Rank, 2:3)
  expect_within(broadcast$Time, c(0.9, 0.9), 0.01)
})

test_that("collectives on MPI_COMM_SELF leave nothing unchecked", {
  x <- read_fault("otf2-self-collectives")
  expect_silent(prof_waits(x))
  expect_length(summary(x)$unchecked, 0)
})

test_that("a clock that is ahead does not get the blame", {
  x <- read_fault("clock-skew")
  waits <- waited(x, "wait at NxN")
  expect_within(sum(waits$Time[waits$Cause == 3 & waits$Rank < 3]), 3, 0.01)
  expect_identical(summary(x)$findings$Rank, 3L)
})

test_that("a buffer flush is the profiler's, with the waits that it causes", {
  x <- read_fault("buffer-flush")
  expect_within(quietly(prof_efficiency(x))$Load.Balance, 1, 0.005)
  expect_within(quietly(prof_ranks(x))$Profiler.Time, c(0, 0, 1, 0), 0.005)
  findings <- summary(x)$findings
  expect_identical(findings$Kind, "profiler overhead")
  expect_within(c(findings$Rank, findings$Time, findings$Gain), c(2, 4, 1), 0.01)
})

test_that("no imbalance is invented for a rank that has lost its main thread", {
  x <- read_fault("lost-main-thread")
  expect_within(unlist(quietly(prof_efficiency(x))[c("Load.Balance", "Parallel")]), c(1, 0.6), 0.01)
  expect_false("load imbalance" %in% summary(x)$findings$Kind)
})

test_that("threads that wait at their barrier are a finding", {
  x <- read_fault("idle-threads")
  expect_within(quietly(prof_efficiency(x))$Hybrid, 0.28, 0.01)
  expect_identical(summary(x)$findings$Kind, "thread imbalance")
  expect_equal(sum(summary(x)$account$Time), 4 * sum(quietly(prof_ranks(x))$Time))
})

test_that("long receives of few small messages are not charged to their size", {
  findings <- summary(read_fault("not-small-messages", "run.mpiP"))$findings
  expect_identical(findings$Kind, "communication")
  expect_match(findings$Message, "cannot split")
})

test_that("receives after an unlogged one wait for their own sends", {
  for (name in c("unlogged-receive-shifts-matches", "otf2-matched-probe-records")) {
    expect_gte(sum(waited(read_fault(name), "late sender")$Time), 1.99)
  }
})
