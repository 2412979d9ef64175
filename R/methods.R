#' Print and subset a `prof`
#'
#' A `prof` is plain R data: it survives `saveRDS()` and `parallel::mclapply()`. `[`, `head()`,
#' `subset()`, `rbind()` and most of dplyr's verbs give ordinary data frames that keep the
#' `Metadata`. Use [prof_filter()] for a part that can still be analysed.
#'
#' You can add columns, with `$<-` or `dplyr::mutate()`, and the result is still a `prof`. The
#' analyses refuse one whose standard columns were edited.
#'
#' For pbdPROF's scripts, `x@parsed` and `x@profiler` work on R 4.3 and later.
#'
#' @param x A `prof`.
#' @param n How many rows to print.
#' @param ... Passed to the method for data frames.
#' @return `print()` returns `x`, invisibly. The others return a data frame.
#' @examples
#' x <- read.prof(prof_example("halo-4.mpiP"))
#' print(x, n = 3)
#' x[x$Rank == 3, c("Routine", "Time")]
#' @name prof-methods
NULL

#' @rdname prof-methods
#' @export
print.prof <- function(x, n = 10, ...) {
  check_count(n)
  writeLines(strwrap(describe_run(x), getOption("width"), exdent = 2))
  if (nrow(x) > 0) {
    shown <- take_rows(x, seq_len(min(n, nrow(x))))
    if (is.character(shown[["Routine"]])) shown$Routine <- shorten(shown$Routine, 24)
    print_columns(with_distinct_instants(shown), ...)
  }
  if (nrow(x) > n) writeLines(paste("... and", counted(nrow(x) - n, "more row")))
  invisible(x)
}

describe_title <- function(metadata) {
  facts <- c(
    if (!is.na(metadata$processes)) counted(metadata$processes, "process", "processes"),
    if (!is.na(metadata$time)) format_seconds(metadata$time)
  )
  paste0(
    sub("^.*[/\\\\](.)", "\\1", metadata$file), " (", toString(c(metadata$profiler, facts)), ")"
  )
}

# A trace that was cut, or whose recording stopped, may state far more time than it has records of.
coverage_caveat <- function(x, measured) {
  metadata <- stored_model(x)$metadata
  is_window <- is_window(metadata) || is_part(metadata)
  is_little <- function(time) isTRUE(time < metadata$time / 2)
  if (!is_trace(x) || is_window || !is_little(measured)) {
    return(NULL)
  }
  has_both_ends <- sum(routine_roles(unique(x$Routine))$Outside) >= 2
  if (!has_both_ends && is_little(diff(trace_extent(x)))) {
    sprintf(
      "That is of %s only: the trace has no calls for most of its %s.", format_seconds(measured),
      format_seconds(metadata$time)
    )
  }
}

describe_filter <- function(metadata) {
  iterations <- metadata[["iterations"]]
  parts <- c(
    if (!is.null(metadata[["region"]])) paste0("region '", shorten(metadata[["region"]], 60), "'"),
    if (!is.null(iterations)) sub("^rank", "iteration", format_ranks(iterations)),
    if (!is.null(metadata[["ranks"]])) format_ranks(metadata[["ranks"]]),
    if (!is.null(metadata[["from"]])) paste("from", sprintf("%g", metadata[["from"]]), "s"),
    if (!is.null(metadata[["to"]])) paste("to", sprintf("%g", metadata[["to"]]), "s")
  )
  if (length(parts) > 0) paste0("Filtered: ", paste(parts, collapse = " "), ".")
}

describe_run <- function(x) {
  model <- stored_model(x)
  messages <- nrow(fact(model, "messages"))
  size <- if (is_trace(x)) paste0(counted(nrow(x), "state"), ", ", counted(messages, "message"))
  c(
    paste0("MPI run ", describe_title(model$metadata), ": ", c(size, counted(nrow(x), "row"))[1]),
    describe_filter(model$metadata),
    if (model$metadata$basis == "mean") {
      "Values are means per process, and a collective's SyncTime is not part of its Time."
    },
    if (nrow(model$problems) > 0) {
      paste0(counted(nrow(model$problems), "problem"), ": see prof_problems().")
    }
  )
}

# Significant digits say nothing of instants on a clock that starts far from 0. They get the
# decimals that show the usual step from one to the next.
with_distinct_instants <- function(rows) {
  columns <- intersect(c("Start", "End"), names(Filter(is.double, rows)))
  instants <- sort(unique(unlist(rows[columns], use.names = FALSE)))
  if (length(instants) > 1) {
    decimals <- min(max(1 - floor(log10(stats::median(diff(instants)))), 0), 9)
    rows[columns] <- lapply(rows[columns], formatC, format = "f", digits = decimals)
  }
  rows
}

# Prints the columns that fit the console's width, and names the rest.
print_columns <- function(rows, digits = 3, ...) {
  width <- function(name) {
    max(nchar(encodeString(c(name, format(rows[[name]], digits = digits))), "width"))
  }
  fits <- cumsum(vapply(names(rows), width, 1L) + 1) + nchar(nrow(rows)) < getOption("width")
  print(rows[fits], digits = digits, ...)
  if (!all(fits)) writeLines(strwrap(paste("More columns:", toString(names(rows)[!fits]))))
}

as_plain <- function(frame, from) {
  with_attributes(frame, "data.frame", Metadata = attr(from, "Metadata", exact = TRUE))
}

#' @rdname prof-methods
#' @export
`[.prof` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) as_plain(part, x) else part
}

#' @rdname prof-methods
#' @export
as.data.frame.prof <- function(x, ...) as.data.frame(as_plain(x, x), ...)

#' @export
rbind.prof <- function(...) {
  parts <- list(...)
  is_prof <- vapply(parts, inherits, NA, "prof")
  parts[is_prof] <- lapply(parts[is_prof], as.data.frame)
  as_plain(do.call(rbind, parts), parts[is_prof][[1]])
}

#' @exportS3Method dplyr::dplyr_reconstruct
dplyr_reconstruct.prof <- function(data, template) { # nolint: object_name_linter.
  as_plain(data, template)
}

# A call that only adds columns, or changes added ones, leaves the run as it was.
#' @exportS3Method dplyr::mutate
mutate.prof <- function(.data, ...) { # nolint: object_name_linter.
  result <- NextMethod()
  model <- attr(.data, "mpiprof", exact = TRUE)
  standard <- names(model$fingerprints)
  if (identical(.subset(result, standard), .subset(.data, standard))) {
    with_attributes(result, class(.data), Metadata = attr(.data, "Metadata"), mpiprof = model)
  } else {
    result
  }
}

#' @rawNamespace if (getRversion() >= "4.3.0") S3method(base::`@`, prof)
`@.prof` <- function(object, name) {
  metadata <- attr(object, "Metadata", exact = TRUE)
  check_choice(name, c("parsed", "profiler"), "The slot")
  if (name == "profiler") {
    return(metadata$profiler)
  }
  if (metadata$profiler == "fpmpi") {
    return(object[c("Routine", "Calls", "Time", "Data.Sent", "SyncTime")])
  }
  structure(prof_tables(object), Metadata = metadata)
}
