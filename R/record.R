#' Record an MPI program
#'
#' Runs a program as it is, records it, and reads the recording. The program needs no rebuild and no
#' other tool. It may be written in C, C++ or Fortran, in R with Rmpi, or in Python with
#' mpi4py. This works on Linux, with Open MPI and with MPICH and its relatives.
#'
#' The recorder logs every MPI call that can take time. Between the calls it takes a sample of each
#' thread's call stack, about every 4 ms of computing. The program's own functions become states
#' whose times are estimated from those samples, and whose `Calls` are `NA`. Compile with `-g` to
#' get source lines and inlined functions. The time of a standard library's function, such as `exp`
#' or `stats::lm`, counts for the function that calls it.
#'
#' A recording holds the command, the host names, and the names of functions and source files. It
#' holds no environment variables, no contents of messages and no source text.
#'
#' If the program fails, is killed or runs out of time, you get a warning and all that was recorded.
#' [summary.prof()] then says where the ranks stood, and whether they were in a deadlock. So if a
#' program hangs, press Ctrl-C.
#'
#' @param command The program and its arguments, one in each element. No shell reads them.
#' @param launcher The command that starts the ranks, such as `c("mpirun", "-n", "4")`. Without it
#'   the program runs as one rank.
#' @param folder Where the recording is kept, for [read.prof()]. It must not hold one already. The
#'   default is removed when R ends.
#' @param mpicc The C compiler of the MPI that the program uses. See [prof_recorder()].
#' @param ... Passed to [read.prof()], such as `detail = "totals"`.
#' @param timeout The seconds after which the program is stopped.
#' @return A `prof` of the trace. Its `Metadata` has the folder as `file`, and the launcher's
#'   `exit_status`. [prof_tables()] has `threads`, with each thread's cores and CPU time, and
#'   `lines`, with the seconds of each source line. A thread's `Core.Speed` is the billions of empty
#'   instructions that its core got through in a second. Compare it only on one kind of processor.
#' @seealso [prof_recorder()] for batch scripts, and `vignette("recording", package = "mpiprof")`.
#' @examples
#' \dontrun{
#' x <- prof_record(c("./app", "input"), launcher = c("mpirun", "-n", "4"))
#' summary(x)
#' }
#' @export
prof_record <- function(command, launcher = NULL, folder = tempfile("mpiprof-run-"),
                        mpicc = "mpicc", ..., timeout = Inf) {
  check_words(command)
  if (!is.null(launcher)) check_words(launcher)
  check_string(folder)
  if (!is_number(timeout) || timeout <= 0) abort_argument("timeout", "a number of seconds above 0")
  recorder <- prof_recorder(mpicc)
  folder <- path.expand(folder)
  arguments <- c("-o", absolute_path(folder), "--", path.expand(command[1]), command[-1])
  check_recordable(recorder, arguments, launcher)
  ending <- run_to_end(c(launcher, recorder, arguments), timeout)
  if (length(list.files(folder, "^(rank-.*\\.mpiprof|not-recorded\\.txt)$")) == 0) {
    abort_unrecorded(command[1], ending)
  }
  if (is.null(ending$failure)) {
    x <- read.prof(folder, type = "record", ...)
  } else {
    # The reader would warn of the same thing: that the ranks stop before their end.
    x <- suppressWarnings(read.prof(folder, type = "record", ...), classes = "mpiprof_warning")
    warn_mpiprof(c(ending$failure, "This is what was recorded until then."))
  }
  attr(x, "mpiprof")$metadata$exit_status <- ending$status
  attr(x, "Metadata")$exit_status <- ending$status # nolint: object_name_linter.
  x
}

check_words <- function(x, name = deparse(substitute(x))) {
  if (!is.character(x) || anyNA(x) || x[1] %in% c(NA, "")) {
    abort_argument(name, "a program and its arguments, as a character vector")
  }
  if (length(x) == 1 && grepl(" ", x) && !file.exists(x)) {
    words <- encodeString(strsplit(x, " +")[[1]], quote = "\"")
    abort_argument(name, paste0("split into its words, as in c(", toString(words), ")"))
  }
}

absolute_path <- function(path) if (startsWith(path, "/")) path else file.path(getwd(), path)

# The recorder's script makes these checks on every rank. Here they give one message, before any
# runs.
check_recordable <- function(recorder, arguments, launcher) {
  if (!is.null(launcher) && !nzchar(Sys.which(launcher[1]))) {
    abort_mpiprof(c(
      paste0("The launcher '", launcher[1], "' was not found."),
      "Load your MPI's module, or give the launcher's path."
    ), "missing")
  }
  answer <- processx::run(recorder, c("--check", arguments), error_on_status = FALSE)
  if (answer$status != 0) abort_mpiprof(trimws(sub("^mpiprof: ", "", answer$stderr)), "argument")
}

# Runs a command with R's own input and output. Gives its exit `status`, and a sentence in `failure`
# unless it succeeded.
run_to_end <- function(command, timeout) {
  process <- processx::process$new(command[1], command[-1], stdin = "", stdout = "", stderr = "")
  on.exit(stop_launcher(process))
  stopped <- tryCatch(
    {
      process$wait(if (timeout < 2e6) 1000 * timeout else -1)
      if (process$is_alive()) paste0("The program was stopped after ", format_seconds(timeout), ".")
    },
    interrupt = function(condition) "The program was interrupted."
  )
  stop_launcher(process)
  status <- process$get_exit_status()
  failed <- if (status < 0) {
    sprintf("The program was killed by signal %d.", -status)
  } else if (status > 0) {
    sprintf("The program failed with exit status %d.", status)
  }
  list(status = status, failure = c(stopped, failed)[1])
}

# A launcher that is asked to stop also stops its ranks on other hosts.
stop_launcher <- function(process) {
  if (process$is_alive()) {
    process$signal(tools::SIGTERM)
    process$wait(10000)
    process$kill_tree()
    process$wait()
  }
}

abort_unrecorded <- function(program, ending) {
  abort_mpiprof(c(
    paste0("Nothing was recorded, since '", program, "' never got through MPI_Init."),
    if (is.null(ending$failure)) {
      "Check that it is an MPI program, and that it loads MPI as a shared library."
    } else {
      c(ending$failure, "Check that the same command runs without prof_record().")
    }
  ), "missing")
}
