limit_options <- c(
  "max_line_bytes", "max_text_bytes", "max_unpacked_bytes", "max_members", "max_ranks", "max_depth"
)

# The options that Rust needs. A limit that is not set has its default there.
native_settings <- function(progress = NULL) {
  option <- function(name, default = NULL, max = Inf) {
    name <- paste0("mpiprof.", name)
    value <- check_count(getOption(name, default), name, allow_null = TRUE, max = max)
    if (!is.null(value)) as.double(value)
  }
  limits <- lapply(stats::setNames(nm = limit_options), option)
  c(limits, list(threads = option("threads", default_threads(), max = 256), progress = progress))
}

# The cores that this process may use, up to 8. CRAN allows its checks two.
default_threads <- function() {
  is_checked <- nzchar(Sys.getenv("_R_CHECK_LIMIT_CORES_")) ||
    nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))
  min(.Call(wrap__allowed_cores), if (is_checked) 2 else 8)
}

# Unwraps the answer of a Rust entry point, which returns failures as data. A failure names the
# file that the call was `reading` or `writing`.
native <- function(answer, reading = NULL, writing = NULL) {
  # R frees its garbage only when R itself needs the room, and a read under a limit needs it more.
  if (!is.null(reading) && .Call(wrap__is_memory_limited)) gc()
  answer <- call_rust(answer)
  if (isFALSE(answer)) {
    if (!is.null(writing)) remove_drafts(writing)
    answer <- loaded$no_room_answer
  }
  if (is.null(answer$kind)) answer$ok else abort_native(answer, reading, writing)
}

abort_native <- function(answer, reading = NULL, writing = NULL) {
  if (!is.null(reading) && !identical(answer$place, "the export")) {
    abort_reading(reading, answer$message, answer$kind, answer$place)
  }
  context <- if (!is.null(writing)) sprintf("Cannot write '%s': ", writing)
  abort_mpiprof(capitalise(paste0(context, answer$message)), answer$kind)
}

# The call runs here. An error or an interrupt meanwhile is raised again once Rust has returned.
call_rust <- function(answer) {
  # Without this, a pending Ctrl-C could stop an allocation, and pass for a lack of memory.
  answer <- tryCatch(
    suspendInterrupts(if (is.null(answer)) .External(c_resume_jump) else answer),
    error = identity, interrupt = identity
  )
  if (inherits(answer, "interrupt")) rlang::interrupt()
  if (inherits(answer, "error")) stop(answer)
  answer
}

# Wraps R code whose needs grow with a run, so that R's own lack of memory gets the class and the
# advice that it has in Rust.
within_memory <- function(code, reading = NULL) {
  withRestarts(
    withCallingHandlers(code, simpleError = function(error) {
      if (is_memory_error(error)) invokeRestart("mpiprof_no_room")
    }),
    mpiprof_no_room = function() abort_native(loaded$no_room_answer, reading)
  )
}

# R gives these errors no class. They are the messages of its allocator, in R 4.2 and later.
memory_messages <- c(
  "cannot allocate vector of size %0.1f Gb", "cannot allocate vector of size %0.1f Mb",
  "cannot allocate vector of size %0.f Kb", "cannot allocate memory block of size %0.f Tb",
  "memory exhausted (limit reached?)", "cons memory exhausted (limit reached?)",
  "vector memory exhausted (limit reached?)",
  "cons memory limit of %llu nodes reached, see mem.maxNSize()",
  "vector memory limit of %0.1f %s reached, see mem.maxVSize()"
)

is_memory_error <- function(error) {
  translated <- gettext(memory_messages, domain = "R")
  patterns <- paste0("^\\Q", gsub("%[0-9$.l]*[fsu]", "\\\\E.+\\\\Q", translated), "\\E$")
  grepl(paste(patterns, collapse = "|"), conditionMessage(error), perl = TRUE, useBytes = TRUE)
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
