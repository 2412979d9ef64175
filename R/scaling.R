#' Speed-up and efficiency over process counts
#'
#' A run's time is that of its longest rank, from the end of `MPI_Init` to the start of
#' `MPI_Finalize`. Everything is relative to the smallest process count; below, `p` is a count
#' divided by that one.
#'
#' @param runs A list of `prof`s, or a vector of paths.
#' @param scaling `"strong"` if all runs solve the same problem, `"weak"` if it grows with the
#'   number of processes.
#' @return A data frame of class `prof_scaling` with a row for each process count: `Processes`,
#'   `Runs`, `Time` (the median of repeats), `Min`, `Max`, and
#'
#'   | | strong | weak |
#'   |---|---|---|
#'   | `Speedup` | base time / time | `p` times `Efficiency` |
#'   | `Efficiency` | `Speedup / p` | base time / time |
#'   | `Serial.Fraction` | Karp-Flatt: `(1 / Speedup - 1 / p) / (1 - 1 / p)` | `NA` |
#'
#'   `plot()` draws it.
#' @examples
#' paths <- vapply(paste0("amdahl-", c(1, 2, 4, 8), ".mpiP"), prof_example, "")
#' prof_scaling(paths)
#' @export
prof_scaling <- function(runs, scaling = "strong") {
  check_choice(scaling, c("strong", "weak"))
  if (is.data.frame(runs) || length(runs) == 0 || !(is.list(runs) || is.character(runs))) {
    abort_argument("runs", "a list of `prof`s or a vector of paths")
  }
  runs <- lapply(unname(runs), timed_run)
  metadata <- lapply(runs, function(run) run$metadata)
  processes <- vapply(metadata, function(run) run$processes, 1L)
  times <- unname(split(vapply(runs, function(run) run$time, 1), processes))

  table <- new_table(
    Processes = sort(unique(processes)), Runs = as.double(lengths(times)),
    Time = vapply(times, stats::median, 1), Min = vapply(times, min, 1), Max = vapply(times, max, 1)
  )
  growth <- table$Processes / table$Processes[1]
  gain <- table$Time[1] / table$Time
  is_strong <- scaling == "strong"
  table$Speedup <- if (is_strong) gain else gain * growth
  table$Efficiency <- table$Speedup / growth
  serial <- (1 / gain - 1 / growth) / (1 - 1 / growth)
  table$Serial.Fraction <- replace(serial, growth == 1 | !is_strong, NA)

  notes <- do.call(
    rbind, c(lapply(runs, function(run) run$remarks), list(mixed_profilers(metadata)))
  )
  base <- c(metadata[[which.min(processes)]], list(scaling = scaling))
  as_result(table, list(metadata = base), notes, "prof_scaling")
}

# Only this much of a run is kept, so that many large files can be given as paths.
timed_run <- function(run) {
  x <- if (is.character(run)) read.prof(run) else run
  model <- model_of(x)
  account <- time_account(x, model)
  need_run_time(account, model, "scaling")
  list(metadata = model$metadata, time = account$time, remarks = account$remarks)
}
