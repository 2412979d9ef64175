#' Time by rank, and parallel efficiency
#'
#' Both measure from the end of `MPI_Init` to the start of `MPI_Finalize`, on each rank's lowest
#' thread that calls MPI, and say so where the file cannot give that. Useful time is time outside
#' MPI and outside the profiler's own states. A call that never ended is MPI time to the end.
#' Time for which recording was switched off is neither useful nor part of the efficiencies.
#'
#' The efficiencies are those of the POP Centre of Excellence, which takes values above 0.8 as
#' acceptable. With the ranks' useful times `U` and the longest rank's time `T`:
#'
#' * `Load.Balance` is `mean(U) / max(U)`,
#' * `Communication` is `max(U) / T`,
#' * `Parallel` is their product, `mean(U) / T`.
#'
#' A trace is also replayed on an ideal network, as in [prof_predict()], which takes the time `I`.
#' That splits `Communication` in two:
#'
#' * `Serialisation` is `max(U) / I`: what is lost because ranks depend on each other,
#' * `Transfer` is `I / T`: what is lost in moving the data.
#'
#' Both are `NA` where too many of the calls' dependencies are unknown. If OpenMP teams are
#' recorded:
#'
#' * `Threads` is the threads' mean time outside MPI, barriers, the OpenMP runtime and idling, over
#'   the main threads' mean time outside MPI,
#' * `Hybrid` is `Parallel` times `Threads`.
#'
#' fpMPI and concise mpiP reports have only means, so they give `Parallel` alone. If ranks are lost,
#' the others are used with a warning, as long as they are more than half.
#'
#' @param x A `prof`.
#' @return `prof_ranks()`: a row for each rank, with `Rank`, `Time`, `MPI.Time`, `Useful.Time` and
#'   `Profiler.Time` (the profiler's states outside MPI calls, and its buffer flushes).
#'
#'   `prof_efficiency()`: one row, with `Load.Balance`, `Communication`, `Parallel`, `Time`,
#'   `Serialisation`, `Transfer`, `Threads` and `Hybrid`. What the file cannot tell is `NA`.
#' @examples
#' x <- read.prof(prof_example("halo-4-otf2"))
#' prof_ranks(x)
#' prof_efficiency(x)
#' @export
prof_ranks <- function(x) {
  model <- model_of(x)
  has_pauses <- nrow(fact(model, "pauses")) + nrow(fact(model, "shares")) > 0
  account <- time_account(x, model, analyse(x, model, c("rank_times", if (has_pauses) "account")))
  if (is.null(account$ranks)) {
    abort_missing(model, "time by rank", how_to_record(model, "ranks"))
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
    account$remarks,
    remarks(if (is.null(account$ranks) && is.na(efficiency$Load.Balance)) means_only),
    remarks(
      if (has_states(model) && is.na(efficiency$Transfer)) {
        paste("Serialisation and Transfer are unknown:", account$blind)
      },
      FALSE
    )
  )
  as_result(efficiency, model, notes)
}

efficiency_analyses <- function(model) c("rank_times", "account", if (has_states(model)) "ideal")

# How the measured span was spent: `ranks` if the file has them, the longest rank's `time`, and
# `mean_time`, `mean_mpi` and `mean_useful`. `mpi_routines` has the MPI time by rank and routine.
# `ideal` is the time on an ideal network, unless `blind` says why a replay cannot be trusted.
time_account <- function(x, model, analysed = analyse(x, model, efficiency_analyses(model))) {
  ranks <- analysed[["ranks"]]
  logs_mpi <- any(
    fact(model, "spans", "Calls.MPI"),
    fact(model, "paths", "Group")[fact(model, "costs", "Path")] == "MPI",
    if (has_rank_times(model)) ranks$MPI.Time > 0,
    na.rm = TRUE
  )
  if (nrow(fact(model, "shares")) > 0 && all(is.na(ranks$MPI.Time))) logs_mpi <- FALSE
  account <- list(
    logs_mpi = logs_mpi, mpi_routines = analysed$mpi_routines,
    remarks = rbind(reader_remarks(model, "span"), damage_remark(model)),
    blind = blind_spot(analysed[["account"]]), threads = analysed[["threads"]]$Efficiency
  )
  if (is.null(account$blind)) account$ideal <- analysed[["ideal"]]$Time
  if (is.null(ranks) || anyNA(ranks$Rank)) {
    totals <- as.double(c(ranks$Longest, ranks$Time, ranks$MPI.Time, NA, NA, NA))
    means <- list(time = totals[1], mean_time = totals[2], mean_mpi = totals[3])
    return(c(account, means, list(mean_useful = max(totals[2] - totals[3], 0))))
  }
  if (!logs_mpi) ranks$MPI.Time <- rep(NA_real_, nrow(ranks))
  overhead <- pmax(ranks$Profiler.Time, 0, na.rm = TRUE)
  unrecorded <- unrecorded_times(analysed[["account"]], ranks$Rank)
  recorded <- ranks$Time - unrecorded
  ranks$Useful.Time <- pmax(recorded - ranks$MPI.Time - overhead, 0)
  if (isTRUE(sum(unrecorded) > thresholds$blind * sum(ranks$Time))) {
    account$blind <- paste(
      "recording was off for", format_percent(sum(unrecorded) / sum(ranks$Time)), "of the run."
    )
    account$ideal <- NULL
    text <- paste(capitalise(account$blind), "That time is left out of the efficiencies.")
    account$remarks <- rbind(account$remarks, remarks(text))
  }
  c(account, list(
    ranks = ranks[c("Rank", "Time", "MPI.Time", "Useful.Time", "Profiler.Time")],
    time = if (nrow(ranks) > 0) max(recorded) else NA_real_, mean_time = mean(recorded),
    mean_mpi = mean(ranks$MPI.Time), mean_useful = mean(ranks$Useful.Time)
  ))
}

# The time for which recording was switched off on each of `ranks`.
unrecorded_times <- function(shares, ranks) {
  rows <- which(shares$Main & shares$Category == "not recorded")
  pmax(as.double(shares$Time[rows])[match(ranks, shares$Rank[rows])], 0, na.rm = TRUE)
}

# A replay would take the waiting in these calls for the network's time.
blind_spot <- function(shares) {
  time_in <- function(categories) sum(shares$Time[shares$Main & shares$Category %in% categories])
  unknown <- time_in(c("unsplit MPI", "polling", "unfinished call"))
  share <- unknown / sum(shares$Time[shares$Main])
  known <- time_in(c("waiting", "other waiting", "transfer"))
  if (isTRUE(share > thresholds$blind && unknown > thresholds$blind_in_mpi * (unknown + known))) {
    paste(format_percent(share), "of the run is in MPI calls whose dependencies are not recorded.")
  }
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
}

efficiency_of <- function(account, model) {
  need_mpi_calls(account$logs_mpi, model)
  need_run_time(account, model, "efficiency")
  if (!is.finite(account$mean_useful)) {
    abort_missing(model, "all of its MPI time", "See prof_problems().")
  }
  busiest <- if (!is.null(account$ranks)) max(account$ranks$Useful.Time) else NA_real_
  if (model$metadata$processes == 1) busiest <- account$mean_useful
  parallel <- min(account$mean_useful / account$time, 1)
  ideal <- min(max(c(account$ideal, NA)[1], busiest), account$time)
  threads <- c(account$threads, NA_real_)[1]
  new_table(
    Load.Balance = if (isTRUE(busiest > 0)) min(account$mean_useful / busiest, 1) else NA_real_,
    Communication = min(busiest / account$time, 1), Parallel = parallel, Time = account$time,
    Serialisation = if (isTRUE(ideal > 0)) min(busiest / ideal, 1) else NA_real_,
    Transfer = ideal / account$time, Threads = threads, Hybrid = parallel * threads
  )
}
