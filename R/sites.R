#' Totals by call site
#'
#' Ranks all of an mpiP report's call sites, not only the top twenty, and merges the IDs that are
#' one place. IDs are one place if their stack frames have the same files and lines, or addresses
#' with the same low 12 bits, which address randomisation keeps. Different addresses that one rank
#' used stay apart.
#'
#' @param x A `prof` of an mpiP report.
#' @return A data frame with a row for each place and routine, slowest first: `Routine`, `File` (or
#'   an address), `Line`, `Function`, the totals `Calls`, `Time` and `Data.Sent`, `Ranks` (how many
#'   used it), `Callers` (the outer frames, with mpiP's `-k`) and `Sites` (the merged IDs).
#' @examples
#' prof_sites(read.prof(prof_example("halo-4.mpiP")))
#' @export
prof_sites <- function(x) {
  model <- model_of(x)
  sites <- site_totals(x, model)
  sites$Match <- NULL
  as_result(sites, model, rbind(reader_remarks(model, "routines"), damage_remark(model)))
}

site_totals <- function(x, model) {
  sites <- analyse(x, model, "sites")[["sites"]]
  if (is.null(sites)) {
    abort_missing(model, "call sites", "mpiP records them, unless it is run with -d or -k 0.")
  }
  take_rows(sites, order(-sites$Time))
}
