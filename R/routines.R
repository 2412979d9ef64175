#' Totals by routine
#'
#' One program gives one answer under every profiler, as far as the files allow: fpMPI's means
#' become totals, its sync time counts as the collective's time, receives send nothing, and TAU's
#' `MPI Collective Sync` is MPI time but no call.
#'
#' @param x A `prof`, or the path of a run.
#' @return A data frame with a row for each routine, slowest first: `Routine`, `Group`, and the
#'   totals `Calls`, `Time` and `Data.Sent`. `Min`, `Mean` and `Max` are over the ranks' times,
#'   counting 0 for a rank that never called it, and `Max.Rank` is the rank with the most. Those
#'   that the file cannot tell are `NA`. `Paradigm` is as in [prof_tree()].
#' @examples
#' prof_routines(read.prof(prof_example("halo-4.mpiP")))
#' @export
prof_routines <- function(x) {
  x <- as_run(x)
  model <- model_of(x)
  routines <- analyse(x, model, "routines")$routines
  if (any(reader_remarks(model, "routines")$Serious)) {
    routines[c("Min", "Max", "Max.Rank")] <- lapply(routines[c("Min", "Max", "Max.Rank")], `*`, NA)
  }
  untimed <- sum(routines$Untimed)
  routines$Untimed <- NULL
  notes <- rbind(
    reader_remarks(model, "routines"), damage_remark(model),
    remarks(
      if (untimed > 0) {
        paste0("Time leaves out ", counted(untimed, "row"), " whose time is unknown.")
      }
    )
  )
  as_result(take_rows(routines, order(-routines$Time)), model, notes)
}
