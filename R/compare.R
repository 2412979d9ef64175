#' Compare two runs
#'
#' Shows where the time between `MPI_Init` and `MPI_Finalize` changed. The runs may differ in their
#' profiler and in their number of processes.
#'
#' @param before,after Two `prof`s.
#' @param by `"routine"`, or for mpiP `"site"`. Sites are matched by routine, file and line, since
#'   their IDs differ between runs.
#' @return A data frame of class `prof_compare`, largest change first, with `Routine` (for sites
#'   also `File`, `Line` and `Function`), `Before`, `After` and `Change` in seconds per process. A
#'   row that one run lacks has 0 there. The row `(outside MPI)` makes the changes add up to that
#'   of the mean rank's time. `plot()` draws it.
#' @examples
#' before <- read.prof(prof_example("amdahl-2.mpiP"))
#' after <- read.prof(prof_example("amdahl-8.mpiP"))
#' prof_compare(before, after)
#' prof_compare(before, after, by = "site")
#' @export
prof_compare <- function(before, after, by = "routine") {
  check_choice(by, c("routine", "site"))
  sides <- lapply(list(before, after), compared_side, by)
  rows <- rbind(sides[[1]]$rows, sides[[2]]$rows)
  is_after <- seq_len(nrow(rows)) > nrow(sides[[1]]$rows)
  ids <- do.call(group_ids, unname(rows[intersect(c("Routine", "Match", "Line"), names(rows))]))

  changes <- first_rows(rows[setdiff(names(rows), c("Match", "Time"))], ids)
  changes$Before <- sum_by(replace(rows$Time, is_after, 0), ids)
  changes$After <- sum_by(replace(rows$Time, !is_after, 0), ids)
  changes$Change <- changes$After - changes$Before

  model <- sides[[2]]$model
  model$metadata$before <- sides[[1]]$model$metadata
  notes <- rbind(
    sides[[1]]$remarks, sides[[2]]$remarks,
    mixed_profilers(list(model$metadata, model$metadata$before))
  )
  as_result(take_rows(changes, order(-abs(changes$Change))), model, notes, "prof_compare")
}

# One run's seconds per process, ending with the row for the time outside MPI.
compared_side <- function(x, by) {
  model <- model_of(x)
  account <- time_account(x, model)
  need_mpi_calls(account$logs_mpi, model)
  need_run_time(account, model, "a comparison")
  rows <- if (by == "site") {
    site_totals(x, model)[c("Routine", "File", "Line", "Function", "Match", "Time")]
  } else {
    account$mpi_routines[c("Routine", "Time")]
  }
  rows <- take_rows(rows, !is.na(rows$Time))
  rows$Time <- rows$Time / rank_count(x, model)
  outside <- take_rows(rows, NA_integer_)
  outside[c("Routine", "Time")] <- list("(outside MPI)", account$mean_time - sum(rows$Time))
  incomplete <- reader_remarks(model, "routines")
  notes <- rbind(account$remarks, take_rows(incomplete, incomplete$Serious))
  list(rows = rbind(rows, outside), model = model, remarks = notes)
}

mixed_profilers <- function(metadata) {
  is_mixed <- length(unique(vapply(metadata, function(run) run$profiler, ""))) > 1
  remarks(
    if (is_mixed) "The runs come from different profilers, whose overheads and coverage differ.",
    FALSE
  )
}
