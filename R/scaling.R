#' Speed-up and efficiency over numbers of cores
#'
#' Says how well a program scales, which of POP's factors falls most, and in which routine. The
#' resource is cores: the processes times their OpenMP threads. Everything is relative to the run
#' with the fewest cores. Below, `p` is a run's cores divided by those.
#'
#' A warning says if the runs do not look like one problem. That is so if they are of different
#' programs, if their work differs widely or follows their number of `MPI_Allreduce` calls, or if
#' repeats differ widely.
#'
#' @param runs A list of `prof`s, or a vector of paths.
#' @param scaling `"strong"` if all runs solve the same problem, `"weak"` if it grows with the
#'   number of cores.
#' @param span By default a run's time is that of its longest rank, from the end of `MPI_Init` to
#'   the start of `MPI_Finalize`. The verdict says so if the rest changes the picture. `"all"`
#'   measures the whole recording, as BSC's tools do.
#' @param region Only this part of each run is measured, as with [prof_filter()].
#' @param x The result of `prof_scaling()`.
#' @param ... Passed to the method for data frames.
#' @return A data frame of class `prof_scaling` with a row for each number of processes and cores:
#'   `Processes`, `Runs`, `Time` (the median of repeats), `Min`, `Max`, `Cores`, and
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
#'   | `Computation` | the base's computing over this run's: of all cores, or if weak of one |
#'   | `Global` | `Parallel`, or with threads `Hybrid`, times `Computation` |
#'   | `Instructions` | as `Computation`, for the instructions in useful time |
#'   | `IPC`, `Frequency` | instructions per cycle, and cycles per useful second, over the base's |
#'
#'   The last three multiply to `Computation`, and need the counters `PAPI_TOT_INS` and
#'   `PAPI_TOT_CYC`. `Metadata$verdict` has the verdict's sentences. `plot()` draws the result.
#' @examples
#' paths <- vapply(paste0("amdahl-", c(1, 2, 4, 8), ".mpiP"), prof_example, "")
#' prof_scaling(paths)
#' @export
prof_scaling <- function(runs, scaling = "strong", span = "measured", region = NULL) {
  check_choice(scaling, c("strong", "weak"))
  check_choice(span, c("measured", "all"))
  check_string(region, allow_null = TRUE)
  if (is.data.frame(runs) || length(runs) == 0 || !(is.list(runs) || is.character(runs))) {
    abort_argument("runs", "a list of `prof`s or a vector of paths")
  }
  runs <- lapply(unname(runs), scaling_run, span, region)
  each <- function(value) vapply(runs, value, 1)
  processes <- function(run) run$metadata$processes
  runs <- runs[order(each(function(run) run$cores), each(processes), each(run_time))]
  repeats <- unname(split(runs, group_ids(each(function(run) run$cores), each(processes))))
  medians <- lapply(repeats, middle_runs)
  typical <- lapply(medians, `[[`, 1)
  is_strong <- scaling == "strong"
  table <- speed_table(repeats, is_strong)
  table <- cbind(table, pop_factors(medians, if (is_strong) 1 else table$Cores))
  doubts <- unlike_runs(runs, typical, table, is_strong)
  notes <- rbind(named_remarks(runs), mixed_profilers(runs), remarks(doubts))
  outside <- if (span == "measured") outside_verdict(table, medians, is_strong)
  with_verdict(
    as_result(table, typical[[1]], notes, "prof_scaling"),
    scaling = scaling,
    verdict = c(scaling_verdict(table, typical, is_strong, outside), doubts, caveats(runs)),
    files = unlist(lapply(runs, function(run) run$metadata$file), use.names = FALSE)
  )
}

scaling_run <- function(run, span, region) {
  x <- prof_filter(run, region = region)
  digest <- digest_run(x, model_of(x), "scaling", span)
  # The means of a damaged run stand for its lost ranks too.
  threads <- c(digest$efficiency$Cores / NROW(digest$account$ranks), 1)
  c(digest, list(
    cores = round(digest$metadata$processes * threads[is.finite(threads)][1]),
    name = basename(digest$metadata$file), remarks = digest$account$remarks
  ))
}

run_time <- function(run) run$account$time

speed_table <- function(repeats, is_strong) {
  times <- lapply(repeats, vapply, run_time, 1)
  cores <- vapply(repeats, function(runs) runs[[1]]$cores, 1)
  time <- vapply(times, stats::median, 1)
  growth <- cores / cores[1]
  gain <- time[1] / time
  speedup <- if (is_strong) gain else gain * growth
  serial <- (1 / gain - 1 / growth) / (1 - 1 / growth)
  new_table(
    Processes = vapply(repeats, function(runs) runs[[1]]$metadata$processes, 1L),
    Runs = as.double(lengths(times)), Time = time, Min = vapply(times, min, 1),
    Max = vapply(times, max, 1), Speedup = speedup, Efficiency = speedup / growth,
    Serial.Fraction = replace(serial, growth == 1 | !is_strong, NA), Cores = cores
  )
}

# The one run whose time is the median, or the two that it lies between.
middle_runs <- function(runs) {
  middle <- (length(runs) + 1) / 2
  runs[unique(c(floor(middle), ceiling(middle)))]
}

# Two middle runs are averaged as times and not as ratios, so the factors still multiply.
# `problem` is the size of each row's problem.
pop_factors <- function(medians, problem) {
  mean_of <- function(value) vapply(medians, function(runs) mean(vapply(runs, value, 1)), 1)
  known <- function(run, column) c(run$efficiency[[column]], NA)[1]
  seconds <- function(...) {
    mean_of(function(run) prod(vapply(c(...), known, 1, run = run)) * run_time(run))
  }
  time <- mean_of(run_time)
  useful <- seconds("Parallel")
  busiest <- seconds("Communication")
  ideal <- seconds("Transfer")
  without_io <- seconds("Transfer", "IO")
  busiest_host <- seconds("Communication", "Within.Hosts")
  # Beside runs with threads, a run without them loses nothing to them.
  of_threads <- function(...) {
    own <- seconds("Parallel", ...)
    if (all(is.na(own))) own else ifelse(is.na(own), useful, own)
  }
  hybrid <- of_threads("Threads")
  in_parallel <- of_threads("Threads.Serial")
  balanced <- of_threads("Threads.Serial", "Threads.Balance")
  per_core <- ifelse(is.na(hybrid), useful, hybrid)
  computing <- per_core * mean_of(function(run) run$cores)
  instructions <- mean_of(function(run) known(run, "Instructions"))
  cycles <- mean_of(function(run) known(run, "Instructions") / known(run, "IPC"))
  to_base <- function(values) values / values[1]
  computation <- 1 / to_base(computing / problem)
  factors <- new_table(
    Load.Balance = useful / busiest, Communication = busiest / time, Parallel = useful / time,
    Serialisation = busiest / without_io, Transfer = ideal / time, IO = without_io / ideal,
    Between.Hosts = useful / busiest_host, Within.Hosts = busiest_host / busiest,
    Threads = hybrid / useful, Threads.Serial = in_parallel / useful,
    Threads.Balance = balanced / in_parallel, Threads.Scheduling = hybrid / balanced,
    Hybrid = hybrid / time, Computation = computation, Global = per_core / time * computation,
    Instructions = 1 / to_base(instructions / problem), IPC = to_base(instructions / cycles),
    Frequency = to_base(cycles / computing)
  )
  factors[] <- lapply(factors, function(values) replace(values, !is.finite(values), NA))
  factors
}

#' @rdname prof_scaling
#' @export
print.prof_scaling <- function(x, ...) {
  print_verdict(x)
  table <- as_plain(x, x)
  has_factors <- all(c("Processes", "Global") %in% names(x)) && nrow(x) > 0
  if (has_factors) table <- table[!names(table) %in% pop_tree$Factor]
  if (!is_hybrid(x)) table$Cores <- NULL
  do.call(print, c(list(table), utils::modifyList(list(digits = 3), list(...))))
  factors <- if (has_factors) factor_matrix(x)
  if (!is.null(factors)) {
    rownames(factors) <- indented_factors(rownames(factors))
    writeLines(c("", paste0("POP's factors, by ", tolower(resource_title(x)), ":")))
    print(formatC(factors, format = "f", digits = 2), quote = FALSE, right = TRUE)
  }
  invisible(x)
}
