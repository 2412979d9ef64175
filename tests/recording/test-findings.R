test_that("a fault in C is named with its line, though its function is inlined", {
  for (mpi in both_mpis) {
    x <- expect_planted_fault(built(ring_source, mpi), 3, "refine", mpi)
    expect_match(first_finding(x)$Message, "refine [(]ring.c:15[)] .* hottest line is ring.c:16")
    expect_identical(nrow(prof_iterations(x)), 100L)
    expect_identical(unique(x$Calls[x$Group == "user"]), NA_real_)
  }
})

test_that("a fault in Fortran is named, with each binding under both MPIs", {
  for (mpi in both_mpis) {
    for (binding in 1:3) {
      ring <- built(
        program("ring.F90"), mpi, c(paste0("-DBINDING=", binding), "-fallow-argument-mismatch")
      )
      x <- expect_planted_fault(ring, 3, "work::refine", mpi)
      expect_identical(sum(x$Routine == "MPI_Allreduce"), 120L)
      expect_all_matched(x)
    }
  }
})

test_that("a fault in R is named by R's function, with its onset", {
  script <- c(file.path(R.home("bin"), "Rscript"), program("boot.R"))
  found <- first_finding(expect_planted_fault(script, 8, "fit_model", interpreted = TRUE))
  expect_match(found$Message, "fit_model (boot.R:10)", fixed = TRUE)
  expect_equal(found$Iteration, 21, tolerance = 0.1)
})

test_that("a fault in Python is named by Python's function", {
  script <- c("/usr/bin/python3", program("boot.py"))
  x <- expect_planted_fault(script, 6, "fit_model", interpreted = TRUE)
  expect_match(first_finding(x)$Message, "fit_model (boot.py:11)", fixed = TRUE)
})

test_that("an unbalanced LAMMPS names its pair function", {
  x <- undisturbed(c("lmp", "-in", program("uneven.lammps"), "-screen", "none", "-log", "none"))
  found <- first_finding(x)
  expect_match(found$Routine, "PairLJCut::compute")
  expect_identical(found$Rank, 0L)
  expect_all_matched(x)
})

test_that("a thread that spins in the OpenMP runtime is not computing", {
  withr::local_envvar(OMP_WAIT_POLICY = "active")
  x <- undisturbed(habit("threads", mpi = "mpich"), "mpich", start = NULL)
  expect_identical(
    first_finding(x)[c("Kind", "Routine")], data.frame("thread imbalance", "uneven_loop"),
    ignore_attr = TRUE
  )
  expect_equal(prof_efficiency(x)$Threads, 7 / 12, tolerance = 0.15)
})

test_that("ranks that are bound to one core are found", {
  core <- sub(
    ".*:\\s*([0-9]+).*", "\\1",
    grep("^Cpus_allowed_list", readLines("/proc/self/status"), value = TRUE)
  )
  start <- launcher("mpich", 2, "taskset", "-c", core)
  found <- first_finding(record(c(built(ring_source, "mpich"), 1, 40), "mpich", start))
  expect_identical(found$Kind, "shared cores")
  expect_match(found$Message, "Ranks 0-1 are bound to the same core")
})

test_that("a run that hangs is told by its deadlock, or by the rank that all wait for", {
  expect_warning(x <- record(habit("deadlock"), timeout = 2.5), "stopped after 2.5 s")
  expect_identical(
    first_finding(x)[c("Kind", "Ranks")], data.frame("deadlock", "0-1"), ignore_attr = TRUE
  )
  expect_match(
    first_finding(x)$Message,
    "Rank 1 was in MPI_Recv in receive_first (habits.c:21), waiting for rank 0", fixed = TRUE
  )
  expect_warning(x <- record(habit("endless"), timeout = 1.5), "stopped")
  expect_match(first_finding(x)$Message, "Rank 1 was outside MPI, in never_converge")
})

test_that("hosts with differing clocks are lined up", {
  unshare <- c("unshare", "--time", "--uts", "--fork", "--monotonic")
  skip_if(system2(unshare[1], c(unshare[-1], 1, "true"), stderr = FALSE) != 0, "no namespaces here")
  script <- paste(
    "exec", paste(unshare, collapse = " "),
    "$((1000 * PMI_RANK + 1)) sh -c 'hostname node$PMI_RANK && exec \"$@\"' - \"$@\""
  )
  x <- read.prof(
    run_wrapped(built(ring_source, "mpich"), "mpich", c("sh", "-c", script, "-"))$folder
  )
  expect_identical(attr(x, "Metadata")$hosts, c("node0", "node1"))
  expect_lt(attr(x, "Metadata")$time, 100)
  expect_gte(min(with(prof_messages(x), Received - Sent)), 0)
  expect_identical(first_finding(x)$Rank, 1L)
})

test_that("the gate passes an unchanged program, and fails a regression by its function", {
  runs <- function(factor, count) {
    replicate(count, attr(undisturbed(c(built(ring_source), factor, 60)), "Metadata")$file)
  }
  mpiprof <- function(...) {
    script <- system.file("exec", "mpiprof", package = "mpiprof")
    processx::run(script, c(...), error_on_status = FALSE, stderr_to_stdout = TRUE)
  }
  baseline <- file.path(work, "baseline.json")
  expect_identical(mpiprof("baseline", "-o", baseline, runs(1, 5))$status, 0L)
  gate <- function(after) {
    mpiprof(
      "compare", "--before", baseline, "--after", after, "--fail-over", 10, "--format", "markdown"
    )
  }
  expect_identical(gate(runs(1, 3))$status, 0L)
  failed <- gate(runs(2, 3))
  expect_identical(failed$status, 1L)
  expect_match(failed$stdout, "New finding: [a-z ]+ in refine")
})
