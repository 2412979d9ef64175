#' The `mpiprof` command
#'
#' The package has a command for the shell, for batch jobs and for continuous integration. To put it
#' on your `PATH`, link to it from a folder that is there:
#'
#' ```sh
#' ln -s "$(Rscript -e 'cat(system.file("exec", "mpiprof", package = "mpiprof"))')" ~/.local/bin/
#' ```
#'
#' # Commands
#'
#' | command | does |
#' |---|---|
#' | `mpiprof record -- ./app input` | runs a program and records it, as [prof_record()] |
#' | `mpiprof summary RUN` | says why a run was slow, as [summary.prof()] |
#' | `mpiprof report RUN` | writes a page to explore, as [prof_report()] |
#' | `mpiprof scaling RUN...` | says how a program scales, as [prof_scaling()] |
#' | `mpiprof compare --before RUN... --after RUN...` | compares runs, as [prof_compare()] |
#' | `mpiprof baseline RUN...` | stores runs in a small file to compare with, as [prof_export()] |
#'
#' A `RUN` is the path of anything that [read.prof()] reads. `mpiprof COMMAND --help` lists a
#' command's options.
#'
#' # Output
#'
#' Results go to standard output. Warnings, notes and errors go to standard error. `--format` is
#' `text`, `markdown` or `json`. JSON has the names of the R object, and a table is an array of its
#' rows. For a comparison or a scaling, the table is `rows`, and the `Metadata` stand beside it.
#'
#' # Exit status
#'
#' The status is 0, or 2 after an error. A recorded program that fails counts as an error.
#'
#' `compare --fail-over PERCENT` is a gate. Its status is:
#'
#' * 1 if the verdict is "slower", and the whole 95% interval lies above that percentage;
#' * 2 if the runs are too few to judge. That is so if they allow no verdict, if the measured change
#'   is above the limit without being shown to be, or if neither side has three runs and the
#'   interval reaches above the limit;
#' * 0 otherwise.
#'
#' @seealso `vignette("gate", package = "mpiprof")`
#' @name mpiprof-command
NULL

# Runs a command line, and returns its exit status. exec/mpiprof reports the errors.
run_command <- function(arguments) {
  commands <- command_table()
  name <- c(arguments, "")[1]
  if (name %in% c("--help", "-h", "help")) {
    writeLines(general_help(commands))
    return(0)
  }
  if (name == "--version") {
    writeLines(paste("mpiprof", utils::packageVersion("mpiprof")))
    return(0)
  }
  if (!name %in% names(commands)) {
    fault <- if (nzchar(name)) sprintf("'%s' is not a command.", name) else "Name a command."
    abort_mpiprof(paste(c(fault, "", general_help(commands)), collapse = "\n"), "argument")
  }
  given <- parse_command_line(name, commands[[name]], arguments[-1])
  if (is.null(given)) {
    return(0)
  }
  withCallingHandlers(commands[[name]]$run(given), warning = function(warning) {
    message("Warning: ", conditionMessage(warning))
    invokeRestart("muffleWarning")
  })
}

# Each command's `run` takes the parsed command line, and returns the exit status.
run_record <- function(given) {
  command <- c(given$operands, given$program)
  if (length(command) == 0) abort_usage("record", "Name the program to run, after `--`.")
  # scan() splits words as a shell does, but expands nothing.
  launcher <- if (!is.null(given$launcher)) scan(text = given$launcher, what = "", quiet = TRUE)
  x <- prof_record(command, launcher, given$output, given$mpicc)
  message("Recorded. Next: mpiprof summary ", shQuote(given$output))
  if (isTRUE(attr(x, "Metadata")$exit_status != 0)) 2 else 0
}

run_summary <- function(given) write_result(summary(one_run("summary", given)), given$format)

run_report_command <- function(given) {
  writeLines(prof_report(one_run("report", given), given$output))
  0
}

run_scaling <- function(given) {
  runs <- some_runs("scaling", given)
  scaling <- if (given$weak) "weak" else "strong"
  write_result(prof_scaling(runs, scaling, region = given$region), given$format)
}

run_baseline <- function(given) {
  export_baseline(some_runs("baseline", given), given$output, given$region)
  writeLines(given$output)
  0
}

run_compare <- function(given) {
  if (length(given$before) == 0 || length(given$after) == 0 || length(given$operands) > 0) {
    abort_usage("compare", "Give some runs after --before, and some after --after.")
  }
  percent <- given[["fail-over"]]
  limit <- suppressWarnings(as.double(sub("%$", "", percent))) / 100
  if (!is.null(percent) && !isTRUE(is.finite(limit) && limit >= 0)) {
    abort_usage("compare", "--fail-over takes a percentage of 0 or more, such as 5.")
  }
  comparison <- prof_compare(given$before, given$after, given$by, given$region)
  write_result(comparison, given$format)
  if (is.null(percent)) 0 else gate_status(attr(comparison, "Metadata"), limit)
}

# With fewer runs than this on both sides, an interval is too wide to rule much out.
least_gate_runs <- 3

# `whole` is a comparison's Metadata, and `limit` the share by which the runs may be slower.
gate_status <- function(whole, limit) {
  refuse <- function(reason) abort_mpiprof(c("The gate cannot judge.", reason), "missing")
  if (!is.null(whole$obstacle)) refuse(whole$obstacle)
  allowed <- limit * whole$Before
  shares <- format_change(c(c(whole$Low, whole$High) / whole$Before, limit))
  figures <- sprintf(
    "The change is between %s and %s, and the limit is %s.", shares[1], shares[2], shares[3]
  )
  if (whole$verdict == "slower" && whole$Low > allowed) {
    message("The gate fails. ", figures)
    return(1)
  }
  is_suspect <- whole$Change > allowed && (limit > 0 || whole$Low > 0)
  if (is_suspect || whole$High > allowed && max(whole$runs) < least_gate_runs) {
    refuse(c(figures, "These runs are too few for their noise: add more."))
  }
  message("The gate passes. ", figures)
  0
}

one_run <- function(name, given) {
  paths <- c(given$operands, given$program)
  if (length(paths) != 1) abort_usage(name, "Give the path of one run.")
  x <- read.prof(paths)
  if (is.null(given$region)) x else prof_filter(x, region = given$region)
}

some_runs <- function(name, given) {
  paths <- c(given$operands, given$program)
  if (length(paths) == 0) abort_usage(name, "Give the paths of some runs.")
  paths
}

write_result <- function(result, format) {
  switch(format,
    text = print(result),
    markdown = writeLines(enc2utf8(as_markdown(result)), useBytes = TRUE),
    json = writeLines(enc2utf8(as_json(result)), useBytes = TRUE)
  )
  0
}
