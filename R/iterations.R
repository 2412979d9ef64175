#' The iterations of the main loop
#'
#' An iteration is one round of the outermost loop, such as a time step. Where the file has no
#' functions, it is found as a period of the MPI calls and their peers. The rounds of an inner
#' solver are joined into their step, and rare steps such as a checkpoint do not break the count.
#' If the loop that is found is not the one that you mean, name a `marker`.
#'
#' Loops that follow each other, and take 5% of the run or more, are phases.
#'
#' Iterations are counted on each rank, since ranks in a chain are in different ones at once. A rank
#' whose count differs from that of most, as in a farm of workers, takes the times of one of those.
#'
#' @param x A `prof` of a trace, or the path of one.
#' @param marker The name of a routine that is called once an iteration. A function starts one, and
#'   an MPI call ends one.
#' @return A data frame with `Iteration` (from 1, over all phases), `Phase`, `Start`, `End` and
#'   `Time` (means over the ranks), `Load.Balance` and `Parallel` as in [prof_efficiency()], and
#'   `Slowest.Rank`, which has the most useful time. It has no rows if no loop is found.
#' @examples
#' prof_iterations(read.prof(prof_example("halo-4.clog2")))
#' @export
prof_iterations <- function(x, marker = NULL) {
  x <- as_run(x)
  check_string(marker, allow_null = TRUE)
  model <- model_of(x)
  need_trace(model, "when things happened")
  analysed <- analyse(x, model, "iterations", marker = if (!is.null(marker)) enc2utf8(marker))
  iterations <- analysed$iterations
  if (!has_all_ranks(model) || !any(fact(model, "spans", "Calls.MPI"))) {
    unknown <- c("Load.Balance", "Parallel", "Slowest.Rank")
    iterations[unknown] <- lapply(iterations[unknown], `*`, NA)
  }
  followers <- analysed$followers$Ranks
  spans <- fact(model, "spans")
  covered <- sum(iterations$Time) / mean(spans$End - spans$Begin)
  notes <- remarks(c(
    if (nrow(iterations) == 0) "No loop was found. Name a routine that marks one, with `marker`.",
    if (nrow(iterations) > 0 && covered < 0.5) {
      paste("The loops that were found cover only", format_percent(covered), "of the run.")
    },
    if (followers > 0) {
      paste("On", counted(followers, "rank"), "the count differs, so the times are another rank's.")
    }
  ), FALSE)
  as_result(iterations, model, rbind(notes, damage_remark(model)))
}
