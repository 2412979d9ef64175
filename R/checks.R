abort_argument <- function(name, expected) {
  abort_mpiprof(paste0("`", name, "` must be ", expected, "."), "argument")
}

check_string <- function(x, name = deparse(substitute(x)), allow_null = FALSE) {
  if (!(rlang::is_string(x) && nzchar(x)) && !(allow_null && is.null(x))) {
    abort_argument(name, "one string")
  }
  invisible(x)
}

check_flag <- function(x, name = deparse(substitute(x))) {
  if (!rlang::is_bool(x)) abort_argument(name, "TRUE or FALSE")
  invisible(x)
}

is_number <- function(x) is.numeric(x) && length(x) == 1 && !is.na(x)

check_number <- function(x, name = deparse(substitute(x)), allow_null = FALSE) {
  if (!is_number(x) && !(allow_null && is.null(x))) abort_argument(name, "one number")
  invisible(x)
}

check_count <- function(x, name = deparse(substitute(x)), allow_null = FALSE, max = Inf) {
  is_count <- is_number(x) && x >= 1 && x <= max && x == floor(x)
  if (!is_count && !(allow_null && is.null(x))) {
    range <- if (is.finite(max)) paste("from 1 to", format_count(max)) else "of at least 1"
    abort_argument(name, paste("a whole number", range))
  }
  invisible(x)
}

check_choice <- function(x, choices, name = deparse(substitute(x))) {
  if (!rlang::is_string(x) || !x %in% choices) {
    abort_argument(name, paste("one of", toString(dQuote(choices, FALSE))))
  }
  invisible(x)
}

# Returns the numbers as sorted, distinct integers. NULL stands for all.
check_whole_numbers <- function(x, name = deparse(substitute(x)), least = 0) {
  if (is.null(x)) {
    return(NULL)
  }
  if (length(x) == 0 || !is.numeric(x) || anyNA(x) || any(x < least | x >= 2^31 | x != floor(x))) {
    abort_argument(name, paste("one or more whole numbers from", least))
  }
  sort(unique(as.integer(x)))
}

check_no_dots <- function(...) {
  if (...length() > 0) {
    names <- rlang::names2(rlang::enexprs(...))
    shown <- ifelse(nzchar(names), paste0("`", names, "`"), "one without a name")
    abort_mpiprof(paste0("Unknown argument: ", toString(shown), ". Is it misspelt?"), "argument")
  }
}

# A `prof` as it is, or the run at a path.
as_run <- function(x) if (is.character(x)) read.prof(x) else x
