test_that("a program that calls every wrapped routine gives its usual output", {
  for (mpi in both_mpis) {
    command <- c(built(program("every-call.c"), mpi), file.path(work, "data"))
    recorded <- run_wrapped(command, mpi)
    expect_identical(recorded$stdout, run_plainly(command, mpi)$stdout)
    x <- read.prof(recorded$folder)
    expect_all_matched(x)
    library <- file.path(dirname(prof_recorder(paste0("mpicc.", mpi))), "libmpiprof.so")
    symbols <- strsplit(processx::run("nm", c("-D", "--defined-only", library))$stdout, "\\s+")[[1]]
    wrapped <- unique(sub("_c$", "", grep("^MPI_", symbols, value = TRUE)))
    left_out <- "^MPI_(Abort|Init|Comm_(accept|connect|join|spawn.*)|.*_from_groups?)$"
    expect_identical(
      grep(left_out, setdiff(wrapped, x$Routine), value = TRUE, invert = TRUE), character()
    )
  }
})

test_that("the recorder has no warnings, and is clean under the sanitizers", {
  source <- system.file("recorder", package = "mpiprof")
  runtime <- trimws(processx::run("gcc", "-print-file-name=libasan.so")$stdout)
  flags <- c(
    "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"
  )
  before <- c(
    "env", paste0("LD_PRELOAD=", runtime), "ASAN_OPTIONS=detect_leaks=0", "UCX_MEM_EVENTS=no"
  )
  for (mpi in both_mpis) {
    folder <- file.path(work, paste0("sanitized-", mpi))
    processx::run("sh", c(file.path(source, "build"), paste0("mpicc.", mpi), folder, flags))
    for (command in list(
      c(built(program("every-call.c"), mpi), file.path(work, "data")),
      c(built(ring_source, mpi), 2, 20)
    )) {
      ending <- run_wrapped(command, mpi, before, file.path(folder, "mpiprof-record"))
      expect_identical(ending$status, 0L, info = ending$stderr)
      expect_all_matched(read.prof(ending$folder))
    }
  }
})

test_that("HPCC passes its own checks, with every message matched", {
  folder <- withr::local_tempdir()
  input <- readLines(program("hpccinf.txt"))
  writeLines(input, file.path(folder, "hpccinf.txt"))
  x <- withr::with_dir(folder, record("hpcc", detail = "totals"))
  expect_true("Success=1" %in% readLines(file.path(folder, "hpccoutf.txt")))
  expect_identical(prof_problems(x)$Message, character())
  expect_gt(sum(prof_matrix(x)$Messages), 1000)
})

test_that("arguments, sleeps, signals and children are as without the recorder", {
  words <- c("two words", "", "$HOME", "*", "it's", "-o")
  expect_identical(
    run_wrapped(habit("echo", words))$stdout, paste0("[", words, "]\n", collapse = "")
  )
  recorded <- run_wrapped(habit("system"))
  expect_identical(recorded$stdout, "alarms 1, slept 1, child 0\n")
  found <- first_finding(read.prof(recorded$folder))
  expect_identical(c(found$Kind, found$Routine), c("blocked", "use_the_system"))
})

test_that("a script's own Rprof() still works", {
  script <- withr::local_tempfile(lines = c(
    "rank <- Rmpi::mpi.comm.rank(0); file <- tempfile(); Rprof(file, interval = 0.01)",
    "spin <- function() for (i in 1:2e7) i; spin(); Rprof(NULL)",
    "if (rank == 0) cat(any(grepl('spin', readLines(file)))); invisible(Rmpi::mpi.finalize())"
  ))
  expect_identical(run_wrapped(c("Rscript", script))$stdout, "TRUE")
})

test_that("a million failed polls take a few records", {
  x <- record(habit("polls"))
  expect_identical(sum(x$Calls[x$Routine == "MPI_Test"]), 2e6)
  expect_lt(sum(x$Routine == "MPI_Test"), 100)
})

test_that("a program that fails or crashes gives a warning and what was recorded", {
  expect_warning(x <- record(habit("fail")), "exit status 3")
  expect_identical(attr(x, "Metadata")$exit_status, 3L)
  expect_warning(x <- record(habit("crash")), "failed")
  expect_match(summary(x)$verdict, "waiting for rank 1")
})

test_that("a program runs on when the disk is full, and the recording says so", {
  limited <- c("sh", "-c", "ulimit -f 16384 && exec \"$@\"", "-")
  recorded <- run_wrapped(habit("many-calls"), before = limited)
  expect_identical(recorded$status, 0L)
  expect_warning(x <- read.prof(recorded$folder), "could not write on")
  expect_gt(sum(x$Routine == "MPI_Barrier"), 1000)
})

test_that("a recording names its functions after the program is gone, and is never overwritten", {
  copy <- file.path(work, "copy")
  file.copy(built(ring_source), copy)
  folder <- attr(record(c(copy, 3, 20)), "Metadata")$file
  expect_error(record(copy, folder = folder), "never overwritten")
  unlink(copy)
  expect_true("refine" %in% expect_silent(read.prof(folder))$Routine)
  unlink(file.path(folder, "symbols.json"))
  expect_warning(read.prof(folder), "gone or was built anew")
})

test_that("what cannot be recorded gets an error that says what to do", {
  expect_error(prof_record("true", mpicc = "no-such-mpicc"), "give the path as `mpicc`")
  expect_error(record(built(ring_source, "mpich")), "built for Open MPI")
  expect_error(record(habit("no-mpi")), "Check that it is an MPI program")
  expect_error(record("./no-such-program"), "Check its path")
  expect_error(record("./app input"), "c(\"./app\", \"input\")", fixed = TRUE)
  static <- file.path(work, "static")
  source <- withr::local_tempfile(lines = "int main(void) { return 0; }", fileext = ".c")
  processx::run("gcc", c("-static", "-o", static, source))
  expect_error(record(static), "without -static")
  expect_error(asNamespace("mpiprof")$need_linux("Darwin"), "only on Linux")
})
