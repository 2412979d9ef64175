# A user's own parse.prof() method wins whenever its type is named, whether or not the package has
# a reader for that type.

# The user's method for `class`: one that `caller` or the workspace sees, or a package registers.
users_method <- function(class, caller) {
  ours <- get0(paste0("parse.prof.", class), topenv(), inherits = FALSE)
  methods <- lapply(list(caller, globalenv()), function(env) {
    utils::getS3method("parse.prof", class, TRUE, rlang::env(env, parse.prof = parse.prof))
  })
  Find(function(method) !is.null(method) && !identical(method, ours), methods)
}

# The spelling of `type`, as given or in lower case, for which the user has a method.
users_class <- function(type, caller) {
  Find(function(class) !is.null(users_method(class, caller)), unique(c(type, tolower(type))))
}

# A function that calls `method` for the first class of `x`. It does so through S3 dispatch, so
# that NextMethod() works in the method.
dispatch_to <- function(method) {
  function(x, ...) {
    assign(paste0("parse.prof.", class(x)[1]), method)
    (function(x, ...) UseMethod("parse.prof"))(x, ...)
  }
}

check_builtin_type <- function(type) {
  if (!tolower(type) %in% builtin_types()) {
    abort_unknown_type(paste0(
      "`type` is \"", type, "\"; it must be one of ", toString(dQuote(builtin_types(), FALSE)),
      ", or have a parse.prof() method."
    ))
  }
}

# A function that gives the file's lines to the user's `method`, and makes a `prof` of the result.
# It takes only the user's arguments, so that none of them is mistaken for one of ours.
custom_reader <- function(source, class, method) {
  function(..., encoding = "unknown", warn = TRUE) {
    check_encoding(encoding)
    check_flag(warn)
    text <- native(.Call(wrap__read_lines, native_source(source), native_settings()), source$label)
    parsed <- dispatch_to(method)(structure(text$lines, class = class), ...)
    warn_of_problems(text$problems, source$label)
    if (inherits(parsed, "prof")) parsed else custom_prof(parsed, class, source, text$problems)
  }
}

custom_prof <- function(parsed, class, source, problems) {
  frame <- custom_frame(parsed, class)
  model <- list(tables = list(), facts = complete_facts(flat_costs(frame)), problems = problems)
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
