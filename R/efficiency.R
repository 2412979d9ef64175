#' Time by rank, and parallel efficiency
#'
#' Parallel efficiency is the share of the run that the ranks spend on useful work. A value of 1 is
#' perfect, and the POP Centre of Excellence takes 0.8 as acceptable. Its factors tell where the
#' rest is lost.
#'
#' # What is measured
#'
#' Each rank is measured from the end of `MPI_Init` to the start of `MPI_Finalize`, on its lowest
#' thread that calls MPI. *Useful* time is the computing in the account of [summary.prof()]. The
#' time that this thread leaves to its OpenMP team or to a device is useful too. MPI calls, file
#' I/O, the profiler, and naps between two polls are not.
#'
#' Time for which recording was switched off is left out. Some profilers count time as useful that
#' is not, such as that of `MPI_Init`. The efficiencies are then upper bounds, and a warning says
#' so.
#'
#' # The factors
#'
#' Below, `U` is a rank's useful time and `T` the time of the longest rank. Each indented factor is
#' a part of the one above it, and the parts multiply to the whole.
#'
#' | column | formula | low if |
#' |---|---|---|
#' | `Parallel` | `mean(U) / T` | |
#' | . `Load.Balance` | `mean(U) / max(U)` | some ranks have more work |
#' | . . `Between.Hosts` | `mean(U)` over that of the busiest host | some hosts have more |
#' | . . `Within.Hosts` | the busiest host's `mean(U)` over `max(U)` | a host's ranks differ |
#' | . `Communication` | `max(U) / T` | even the busiest rank waits |
#' | . . `Transfer` | the time on an ideal network, over `T` | moving data is slow |
#' | . . `IO` | that time without file I/O, over that with it | files are slow |
#' | . . `Serialisation` | `max(U)` over the time without both | ranks depend on each other |
#' | `Threads` | the threads' mean computing, over `mean(U)` | |
#' | . `Threads.Serial` | | work runs on one thread |
#' | . `Threads.Balance` | | threads wait at barriers |
#' | . `Threads.Scheduling` | | OpenMP's runtime takes long |
#' | `Hybrid` | `Parallel` times `Threads` | |
#'
#' The parts of `Communication` come from replays, as in [prof_predict()]. So they need a trace with
#' most of its dependencies, and are given for the whole run only. The parts of `Threads`, and those
#' of `Load.Balance`, are defined as in BSC's tool TALP. fpMPI and concise mpiP reports have only
#' means, so they give `Parallel` alone. If ranks are lost, the others are used with a warning, as
#' long as they are more than half.
#'
#' @param x A `prof`, or the path of a run.
#' @param by `NULL` for the whole run, or a row for each of these:
#'   * `"path"`: a call path with all that it calls. The means are over all ranks.
#'   * `"phase"`: the start-up, each main loop, and what follows it. A profile shows a start-up
#'     only where a function is called once and has a name like `init` or `setup`.
#'   * `"host"`: the ranks of a host.
#'   * `"role"`: the ranks that run the same code.
#' @param span `"all"` measures the whole recording, with `MPI_Init` and all that comes before it.
#'   BSC's tools do that.
#' @return `prof_ranks()`: a row for each rank, with `Rank`, `Time`, `MPI.Time`, `Useful.Time`,
#'   `Profiler.Time`, `Host` and `Role`. Ranks that run the same code share a `Role`, which is a
#'   number from 1.
#'
#'   `prof_efficiency()`: a data frame with the factors above, and `Time` (`T`) and `Cores` (the
#'   ranks' threads). With hardware counters it has the `Instructions`, `IPC` (instructions per
#'   cycle) and `GHz` of the computing. With `by` it starts with `Path` and `Routine`, or `Phase`,
#'   `Host` or `Role`. What the file cannot tell is `NA`.
#' @examples
#' x <- read.prof(prof_example("halo-4-otf2"))
#' prof_ranks(x)
#' prof_efficiency(x)
#' prof_efficiency(x, by = "path")[c("Path", "Time", "Load.Balance", "Parallel")]
#' @export
prof_ranks <- function(x) {
  x <- as_run(x)
  model <- model_of(x)
  analysed <- analyse(x, model, c("rank_times", "rank_roles"))
  account <- time_account(x, model, analysed)
  if (is.null(account$ranks)) {
    abort_missing(model, "time by rank", how_to_record(model, "ranks"))
  }
  account$ranks$Role <- analysed$rank_roles$Role
  notes <- account$remarks
  if (!account$logs_mpi) {
    notes <- rbind(notes, remarks("No MPI calls are logged, so MPI time is unknown."))
  }
  as_result(account$ranks, model, notes)
}

#' @rdname prof_ranks
#' @export
prof_efficiency <- function(x, by = NULL, span = "measured") {
  if (!is.null(by)) check_choice(by, c("path", "phase", "host", "role"))
  check_choice(span, c("measured", "all"))
  x <- as_run(x)
  model <- model_of(x)
  wanted <- c(efficiency_analyses, if (!is.null(by)) "part_efficiency")
  analysed <- analyse(x, model, wanted, by = by, whole = if (span == "all") 1)
  account <- time_account(x, model, analysed, span)
  efficiency <- efficiency_of(account, model)
  notes <- rbind(account$remarks, bound_remark(account))
  if (!is.null(by)) {
    parts <- check_parts(analysed$part_efficiency, by, account, model)
    return(as_result(parts, model, notes))
  }
  means_only <- "The file has no times by rank, so only the parallel efficiency is known."
  notes <- rbind(
    notes, remarks(if (is.null(account$ranks) && is.na(efficiency$Load.Balance)) means_only),
    remarks(
      if (has_states(model) && is.na(efficiency$Transfer)) {
        paste("Serialisation and Transfer are unknown:", account$blind)
      },
      FALSE
    )
  )
  as_result(efficiency, model, notes)
}

check_parts <- function(parts, by, account, model) {
  if (is.null(account$ranks) || anyNA(fact(model, "costs", "Rank")) && by != "host") {
    abort_missing(model, "its routines' times by rank", how_to_record(model, "ranks"))
  }
  if (by == "path" && !any(parts$Parallel > 0)) {
    abort_missing(model, "the program's functions", "Score-P, TAU and prof_record() do.")
  }
  if (by == "host" && anyNA(parts$Host)) {
    abort_missing(model, "each rank's host", "Most profilers but MPE and fpMPI do.")
  }
  if (by == "phase" && anyNA(parts$Phase)) {
    abort_missing(model, "any loop or start-up by which to tell phases", "Try by = \"path\".")
  }
  parts
}

efficiency_analyses <- c("rank_times", "efficiency")

# How the measured span was spent. This gives:
#
#   ranks         a row for each rank, if the file has them
#   time          the time of the longest rank
#   mean_time, mean_mpi, mean_useful
#   mpi_routines  the MPI time by rank and routine
#   factors       POP's factors, if `analysed` has them
#   blind         why a replay cannot be trusted, or NULL
#   bias          what the reader says is wrong with the times, or NULL
time_account <- function(x, model, analysed = analyse(x, model, efficiency_analyses),
                         span = "measured") {
  ranks <- analysed[["ranks"]]
  unknown <- analysed$unknown
  notes <- take_rows(fact(model, "notes"), fact(model, "notes", "Topic") == "span")
  account <- list(
    logs_mpi = logs_mpi(model), mpi_routines = analysed$mpi_routines,
    factors = analysed[["efficiency"]],
    remarks = rbind(span_remarks(model, span), damage_remark(model)),
    bias = notes$Bias[notes$Serious]
  )
  if (!is.na(unknown$In.MPI)) {
    share <- format_percent(unknown$In.MPI)
    account$blind <- paste(share, "of the run is in MPI calls whose dependencies are not recorded.")
  }
  if (!is.na(unknown$Unrecorded)) {
    account$blind <- paste(
      "recording was off for", format_percent(unknown$Unrecorded), "of the run."
    )
    text <- paste(capitalise(account$blind), "That time is left out of the efficiencies.")
    account$remarks <- rbind(account$remarks, remarks(text))
  }
  if (is.null(ranks) || anyNA(ranks$Rank)) {
    stated <- fact(model, "ranks")
    means <- lapply(stated[c("Longest", "Time", "MPI.Time")], `[`, 1)
    means <- lapply(c(time = 1, mean_time = 2, mean_mpi = 3), function(i) c(means[i][[1]], NA)[1])
    return(c(account, means, list(mean_useful = max(means$mean_time - means$mean_mpi, 0))))
  }
  if (!account$logs_mpi) ranks[c("MPI.Time", "Useful.Time")] <- list(rep(NA_real_, nrow(ranks)))
  recorded <- ranks$Recorded.Time
  c(account, list(
    ranks = ranks[names(ranks) != "Recorded.Time"],
    time = if (nrow(ranks) > 0) max(recorded, account$factors$Time) else NA_real_,
    mean_time = mean(recorded), mean_mpi = mean(ranks$MPI.Time),
    mean_useful = mean(ranks$Useful.Time)
  ))
}

logs_mpi <- function(model) {
  stated <- fact(model, "ranks", "MPI.Time")
  if (is_streamed(model)) {
    return(!all(is.na(stated)))
  }
  any(
    fact(model, "spans", "Calls.MPI"),
    fact(model, "paths", "Group")[fact(model, "costs", "Path")] == "MPI",
    if (has_rank_times(model)) stated > 0,
    na.rm = TRUE
  )
}

# The notes on where the measured span begins and ends do not concern the whole recording.
span_remarks <- function(model, span) {
  notes <- reader_remarks(model, "span")
  if (span == "all") take_rows(notes, notes$Serious) else notes
}

is_upper_bound <- function(account) "too high" %in% account$bias

bound_remark <- function(account) {
  remarks(if (is_upper_bound(account)) "So the efficiencies are upper bounds.")
}

need_mpi_calls <- function(logs_mpi, model) {
  if (!logs_mpi) {
    abort_missing(model, "any MPI calls", how_to_record(model, "calls"))
  }
}

need_run_time <- function(account, model, what) {
  need_all_ranks(model, what)
  if (is.na(model$metadata$processes)) {
    abort_missing(model, "how many ranks ran", "Read the whole run: for TAU, its folder.")
  }
  if (isTRUE(nrow(account$ranks) <= model$metadata$processes / 2)) {
    abort_missing(model, "more than half of its ranks", "See prof_problems().")
  }
  if (is.null(account$ranks) && is.null(fact(model, "ranks"))) {
    abort_missing(model, "its time between MPI_Init and MPI_Finalize", "Built-in formats do.")
  }
  if (!isTRUE(account$time > 0 && is.finite(account$time))) {
    abort_missing(model, "a usable run time", "See prof_problems(), or widen the time window.")
  }
  if ("unusable" %in% account$bias) {
    abort_missing(model, "wall-clock times", "See prof_problems().")
  }
}

efficiency_of <- function(account, model) {
  # One process with OpenMP threads needs no MPI to have an efficiency.
  is_threads_only <- isTRUE(model$metadata$processes == 1 && account$factors$Threads >= 0)
  if (!is_threads_only) need_mpi_calls(account$logs_mpi, model)
  need_run_time(account, model, "efficiency")
  if (!is_threads_only && !is.finite(account$mean_useful)) {
    abort_missing(model, "all of its MPI time", "See prof_problems().")
  }
  account$factors
}
