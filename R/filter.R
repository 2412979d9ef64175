#' Keep a part of a run
#'
#' Keeps some ranks, a time window, a region of the program, or some iterations. Efficiency,
#' findings, comparisons, plots and the report then describe that part.
#'
#' States that cross an edge of the part are clipped to it, and their exclusive times are worked out
#' again. Their `Calls` and `Data.Sent` stay whole. A message that touches the part keeps both of
#' its ends. A wait inside the part can have its cause outside, and [summary.prof()] then says so.
#'
#' A region becomes the root of the call paths, and its iterations are numbered from 1 again. Of a
#' profile, the rows that have a rank are kept, and the file's own tables stay as printed.
#'
#' Efficiency, waits and the critical path need every rank, and refuse a selection of ranks.
#'
#' @param x A `prof`, or the path of a run.
#' @param ranks World ranks to keep; all by default.
#' @param from,to The window in seconds, on the clock of `Start` and `End`. Traces only.
#' @param region Keeps all that runs under a routine, or under a call path such as `"main > solve"`.
#'   That needs a trace, or a profile with call paths. Of a trace it can also be a `Phase` of
#'   [prof_efficiency()], such as `"main loop"`.
#' @param iterations The numbers of the iterations to keep, as in [prof_iterations()]. Traces only.
#' @return A `prof`. In its `Metadata`, `processes` and `time` are still the whole run's, and
#'   `ranks`, `from`, `to`, `region` and `iterations` say what was kept. If nothing is left, a
#'   warning says so.
#' @seealso [read.prof()] takes `ranks`, `from` and `to`, for traces that do not fit in memory.
#' @examples
#' x <- read.prof(prof_example("halo-4-otf2"))
#' prof_filter(x, ranks = 3, from = 0.1, to = 0.3)
#' prof_efficiency(prof_filter(x, iterations = 2:4))$Parallel
#' @export
prof_filter <- function(x, ranks = NULL, from = NULL, to = NULL, region = NULL, iterations = NULL) {
  selection <- check_selection(ranks, from, to)
  check_string(region, allow_null = TRUE)
  iterations <- check_whole_numbers(iterations, least = 1)
  x <- as_run(x)
  model_of(x)
  within_memory(select_part(select_focus(x, region, iterations), selection))
}

check_selection <- function(ranks, from, to) {
  check_number(from, allow_null = TRUE)
  check_number(to, allow_null = TRUE)
  if (max(from, -Inf) >= min(to, Inf)) abort_argument("from", "less than `to`")
  edge <- function(time) if (isTRUE(is.finite(time))) as.double(time)
  Filter(
    Negate(is.null), list(ranks = check_whole_numbers(ranks), from = edge(from), to = edge(to))
  )
}

select_part <- function(x, selection) {
  if (length(selection) == 0) {
    return(x)
  }
  model <- stored_model(x)
  selection <- narrow_selection(selection, model$metadata)
  part <- if (has_states(model)) {
    trace_part(x, model, select_model(x, model, selection))
  } else {
    select_profile(x, model, selection)
  }
  new_part(part, model, selection)
}

# `part` has the `frame` and the `model`. Columns beyond the `standard` ones stay the user's.
new_part <- function(part, model, selection, standard = names(model$fingerprints)) {
  metadata <- model$metadata
  metadata <- c(metadata[setdiff(names(metadata), names(selection))], selection)
  result <- new_prof(part$frame, metadata, part$model)
  if (nrow(result) == 0) {
    warn_mpiprof(
      c("The filter leaves nothing of", paste0(subject_of(model), "."), describe_filter(metadata))
    )
  }
  attr(result, "mpiprof")$fingerprints <- stored_model(result)$fingerprints[standard]
  result
}

# What is left of an earlier filter, whose selection is in the metadata.
narrow_selection <- function(selection, metadata) {
  ranks <- selection[["ranks"]]
  earlier <- metadata[["ranks"]]
  absent <- if (is.null(earlier)) {
    ranks[which(ranks >= metadata$processes)]
  } else {
    setdiff(ranks, earlier)
  }
  if (length(absent) > 0) {
    present <- if (is.null(earlier)) {
      paste0("ranks 0-", metadata$processes - 1L)
    } else {
      format_ranks(earlier)
    }
    abort_argument("ranks", paste0("among ", present, ", but has ", format_ranks(absent)))
  }
  check_selection(
    if (is.null(ranks)) earlier else ranks,
    max(selection[["from"]], metadata[["from"]], -Inf),
    min(selection[["to"]], metadata[["to"]], Inf)
  )
}

select_ranks <- function(table, ranks) {
  if (!is.integer(table[["Rank"]])) table else take_rows(table, table$Rank %in% ranks)
}

select_model <- function(x, model, selection) {
  native(.Call(wrap__select_model, native_model(x, model), selection, native_settings()))
}

select_profile <- function(x, model, selection) {
  if (!is.null(selection[["from"]]) || !is.null(selection[["to"]])) {
    need_trace(model, "when things happened, so it has no time window")
  }
  if (identical(length(selection$ranks), model$metadata$processes)) {
    return(list(frame = x, model = model))
  }
  if (anyNA(x$Rank)) {
    if (!has_rank_times(model) || all(is.na(x$Rank))) {
      abort_missing(
        model, "its routines by rank", "mpiP does without -c and -d, as do TAU and traces."
      )
    }
    text <- "Rows that the file has only in total were left out, so sums may be too small."
    warn_mpiprof(text)
    model <- with_caveat(model, "routines", text)
  }
  if (!is.null(fact(model, "sizes"))) {
    model <- with_caveat(model, "sizes", "The sizes are those of the messages of all ranks.")
  }
  model$tables <- lapply(model$tables, select_ranks, selection$ranks)
  means <- if (!has_rank_times(model)) fact(model, "ranks")
  model$facts <- select_model(x, model, selection)$facts
  if (!is.null(means)) model$facts$ranks <- means
  list(frame = select_ranks(x, selection$ranks), model = model)
}

with_caveat <- function(model, topic, text) {
  if (!text %in% fact(model, "notes", "Message")) {
    note <- new_table(Topic = topic, Serious = TRUE, Message = text, Bias = "unknown")
    model$facts$notes <- rbind(fact(model, "notes"), note)
  }
  model
}

# `part` is what Rust has selected.
trace_part <- function(x, model, part) {
  model$facts <- part$facts
  added <- setdiff(names(x), names(part$states))
  frame <- part$states
  frame[added] <- take_rows(unclass(x)[added], part$rows)
  list(frame = frame[names(x)], model = model)
}
