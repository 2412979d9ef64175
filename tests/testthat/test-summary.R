kinds_of <- function(x) summary(x)$findings$Kind

test_that("an even run with little MPI is told that it is healthy", {
  diagnosis <- summary(trace_of(work_then_barrier(c(1, 1.02, 1.01, 1))))
  expect_true(diagnosis$healthy)
  expect_output(print(diagnosis), "healthy")
  expect_identical(
    vapply(diagnosis$findings, class, ""),
    vapply(summary(read_sample("halo-4-otf2"))$findings, class, "")
  )
})

test_that("a rank is blamed only if it is slower than a slow core would make it", {
  expect_identical(kinds_of(stepping(c(1, 1, 1.1, 1), rest = 0.001)), character())
  expect_identical(kinds_of(stepping(c(1, 1, 1.15, 1), rest = 0.001)), "load imbalance")
})

test_that("a wide spread of work is an imbalance, though no few ranks stand out from it", {
  work <- c(seq(0.95, 1, length.out = 32), seq(1, 1.06, length.out = 22), 1 + 1:10 * 0.016)
  found <- summary(stepping(work, rest = 0.001))$findings
  expect_match(found$Message, "^solve is slow on .*ranks")
  expect_identical(found$Fix, "balance")
  expect_equal(found$Gain, 10 * (max(work) - mean(work)), tolerance = 0.01)
})

test_that("imbalance and the waits that it causes are one finding", {
  findings <- summary(trace_of(work_then_barrier(c(1, 1, 4, 1))))$findings
  expect_identical(findings$Kind, "load imbalance")
  expect_equal(findings$Time, 9)
  expect_match(findings$Message, "computes 4.0 times .* lose 9 s .* waiting for rank 2")
})

test_that("imbalance that moves between ranks shows as waiting in collectives", {
  x <- trace_of(work_then_barrier(c(3, 1)), work_then_barrier(c(1, 3), start = 3.001))
  expect_equal(quietly(prof_efficiency(x))$Load.Balance, 1)
  expect_identical(kinds_of(x), "waiting in collectives")
  expect_equal(summary(x)$findings$Time, 4)
})

test_that("small messages are charged their number times the latency at most", {
  exchange <- function(bytes, seconds) {
    step <- seconds * 2 * 0:2499
    trace_of(
      calls(0, "MPI_Send", step, step + seconds, to = 1, bytes = bytes),
      calls(1, "MPI_Recv", step, step + seconds, from = 0, bytes = bytes)
    )
  }
  expect_identical(kinds_of(exchange(64, 2^-15)), "small messages")
  expect_identical(kinds_of(exchange(2^20, 2^-15)), "communication")
  expect_identical(kinds_of(exchange(64, 0.5)), "communication")
})

test_that("time in a call that never ended is not useful, and is a finding", {
  x <- trace_of(
    calls(0:1, "work", 0, c(1, 10)), calls(0, "MPI_Recv", 1, NA), calls(1, "MPI_Barrier", 10, NA)
  )
  expect_equal(quietly(prof_ranks(x))$Useful.Time, c(1, 10))
  findings <- summary(x)$findings
  expect_equal(findings$Time[findings$Kind == "unfinished call"], 9)
})

test_that("a run is not healthy for lack of evidence", {
  no_mpi <- trace_of(calls(0:1, "work", 0, 1))
  expect_error(prof_efficiency(no_mpi), "MPI calls", class = "mpiprof_error_missing")
  expect_identical(quietly(prof_ranks(no_mpi))$MPI.Time, c(NA_real_, NA_real_))
  unreceived <- trace_of(
    work_then_barrier(c(1, 1)), calls(0, "MPI_Send", 1.001, 1.002, to = 1)
  )
  expect_equal(prof_matrix(unreceived)$Messages, 1)
  for (x in list(no_mpi, unreceived)) {
    expect_false(summary(x)$healthy)
    expect_gt(length(summary(x)$unchecked), 0)
    expect_none(grepl("healthy", format(summary(x))))
  }
})

test_that("the summary of 4,096 scattered ranks fits on a screen", {
  text <- format(summary(trace_of(work_then_barrier(rep(c(1, 2), 2048)))), width = 80)
  expect_lte(length(text), 24)
  expect_lte(max(nchar(text)), 80)
  expect_match(paste(text, collapse = " "), "2,048 ranks")
})

test_that("ranks that finish early are a finding, not health", {
  x <- trace_of(calls(0:7, "work", 0, 1), calls(0, "MPI_File_write", 1, 1.6))
  findings <- summary(x)$findings
  expect_identical(list(findings$Kind, findings$Rank), list("file I/O", 0L))
  expect_equal(findings$Gain, 0.6, tolerance = 1e-6)
})

test_that("an unfinished call's time is not charged again", {
  x <- trace_of(calls(0:1, "work", 0, 1), calls(0:1, "MPI_Recv", c(1, 9), NA))
  expect_false("communication" %in% kinds_of(x))
})

test_that("the words have decimal points whatever OutDec says", {
  withr::local_options(OutDec = ",")
  expect_match(
    summary(trace_of(work_then_barrier(c(0.1, 0.1994))))$findings$Message, "99.4 ms", fixed = TRUE
  )
})

test_that("a rank that everyone talks to is a finding if the rest wait for it", {
  x <- rounds_of(ranks = 6, function(rank, step) {
    if (rank > 0) {
      return(rbind(calls(rank, "work", 0, 0.5), calls(rank, "MPI_Send", 0.5, 0.501, to = 0)))
    }
    rbind(calls(0, "work", 0, 0.5), calls(0, "MPI_Recv", 5:9 / 10, 6:10 / 10, from = 1:5))
  })
  expect_only_finding(x, Kind = "hub", Where = "rank 0", gain = 20 * 0.5)
})

test_that("a run of a few milliseconds is too short to judge", {
  diagnosis <- summary(trace_of(work_then_barrier(c(0.002, 0.002))))
  expect_false(diagnosis$healthy)
  expect_output(print(diagnosis), "too short to judge")
})

test_that("advice names the profiler that wrote the file", {
  expect_error(prof_waits(read_sample("halo-4-tau")), "TAU_TRACE=1")
  expect_none(grepl("MPE|Score-P", format(summary(read_sample("halo-4-tau")))))
})

test_that("the account adds up to the ranks' time, and holds every finding", {
  for (name in prof_example()) {
    x <- read_sample(name)
    diagnosis <- summary(x)
    time <- tryCatch(sum(quietly(prof_ranks(x))$Time), mpiprof_error_missing = function(error) {
      attr(x, "Metadata")$processes * diagnosis$efficiency$Time
    })
    account <- diagnosis$account
    expect_equal(sum(account$Time), time, info = name)
    expect_all(account$Time > 0, info = name)
    inside <- diagnosis$findings$Time[diagnosis$findings$Kind != "late start or early finish"]
    expect_lte(sum(inside), sum(account$Time[account$Category != "computing"]) + 1e-9)
  }
})
