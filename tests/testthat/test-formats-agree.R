halo_samples <- c(
  mpip = "halo-4.mpiP", fpmpi = "halo-4.fpmpi", clog = "halo-4.clog", clog2 = "halo-4.clog2",
  slog = "halo-4.slog", tau = "halo-4-tau", otf2 = "halo-4-otf2", cube = "halo-4.cubex",
  ipm = "halo-4.ipm.xml", paraver = "halo-4-paraver"
)

# fpMPI prints means per process.
run_total <- function(x, column, routine) {
  metadata <- attr(x, "Metadata")
  sum(x[[column]][x$Routine == routine]) * if (metadata$basis == "mean") metadata$processes else 1
}

test_that("one program makes the same calls under all ten profilers", {
  planted <- c(MPI_Isend = 80, MPI_Irecv = 80, MPI_Waitall = 40, MPI_Allreduce = 40)
  for (format in names(halo_samples)) {
    x <- expect_silent(read_sample(halo_samples[[format]]))
    expect_identical(attr(x, "Metadata")$profiler, format)
    expect_identical(attr(x, "Metadata")$processes, 4L)
    calls <- vapply(names(planted), function(routine) run_total(x, "Calls", routine), 0)
    expect_identical(calls, planted, label = format)
  }
})

test_that("they count the same bytes, but for SLOG, which has none", {
  sent <- function(format) run_total(read_sample(halo_samples[[format]]), "Data.Sent", "MPI_Isend")
  for (format in c("mpip", "fpmpi", "clog", "clog2", "otf2")) {
    expect_identical(sent(format), 40 * 4096 + 40 * 1024, label = format)
  }
  expect_identical(sent("slog"), NA_real_)
})

test_that("the four trace formats give the same columns and the same ring", {
  ring <- c("0>1", "0>3", "1>0", "1>2", "2>1", "2>3", "3>0", "3>2")
  traces <- lapply(halo_samples[c("clog", "clog2", "slog", "otf2")], read_sample)
  for (x in traces) {
    expect_identical(lapply(x, class), lapply(traces$clog, class))
    expect_identical(messages_by_pair(x), stats::setNames(rep(10L, 8), ring))
    messages <- prof_tables(x)$messages
    expect_setequal(x$Routine[messages$Sent.In], "MPI_Isend")
    expect_setequal(x$Routine[messages$Received.In], "MPI_Waitall")
  }
})

test_that("CLOG2 and OTF2 give world ranks on a sub-communicator", {
  for (path in c(fixture("subcomm-4.clog2.xz"), prof_example("subcomm-4-otf2"))) {
    x <- expect_silent(read.prof(path))
    expect_identical(messages_by_pair(x), c("0>2" = 10L, "1>3" = 10L, "2>0" = 10L, "3>1" = 10L))
  }
})

test_that("CLOG cannot, and says why", {
  expect_warning(
    x <- read.prof(fixture("subcomm-4.clog.xz")),
    "communicator",
    class = "mpiprof_warning"
  )
  expect_identical(colSums(is.na(prof_messages(x)[c("Sent", "Received")])),
                   c(Sent = 30, Received = 30))
})

test_that("states nested past the limit are refused, with the way to raise it", {
  withr::local_options(mpiprof.max_depth = 1)
  paths <- c(fixture("nested-3.clog.xz"), fixture("api-pieces.slog.xz"))
  for (path in c(paths, prof_example("halo-4.clog2"), prof_example("halo-4-otf2"))) {
    expect_error(read.prof(path), "mpiprof.max_depth", class = "mpiprof_error_limit")
  }
})

test_that("so are more ranks than the limit", {
  for (name in halo_samples[c("clog", "clog2", "slog", "otf2")]) {
    withr::local_options(mpiprof.max_ranks = 3)
    expect_error(read_sample(name), "mpiprof.max_ranks", class = "mpiprof_error_limit")
    withr::local_options(mpiprof.max_ranks = 4)
    expect_silent(read_sample(name))
  }
})

test_that("they agree on the load balance, and on the rank that upsets it", {
  for (format in setdiff(names(halo_samples), "fpmpi")) {
    diagnosis <- summary(read_sample(halo_samples[[format]]))
    expect_within(diagnosis$efficiency$Load.Balance, 0.5, 0.05)
    findings <- diagnosis$findings
    expect_identical(findings$Rank[findings$Kind == "load imbalance"], 3L, label = format)
  }
})
