wait_colours <- c(
  "late sender" = "#D55E00", "late receiver" = "#0072B2", "wait at barrier" = "#F0E442",
  "wait at NxN" = "#CC79A7", "late broadcast" = "#56B4E9", "early reduce" = "#009E73"
)

plot_waits <- function(x, by = "place", top = 15) {
  check_choice(by, c("place", "rank", "cause"))
  check_count(top)
  waits <- prof_waits(x)
  what <- c(place = "place", rank = "waiting rank", cause = "rank waited for")[[by]]
  titles <- run_labels(x, paste("Waiting time by", what), notes_of(waits))
  if (nrow(waits) == 0) {
    return(empty_plot(waits, "No waits found") + titles)
  }
  bars <- fold_waits(label_waits(waits, by), top)
  totals <- sum_columns(bars, "Label", "Time")
  ggplot2::ggplot(bars, ggplot2::aes(.data$Time, .data$Label)) +
    ggplot2::geom_col(
      ggplot2::aes(fill = .data$Kind),
      width = bar_width(bars), orientation = "y",
      position = ggplot2::position_stack(reverse = TRUE)
    ) +
    value_labels(label_values(totals$Time, "seconds"), data = totals) +
    ggplot2::scale_fill_manual(
      NULL, values = wait_colours, limits = intersect(names(wait_colours), bars$Kind)
    ) +
    bar_axes("Waiting time, summed over ranks", "seconds") +
    titles +
    ggplot2::theme(legend.position = "bottom") +
    ggplot2::guides(fill = ggplot2::guide_legend(ncol = 3))
}

label_waits <- function(waits, by) {
  keys <- list(place = c("Routine", "Caller"), rank = "Rank", cause = "Cause")[[by]]
  sums <- sum_columns(waits, c(keys, "Kind"), "Time")
  if (by == "place") {
    callers <- unique(sums$Caller[!is.na(sums$Caller)])
    caller <- paste(" in", routine_labels(callers, 24))[match(sums$Caller, callers)]
    sums$Label <- paste0(sums$Routine, ifelse(is.na(caller), "", caller))
  } else {
    sums$Label <- ifelse(is.na(sums[[keys]]), "unknown", paste("rank", sums[[keys]]))
  }
  sums
}

fold_waits <- function(sums, top) {
  totals <- sum_columns(sums, "Label", "Time")
  labels <- totals$Label[order(-totals$Time)]
  if (length(labels) > top) {
    other <- sprintf("%s (%s)", other_label, label_values(length(labels) - top, "count"))
    labels <- c(labels[seq_len(top)], other)
    sums$Label[!sums$Label %in% labels] <- other
  }
  sums$Label <- factor(sums$Label, rev(labels))
  sums$Kind <- factor(sums$Kind, names(wait_colours))
  sum_columns(sums, c("Label", "Kind"), "Time")
}
