# The one worker behind the built-in methods. Without a `type`, Rust detects it.
read_builtin <- function(x, type, ..., report = NULL, ranks = NULL, from = NULL, to = NULL,
                         encoding = "unknown", warn = TRUE, align = TRUE, detail = "states") {
  check_no_dots(...)
  check_count(report, allow_null = TRUE)
  check_encoding(encoding)
  check_flag(warn)
  check_flag(align)
  check_choice(detail, c("states", "totals"))
  selection <- check_selection(ranks, from, to)
  if (detail == "totals" && any(c("from", "to") %in% names(selection))) {
    abort_argument("detail", "\"states\" for a time window, since totals are of the whole run")
  }
  source <- as_source(x)
  scratch <- tempfile("mpiprof")
  on.exit(unlink(scratch, recursive = TRUE))
  spool <- scratch_file(scratch, "spool")

  wanted <- c(selection, list(
    type = type, report = if (!is.null(report)) as.double(report), align = align,
    totals = detail == "totals", portion_size = portion_size()
  ))
  settings <- native_settings(progress_callback("Reading"))
  run <- native(.Call(wrap__read_run, native_source(source, spool), wanted, settings), source$label)

  metadata <- new_metadata(run$header, source$label, run$details)
  model <- run[c("tables", "facts", "problems")]
  result <- within_memory(
    select_part(new_prof(run$frame, metadata, model, run$fingerprints), selection), source$label
  )
  warn_of_problems(run$problems, source$label)
  result
}

# How many records a streamed read holds at a time. Rust has the default.
portion_size <- function() {
  name <- "mpiprof.portion_size"
  size <- check_count(getOption(name), name, allow_null = TRUE, max = 2^30)
  if (!is.null(size)) as.double(size)
}

check_encoding <- function(encoding) {
  check_string(encoding)
  detected <- "^(unknown|native.enc|bytes|(us-)?ascii|latin-?1|iso-?8859-1|utf-?(8|16).*|ucs-2.*)$"
  if (!grepl(detected, encoding, ignore.case = TRUE)) {
    abort_argument("encoding", paste(
      "UTF-8, UTF-16 or Latin-1, which are detected anyway.",
      "For another, pass file(path, \"r\", encoding = ...) as the source"
    ))
  }
}

new_metadata <- function(header, file, details) {
  first <- c(header[c("date", "processes", "time", "profiler")], file = file, header["basis"])
  reserved <- c(names(first), "ranks", "from", "to", "region", "iterations", "notes", "")
  c(first, details[!names(details) %in% reserved & !duplicated(names(details))])
}
