#' What made others wait
#'
#' A wait is a symptom. Its cause is whatever the late thread did more of than the waiting one since
#' the two last met. This moves every second of [prof_waits()] to such a call path and rank, by
#' Scalasca's method of delay costs.
#'
#' Computation outside any recorded function is named by the MPI calls on either side of it, as in
#' `(between MPI_Waitall and MPI_Allreduce)`. Where the late thread's delays add up to less than
#' half of a wait, as when it started late, the rest is `(unexplained)`.
#'
#' A delay cost is waiting summed over ranks, and not what a fix would gain: see [prof_predict()].
#' Where ranks do different jobs, all of the late rank's work counts as delay, so a master that
#' waits for busy workers gives their work a large cost. [summary.prof()] allows for both.
#'
#' @param x A `prof` of a trace with all of its ranks, also if read with `detail = "totals"`, or of
#'   a profile that has delay costs.
#' @return A data frame, costliest first, with `Path`, `Routine` (the function, for an OpenMP
#'   construct the one that holds it), `Rank`, `Short.Term` (the waiting that it caused directly),
#'   `Long.Term` (the waiting that followed from that), `Time` (their sum), `File` and `Line`.
#' @examples
#' head(prof_causes(read.prof(prof_example("halo-4-otf2"))))
#' @export
prof_causes <- function(x) {
  x <- as_run(x)
  model <- model_of(x)
  if (!is_streamed(model) && nrow(fact(model, "cost_delays")) == 0) {
    need_wait_evidence(model, "the causes of waiting")
  }
  analysed <- analyse(x, model, c("causes", if (has_states(model)) "coverage"))
  notes <- if (has_states(model)) {
    wait_remarks(analysed$coverage, x, model)
  } else {
    rbind(reader_remarks(model, "waits"), damage_remark(model))
  }
  columns <- c("Path", "Routine", "Rank", "Short.Term", "Long.Term", "Time", "File", "Line")
  as_result(take_rows(analysed$causes[columns], order(-analysed$causes$Time)), model, notes)
}
