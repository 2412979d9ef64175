#' The call tree
#'
#' From traces, Cube, TAU's call paths and samples, and mpiP's stacks. A flat profile is a tree of
#' depth one. The paths of an OpenMP worker go on from those of its master.
#'
#' @param x A `prof`, or the path of a run.
#' @param by `"rank"` for a row for each path and rank.
#' @return A data frame with a row for each call path, callers first:
#'
#' | column | meaning |
#' |---|---|
#' | `Path` | The names from the root on, joined by `" > "`. Of a very long path, the last four. |
#' | `Routine` | The last of them. |
#' | `Paradigm` | `MPI`, `user`, `profiler`, `OpenMP`, `device`, `I/O` or `idle`. |
#' | `Parent`, `Depth` | The caller's row, and how many callers there are. |
#' | `File`, `Line` | Where the routine is defined. |
#' | `Calls`, `Time` | Over all threads; `Time` is exclusive. `NA` for a mere frame of a stack. |
#' | `Inclusive` | `Time`, with that of all callees. |
#' | `Wait.Time` | The waits of [prof_waits()] that end in this path. It can exceed `Time`. |
#' | `Min`, `Mean`, `Max`, `Max.Rank` | Of the ranks' `Time`; with `by = "rank"`, `Rank` instead. |
#'
#' A column for each hardware counter follows, exclusive like `Time`.
#'
#' Two kinds of wait end in a path without being spent in it, and so are no part of its `Time`. An
#' idle OpenMP thread waits until its next parallel region starts, and a loop of `MPI_Test` also
#' waits between the polls, in their caller.
#'
#' Time outside any recorded call has no row. In a file of MPI calls alone, that is all computing.
#' @examples
#' prof_tree(read.prof(prof_example("halo-4-otf2")))[c("Path", "Time", "Wait.Time", "Max.Rank")]
#' @export
prof_tree <- function(x, by = NULL) {
  x <- as_run(x)
  if (!is.null(by)) check_choice(by, "rank")
  model <- model_of(x)
  name <- if (is.null(by)) "tree" else "rank_tree"
  tree <- analyse(x, model, name)[[name]]
  # A wait for a rank that was left out cannot be seen.
  if (has_states(model) && !has_all_ranks(model)) tree$Wait.Time <- rep(NA_real_, nrow(tree))
  as_result(tree, model, rbind(reader_remarks(model, c("routines", "tree")), damage_remark(model)))
}
