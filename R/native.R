limit_options <- c(
  "max_line_bytes", "max_text_bytes", "max_unpacked_bytes", "max_ranks", "max_depth"
)

# The options that Rust needs. A limit that is not set has its default there.
native_settings <- function(progress = NULL) {
  option <- function(name, default = NULL, max = Inf) {
    name <- paste0("mpiprof.", name)
    value <- check_count(getOption(name, default), name, allow_null = TRUE, max = max)
    if (!is.null(value)) as.double(value)
  }
  limits <- lapply(stats::setNames(nm = limit_options), option)
  c(limits, list(threads = option("threads", 2, max = 256), progress = progress))
}

# Unwraps the answer of a Rust entry point, which returns failures as data. A failure names the
# file that the call was `reading` or `writing`.
native <- function(answer, reading = NULL, writing = NULL) {
  # The call runs here. Any allocation may serve a pending Ctrl-C, by a jump across Rust's frames.
  answer <- suspendInterrupts(answer)
  if (is.null(answer$kind)) {
    return(answer$ok)
  }
  if (answer$kind == "interrupted") rlang::interrupt()
  if (!is.null(reading)) abort_reading(reading, answer$message, answer$kind, answer$place)
  context <- if (!is.null(writing)) sprintf("Cannot write '%s': ", writing)
  abort_mpiprof(capitalise(paste0(context, answer$message)), answer$kind)
}

capitalise <- function(text) paste0(toupper(substr(text, 1, 1)), substring(text, 2))

# A callback for Rust. Its bar shows once cli's usual delay has passed, and ends with `frame`.
progress_callback <- function(label, frame = parent.frame()) {
  if (!isTRUE(getOption("mpiprof.progress", interactive()))) {
    return(NULL)
  }
  bar <- cli::cli_progress_bar(label, total = 101, .envir = frame)
  function(share) cli::cli_progress_update(set = 100 * share, id = bar, .envir = frame)
}

routine_roles <- function(routines) {
  native(.Call(wrap__routine_roles, routines, native_settings()))
}
