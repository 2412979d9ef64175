#' Differences from pbdPROF
#'
#' [read.prof()] and [parse.prof()] take pbdPROF's arguments and give its numbers: for fpMPI in the
#' first five columns, and for mpiP in [prof_tables()]. They differ on purpose in these ways.
#'
#' @section Both formats:
#' * The result is a data frame, not an S4 object. `x@parsed` and `x@profiler` need R 4.3 or later.
#' * `type` is optional. `encoding` and `warn` are accepted and have no effect; any other argument
#'   of `readLines()` is an error.
#' * `Metadata` is typed: `processes` is an integer and `time` a double.
#' * Counts and bytes are doubles, so they pass 2^31.
#' * A damaged file gives a warning and [prof_problems()].
#'
#' @section mpiP:
#' * `parse.prof()` gives one data frame, as for every format. The sections are in `prof_tables()`,
#'   in the same order and with names.
#' * `Metadata$time` is the wall time, which is the largest `AppTime`. pbdPROF takes the third row
#'   of `AppTime`, whatever it is: on two ranks that is their sum.
#' * Addresses stay text.
#' * `Line` and `Parent_Funct` are two columns. `Line` is `NA` for an address.
#'
#' @section fpMPI:
#' * `Rank` and `Group` follow pbdPROF's five columns.
#' * `SyncTime` is read for every routine. pbdPROF gives 0 for those that carry no data.
#' * `Data.Sent` is not cut to an integer.
#' * All phases are added up. pbdPROF reads the first.
#' * A report without calls gives no rows, not an error.
#'
#' @seealso `vignette("pbdprof", package = "mpiprof")`
#' @examples
#' x <- read.prof(prof_example("halo-4.fpmpi"), type = "fpmpi")
#' x[1:5]
#' @name mpiprof-pbdPROF
NULL
