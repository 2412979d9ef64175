# Measurements, each in a fresh R process, and the list of those that failed.

failures <- new.env()

fail <- function(what, why) {
  failures$lines <- c(failures$lines, paste0("- ", what, ": ", gsub("\\s+", " ", why)))
}

# Returns the exit status.
print_failures <- function() {
  if (length(failures$lines) == 0) {
    return(0)
  }
  cat("### Failures", "", failures$lines, sep = "\n")
  1
}

# `action` and `setup` are quoted code. A failed measurement is all NA. `library` has another
# version of the package, whose refusal of a file is no failure.
measure <- function(what, action, values, settings, setup = NULL, library = NULL) {
  message("Measuring ", what)
  in_worker <- function(task) {
    worker <- new.env()
    sys.source(file.path(Sys.getenv("MPIPROF_BENCH"), "R", "worker.R"), worker)
    do.call(worker$run_task, task, quote = TRUE)
  }
  task <- list(action, setup, values, settings$repeats, settings$threads)
  tryCatch(
    callr::r(in_worker, list(task), libpath = c(library, .libPaths()), timeout = settings$timeout),
    error = function(error) {
      cause <- if (is.null(error$parent)) error else error$parent
      if (is.null(library) || !inherits(cause, "mpiprof_error")) fail(what, conditionMessage(cause))
      list(seconds = NA, own = NA, peak = NA, size = NA, rows = NA, format = NA_character_)
    }
  )
}

read_input <- quote(mpiprof::read.prof(path))

# A fast read of the wrong rows is worth nothing, so generated inputs are checked.
measure_read <- function(what, input, settings, sound = TRUE) {
  read <- measure(what, read_input, input, settings)
  if (!is.null(input$rows)) {
    if (isTRUE(read$rows != input$rows)) {
      fail(what, paste("read", read$rows, "rows of", input$rows))
    }
    if (sound && length(read$problems) > 0) fail(what, read$problems[1])
  }
  read
}

# `action` finds the input, already read, in `x`. `setup` runs before the read.
measure_on_result <- function(what, action, input, settings, setup = NULL) {
  measure(what, action, input, settings, setup = call("{", setup, call("<-", quote(x), read_input)))
}

memory_bound <- function(read) 2 * read$size + 64e6
