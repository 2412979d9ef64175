# The command line.

sections <- c(
  "read", "analysis", "totals", "report", "growth", "streaming", "workers", "recording"
)

option_parser <- function() {
  option <- function(name, default, help) {
    optparse::make_option(name, default = default, help = paste(help, "[%default]"))
  }
  optparse::OptionParser(
    usage = "bench/run [options] [FILE...]",
    description = paste(
      "\nTimes mpiprof on generated inputs and on each FILE (an unpacked profile, trace or",
      "folder),\nand prints Markdown tables. Inputs are written to TMPDIR and removed."
    ),
    option_list = list(
      option("--only", paste(sections, collapse = ","), "The sections to run"),
      option("--repeats", 3L, "Calls to take the median of"),
      option("--threads", 2L, "Threads for mpiprof and for fread()"),
      option("--scale", 1, "Multiplies the size of every generated input"),
      option("--against", "", "In read, also time the mpiprof that is installed in this library"),
      option("--timeout", 1800, "Seconds after which a measurement counts as failed"),
      optparse::make_option("--files-only",
        action = "store_true", default = FALSE,
        help = "In read, analysis and totals, leave out the generated inputs"
      ),
      optparse::make_option("--dry-run",
        action = "store_true", default = FALSE, help = "Check the arguments and stop"
      )
    )
  )
}

parse_settings <- function(arguments) {
  parsed <- optparse::parse_args2(option_parser(), arguments)
  settings <- c(parsed$options, list(files = parsed$args))
  settings$only <- strsplit(settings$only, ",", fixed = TRUE)[[1]]
  refuse_if(
    length(settings$only) == 0 || !all(settings$only %in% sections),
    "--only takes some of ", paste(sections, collapse = ",")
  )
  for (name in c("repeats", "threads", "scale", "timeout")) {
    value <- settings[[name]]
    refuse_if(!is.numeric(value) || !isTRUE(value > 0), "--", name, " takes a positive number")
  }
  refuse_if(
    nzchar(settings$against) && !dir.exists(file.path(settings$against, "mpiprof")),
    "--against takes a library in which mpiprof is installed"
  )
  absent <- settings$files[!file.exists(settings$files)]
  refuse_if(length(absent) > 0, "There is no file or folder ", toString(absent))
  refuse_if(settings$files_only && length(settings$files) == 0, "--files-only needs a FILE")
  settings
}

refuse_if <- function(condition, ...) {
  if (condition) {
    message(..., ". See bench/run --help.")
    quit(status = 2)
  }
}
