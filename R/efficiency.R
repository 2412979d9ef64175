#' Time by rank, and parallel efficiency
#'
#' Both measure from the end of `MPI_Init` to the start of `MPI_Finalize`, on each rank's lowest
#' thread that calls MPI, and say so where the file cannot give that. Useful time is time outside
#' MPI and outside the profiler's own states. A call that never ended is MPI time to the end.
#'
#' The efficiencies are those of the POP Centre of Excellence, which takes values above 0.8 as
#' acceptable. With the ranks' useful times `U` and the longest rank's time `T`:
#'
#' * `Load.Balance` is `mean(U) / max(U)`,
#' * `Communication` is `max(U) / T`,
#' * `Parallel` is their product, `mean(U) / T`.
#'
#' fpMPI and concise mpiP reports have only means, so they give `Parallel` alone. If ranks are lost,
#' the others are used with a warning, as long as they are more than half.
#'
#' @param x A `prof`.
#' @return `prof_ranks()`: a row for each rank, with `Rank`, `Time`, `MPI.Time`, `Useful.Time` and
#'   `Profiler.Time` (the profiler's states outside MPI calls; traces only).
#'
#'   `prof_efficiency()`: one row, with `Load.Balance`, `Communication` and `Parallel`, each from 0
#'   to 1, and `Time`.
#' @examples
#' x <- read.prof(prof_example("halo-4-otf2"))
#' prof_ranks(x)
#' prof_efficiency(x)
#' @export
prof_ranks <- function(x) {
  model <- model_of(x)
  account <- time_account(x, model)
  if (is.null(account$ranks)) {
    abort_missing(model, "time by rank", "mpiP does without -c, as do TAU and traces.")
  }
  notes <- account$remarks
  if (!account$logs_mpi) {
    notes <- rbind(notes, remarks("No MPI calls are logged, so MPI time is unknown."))
  }
  as_result(account$ranks, model, notes)
}

#' @rdname prof_ranks
#' @export
prof_efficiency <- function(x) {
  model <- model_of(x)
  account <- time_account(x, model)
  efficiency <- efficiency_of(account, model)
  means_only <- "The file has no times by rank, so only the parallel efficiency is known."
  notes <- rbind(
    account$remarks, remarks(if (is.null(account$ranks) && anyNA(efficiency)) means_only)
  )
  as_result(efficiency, model, notes)
}

# How the measured span was spent: `ranks` if the file has them, the longest rank's `time`, and
# `mean_time`, `mean_mpi` and `mean_useful`. `mpi_routines` has the MPI time by rank and routine.
time_account <- function(x, model, analysed = analyse(x, model, "rank_times")) {
  ranks <- analysed[["ranks"]]
  logs_mpi <- any(
    fact(model, "spans", "Calls.MPI"), fact(model, "paths", "Group")[fact(model, "costs", "Path")] == "MPI",
    if (has_rank_times(model)) ranks$MPI.Time > 0,
    na.rm = TRUE
  )
  account <- list(
    logs_mpi = logs_mpi, mpi_routines = analysed$mpi_routines,
    remarks = rbind(reader_remarks(model, "span"), damage_remark(model))
  )
  if (is.null(ranks) || anyNA(ranks$Rank)) {
    totals <- as.double(c(ranks$Longest, ranks$Time, ranks$MPI.Time, NA, NA, NA))
    means <- list(time = totals[1], mean_time = totals[2], mean_mpi = totals[3])
    return(c(account, means, list(mean_useful = max(totals[2] - totals[3], 0))))
  }
  if (!logs_mpi) ranks$MPI.Time <- rep(NA_real_, nrow(ranks))
  overhead <- pmax(ranks$Profiler.Time, 0, na.rm = TRUE)
  ranks$Useful.Time <- pmax(ranks$Time - ranks$MPI.Time - overhead, 0)
  c(account, list(
    ranks = ranks[c("Rank", "Time", "MPI.Time", "Useful.Time", "Profiler.Time")],
    time = if (nrow(ranks) > 0) max(ranks$Time) else NA_real_, mean_time = mean(ranks$Time),
    mean_mpi = mean(ranks$MPI.Time), mean_useful = mean(ranks$Useful.Time)
  ))
}

need_mpi_calls <- function(logs_mpi, model) {
  if (!logs_mpi) {
    abort_missing(
      model, "any MPI calls", "Link the profiler's MPI wrappers (for MPE, -mpe=mpilog)."
    )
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
}

efficiency_of <- function(account, model) {
  need_mpi_calls(account$logs_mpi, model)
  need_run_time(account, model, "efficiency")
  if (!is.finite(account$mean_useful)) {
    abort_missing(model, "all of its MPI time", "See prof_problems().")
  }
  busiest <- if (!is.null(account$ranks)) max(account$ranks$Useful.Time) else NA_real_
  if (model$metadata$processes == 1) busiest <- account$mean_useful
  new_table(
    Load.Balance = if (isTRUE(busiest > 0)) min(account$mean_useful / busiest, 1) else NA_real_,
    Communication = min(busiest / account$time, 1),
    Parallel = min(account$mean_useful / account$time, 1),
    Time = account$time
  )
}
