builtin_types <- function() native(.Call(wrap__format_names, native_settings()))

#' Read an MPI profile or trace
#'
#' Reads the output of mpiP, fpMPI, IPM, TAU, MPE (CLOG, CLOG2, SLOG), Score-P and Scalasca (Cube,
#' OTF2), other OTF2 writers, Extrae (Paraver) and [prof_record()] into one kind of data frame.
#' `vignette("formats", package = "mpiprof")` says what each can tell and how to record it.
#'
#' A damaged file gives all that can be trusted, one warning, and the details in [prof_problems()].
#' A text report is also found inside a job's output, and behind quotation marks, line numbers, time
#' stamps or a launcher's rank labels.
#'
#' @param file.name A path, a URL or a connection, plain or compressed with gzip, bzip2, xz or zstd.
#'   It can be a file, a folder that holds one run (also further down), or a tar or zip archive of
#'   either. With several runs, the error lists them. Of a run that has both a trace and a profile,
#'   the trace is read, and of Cube reports the one with Scalasca's waits.
#' @param type `"mpip"`, `"fpmpi"`, `"ipm"`, `"tau"`, `"cube"`, `"clog"` (either generation),
#'   `"clog2"`, `"slog"`, `"otf2"`, `"paraver"` or `"record"`, in any letter case, or the class of
#'   your own [parse.prof()] method. By default the content decides.
#' @param ... Passed to the [parse.prof()] method. The built-in methods take these:
#'   * `align`: Hosts have different clocks, so a message can seem to arrive before it was sent. By
#'     default the ranks' clocks are then shifted until it does not. `FALSE` keeps the file's times.
#'   * `detail`: `"totals"` keeps only the sums of a trace, for one that does not fit in memory. The
#'     findings are the same in kind, but there is no timeline and no predicted gain.
#'   * `report`: Which report to read, if a job's log holds several.
#'   * `encoding`, `warn`: These are accepted for pbdPROF's scripts, and have no effect.
#' @param ranks,from,to Read only these ranks and, of a trace, this time window. The result is that
#'   of [prof_filter()], but the rest of a trace is not held in memory.
#'
#' @return A data frame of class `prof`, in seconds, bytes and world ranks. What the file cannot
#'   tell is `NA`.
#'
#' | column | meaning |
#' |---|---|
#' | `Routine` | The function or state. MPI calls have their C name. |
#' | `Calls` | The calls that the row stands for. |
#' | `Time` | Their total exclusive time, so that rows can be added up. |
#' | `Data.Sent` | Bytes, as that profiler counts them; `NA` for a sender it does not measure. |
#' | `Rank` | `NA` where the file does not break the row down by rank. |
#' | `Group` | `MPI`, `user` or `profiler`. |
#'
#' | format | one row is | more columns |
#' |---|---|---|
#' | mpiP | a call site on a rank, or with `Rank` `NA` what is known only in total | `Site` |
#' | fpMPI | a routine, as printed: **means per process** | `SyncTime` |
#' | IPM | a routine in a region on a rank; from a banner, a routine with `Rank` `NA` | `Region` |
#' | TAU | a function on a thread | `Thread`, `Inclusive` |
#' | Cube, and `detail = "totals"` | a call path on a thread | `Thread`, `Inclusive`, `Path` |
#' | traces | a state | `Thread`, `Start`, `End`, `Depth`, `Parent` (the enclosing state's row) |
#'
#' `Path` is the call path's names, root first, joined by `" > "`. A path of over 1,024 levels or 64
#' KiB is shortened to its last four names.
#'
#' In a trace each instant of a thread belongs to the latest-started closed state that covers it,
#' and `Data.Sent` counts point-to-point bytes. A state without a start or an end has `Time` `NA`.
#'
#' `attr(x, "Metadata")` is a list of `date` (as written), `processes`, `time` (the recording's
#' wall-clock seconds), `profiler`, `file` and `basis` (`"total"` or `"mean"`), followed by whatever
#' else the file says, such as `version`, `command` and `hosts`.
#'
#' @seealso [summary.prof()] for the diagnosis, [prof_tables()] for the file's other tables, and
#'   [prof-methods] for printing and subsetting.
#' @examples
#' x <- read.prof(prof_example("halo-4.mpiP"), type = "mpip")
#' x
#' attr(x, "Metadata")$processes
#'
#' read.prof(prof_example("halo-4.cubex"))
#' read.prof(prof_example("halo-4.clog2"), ranks = 0:1, from = 0.1, to = 0.2)
#' @export
read.prof <- function(file.name, type = NULL, ..., ranks = NULL, from = NULL, to = NULL) {
  check_string(type, allow_null = TRUE)
  selection <- check_selection(ranks, from, to)
  scratch <- tempfile("mpiprof")
  on.exit(unlink(scratch, recursive = TRUE))
  source <- open_source(file.name, scratch)
  class <- if (!is.null(type)) users_class(type, parent.frame())
  if (!is.null(class)) {
    read <- custom_reader(source, class, users_method(class, parent.frame()))
    return(select_part(read(...), selection))
  }
  if (!is.null(type)) check_builtin_type(type)
  handle <- structure(source, class = c(tolower(type), "mpiprof_source"))
  parse.prof(handle, ..., ranks = ranks, from = from, to = to)
}
