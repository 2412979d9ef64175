# Messages hold text from files, so they are never used as a format or a template.

abort_mpiprof <- function(message, kind, ...) {
  class <- c(paste0("mpiprof_error_", kind), "mpiprof_error")
  stop(errorCondition(paste(message, collapse = " "), ..., class = class, call = NULL))
}

warn_mpiprof <- function(message) {
  warning(warningCondition(paste(message, collapse = " "), class = "mpiprof_warning", call = NULL))
}

inform_mpiprof <- function(message) {
  text <- paste0(paste(message, collapse = " "), "\n")
  message(structure(
    class = c("mpiprof_note", "message", "condition"),
    list(message = text, call = NULL)
  ))
}

abort_reading <- function(file, message, kind, where = NULL) {
  place <- if (is.null(where)) "" else paste0(" (", where, ")")
  text <- paste0("Cannot read '", file, "'", place, ": ", message)
  abort_mpiprof(text, kind, file = file, where = where)
}

warn_of_problems <- function(problems, file) {
  if (nrow(problems) == 0) {
    return(invisible())
  }
  more <- if (nrow(problems) > 1) paste("all", nrow(problems), "problems") else "details"
  warn_mpiprof(c(
    paste0("In '", file, "' (", problems$Where[1], "):"), problems$Message[1],
    paste0("See prof_problems() for ", more, ".")
  ))
}
