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
  # Rust cannot have the memory that R's garbage holds.
  if (!has_room(if (is.null(reading)) entry_bytes else ample_bytes)) gc()
  answer <- if (has_room(entry_bytes)) call_rust(answer) else FALSE
  if (isFALSE(answer)) answer <- loaded$no_room_answer
  if (is.null(answer$kind)) {
    return(answer$ok)
  }
  if (!is.null(reading)) abort_reading(reading, answer$message, answer$kind, answer$place)
  context <- if (!is.null(writing)) sprintf("Cannot write '%s': ", writing)
  abort_mpiprof(capitalise(paste0(context, answer$message)), answer$kind)
}

# The call runs here. An error or an interrupt meanwhile is raised again once Rust has returned.
call_rust <- function(answer) {
  # Any allocation may serve a pending Ctrl-C, which would look like a lack of memory.
  answer <- tryCatch(
    suspendInterrupts(if (is.null(answer)) .External(c_resume_jump) else answer),
    error = identity, interrupt = identity
  )
  if (inherits(answer, "interrupt")) rlang::interrupt()
  if (inherits(answer, "error")) stop(answer)
  answer
}

# What extendr may need before a wrapper can catch a failure. Trying out 32 MB or less would make
# glibc keep all later blocks of that size.
entry_bytes <- 33 * 2^20
ample_bytes <- 2^30

has_room <- function(bytes) .External(c_has_room, bytes)

# For R code whose needs grow with a run. R's errors for lack of memory have no class to tell them
# by, but they have no call either, and come when little is left.
within_memory <- function(code, reading = NULL) {
  withRestarts(
    withCallingHandlers(code, simpleError = function(error) {
      if (is.null(conditionCall(error)) && !has_room(ample_bytes)) invokeRestart("mpiprof_no_room")
    }),
    mpiprof_no_room = function() native(FALSE, reading)
  )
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
