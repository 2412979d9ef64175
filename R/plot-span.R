# Start-up, shutdown and idle threads often outweigh the work. Plots leave them out, as the
# diagnosis does, and say so.

check_span <- function(span) check_choice(span, c("measured", "all"))

span_advice <- "Add span = \"all\" to see everything."

# From the first rank's end of MPI_Init to the last rank's start of MPI_Finalize, within `whole`.
span_window <- function(x, whole, span) {
  spans <- fact(stored_model(x), "spans")
  spans <- take_rows(spans, spans$Begin < spans$End)
  if (span == "all" || !any(spans$Calls.MPI)) {
    return(whole)
  }
  c(max(min(spans$Begin), whole[1]), min(max(spans$End), whole[2]))
}

# `lost` has seconds, named by what they were spent on.
left_out_note <- function(lost) {
  lost <- lost[which(lost > 0)]
  if (length(lost) > 0) {
    parts <- paste(label_values(lost, "seconds"), names(lost))
    paste0("Left out: ", join_words(parts), ". ", span_advice)
  }
}

window_note <- function(window, whole) {
  left_out_note(c("of start-up" = window[1] - whole[1], "of shutdown" = whole[2] - window[2]))
}

# For rows with `Routine` and `Paradigm`: why each is left out, or NA.
unmeasured_as <- function(rows, span) {
  reason <- rep(NA_character_, nrow(rows))
  if (span == "measured") {
    reason[routine_roles(rows$Routine)$Outside] <- "in MPI_Init and MPI_Finalize"
    reason[rows$Paradigm %in% "idle"] <- "of idle threads"
  }
  reason
}

unmeasured_note <- function(reason, time) {
  left_out_note(vapply(split(time, reason), sum, numeric(1), na.rm = TRUE))
}

# The `rows` that are measured, and a `note` on the others. Only time is held against them.
measured_rows <- function(rows, metric, span) {
  if (metric$column != "Time") {
    return(list(rows = rows))
  }
  reason <- unmeasured_as(rows, span)
  list(rows = take_rows(rows, is.na(reason)), note = unmeasured_note(reason, rows$Time))
}
