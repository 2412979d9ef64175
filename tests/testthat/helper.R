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

# scripts/test adds up the lines of this file, and fails if a corpus was named but not compared.
report_compared <- function(format, n) {
  testthat::expect_gt(n, 0)
  tally <- Sys.getenv("MPIPROF_CORPUS_TALLY")
  if (nzchar(tally)) cat(sprintf("%d %s\n", as.integer(n), format), file = tally, append = TRUE)
}

# A test that takes many seconds runs only in the group `release` of scripts/test.
skip_unless_slow_tests <- function() {
  testthat::skip_if_not(Sys.getenv("MPIPROF_SLOW_TESTS") == "true", "slow tests are off")
}

# `all()` is true of an empty vector, so it would pass a result that has lost its rows or a column.
expect_all <- function(holds, info = NULL) {
  label <- paste("The distinct values of", deparse1(substitute(holds)))
  testthat::expect_identical(unique(as.vector(holds)), TRUE, label = label, info = info)
}

expect_none <- function(holds, info = NULL) {
  label <- paste("The distinct values of", deparse1(substitute(holds)))
  testthat::expect_identical(unique(as.vector(holds)), FALSE, label = label, info = info)
}

# The paths that match the patterns. Each pattern must match, or a loop over them would be empty.
matching_paths <- function(patterns) {
  paths <- lapply(patterns, Sys.glob)
  if (any(lengths(paths) == 0)) stop("No file matches ", toString(patterns[lengths(paths) == 0]))
  unlist(paths)
}
