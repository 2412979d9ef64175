expected_paraver <- function() {
  expected <- utils::read.delim(corpus_path("paraver", "expected.tsv"), quote = "")
  expected[!startsWith(expected$file, ".."), ]
}

read_corpus_paraver <- function(file, ...) quietly(read.prof(corpus_path("paraver", file), ...))

paraver_totals <- function(x) {
  mpi <- x[x$Group == "MPI" & !is.na(x$Time), ]
  states <- prof_tables(x)$state_totals
  running <- states$Time[states$State == 1]
  # Flushes inside a call are part of its time.
  seconds <- (mpi$End - mpi$Start)[!x$Group[mpi$Parent] %in% "MPI"]
  by_routine <- sort(tapply(mpi$Time, mpi$Routine, sum), decreasing = TRUE)
  list(
    applications = metadata(x)$applications, ranks = metadata(x)$processes,
    threads = nrow(unique(states[c("Rank", "Thread")])), duration_seconds = metadata(x)$time,
    mpi_calls = nrow(mpi), mpi_seconds = sum(seconds),
    messages = nrow(prof_messages(x)), message_bytes = sum(prof_messages(x)$Bytes),
    useful_seconds = sum(running), max_useful_seconds = max(running),
    top_routine = c(names(by_routine), NA)[1], top_seconds = c(unname(by_routine), NA)[1],
    flushes = sum(x$Group == "profiler" & !is.na(x$Time))
  )
}

# The files whose numbers would mislead, and why.
paraver_problems <- list(
  "btmz-hybrid-2" = c("unmatched messages", "doubtful"), "burst-halo-4" = "doubtful",
  "corners-2" = "overflow", "hoomd-bad-merge" = c("corrupt", "missing ranks", "doubtful"),
  "openfoam-cut-48" = "doubtful", "window-2" = "doubtful"
)

test_that("every Paraver file of the corpus has its expected values", {
  expected <- expected_paraver()
  expect_setequal(list.files(corpus_path("paraver"), "[.]prv", recursive = TRUE), expected$file)
  for (file in expected$file) {
    x <- read_corpus_paraver(file, align = FALSE)
    name <- sub("[.].*", "", basename(file))
    totals <- paraver_totals(x)
    if (name == "openfoam-cut-48") {
      # The expected values hold the ends that the cutter invented. No thread has 0.55 s of records.
      expect_lt(max(x$End), 0.55)
      totals[c("mpi_seconds", "top_routine", "top_seconds")] <- NULL
    }
    for (column in names(totals)) {
      wanted <- expected[expected$file == file, column]
      agrees <- identical(is.na(wanted), is.na(totals[[column]])) && (is.na(wanted) ||
        wanted == totals[[column]] || abs(wanted - totals[[column]]) < 2e-9)
      expect(agrees, paste(file, column, "is", totals[[column]], "and not", wanted))
    }
    kinds <- as.character(paraver_problems[[name]])
    expect_identical(unique(prof_problems(x)$Kind), kinds, label = file)
  }
  report_compared("paraver", nrow(expected))
})

test_that("reading a part of any Paraver file equals filtering the whole", {
  lapply(corpus_path("paraver", expected_paraver()$file), expect_parts_equal_filters)
})

test_that("the replay on an ideal network agrees with Dimemas's", {
  recorded <- c("public/epoch-4.prv.gz", "recorded/halo-4.prv", "recorded/relay-4.prv")
  for (file in recorded) {
    ours <- quietly(prof_predict(read_corpus_paraver(file), network = "ideal"))
    simulated <- read_corpus_paraver(paste0("simulated/ideal-", basename(file)))
    theirs <- quietly(prof_predict(simulated))$Time
    expect_lt(abs(ours$Predicted / theirs - 1), 0.002, label = file)
    # Agreeing says something only where the network matters by more than that.
    expect_gt(ours$Time / theirs - 1, 0.004, label = file)
  }
})

test_that("every Paraver trace with MPI calls has waits, causes, a replay and a summary", {
  expected <- expected_paraver()
  for (file in expected$file[expected$mpi_calls > 0 & !grepl("burst", expected$file)]) {
    x <- read_corpus_paraver(file)
    waited <- sum(quietly(prof_waits(x))$Time)
    expect_identical(nrow(quietly(prof_causes(x))) > 0, waited > 0, label = file)
    expect_lt(abs(quietly(prof_predict(x))$Gain), 1e-9, label = file)
    # A cut is no reason to say that ranks start late.
    kinds <- quietly(summary(x))$findings$Kind
    expect_false(metadata(x)$cut && any(grepl("late start", kinds)), label = file)
  }
})

test_that("the EPOCH runs have the factors that were published for them", {
  runs <- lapply(sprintf("public/epoch-%d.prv.gz", c(1, 2, 4, 8)), read_corpus_paraver)
  scaling <- quietly(prof_scaling(runs))
  path <- corpus_path("paraver", "public", "epoch-modelfactors.csv")
  published <- utils::read.table(path, sep = ";", row.names = 1)[1:4] / 100
  off_by <- function(factor, row) unname(abs(scaling[[factor]] - unlist(published[row, ])))
  expect_lt(max(off_by("Load.Balance", "Load balance")), 0.015)
  expect_lt(max(off_by("Serialisation", "Serialization efficiency")), 0.015)
  expect_lt(max(off_by("Transfer", "Transfer efficiency")), 0.015)
  # The published IPC includes the start-up, which on 8 ranks is 9% of the cycles at an IPC of 0.5.
  # test-compare.R matches all four figures over the whole trace.
  expect_lt(max(off_by("IPC", "IPC scalability")[1:3]), 0.05)
  expect_identical(scaling$Processes, c(1L, 2L, 4L, 8L))
})

test_that("a thread does not wait while tracing is off", {
  x <- quietly(read.prof(corpus_path("paraver", "public", "btmz-hybrid-2.prv.gz")))
  waits <- quietly(prof_waits(x))
  account <- summary(x)$account
  idle <- sum(account$Time[account$Category == "idle threads"])
  expect_gt(idle, 0)
  expect_lte(sum(waits$Time[waits$Kind == "idle thread"]), 1.01 * idle)
})
