#' What the ranks did over time
#'
#' @param x A `prof` of a trace, or the path of one.
#' @param bins How many equal bins to divide the states' time into.
#' @return A data frame with a row for each bin and routine that has time in it: `Start`, `End`,
#'   `Routine`, and `Time`, the exclusive seconds summed over ranks and threads. Time outside any
#'   state has no row.
#' @examples
#' head(prof_activity(read.prof(prof_example("halo-4-otf2")), bins = 10))
#' @export
prof_activity <- function(x, bins = 100) {
  x <- as_run(x)
  check_count(bins, max = 1e6)
  model <- model_of(x)
  need_trace(model, "when things happened")
  open <- sum(is.na(x$Time))
  notes <- rbind(
    damage_remark(model),
    remarks(
      if (open > 0) paste0("Left out: ", counted(open, "state"), " without a start or an end.")
    )
  )
  as_result(analyse(x, model, "activity", bins = as.double(bins))$activity, model, notes)
}
