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

machine <- new.env()

# Another program can take a core away, or slow it down, and the recording then shows that. The
# times of two such runs cannot be compared, so the least disturbed of several is taken. The
# interpreters need cores at `full_speed`, which the compiled loops here do not notice.
undisturbed <- function(command, mpi = "openmpi", ..., full_speed = FALSE) {
  runs <- list()
  disturbance <- NULL
  while (length(runs) < 10 && all(disturbance >= 1)) {
    x <- record(command, mpi, ...)
    threads <- prof_tables(x)$threads
    threads <- threads[threads$Thread == 0, ]
    machine$best_speed <- max(machine$best_speed, threads$Core.Speed, na.rm = TRUE)
    lacking <- if (full_speed) 1 - threads$Core.Speed / machine$best_speed
    runs <- c(runs, list(x))
    disturbance <- c(disturbance, max(threads$Queued.Time / threads$Time / 0.03, lacking / 0.15))
  }
  runs[[which.min(disturbance)]]
}

# `command` takes the factor by which rank 1 is slow.
expect_planted_fault <- function(command, factor, routine, mpi = "openmpi", ...) {
  slow <- undisturbed(c(command, factor), mpi, ...)
  even <- undisturbed(c(command, 1), mpi, ...)
  found <- first_finding(slow)
  testthat::expect_identical(list(found$Routine, found$Rank), list(routine, 1L))
  testthat::expect_equal(found$Gain, seconds_of(slow) - seconds_of(even), tolerance = 0.25)
  testthat::expect_identical(summary(even)$findings$Message, character())
  testthat::expect_false("unsplit MPI" %in% summary(slow)$account$Category)
  invisible(slow)
}
