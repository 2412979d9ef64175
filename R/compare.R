#' Compare two runs
#'
#' Says whether a change helped, and shows where the time between `MPI_Init` and `MPI_Finalize`
#' changed. The runs may differ in their profiler and in their number of processes.
#'
#' The result prints a verdict first: the wall-clock time before and after, the efficiencies, the
#' routines that made the difference and, from traces, the routine whose delays did. Two runs cannot
#' show how much the time varies by chance, so the verdict asks for repeats below a change of 5%.
#'
#' @param before,after Two `prof`s, or their paths.
#' @param by What a row is. `"routine"`: an MPI routine. `"site"`: an MPI call site, matched by
#'   routine, file and line, since IDs differ between runs. `"path"`: a call path as in
#'   [prof_tree()], which also splits the time outside MPI if the program's functions were recorded.
#' @param x The result of `prof_compare()`.
#' @param n How many rows to print.
#' @param ... Passed to the method for data frames.
#' @return A data frame of class `prof_compare`, largest change first, with `Routine` (for sites
#'   also `File`, `Line` and `Function`; for paths also `Path`), `Before`, `After` and `Change` in
#'   seconds per process. A row that one run lacks has 0 there. The row `(outside MPI)` has the time
#'   of no other row, and makes the changes add up to that of the mean rank's time.
#'
#'   Its `Metadata` are those of `after`, with `before`, the sentences of the `verdict`, and
#'   `efficiency`, which has a row as from [prof_efficiency()] for each run. `plot()` draws it.
#' @examples
#' before <- read.prof(prof_example("amdahl-2.mpiP"))
#' after <- read.prof(prof_example("amdahl-8.mpiP"))
#' prof_compare(before, after)
#' prof_compare(before, after, by = "site")
#' prof_compare(prof_example("latesender-4-otf2"), prof_example("latereceiver-4-otf2"), by = "path")
#' @export
prof_compare <- function(before, after, by = "routine") {
  check_choice(by, c("routine", "site", "path"))
  before <- compared_side(as_run(before), by)
  after <- compared_side(as_run(after), by)
  rows <- rbind(before$rows, after$rows)
  is_after <- seq_len(nrow(rows)) > nrow(before$rows)
  if (by == "path") rows$Match <- matched_paths(rows$Path, before$root, after$root, is_after)
  keys <- if (by == "path") "Match" else intersect(c("Routine", "Match", "Line"), names(rows))
  ids <- do.call(group_ids, unname(rows[keys]))

  changes <- first_rows(rows[setdiff(names(rows), c("Match", "Time"))], ids)
  changes$Before <- sum_by(replace(rows$Time, is_after, 0), ids)
  changes$After <- sum_by(replace(rows$Time, !is_after, 0), ids)
  changes$Change <- changes$After - changes$Before

  notes <- rbind(before$remarks, after$remarks, mixed_profilers(list(before, after)))
  changes <- take_rows(changes, order(-abs(changes$Change)))
  with_verdict(
    as_result(changes, after, notes, "prof_compare"),
    before = before$metadata, verdict = compare_verdict(before, after),
    efficiency = if (!is.null(before$efficiency) && !is.null(after$efficiency)) {
      rbind(before$efficiency, after$efficiency)
    }
  )
}

outside_mpi <- "(outside MPI)"

# A run's digest, with its `rows` in seconds per process. They end with the time of no other row.
compared_side <- function(x, by) {
  model <- model_of(x)
  side <- digest_run(x, model, "a comparison")
  need_mpi_calls(side$account$logs_mpi, model)
  rows <- switch(by,
    routine = side$mpi[c("Routine", "Time")],
    site = site_times(x, model),
    path = take_rows(side$tree[c("Routine", "Path", "Time")], side$tree$Time > 0)
  )
  outside <- take_rows(rows, NA_integer_)
  outside[intersect(c("Routine", "Path"), names(rows))] <- outside_mpi
  outside$Time <- side$account$mean_time - sum(rows$Time)
  incomplete <- reader_remarks(model, "routines")
  c(side, list(
    rows = rbind(rows, outside), root = side$tree$Path[is.na(side$tree$Parent)],
    causes = caused_waiting(x, side),
    remarks = rbind(side$account$remarks, take_rows(incomplete, incomplete$Serious))
  ))
}

site_times <- function(x, model) {
  sites <- site_totals(x, model)[c("Routine", "File", "Line", "Function", "Match", "Time")]
  sites$Time <- sites$Time / rank_count(x, model)
  take_rows(sites, !is.na(sites$Time) & !routine_roles(sites$Routine)$Outside)
}

# Score-P names the root after the executable, which a new build often renames.
matched_paths <- function(paths, root_before, root_after, is_after) {
  if (length(root_before) == 1 && length(root_after) == 1) {
    renamed <- is_after & paths != outside_mpi
    paths[renamed] <- paste0(root_before, substring(paths[renamed], nchar(root_after) + 1, 2^30))
  }
  paths
}

# Seconds per process, by the program's own routines. NULL if the file cannot tell.
caused_waiting <- function(x, side) {
  causes <- tryCatch(quiet_analysis(prof_causes(x)), mpiprof_error_missing = function(error) NULL)
  if (!is.null(causes)) {
    routine_sums(take_rows(causes, !causes$Routine %in% side$mpi$Routine)) / side$ranks
  }
}

#' @rdname prof_compare
#' @export
print.prof_compare <- function(x, n = 15, ...) {
  check_count(n)
  print_verdict(x)
  shown <- take_rows(x, seq_len(min(n, nrow(x))))
  if (is.character(shown[["Path"]])) {
    shown$Path <- shorten_middle(path_labels(shown$Path, least_callers = 1), 48)
    shown$Routine <- NULL
  }
  for (name in intersect(c("Routine", "File", "Function"), names(shown))) {
    shown[[name]] <- shorten_middle(shown[[name]], 28)
  }
  times <- intersect(c("Before", "After", "Change"), names(shown))
  if (length(times) > 0 && nrow(shown) > 0) {
    writeLines("Seconds per process:")
    shown[times] <- as.data.frame(zapsmall(as.matrix(shown[times]), 4))
  }
  print(shown, ...)
  if (nrow(x) > n) writeLines(paste("... and", counted(nrow(x) - n, "more row")))
  invisible(x)
}
