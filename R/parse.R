#' Parse a profiler's output
#'
#' The S3 generic through which [read.prof()] dispatches, with one method for each type.
#'
#' To read a format of your own, write a method such as `parse.prof.mine()` and call
#' `read.prof(file, type = "mine")`. The method gets the file's lines and returns a data frame with
#' `Routine`, `Calls` and `Time` (exclusive seconds, in total). It may add `Data.Sent`, `Rank`,
#' `Group`, other columns, and a `Metadata` attribute. [read.prof()] makes a `prof` of it, which
#' [prof_routines()] and the plot by routine take.
#'
#' Your own method also wins over the package's, such as `parse.prof.mpip()`, whenever its type is
#' named. Without `type`, [read.prof()] uses the package's readers.
#'
#' # Totals of a large trace
#'
#' A trace that is read with `detail = "totals"` keeps its sums, and not its single calls.
#'
#' * It answers [summary.prof()], [prof_report()], [prof_routines()], [prof_tree()], [prof_sites()],
#'   [prof_ranks()], [prof_efficiency()], [prof_matrix()], [prof_sizes()], [prof_causes()],
#'   [prof_compare()] and [prof_scaling()], as far as its format does. [prof_waits()] has a row for
#'   each kind, call path and thread.
#' * It has no timeline, and [prof_messages()], [prof_activity()], [prof_critical_path()],
#'   [prof_iterations()], [prof_predict()] and [prof_export()] refuse it. `Serialisation`,
#'   `Transfer` and the findings' `Gain` are `NA`.
#'
#' For those, read a window with `from` and `to`: `summary()` names the one in which most is lost.
#' [prof_export()] streams the whole trace to Parquet if it is given the path.
#'
#' @param x The file's lines, or its bytes as a raw vector, with the type as class. Only
#'   [read.prof()] can read a run that is several files, such as an OTF2 archive, or a Paraver trace
#'   with its `.pcf` and `.row`.
#' @param ... For the built-in methods:
#'   * `align`: `TRUE` by default. Where a trace breaks causality (a message arrives before it is
#'     sent, or a rank leaves a barrier before another enters), the ranks' clocks are shifted until
#'     it does not, as far as that can be done. The `Metadata`'s `clock_offsets` has the seconds
#'     added to each rank. A sound trace is left as it is. `FALSE` keeps the file's times.
#'   * `detail`: `"states"` by default. With `"totals"` a trace is streamed into a profile, with a
#'     row for each call path on a thread. That takes far less memory: see
#'     `vignette("performance", package = "mpiprof")`.
#'     It can be combined with `ranks`, but not with `from` or `to`. See the section on totals.
#'   * `report`: which report to read from a job log that holds several (mpiP, fpMPI and IPM).
#'   * `ranks`, `from`, `to`: as for [prof_filter()].
#'   * `encoding`, `warn`: accepted for pbdPROF's scripts, with no effect. The encoding is
#'     detected, and damage always gives a warning.
#' @return A `prof`, as described in [read.prof()].
#' @examples
#' lines <- readLines(prof_example("halo-4.mpiP"))
#' parse.prof(structure(lines, class = "mpip"))
#'
#' parse.prof.mine <- function(x, ...) read.csv(text = unclass(x))
#' file <- tempfile()
#' writeLines(c("Routine,Calls,Time", "MPI_Send,10,0.5"), file)
#' read.prof(file, type = "mine")
#' @export
parse.prof <- function(x, ...) {
  # From lapply() or a package, UseMethod() alone would prefer our method to one in the workspace.
  method <- users_method(class(x)[1], parent.frame())
  if (is.null(method)) UseMethod("parse.prof") else dispatch_to(method)(x, ...)
}

#' @rdname parse.prof
#' @export
parse.prof.default <- function(x, ...) abort_unknown_type()

abort_unknown_type <- function(advice = NULL) {
  abort_mpiprof(c("Profiler type is not found.", advice), "type")
}

#' @export
parse.prof.mpiprof_source <- function(x, ...) read_builtin(x, NULL, ...)

#' @rdname parse.prof
#' @export
parse.prof.mpip <- function(x, ...) read_builtin(x, "mpip", ...)

#' @rdname parse.prof
#' @export
parse.prof.fpmpi <- function(x, ...) read_builtin(x, "fpmpi", ...)

#' @rdname parse.prof
#' @export
parse.prof.clog <- function(x, ...) read_builtin(x, "clog", ...)

#' @rdname parse.prof
#' @export
parse.prof.clog2 <- function(x, ...) read_builtin(x, "clog2", ...)

#' @rdname parse.prof
#' @export
parse.prof.slog <- function(x, ...) read_builtin(x, "slog", ...)

#' @rdname parse.prof
#' @export
parse.prof.tau <- function(x, ...) read_builtin(x, "tau", ...)

#' @rdname parse.prof
#' @export
parse.prof.otf2 <- function(x, ...) read_builtin(x, "otf2", ...)

#' @rdname parse.prof
#' @export
parse.prof.cube <- function(x, ...) read_builtin(x, "cube", ...)

#' @rdname parse.prof
#' @export
parse.prof.paraver <- function(x, ...) read_builtin(x, "paraver", ...)

#' @rdname parse.prof
#' @export
parse.prof.ipm <- function(x, ...) read_builtin(x, "ipm", ...)

#' @rdname parse.prof
#' @export
parse.prof.record <- function(x, ...) read_builtin(x, "record", ...)
