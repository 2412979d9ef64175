#' Totals by call site
#'
#' Ranks all of an mpiP report's call sites, not only the top twenty, and merges the IDs that are
#' one place. IDs are one place if their stack frames have the same files and lines, or addresses
#' with the same low 12 bits, which address randomisation keeps. Different addresses that one rank
#' used stay apart.
#'
#' Where a file has call paths instead, a site is a function that calls an MPI routine, and `File`
#' and `Line` are where that function is defined.
#'
#' @param x A `prof` that has call sites or the callers of its MPI calls.
#' @return A data frame with a row for each place and routine, slowest first: `Routine`, `File` (or
#'   an address), `Line`, `Function`, the totals `Calls`, `Time` and `Data.Sent`, `Ranks` (how many
#'   used it), `Callers` (the outer frames, with mpiP's `-k`) and `Sites` (the merged IDs).
#' @examples
#' prof_sites(read.prof(prof_example("halo-4.mpiP")))
#' @export
prof_sites <- function(x) {
  x <- as_run(x)
  model <- model_of(x)
  sites <- site_totals(x, model)
  sites$Match <- NULL
  topics <- c("routines", if (is.null(fact(model, "sites"))) "tree")
  as_result(sites, model, rbind(reader_remarks(model, topics), damage_remark(model)))
}

site_totals <- function(x, model) {
  sites <- analyse(x, model, "sites")[["sites"]]
  if (!is.null(sites)) {
    return(take_rows(sites, order(-sites$Time)))
  }
  # A part without MPI calls says nothing of what the file records.
  is_part <- any(c("ranks", "from", "to") %in% names(model$metadata))
  if (!is_part || any(x$Group == "MPI")) {
    abort_missing(model, "call sites", how_to_record(model, "sites"))
  }
  new_table(
    Routine = character(), File = character(), Line = integer(), Function = character(),
    Calls = double(), Time = double(), Data.Sent = double(), Ranks = integer(),
    Callers = character(), Sites = character(), Match = character()
  )
}
