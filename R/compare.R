#' Compare runs before and after a change
#'
#' Says whether a change made a program faster or slower, and where its time changed. The time is
#' that between `MPI_Init` and `MPI_Finalize`. The two sides may differ in their profiler and in
#' their number of processes.
#'
#' # Noise
#'
#' No two runs take the same time, even of one program. Only repeats can tell a change from this
#' noise, so give several runs on each side. Four or five are usually enough.
#'
#' | runs | the noise comes from | test in [stats::t.test()] |
#' |---|---|---|
#' | several on each side | each side's own spread | Welch's |
#' | one against several | the spread of the several | Student's |
#' | one on each side | nowhere: the verdict is `"unclear"` | none |
#'
#' `Low` and `High` give the 95% interval of a change. The verdict asks for more: it is `"faster"`
#' or `"slower"` only with 99% confidence. So about one in 100 comparisons of an unchanged program
#' gets such a verdict. The rows' intervals are not widened for their number, so expect one in 20
#' unchanged rows to have an interval without 0.
#'
#' The test takes the repeats to be independent. It cannot tell a change in the program from one in
#' the machine, such as another job that ran during one side only. A run that is given twice on a
#' side counts once. A run that is damaged or did not finish makes the verdict `"unclear"`, and so
#' do sides that are filtered differently.
#'
#' # Baselines
#'
#' `prof_export(runs, "baseline.json", format = "baseline")` stores what a comparison needs of some
#' runs in a small file. Its path can then stand for those runs, with any `by` but `"path"`.
#'
#' @param before,after The runs of a side: a `prof`, a list of them, or paths of runs or baselines.
#'   The runs of one side must have the same number of processes.
#' @param by What a row is.
#'   * `"routine"`: an MPI routine.
#'   * `"function"`: an MPI routine, or one of the program's own functions without its callees.
#'   * `"site"`: a place from which MPI is called, matched by routine, file and line.
#'   * `"path"`: a call path, as in [prof_tree()].
#' @param region A routine, call path or phase. Only what runs under it is compared, as after
#'   [prof_filter()].
#' @param x The result of `prof_compare()`.
#' @param n How many rows to print.
#' @param ... Passed to the method for data frames.
#' @return A data frame of class `prof_compare`, largest change first. It has `Routine` (for sites
#'   also `File`, `Line` and `Function`; for paths also `Path`), and `Before`, `After`, `Change`,
#'   `Low` and `High`. These are seconds per process, averaged over a side's runs. A row that a run
#'   lacks counts as 0 there. The row `(outside MPI)` has the time of no other row, so the changes
#'   add up to that of the mean rank's time. `plot()` draws the result.
#'
#'   Its `Metadata` are those of the first run of `after`, and:
#'
#' | field | meaning |
#' |---|---|
#' | `verdict` | `"faster"`, `"slower"` or `"unclear"`. |
#' | `Before`, `After`, `Change`, `Low`, `High` | The wall-clock seconds of the whole run. |
#' | `explanation` | The sentences that `print()` shows. |
#' | `findings` | The findings of [summary.prof()], with `Status`, `Kind` and `Routine`. |
#' | `functions` | The rows of `by = "function"`. |
#' | `efficiency` | A row for each side, with the means of [prof_efficiency()]. |
#' | `runs` | How many runs each side has. |
#' | `before` | The Metadata of the first run of `before`. |
#'
#' A finding's `Status` is `"new"`, `"gone"`, `"changed"` or `"same"`. It belongs to a side if most
#' of that side's runs have it. It has changed if its cost differs by a quarter, and by more than
#' the noise where that is known. `Before` and `After` give that cost, in seconds per process.
#' @seealso `vignette("gate", package = "mpiprof")` for a nightly check.
#' @examples
#' prof_compare(prof_example("degrade-8.tar.xz"), prof_example("degrade-fixed-8.tar.xz"))
#' prof_compare(prof_example("amdahl-2.mpiP"), prof_example("amdahl-8.mpiP"), by = "site")
#' @export
prof_compare <- function(before, after, by = "routine", region = NULL) {
  check_choice(by, c("routine", "function", "site", "path"))
  check_string(region, allow_null = TRUE)
  compare_sides(
    compared_side(before, "before", by, region), compared_side(after, "after", by, region), by
  )
}

# A side is a list of runs, each as measure_run() gives it.
compare_sides <- function(before, after, by) {
  whole <- whole_run_change(before, after)
  functions <- row_changes(before, after, "function")
  findings <- finding_changes(before, after)
  notes <- rbind(named_remarks(before, "before"), named_remarks(after, "after"))
  notes <- rbind(notes, mixed_profilers(c(before, after)))
  metadata <- c(
    after[[1]]$metadata, whole[c("verdict", change_columns)],
    list(
      explanation = explain_comparison(before, after, whole, findings), obstacle = whole$obstacle,
      findings = findings, functions = functions, efficiency = side_efficiencies(before, after),
      runs = c(before = length(before), after = length(after)), before = before[[1]]$metadata,
      files = unique(unlist(lapply(c(before, after), `[[`, "file")))
    )
  )
  rows <- if (by == "function") functions else row_changes(before, after, by)
  as_result(rows, list(metadata = metadata), notes, "prof_compare")
}

outside_mpi <- "(outside MPI)"

row_changes <- function(before, after, by) {
  root <- before[[1]]$root
  rows_of <- function(run) {
    rows <- switch(by,
      routine = run$mpi, `function` = rbind(run$mpi, run$functions), site = run$sites,
      path = with_root_named(run$paths, run$root, root)
    )
    outside <- take_rows(rows, NA_integer_)
    outside[intersect(c("Routine", "Path"), names(rows))] <- outside_mpi
    outside$Time <- run$totals$Mean.Time - sum(rows$Time)
    rows <- rbind(rows, outside)
    # Rounding errors would pass for changes with no noise.
    rows$Time <- round(rows$Time, 10)
    rows
  }
  keys <- switch(by, site = c("Routine", "Match", "Line"), path = "Match", "Routine")
  changes <- table_changes(lapply(before, rows_of), lapply(after, rows_of), keys)
  changes[names(changes) != "Match"]
}

# Score-P names the root of the call tree after the executable, which a new build often renames.
with_root_named <- function(paths, own_root, root) {
  paths$Match <- paths$Path
  if (length(own_root) == 1 && length(root) == 1) {
    below <- substring(paths$Path, nchar(own_root) + 1, 2^30)
    paths$Match <- paste0(root, below, recycle0 = TRUE)
  }
  paths
}

side_efficiencies <- function(before, after) {
  means <- function(side) {
    rows <- lapply(side, `[[`, "efficiency")
    if (all(vapply(rows, NROW, 1L) == 1)) {
      columns <- Reduce(intersect, lapply(c(before, after), function(run) names(run$efficiency)))
      lapply(Filter(is.numeric, do.call(rbind, lapply(rows, `[`, columns))), mean)
    }
  }
  sides <- list(means(before), means(after))
  if (all(lengths(sides) > 0)) list2DF(Map(c, sides[[1]], sides[[2]]))
}

# A finding belongs to a side if more than this share of its runs have it.
most_runs <- 0.5
# A finding has changed if its cost differs by this share of the larger cost.
changed_cost <- 0.25

finding_changes <- function(before, after) {
  keys <- c("Kind", "Routine")
  changes_of <- function(edit) {
    tables <- function(side) lapply(side, function(run) edit(run$findings))
    table_changes(tables(before), tables(after), keys, sorted = FALSE)
  }
  costs <- changes_of(identity)
  presence <- changes_of(function(findings) {
    findings$Time <- as.double(!duplicated(findings[keys]))
    findings
  })
  was_there <- presence$Before > most_runs
  is_there <- presence$After > most_runs
  has_changed <- abs(costs$Change) > changed_cost * pmax(costs$Before, costs$After) &
    !is_within_noise(costs)
  status <- rep("same", nrow(costs))
  status[has_changed] <- "changed"
  # A loss near the threshold for a finding comes and goes by chance.
  status[is_there & (presence$Before == 0 | has_changed & !was_there)] <- "new"
  status[was_there & (presence$After == 0 | has_changed & !is_there)] <- "gone"
  findings <- cbind(new_table(Status = status), costs)
  findings <- take_rows(findings, was_there | is_there)
  take_rows(findings, order(-abs(findings$Change)))
}

#' @rdname prof_compare
#' @export
print.prof_compare <- function(x, n = 15, ...) {
  check_count(n)
  explanation <- attr(x, "Metadata")$explanation
  if (length(explanation) > 0) {
    writeLines(c(strwrap(explanation, getOption("width"), exdent = 2), ""))
  }
  shown <- take_rows(x, seq_len(min(n, nrow(x))))
  if (is.character(shown[["Path"]])) {
    shown$Path <- shorten_middle(path_labels(shown$Path, least_callers = 1), 48)
    shown$Routine <- NULL
  }
  for (name in intersect(c("Routine", "File", "Function"), names(shown))) {
    shown[[name]] <- shorten_middle(shown[[name]], 28)
  }
  if (all(is.na(shown[["Low"]]))) shown[c("Low", "High")] <- NULL
  times <- intersect(change_columns, names(shown))
  if (length(times) > 0 && nrow(shown) > 0) {
    writeLines("Seconds per process:")
    shown[times] <- as.data.frame(zapsmall(as.matrix(shown[times]), 4))
  }
  print(shown, ...)
  if (nrow(x) > n) writeLines(paste("... and", counted(nrow(x) - n, "more row")))
  invisible(x)
}
