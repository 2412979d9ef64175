# The commands' options and help texts, and how a command line is taken apart.

command_table <- function() {
  option <- function(flags, metavar, help, default = NULL) {
    optparse::make_option(
      flags, type = "character", default = default, metavar = metavar,
      help = paste0(help, if (!is.null(default)) " [default: %default]")
    )
  }
  output <- function(metavar, help, default) option(c("-o", "--output"), metavar, help, default)
  format <- option("--format", "FORMAT", "text, markdown or json", "text")
  region <- option("--region", "NAME", "only what runs under this routine, call path or phase")
  list(
    record = list(
      run = run_record, about = "Run a program and record it.",
      operands = "-- PROGRAM [ARGUMENT...]",
      options = list(
        output("FOLDER", "a new folder for the run", strftime(Sys.time(), "run-%Y%m%d-%H%M%S")),
        option("--launcher", "WORDS", "what starts the ranks, such as \"mpirun -n 4\""),
        option("--mpicc", "PROGRAM", "the compiler of the program's MPI", "mpicc")
      )
    ),
    summary = list(
      run = run_summary, about = "Say why a run was slow.", operands = "RUN",
      options = list(format, region)
    ),
    report = list(
      run = run_report_command, about = "Write a page to explore in a browser.", operands = "RUN",
      options = list(output("FILE", "the page to write", "report.html"), region)
    ),
    scaling = list(
      run = run_scaling, about = "Say how a program scales over several runs.", operands = "RUN...",
      options = list(
        optparse::make_option(
          "--weak", action = "store_true", default = FALSE,
          help = "the problem grows with the number of cores"
        ),
        format, region
      )
    ),
    compare = list(
      run = run_compare, about = "Say whether a change made a program faster or slower.",
      operands = "--before RUN... --after RUN...", lists = c("--before", "--after"),
      options = list(
        option("--fail-over", "PERCENT", "exit with 1 if shown to be slower by more than this"),
        option("--by", "ROW", "function, routine, site or path", "function"), format, region
      )
    ),
    baseline = list(
      run = run_baseline, about = "Store runs in a small file that --before can name.",
      operands = "RUN...",
      options = list(output("FILE", "the file to write", "baseline.json"), region)
    )
  )
}

general_help <- function(commands) {
  c(
    "Usage: mpiprof COMMAND [options] ...", "",
    sprintf("  %-9s %s", names(commands), vapply(commands, `[[`, "", "about")), "",
    "`mpiprof COMMAND --help` lists a command's options. The exit status is 0, or 1 if",
    "`compare --fail-over` finds the program slower, or 2 for an error."
  )
}

abort_usage <- function(name, fault) {
  abort_mpiprof(c(fault, sprintf("See `mpiprof %s --help`.", name)), "argument")
}

# The options by name, with the `operands`, the `program` (all that follows `--`) and the paths
# after each of the command's `lists`. NULL if help was asked for, which is then printed.
parse_command_line <- function(name, command, arguments) {
  parser <- optparse::OptionParser(
    paste("mpiprof", name, "[options]", command$operands), command$options,
    description = command$about
  )
  end <- match("--", arguments, length(arguments) + 1)
  own <- arguments[seq_len(end - 1)]
  if (any(own %in% c("-h", "--help"))) {
    optparse::print_help(parser)
    return(NULL)
  }
  # optparse has no option that takes several values. It passes the names of such options on as
  # operands if they do not look like options, and the operands are then split at them.
  markers <- paste0("\t", command$lists, recycle0 = TRUE)
  own <- unlist(lapply(own, function(word) {
    marker <- markers[command$lists == sub("=.*", "", word)]
    if (length(marker) == 0) word else c(marker, if (grepl("=", word)) sub("^[^=]*=", "", word))
  }))
  refuse <- function(condition) {
    fault <- trimws(sub("^Error.*? :\\s+", "", conditionMessage(condition), perl = TRUE))
    abort_usage(name, paste0(capitalise(fault), "."))
  }
  parsed <- tryCatch(
    optparse::parse_args(parser, as.character(own), positional_arguments = TRUE),
    error = refuse, warning = refuse
  )
  given <- parsed$options
  if (!is.null(given$format)) check_choice(given$format, c("text", "markdown", "json"), "--format")
  is_marker <- parsed$args %in% markers
  list_of <- c("", parsed$args[is_marker])[cumsum(is_marker) + 1]
  unknown <- grep("^-.", parsed$args, value = TRUE)
  if (length(unknown) > 0) abort_usage(name, sprintf("There is no option %s.", unknown[1]))
  for (marker in markers) {
    given[[sub("^\t--", "", marker)]] <- parsed$args[!is_marker & list_of == marker]
  }
  c(given, list(operands = parsed$args[list_of == ""], program = arguments[-seq_len(end)]))
}
