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
  if (is.null(model$facts$sites)) {
    abort_missing(model, "call sites", "mpiP records them, unless it is run with -d or -k 0.")
  }
  rows <- take_rows(model$facts$sites, match(x$Site, model$facts$sites$Site))
  ids <- group_ids(x$Routine, ifelse(is.na(rows$Place), -x$Site, rows$Place))
  described <- first_rows(rows, ids)
  merged <- split(x$Site, ids)
  sites <- new_table(
    Routine = first_rows(x["Routine"], ids)$Routine,
    File = described$File, Line = described$Line, Function = described$Function,
    Calls = sum_by(x$Calls, ids), Time = sum_known_by(x$Time, ids),
    Data.Sent = sum_by(x$Data.Sent, ids),
    Ranks = count_site_ranks(ifelse(is.na(x$Rank), rows$Only.Rank, x$Rank), rows$Tasks, ids),
    Callers = described$Callers,
    Sites = unname(vapply(merged, function(ids) toString(sort(unique(ids))), "")),
    Match = described$Match
  )
  take_rows(sites, order(-sites$Time))
}

# A concise report only counts a site's ranks, and the counts of merged IDs may overlap.
count_site_ranks <- function(rank, tasks, ids) {
  named <- sum_by(!duplicated(group_ids(ids, rank)), ids)
  is_single <- sum_by(rep(1, length(ids)), ids) == 1
  counted <- replace(sum_by(tasks, ids), !is_single, NA)
  as.integer(ifelse(sum_by(is.na(rank), ids) == 0, named, counted))
}
