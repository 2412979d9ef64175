#' Parse a profiler's output
#'
#' The S3 generic through which [read.prof()] dispatches, with one method for each type.
#'
#' To read a format of your own, write a method such as `parse.prof.ipm()` and call
#' `read.prof(file, type = "ipm")`. The method gets the file's lines and returns a data frame with
#' `Routine`, `Calls` and `Time` (exclusive seconds, in total). It may add `Data.Sent`, `Rank`,
#' `Group`, other columns, and a `Metadata` attribute. [read.prof()] makes a `prof` of it, which
#' [prof_routines()] and the plot by routine take.
#'
#' @param x The file's lines, or its bytes as a raw vector, with the type as class. An OTF2 archive
#'   is several files, so only [read.prof()] can read it.
#' @param ... For the built-in methods:
#'   * `report`: which report to read from a job log that holds several.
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
parse.prof <- function(x, ...) UseMethod("parse.prof")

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
parse.prof.paraver <- function(x, ...) read_builtin(x, "paraver", ...)
