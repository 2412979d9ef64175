# What a trace and its totals must agree on, as named numbers.
shared_answers <- function(x) {
  sums <- function(table, value, keys) {
    if (is.null(table)) {
      return(NULL)
    }
    key <- do.call(paste, c(table[keys], list(recycle0 = TRUE)))
    values <- vapply(split(table[[value]], key), sum, numeric(1))
    values[is.na(values) | abs(values) > 1e-9]
  }
  if_known <- function(answer) tryCatch(quietly(answer), mpiprof_error_missing = function(e) NULL)
  tree <- quietly(prof_tree(x, by = "rank"))
  matrix <- if_known(prof_matrix(x))
  factors <- c("Load.Balance", "Communication", "Parallel", "Threads", "Hybrid")
  list(
    calls = sums(tree, "Calls", c("Path", "Rank")),
    time = sums(tree, "Time", c("Path", "Rank")),
    bytes = sums(quietly(prof_routines(x)), "Data.Sent", "Routine"),
    efficiency = unlist(if_known(prof_efficiency(x))[factors]),
    ranks = unlist(if_known(prof_ranks(x))[c("Time", "MPI.Time", "Useful.Time")]),
    waits = sums(if_known(prof_waits(x)), "Time", c("Kind", "Path", "Rank", "Thread")),
    messages = sums(matrix, "Messages", c("From", "To")),
    traffic = sums(matrix, "Bytes", c("From", "To")),
    sizes = sums(if_known(prof_sizes(x)), "Messages", "Upper"),
    account = sums(quietly(summary(x))$account, "Time", "Category"),
    problems = c(prof_problems(x)),
    header = attr(x, "Metadata")[c("processes", "time", "clock_offsets")]
  )
}

read_totals <- function(path, portion_size = 1, ...) {
  withr::local_options(mpiprof.portion_size = portion_size)
  quietly(read.prof(path, detail = "totals", ...))
}

# A request that is never seen to end makes all of its rank's waits unsplit in a full read, but only
# those of its portion in totals. So with `splits_alike = FALSE` the two categories count as one.
expect_same_totals <- function(path, ..., splits_alike = TRUE) {
  answers <- lapply(list(read_totals(path, ...), quietly(read.prof(path))), function(x) {
    answer <- shared_answers(x)
    if (!splits_alike) {
      is_pooled <- names(answer$account) %in% c("transfer", "unsplit MPI")
      answer$account <- c(answer$account[!is_pooled], pooled = sum(answer$account[is_pooled]))
    }
    answer
  })
  testthat::expect_equal(answers[[1]], answers[[2]], label = basename(path))
}
