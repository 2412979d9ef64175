# Users wrote methods for these types before the package had them, so theirs win.
replaceable_types <- c("cube", "paraver", "ipm")

# The user's own parse.prof() method for `class`, if `caller` or the workspace sees one.
users_method <- function(class, caller) {
  ours <- get0(paste0("parse.prof.", class), topenv(), inherits = FALSE)
  methods <- lapply(list(caller, globalenv()), function(env) {
    utils::getS3method("parse.prof", class, TRUE, rlang::env(env, parse.prof = parse.prof))
  })
  Find(function(method) !is.null(method) && !identical(method, ours), methods)
}

users_class <- function(type, caller) {
  Find(function(class) !is.null(users_method(class, caller)), unique(c(type, tolower(type))))
}

is_custom_type <- function(type, caller) {
  !tolower(type) %in% builtin_types() ||
    (tolower(type) %in% replaceable_types && !is.null(users_class(type, caller)))
}

# From lapply() or another package, S3 dispatch finds the package's method before the workspace's.
read_unless_replaced <- function(x, type, ...) {
  method <- if (!inherits(x, "mpiprof_source")) users_method(type, globalenv())
  if (is.null(method)) read_builtin(x, type, ...) else method(x, ...)
}

# Reads through a user's own parse.prof() method, which may be visible only from `caller`.
read_custom <- function(source, type, caller, ..., encoding = "unknown", warn = TRUE) {
  check_encoding(encoding)
  check_flag(warn)
  class <- users_class(type, caller)
  if (is.null(class)) {
    abort_unknown_type(paste0(
      "`type` is \"", type, "\"; it must be one of ", toString(dQuote(builtin_types(), FALSE)),
      ", or have a parse.prof() method."
    ))
  }
  text <- native(.Call(wrap__read_lines, native_source(source), native_settings()), source$label)
  dispatch <- function(x, ...) parse.prof(x, ...)
  environment(dispatch) <- rlang::env(caller, parse.prof = parse.prof)
  parsed <- dispatch(structure(text$lines, class = class), ...)
  warn_of_problems(text$problems, source$label)
  if (inherits(parsed, "prof")) {
    return(parsed)
  }
  frame <- custom_frame(parsed, class)
  facts <- complete_facts(flat_costs(frame))
  model <- list(tables = list(), facts = facts, problems = text$problems)
  new_prof(frame, custom_metadata(attr(parsed, "Metadata"), class, source$label, frame), model)
}

abort_custom <- function(type, what) {
  abort_mpiprof(paste0("parse.prof.", type, "() must return ", what, "."), "parse")
}

custom_frame <- function(parsed, type) {
  refuse <- function(what) abort_custom(type, what)
  if (!is.data.frame(parsed) || !all(c("Routine", "Calls", "Time") %in% names(parsed))) {
    refuse("a data frame with the columns Routine, Calls and Time")
  }
  numbers <- function(name) {
    column <- parsed[[name]]
    if (!is.numeric(column) && !all(is.na(column))) refuse(paste("numbers in", name))
    if (is.null(column)) NA_real_ else as.double(column)
  }
  routine <- enc2utf8(as.character(parsed$Routine))
  if (anyNA(routine)) refuse("a name in every row of Routine")
  group <- parsed[["Group"]]
  if (is.null(group)) group <- c("user", "MPI")[1 + grepl("^MPI_[A-Z]", routine)]
  if (!all(group %in% group_levels)) refuse("only MPI, user or profiler in Group")
  rank <- numbers("Rank")
  if (any(rank < 0 | rank >= 2^31 | rank != floor(rank), na.rm = TRUE)) {
    refuse("ranks from 0 in Rank")
  }
  frame <- new_table(
    Routine = routine, Calls = numbers("Calls"), Time = numbers("Time"),
    Data.Sent = numbers("Data.Sent"), Rank = as.integer(rank), Group = factor(group, group_levels)
  )
  extra <- setdiff(names(parsed), names(frame))
  frame[extra] <- parsed[extra]
  frame
}

custom_metadata <- function(given, type, file, frame) {
  given <- as.list(given)
  # pbdPROF's parsers give numbers as text.
  number <- function(name) {
    value <- given[[name]]
    if (inherits(value, "difftime")) value <- as.double(value, units = "secs")
    if (is.factor(value) || is.character(value)) {
      value <- utils::type.convert(as.character(value), as.is = TRUE)
    }
    if (length(value) == 0 || identical(is.na(value), TRUE)) {
      return(NA_real_)
    }
    if (!is_number(value)) abort_custom(type, paste("one number as the Metadata's", name))
    as.double(value)
  }
  processes <- number("processes")
  fewest <- max(frame$Rank, 0, na.rm = TRUE) + 1
  if (isTRUE(processes < fewest | processes >= 2^31 | processes != floor(processes))) {
    abort_custom(type, "a whole number above every Rank as the Metadata's processes")
  }
  header <- list(
    date = as.character(given[["date"]])[1], processes = as.integer(processes),
    time = number("time"), profiler = type, basis = "total"
  )
  new_metadata(header, file, given)
}
