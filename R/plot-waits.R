wait_colours <- c(
  "late sender" = "#D55E00", "late receiver" = "#0072B2", "wait at barrier" = "#F0E442",
  "wait at NxN" = "#CC79A7", "late broadcast" = "#56B4E9", "early reduce" = "#009E73"
)

# The common kinds keep their colours, and the others that a run has take these in turn.
wait_palette <- function(kinds) {
  others <- sort(setdiff(kinds, names(wait_colours)))
  spare <- c(setdiff(common_colours, wait_colours), spare_colours)[seq_along(others)]
  c(wait_colours[names(wait_colours) %in% kinds], rlang::set_names(spare, others))
}

plot_waits <- function(x, by = "place", top = 15) {
  check_choice(by, c("place", "rank", "cause"))
  check_count(top)
  waits <- prof_waits(x)
  what <- c(place = "place", rank = "waiting rank", cause = "rank waited for")[[by]]
  titles <- run_labels(x, paste("Waiting time by", what), notes_of(waits))
  if (nrow(waits) == 0) {
    return(empty_plot(waits, "No waits found") + titles)
  }
  sums <- label_waits(waits, by)
  stacked_bars(sums, "Kind", wait_palette(sums$Kind), summed_axis("Waiting time", x), top) +
    titles
}

label_waits <- function(waits, by) {
  keys <- list(place = c("Routine", "Caller"), rank = "Rank", cause = "Cause")[[by]]
  sums <- sum_columns(waits, c(keys, "Kind"), "Time")
  if (by == "place") {
    callers <- unique(sums$Caller[!is.na(sums$Caller)])
    caller <- paste(" in", routine_labels(callers, 28))[match(sums$Caller, callers)]
    sums$Label <- paste0(shorten_routines(sums$Routine, 30), ifelse(is.na(caller), "", caller))
  } else {
    sums$Label <- ifelse(is.na(sums[[keys]]), "unknown", paste("rank", sums[[keys]]))
  }
  sums
}
