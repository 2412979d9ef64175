read_sample <- function(name, ...) read.prof(prof_example(name), ...)

fixture <- function(name) testthat::test_path("fixtures", name)

quietly <- function(expr) {
  withCallingHandlers(
    expr,
    mpiprof_warning = function(condition) invokeRestart("muffleWarning"),
    mpiprof_note = function(condition) invokeRestart("muffleMessage")
  )
}

corpus_path <- function(...) {
  corpus <- Sys.getenv("MPIPROF_CORPUS")
  testthat::skip_if(corpus == "", "MPIPROF_CORPUS is not set")
  if (!dir.exists(corpus)) stop("MPIPROF_CORPUS names no folder: ", corpus)
  file.path(corpus, ...)
}

# The CI script adds up these lines.
report_compared <- function(format, n) {
  testthat::expect_gt(n, 0)
  cat(sprintf("\ncorpus: compared %d %s files\n", as.integer(n), format))
}
