# Programs with planted faults, against their measured fixes and Scalasca's analysis.

read_case <- function(name) quietly(read.prof(corpus_path("cases", "recorded", name)))

case_table <- function(...) read.delim(corpus_path("cases", ...))

# The sum of the absolute differences between two sets of keyed times.
distance <- function(keys, times, other_keys, other_times) {
  sum(abs(tapply(c(times, -other_times), c(keys, other_keys), sum)))
}

key_of <- function(path, rank) paste(gsub(" > ", "/", path, fixed = TRUE), rank)

unseen <- c("alltoallv", "fence", "probe", "polling", "iallreduce", "moving-iallreduce")

test_that("the first finding has the planted function, rank, onset and gain", {
  cases <- case_table("cases.tsv")
  for (case in split(cases, seq_len(nrow(cases)))) {
    x <- read_case(case$case)
    first <- summary(x)$findings[1, ]
    if (!case$case %in% c("master", "healthy-farm")) {
      expect_within(nrow(quietly(prof_iterations(x))), case$iterations, 1)
    }
    if (case$kind == "none") {
      expect_true(summary(x)$healthy, info = case$case)
      next
    }
    expect_match(first$Path, chartr(";", "|", case$guilty_function), info = case$case)
    ranks <- eval(str2lang(sprintf("c(%s)", chartr("-;", ":,", case$guilty_ranks))))
    if (length(ranks) <= 2) expect_true(first$Rank %in% ranks, info = case$case)
    if (case$case != "transfer") expect_within(first$Iteration, case$from_iteration, 2)
    if (!case$case %in% c("wavefront", "master", "late-receiver")) {
      gain <- case$seconds - case$fixed_seconds
      expect_within(first$Gain, gain, max(0.2 * gain, 0.06))
    }
    expect_within(quietly(prof_predict(x))$Gain, 0, 1e-9)
    if (!case$case %in% c("wavefront", "runner-up", "decoy", "root-input")) {
      expect_true(summary(read_case(paste0(case$case, "-fixed")))$healthy, info = case$case)
    }
  }
  report_compared("planted", nrow(cases))
})

test_that("totals do not blame the busiest rank for waiting that others cause", {
  path <- corpus_path("cases", "recorded", "decoy")
  found <- summary(quietly(read.prof(path, detail = "totals")))$findings
  expect_identical(found$Routine[1], "evaporate_drops")
  expect_false(0 %in% found$Rank)
})

test_that("waits and delay costs agree with Scalasca's", {
  kinds <- c(
    mpi_latesender = "late sender", mpi_latereceiver = "late receiver",
    mpi_barrier_wait = "wait at barrier", mpi_wait_nxn = "wait at NxN",
    mpi_latebroadcast = "late broadcast", mpi_earlyreduce = "early reduce",
    omp_ibarrier_wait = "wait at thread barrier"
  )
  for (file in list.files(corpus_path("cases", "expected"))) {
    name <- sub(".tsv", "", file, fixed = TRUE)
    if (sub("-fixed", "", name) %in% unseen) next
    x <- read_case(name)
    expected <- case_table("expected", file)
    theirs <- expected[expected$metric %in% names(kinds), ]
    ours <- subset(quietly(prof_waits(x)), Kind %in% kinds)
    off <- distance(
      paste(ours$Kind, ours$Rank), ours$Time, paste(kinds[theirs$metric], theirs$rank),
      theirs$seconds
    )
    expect_lte(off / sum(theirs$seconds), 0.01, label = paste(name, "waits"))
    if (startsWith(name, "omp")) next
    theirs <- expected[startsWith(expected$metric, "delay_"), ]
    ours <- quietly(prof_causes(x))
    off <- distance(
      key_of(ours$Path, ours$Rank), ours$Time, key_of(theirs$callpath, theirs$rank), theirs$seconds
    )
    # The waits that Scalasca takes for transfer have causes too, and are no causes themselves.
    further <- sum(subset(quietly(prof_waits(x)), Kind %in% c("late partner", "late member"))$Time)
    expect_lte((off - 2 * further) / sum(theirs$seconds), 0.03, label = paste(name, "causes"))
  }
})

test_that("the waits that Scalasca does not see match the reference", {
  further <- case_table("further-waits.tsv")
  for (name in c(unseen, "iallreduce-records", "moving-iallreduce-records")) {
    theirs <- further[further$case == sub("-records", "", name), ]
    ours <- quietly(prof_waits(read_case(name)))
    ours <- ours[ours$Routine %in% basename(theirs$callpath), ]
    off <- distance(ours$Rank, ours$Time, theirs$rank, theirs$seconds)
    expect_lte(off / sum(theirs$seconds), 0.05, label = name)
  }
})

test_that("real applications are told truly", {
  read_app <- function(name) quietly(read.prof(corpus_path("apps", name)))
  for (name in c("lammps-nobal-4-otf2", "lammps-nobal-4.clog2")) {
    x <- read_app(name)
    waits <- subset(quietly(prof_waits(x)), Routine %in% c("MPI_Allreduce", "MPI_Barrier"))
    expect_gte(sum(waits$Time[waits$Cause == 0]) / sum(waits$Time), 0.7)
    expect_identical(summary(x)$findings$Rank[1], 0L)
  }
  expect_identical(summary(read_app("hpcc-4.mpiP"))$findings$Kind[1], "polling")
  x <- read_app("lammps-move-4.clog2.xz")
  expect_match(summary(x)$findings$Message, "rank 0 at first and rank 3 at the end", all = FALSE)
  slowest <- quietly(prof_iterations(x))$Slowest.Rank
  expect_length(slowest, 440)
  expect_equal(c(median(head(slowest, 30)), median(tail(slowest, 30))), c(0, 3))
  primes <- quietly(read.prof(corpus_path("paraver", "public", "prime-v0-16.prv.gz")))
  expect_identical(summary(primes)$findings$Fix[1], "balance")
  cuda <- quietly(read.prof(corpus_path("otf2", "public", "casita-cloverleaf-cuda")))
  expect_identical(summary(cuda)$findings$Routine[1], "cuStreamSynchronize")
  tags <- quietly(read.prof(corpus_path("otf2", "public", "casita-mpi-tags")))
  expect_no_match(summary(tags)$findings$Message, "changes over time")
})

test_that("the summary of each case is worded as it was, and its totals agree with it", {
  for (path in matching_paths(corpus_path("cases", "recorded", "*", "traces.otf2"))) {
    name <- basename(dirname(path))
    full <- quietly(summary(read.prof(path)))
    expect_snapshot_output({
      cat(name, "\n")
      print(full, width = 100)
    })
    totals <- quietly(summary(read.prof(path, detail = "totals")))
    expect_identical(totals$healthy, full$healthy, label = name)
    expect_identical(totals$findings$Routine[1], full$findings$Routine[1], label = name)
  }
})
