#' Speed-up and efficiency over process counts
#'
#' A run's time is that of its longest rank, from the end of `MPI_Init` to the start of
#' `MPI_Finalize`. Everything is relative to the smallest process count; below, `p` is a count
#' divided by that one.
#'
#' The result prints a verdict first: how well the program scales, which of POP's factors falls
#' most, and in which routine. A warning says if the runs do not look like one problem: they are of
#' different programs, their work differs widely or follows their number of `MPI_Allreduce` calls,
#' or repeats differ widely.
#'
#' @param runs A list of `prof`s, or a vector of paths.
#' @param scaling `"strong"` if all runs solve the same problem, `"weak"` if it grows with the
#'   number of processes.
#' @param x The result of `prof_scaling()`.
#' @param ... Passed to the method for data frames.
#' @return A data frame of class `prof_scaling` with a row for each process count: `Processes`,
#'   `Runs`, `Time` (the median of repeats), `Min`, `Max`, and
#'
#'   | | strong | weak |
#'   |---|---|---|
#'   | `Speedup` | base time / time | `p` times `Efficiency` |
#'   | `Efficiency` | `Speedup / p` | base time / time |
#'   | `Serial.Fraction` | Karp-Flatt: `(1 / Speedup - 1 / p) / (1 - 1 / p)` | `NA` |
#'
#'   A serial fraction outside 0 to 1 means that Amdahl's law does not describe the runs, and the
#'   verdict says so. POP's factors follow, for the median run, and are `NA` where the files cannot
#'   tell. They are those of [prof_efficiency()], and
#'
#'   | | |
#'   |---|---|
#'   | `Computation` | the base's useful time over this run's: of all ranks, or if weak of one |
#'   | `Global` | `Parallel` times `Computation` |
#'   | `Instructions` | as `Computation`, for the instructions in useful time |
#'   | `IPC`, `Frequency` | instructions per cycle, and cycles per useful second, over the base's |
#'
#'   The last three multiply to `Computation`, and need the counters `PAPI_TOT_INS` and
#'   `PAPI_TOT_CYC`. `Metadata$verdict` has the verdict's sentences. `plot()` draws the result.
#' @examples
#' paths <- vapply(paste0("amdahl-", c(1, 2, 4, 8), ".mpiP"), prof_example, "")
#' prof_scaling(paths)
#' @export
prof_scaling <- function(runs, scaling = "strong") {
  check_choice(scaling, c("strong", "weak"))
  if (is.data.frame(runs) || length(runs) == 0 || !(is.list(runs) || is.character(runs))) {
    abort_argument("runs", "a list of `prof`s or a vector of paths")
  }
  runs <- lapply(unname(runs), scaling_run)
  runs <- runs[order(vapply(runs, function(run) run$account$time, 1))]
  processes <- vapply(runs, function(run) run$metadata$processes, 1L)
  repeats <- unname(split(runs, processes))
  times <- lapply(repeats, vapply, function(run) run$account$time, 1)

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
  medians <- lapply(repeats, middle_runs)
  table <- cbind(table, pop_factors(medians, if (is_strong) growth else 1))

  typical <- lapply(medians, `[[`, 1)
  doubts <- unlike_runs(runs, typical, table, is_strong)
  notes <- lapply(runs, function(run) run$account$remarks)
  notes <- do.call(rbind, c(notes, list(mixed_profilers(runs), remarks(doubts))))
  with_verdict(
    as_result(table, typical[[1]], notes, "prof_scaling"),
    scaling = scaling,
    verdict = c(scaling_verdict(table, typical, is_strong), doubts, caveats(runs)),
    files = unlist(lapply(runs, function(run) run$metadata$file), use.names = FALSE)
  )
}

scaling_run <- function(run) {
  x <- as_run(run)
  model <- model_of(x)
  digest <- digest_run(x, model, "scaling")
  c(digest, list(counts = useful_counts(x, model, digest$tree) / digest$ranks))
}

# The instructions and the cycles of all ranks outside MPI. NA if they were not counted.
useful_counts <- function(x, model, tree) {
  counters <- c("PAPI_TOT_INS", "PAPI_TOT_CYC")
  counts <- if (has_states(model)) {
    # The tree has neither what was counted outside any state, nor when it was counted.
    readings <- fact(model, "readings")
    spans <- fact(model, "spans")
    rank <- match(readings$Rank, spans$Rank)
    is_useful <- readings$Time > spans$Begin[rank] & readings$Time <= spans$End[rank] &
      x$Group[readings$State] %in% c("user", NA)
    lapply(counters, function(name) readings$Value[which(is_useful & readings$Counter == name)])
  } else {
    lapply(counters, function(name) own_code(tree)[[name]])
  }
  counts <- vapply(counts, sum, 1, na.rm = TRUE)
  replace(counts, counts <= 0, NA)
}

# The one run whose time is the median, or the two that it lies between.
middle_runs <- function(runs) {
  middle <- (length(runs) + 1) / 2
  runs[unique(c(floor(middle), ceiling(middle)))]
}

# Two middle runs are averaged as times and not as ratios, so the factors still multiply.
# `sharing` is how many processes do the work of one in the base.
pop_factors <- function(medians, sharing) {
  mean_of <- function(value) vapply(medians, function(runs) mean(vapply(runs, value, 1)), 1)
  seconds <- function(column) {
    mean_of(function(run) c(run$efficiency[[column]], NA)[1] * run$account$time)
  }
  time <- mean_of(function(run) run$account$time)
  useful <- seconds("Parallel")
  busiest <- seconds("Communication")
  ideal <- seconds("Transfer")
  hybrid <- seconds("Hybrid")
  instructions <- mean_of(function(run) run$counts[1])
  cycles <- mean_of(function(run) run$counts[2])
  to_base <- function(values) values / values[1]
  computation <- 1 / to_base(useful * sharing)
  factors <- new_table(
    Load.Balance = useful / busiest, Communication = busiest / time, Parallel = useful / time,
    Serialisation = busiest / ideal, Transfer = ideal / time, Threads = hybrid / useful,
    Hybrid = hybrid / time, Computation = computation, Global = useful / time * computation,
    Instructions = 1 / to_base(instructions * sharing), IPC = to_base(instructions / cycles),
    Frequency = to_base(cycles / useful)
  )
  factors[] <- lapply(factors, function(values) replace(values, !is.finite(values), NA))
  factors
}

# A row for each factor that is known and tells something, and a column for each process count.
factor_matrix <- function(x) {
  columns <- unclass(x)[intersect(names(factor_labels), names(x))]
  if (!any(columns$Threads < 1, na.rm = TRUE)) columns[c("Threads", "Hybrid")] <- NULL
  factors <- do.call(rbind, Filter(function(values) !all(is.na(values)), columns))
  if (!is.null(factors)) colnames(factors) <- x$Processes
  factors
}

#' @rdname prof_scaling
#' @export
print.prof_scaling <- function(x, ...) {
  print_verdict(x)
  table <- as_plain(x, x)
  has_factors <- all(c("Processes", "Global") %in% names(x)) && nrow(x) > 0
  if (has_factors) table <- table[!names(table) %in% names(factor_labels)]
  do.call(print, c(list(table), utils::modifyList(list(digits = 3), list(...))))
  factors <- if (has_factors) factor_matrix(x)
  if (!is.null(factors)) {
    rownames(factors) <- factor_labels[rownames(factors)]
    writeLines(c("", "POP's factors, by processes:"))
    print(formatC(factors, format = "f", digits = 2), quote = FALSE, right = TRUE)
  }
  invisible(x)
}
