# The samples' programs have answers that are known by construction.

test_that("halo: rank 3 computes three times as long, and the others wait for it", {
  x <- read_sample("halo-4-otf2")
  expect_within(prof_efficiency(x)$Load.Balance, 0.5, 0.01)
  expect_within(prof_ranks(x)$Useful.Time, c(0.1, 0.1, 0.1, 0.3), 0.01)
  waits <- subset(expect_silent(prof_waits(x)), Kind == "wait at NxN")
  expect_within(by_rank(waits$Time, waits$Rank), rep(0.2, 3), 0.01)
  expect_identical(unique(waits$Cause), 3L)
  expect_identical(unique(waits$Caller), "halo")
  path <- prof_critical_path(x)
  expect_gt(with(path, sum((End - Start)[Rank == 3]) / sum(End - Start)), 0.9)

  findings <- summary(x)$findings
  expect_identical(findings$Kind, "load imbalance")
  expect_identical(findings$Where, "rank 3")
  expect_match(findings$Message, "Ranks 0-2 lose 0.59 s in MPI_Allreduce waiting for rank 3")
})

test_that("halo has one matrix and one set of sizes under every profiler", {
  for (name in c("halo-4-otf2", "halo-4.clog", "halo-4.clog2", "halo-4.fpmpi", "halo-4-tau")) {
    pairs <- quietly(prof_matrix(read_sample(name)))
    expect_identical(nrow(pairs), 8L)
    expect_equal(pairs$Bytes, ifelse(pairs$To == (pairs$From + 1) %% 4, 40960, 10240))
  }
  for (name in c("halo-4-otf2", "halo-4.clog", "halo-4.clog2", "halo-4.fpmpi", "halo-4.mpiP")) {
    sizes <- quietly(prof_sizes(read_sample(name)))
    expect_equal(sizes$Upper, c(1024, 4096))
    expect_equal(sizes$Messages, c(40, 40))
  }
  expect_warning(sizes <- prof_sizes(read_sample("halo-4.mpiP")), "mean")
  expect_identical(attr(sizes, "Metadata")$sizes, "means")
})

test_that("halo has the same calls and bytes under every profiler, and receives send nothing", {
  for (name in grep("halo", prof_example(), value = TRUE)) {
    routines <- quietly(prof_routines(read_sample(name)))
    rows <- match(c("MPI_Isend", "MPI_Irecv", "MPI_Allreduce"), routines$Routine)
    expect_equal(routines$Calls[rows], c(80, 80, 40))
    expect_equal(routines$Data.Sent[rows[1:2]], c(if (name == "halo-4.slog") NA else 204800, 0))
    expect_false(is.unsorted(-routines$Time))
  }
})

test_that("late senders and late receivers are the first finding of their programs", {
  planted <- list(
    `late sender` = list(name = "latesender-4-otf2", ranks = c(1, 3), causes = c(0, 2)),
    `late receiver` = list(name = "latereceiver-4-otf2", ranks = c(0, 2), causes = c(1, 3))
  )
  for (kind in names(planted)) {
    x <- read_sample(planted[[kind]]$name)
    waits <- aggregate(Time ~ Rank + Cause, subset(prof_waits(x), Kind == kind), sum)
    expect_equal(waits$Rank, planted[[kind]]$ranks)
    expect_equal(waits$Cause, planted[[kind]]$causes)
    expect_within(waits$Time, c(0.2, 0.2), 0.01)
    expect_identical(summary(x)$findings$Kind, kind)
  }
})

test_that("relay: balanced ranks take turns", {
  x <- read_sample("relay-4-otf2")
  expect_within(unlist(prof_efficiency(x)[c("Load.Balance", "Parallel")]), c(1, 0.25), 0.01)
  path <- prof_critical_path(x)
  expect_within(by_rank(path$End - path$Start, path$Rank), rep(0.1, 4), 0.01)
  expect_identical(summary(x)$findings$Kind, "serialisation")
  expect_output(print(summary(x)), "take turns")
})

test_that("subcomm: peers are world ranks", {
  x <- read_sample("subcomm-4-otf2")
  expect_within(prof_efficiency(x)$Load.Balance, 0.75, 0.01)
  expect_equal(with(prof_matrix(x), paste(From, To, Bytes)), paste(0:3, c(2, 3, 0, 1), 20480))
})

test_that("farm: the master waits for busy workers, which is no loss", {
  diagnosis <- summary(read_sample("farm-4-otf2"))
  expect_true(diagnosis$healthy)
  expect_match(
    diagnosis$notes, "Rank 0 .* serves the rest, so its waiting counts as no loss", all = FALSE
  )
})

test_that("amdahl: the serial fraction shows", {
  scaling <- prof_scaling(vapply(paste0("amdahl-", c(8, 1, 4, 2), ".mpiP"), prof_example, ""))
  expect_identical(scaling$Processes, c(1L, 2L, 4L, 8L))
  expect_within(scaling$Speedup, c(1, 1.85, 3.18, 4.93), 0.005)
  expect_within(scaling$Serial.Fraction[-1], rep(0.085, 3), 0.005)
  expect_identical(scaling$Serial.Fraction[1], NA_real_)
})

test_that("a call inside another is not charged the outer one's wait again", {
  x <- trace_of(
    calls(0:1, "MPI_Init", -1, 0),
    calls(0, "MPI_Recv", 1, 5.5, from = 1), calls(0, "MPI_Wait", 2, 5.25, from = 1),
    calls(1, "MPI_Send", c(4, 5), c(4.125, 5.125), to = 0),
    calls(0:1, "MPI_Finalize", 6, 7)
  )
  account <- summary(x)$account
  expect_equal(sum(quietly(prof_waits(x))$Time), 4)
  expect_equal(account$Time[account$Category == "waiting: late sender"], 4)
})
