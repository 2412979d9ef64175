#' The recorder, for batch scripts
#'
#' Gives the path of a small shell script that records one rank of an MPI program. Put it between
#' the launcher and the program. It needs no R on the compute nodes:
#'
#' ```sh
#' srun /path/to/mpiprof-record -o run ./app input
#' ```
#'
#' Afterwards, `read.prof("run")` reads the recording. That first read looks up the names of the
#' program's functions, and stores them in the folder. So read it once before you rebuild the
#' program or mail the folder.
#'
#' The recorder is compiled at first use, which takes a few seconds. It is kept for each MPI under
#' `tools::R_user_dir("mpiprof", "cache")`. The compute nodes must be able to read that folder. If
#' they cannot, copy the script's whole folder to a place that they can read.
#'
#' @param mpicc The C compiler of the MPI that the program uses, such as `"mpicc.mpich"`.
#' @return The path of the script.
#' @seealso [prof_record()] runs a program and reads the recording in one step.
#' @examples
#' \dontrun{
#' prof_recorder()
#' }
#' @export
prof_recorder <- function(mpicc = "mpicc") {
  check_string(mpicc)
  need_linux()
  compiler <- find_compiler(mpicc)
  source <- system.file("recorder", package = "mpiprof", mustWork = TRUE)
  key <- rlang::hash(list(
    unname(tools::md5sum(list.files(source, full.names = TRUE))), Sys.info()[["machine"]],
    mpi_header(compiler)
  ))
  folder <- file.path(tools::R_user_dir("mpiprof", "cache"), paste0("recorder-", key))
  script <- file.path(folder, "mpiprof-record")
  if (!file.exists(script)) build_recorder(source, compiler, folder)
  script
}

need_linux <- function(system = Sys.info()[["sysname"]]) {
  if (system != "Linux") {
    abort_mpiprof(c(
      paste0("The recorder runs only on Linux, and this is ", system, "."),
      "Record on a Linux machine, and read the folder here with read.prof()."
    ), "unsupported")
  }
}

find_compiler <- function(mpicc) {
  path <- unname(Sys.which(path.expand(mpicc)))
  if (!nzchar(path)) {
    abort_mpiprof(c(
      paste0("The MPI compiler '", mpicc, "' was not found. The recorder is compiled with it."),
      "Load your MPI's module or install its development package, or give the path as `mpicc`."
    ), "missing")
  }
  path
}

# The macros of mpi.h tell one MPI, and one version of it, from another.
mpi_header <- function(compiler) {
  file <- tempfile(fileext = ".c")
  on.exit(unlink(file))
  writeLines("#include <mpi.h>", file)
  answer <- processx::run(compiler, c("-E", "-dM", file), error_on_status = FALSE)
  if (answer$status != 0) abort_build(compiler, answer$stderr)
  sort(strsplit(answer$stdout, "\n", fixed = TRUE)[[1]], method = "radix")
}

abort_build <- function(compiler, output) {
  abort_mpiprof(c(
    paste0("The recorder could not be compiled with '", compiler, "'."),
    "Check that it can compile a C program that includes mpi.h. It said:\n",
    paste(utils::head(strsplit(output, "\n", fixed = TRUE)[[1]], 10), collapse = "\n")
  ), "unsupported")
}

# Several jobs may build at once, so the folder gets its name only when it is complete.
build_recorder <- function(source, compiler, folder) {
  draft <- tempfile("draft-", dirname(folder))
  on.exit(unlink(draft, recursive = TRUE))
  if (!dir.create(draft, showWarnings = FALSE, recursive = TRUE)) {
    abort_mpiprof(c(
      paste0("The recorder cannot be stored in '", dirname(folder), "'."),
      "Set the environment variable R_USER_CACHE_DIR to a folder that you can write to."
    ), "io")
  }
  arguments <- c(file.path(source, "build"), compiler, draft)
  answer <- processx::run("sh", arguments, error_on_status = FALSE, stderr_to_stdout = TRUE)
  if (answer$status != 0) abort_build(compiler, answer$stdout)
  if (!file.exists(file.path(folder, "mpiprof-record"))) {
    unlink(folder, recursive = TRUE)
    suppressWarnings(file.rename(draft, folder))
  }
}
