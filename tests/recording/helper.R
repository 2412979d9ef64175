# These tests record real programs, so they need both MPIs and two idle cores. scripts/test runs
# them as the check `recorder`.

work <- tempfile("recording")

both_mpis <- c("openmpi", "mpich")
program <- function(name) normalizePath(testthat::test_path("programs", name))
ring_source <- system.file("examples", "ring.c", package = "mpiprof")

# Compiles a program once, and gives its path.
built <- function(source, mpi = "openmpi", flags = NULL) {
  name <- paste(c(sub("[.].*", "", basename(source)), mpi, make.names(flags)), collapse = "-")
  compiler <- paste0(if (endsWith(source, ".c")) "mpicc." else "mpifort.", mpi)
  path <- file.path(work, name)
  if (!file.exists(path)) {
    processx::run(compiler, c("-O2", "-g", "-w", flags, "-o", path, source), wd = work)
  }
  path
}

habit <- function(..., mpi = "openmpi") c(built(program("habits.c"), mpi, "-fopenmp"), ...)

launcher <- function(mpi = "openmpi", ranks = 2, ...) c(paste0("mpirun.", mpi), "-n", ranks, ...)

record <- function(command, mpi = "openmpi", start = launcher(mpi), ...) {
  prof_record(command, start, mpicc = paste0("mpicc.", mpi), ...)
}

# Runs a command with the recorder's script, as a batch job does. Gives its output and the `folder`.
run_wrapped <- function(command, mpi = "openmpi", before = NULL, recorder = NULL) {
  if (is.null(recorder)) recorder <- prof_recorder(paste0("mpicc.", mpi))
  folder <- tempfile(tmpdir = work)
  words <- c(launcher(mpi), before, recorder, "-o", folder, command)
  c(processx::run(words[1], words[-1], error_on_status = FALSE), folder = folder)
}

run_plainly <- function(command, mpi = "openmpi") {
  processx::run(launcher(mpi)[1], c(launcher(mpi)[-1], command))
}

first_finding <- function(x) summary(x)$findings[1, ]

seconds_of <- function(x) summary(x)$efficiency$Time

expect_all_matched <- function(x) {
  messages <- prof_messages(x)
  testthat::expect_gt(nrow(messages), 10)
  testthat::expect_false(anyNA(messages))
  testthat::expect_identical(prof_problems(x)$Message, character())
}

main_threads <- function(x) {
  threads <- prof_tables(x)$threads
  threads[threads$Thread == 0, ]
}

# Another program can take a core away, and the recording then shows that. So the least disturbed of
# several is taken.
undisturbed <- function(command, mpi = "openmpi", ...) {
  runs <- list()
  queued <- NULL
  while (length(runs) < 10 && all(queued >= 0.03)) {
    x <- record(command, mpi, ...)
    runs <- c(runs, list(x))
    threads <- main_threads(x)
    queued <- c(queued, max(threads$Queued.Time / threads$Time))
  }
  runs[[which.min(queued)]]
}

# A run with the fault and one without it. On a busy host an interpreter's pace changes by half, so
# their difference measures the fix only if the cores were equally fast. Rank 0 does the same work
# in both, and is the yardstick.
comparable_runs <- function(command, factor, mpi, rounds) {
  slow <- even <- list()
  mismatch <- function(slow, even) {
    max(abs(log(main_threads(even)$Core.Speed / main_threads(slow)$Core.Speed[1])))
  }
  repeat {
    slow <- c(slow, list(undisturbed(c(command, factor), mpi)))
    even <- c(even, list(undisturbed(c(command, 1), mpi)))
    pairs <- expand.grid(slow = seq_along(slow), even = seq_along(even))
    mismatches <- mapply(mismatch, slow[pairs$slow], even[pairs$even])
    if (length(slow) == rounds || min(mismatches) < 0.12) break
  }
  best <- pairs[which.min(mismatches), ]
  list(slow = slow[[best$slow]], even = even[[best$even]])
}

# `command` takes the factor by which rank 1 is slow. The compiled loops here do not notice the
# speed of their cores.
expect_planted_fault <- function(command, factor, routine, mpi = "openmpi", interpreted = FALSE) {
  runs <- comparable_runs(command, factor, mpi, rounds = if (interpreted) 10 else 1)
  slow <- runs$slow
  even <- runs$even
  found <- first_finding(slow)
  testthat::expect_identical(list(found$Routine, found$Rank), list(routine, 1L))
  testthat::expect_equal(found$Gain, seconds_of(slow) - seconds_of(even), tolerance = 0.25)
  testthat::expect_identical(summary(even)$findings$Message, character())
  testthat::expect_false("unsplit MPI" %in% summary(slow)$account$Category)
  invisible(slow)
}
