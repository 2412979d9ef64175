#' @section Options:
#' * `mpiprof.threads`: threads for reading and analysis. The default is the number of cores that
#'   the process may use, up to 8. Results do not depend on it.
#' * `mpiprof.progress`: whether long reads show a progress bar; by default in interactive sessions.
#' * `mpiprof.portion_size`: about how many records a streamed read holds at a time, 65,536 by
#'   default.
#' * `mpiprof.max_line_bytes`, `mpiprof.max_text_bytes`, `mpiprof.max_unpacked_bytes`,
#'   `mpiprof.max_members`, `mpiprof.max_ranks` and `mpiprof.max_depth`: the limits in
#'   `vignette("damaged-files", package = "mpiprof")`.
#'
#' @section Conditions:
#' Errors have class `mpiprof_error` and a subclass for their cause, such as `mpiprof_error_parse`,
#' or `mpiprof_error_missing` when the file lacks the facts for an analysis. Warnings have class
#' `mpiprof_warning`. Remarks on how a result was measured are messages of class `mpiprof_note`.
#' An analysis keeps its warnings and remarks in `attr(result, "Metadata")$notes`.
#'
#' A lack of memory, as under `ulimit -v`, is an error of class `mpiprof_error_limit`, and the
#' session goes on. Ctrl-C and [setTimeLimit()] stop a long call, and reach your handlers as R's own
#' conditions.
#'
#' @useDynLib mpiprof, .registration = TRUE
#' @keywords internal
"_PACKAGE"

loaded <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  loaded$no_room_answer <- .Call(wrap__no_room_answer)
  # With ggplot2 loaded, each of R's collections is several times slower, so it waits for a plot.
  delayedAssign("autoplot", ggplot2::autoplot, assign.env = topenv())
}
