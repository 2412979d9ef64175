#' Keep some ranks or a time window
#'
#' States that cross the window's edge are clipped to it, and exclusive times are worked out again;
#' their `Calls` and `Data.Sent` stay whole. A message that touches the selection keeps both of its
#' ends. Of a profile, the rows that have a rank are kept, and mpiP's own tables stay as printed.
#'
#' Efficiency, waits and the critical path need every rank, and refuse a selection of ranks.
#'
#' @param x A `prof`.
#' @param ranks World ranks to keep; all by default.
#' @param from,to The window in seconds, on the clock of `Start` and `End`. Traces only.
#' @return A `prof`. In its `Metadata`, `processes` and `time` are still the whole run's, and
#'   `ranks`, `from` and `to` say what was kept.
#' @seealso [read.prof()] takes the same arguments, for traces that do not fit in memory.
#' @examples
#' x <- read.prof(prof_example("halo-4.clog2"))
#' prof_filter(x, ranks = 3, from = 0.1, to = 0.2)
#' @export
prof_filter <- function(x, ranks = NULL, from = NULL, to = NULL) {
  model_of(x)
  select_part(x, check_selection(ranks, from, to))
}

check_selection <- function(ranks, from, to) {
  check_number(from, allow_null = TRUE)
  check_number(to, allow_null = TRUE)
  if (max(from, -Inf) >= min(to, Inf)) abort_argument("from", "less than `to`")
  edge <- function(time) if (isTRUE(is.finite(time))) as.double(time)
  Filter(Negate(is.null), list(ranks = check_ranks(ranks), from = edge(from), to = edge(to)))
}

select_part <- function(x, selection) {
  if (length(selection) == 0) {
    return(x)
  }
  model <- stored_model(x)
  selection <- narrow_selection(selection, model$metadata)
  part <- if (is_trace(x)) {
    select_trace(x, model, selection)
  } else {
    select_profile(x, model, selection)
  }
  metadata <- model$metadata
  metadata <- c(metadata[setdiff(names(metadata), names(selection))], selection)
  result <- new_prof(part$frame, metadata, part$model)
  # Columns that the user added stay the user's.
  standard <- names(model$fingerprints)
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

has_rank <- function(rank, selection) is.null(selection[["ranks"]]) | rank %in% selection[["ranks"]]

select_ranks <- function(table, selection) {
  if (!is.integer(table[["Rank"]])) table else take_rows(table, has_rank(table$Rank, selection))
}

select_profile <- function(x, model, selection) {
  if (!is.null(selection[["from"]]) || !is.null(selection[["to"]])) {
    need_trace(model, "when things happened, so it has no time window")
  }
  if (identical(length(selection$ranks), model$metadata$processes)) {
    return(list(frame = x, model = model))
  }
  if (anyNA(x$Rank)) {
    if (is.null(model$facts$ranks) || all(is.na(x$Rank))) {
      abort_missing(
        model, "its routines by rank", "mpiP does without -c and -d, as do TAU and traces."
      )
    }
    text <- "Rows that the file has only in total were left out, so sums may be too small."
    warn_mpiprof(text)
    model$notes <- rbind(model$notes, new_table(Topic = "routines", Serious = TRUE, Message = text))
  }
  model$tables <- lapply(model$tables, select_ranks, selection)
  model$facts <- lapply(model$facts, select_ranks, selection)
  traffic <- model$facts$traffic
  if (!is.null(traffic)) {
    kept <- has_rank(traffic$From, selection) | has_rank(traffic$To, selection)
    model$facts$traffic <- take_rows(traffic, kept)
  }
  list(frame = select_ranks(x, selection), model = model)
}

select_trace <- function(x, model, selection) {
  from <- max(selection[["from"]], -Inf)
  to <- min(selection[["to"]], Inf)
  clip <- function(time) pmin(pmax(time, from), to)
  # A state that merely touches an edge has nothing inside, unless it has no length at all.
  is_instant <- x$Start == x$End
  outside <- x$End < from | x$Start > to | ((x$End == from | x$Start == to) & !is_instant)
  rows <- which(has_rank(x$Rank, selection) & (is.na(outside) | !outside))
  new_row <- rep(NA_integer_, nrow(x))
  new_row[rows] <- seq_along(rows)

  frame <- take_rows(x, rows)
  frame$Start <- clip(frame$Start)
  frame$End <- clip(frame$End)
  frame$Parent <- new_row[frame$Parent]
  frame$Time <- native(.Call(wrap__exclusive_times, list(frame = frame), native_settings()))

  of_kept_states <- function(table) {
    table$State <- new_row[table$State]
    take_rows(table, !is.na(table$State))
  }
  events <- select_ranks(model$tables$events, selection)
  model$tables$events <- take_rows(events, events$Time >= from & events$Time <= to)
  model$tables$arguments <- of_kept_states(model$tables$arguments)
  model$facts$collectives <- of_kept_states(model$facts$collectives)
  model$facts$messages <- select_messages(model$facts$messages, selection, from, to, new_row)
  spans <- select_ranks(model$facts$spans, selection)
  spans[c("Begin", "End")] <- lapply(spans[c("Begin", "End")], clip)
  model$facts$spans <- spans
  if (is.finite(from) || is.finite(to)) model$facts$window <- new_table(From = from, To = to)
  list(frame = frame, model = model)
}

select_messages <- function(messages, selection, from, to, new_row) {
  first <- pmin(messages$Sent, messages$Received, na.rm = TRUE)
  last <- pmax(messages$Sent, messages$Received, na.rm = TRUE)
  has_end <- has_rank(messages$From, selection) | has_rank(messages$To, selection)
  messages <- take_rows(messages, has_end & first <= to & last >= from)
  links <- c("Sent.In", "Completed.In", "Posted.In", "Received.In")
  messages[links] <- lapply(messages[links], function(row) new_row[row])
  messages
}
