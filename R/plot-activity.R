plot_activity <- function(x, bins = 100, top = 10, colours = NULL, span = "measured") {
  need_trace(stored_model(x), "when things happened")
  check_count(top)
  check_span(span)
  palette <- routine_palette(x, colours)
  whole <- trace_extent(x)
  window <- span_window(x, whole, span)
  left_out <- window_note(window, whole)
  part <- if (is.null(left_out)) x else prof_filter(x, from = window[1], to = window[2])
  activity <- prof_activity(part, bins = bins)
  titles <- run_labels(x, "Activity over time", c(left_out, notes_of(activity)))
  activity <- activity[which(activity$Time > 0), ]
  if (nrow(activity) == 0) {
    return(empty_plot(activity, "No states") + titles)
  }
  activity$Routine <- fold_routines(activity$Routine, activity$Time, palette, top)
  bars <- sum_columns(activity, c("Start", "End", "Routine"), "Time")
  bars <- pile_up(bars, "Time", bars$Start, bars$Routine)
  width <- bars$End[1] - bars$Start[1]
  who <- if (has_threads(x)) "Threads" else "Ranks"
  ggplot2::ggplot(bars) +
    ggplot2::geom_rect(ggplot2::aes(
      xmin = .data$Start, xmax = .data$End + seam * width,
      ymin = .data$Low, ymax = .data$High, fill = .data$Routine
    )) +
    routine_fill(levels(bars$Routine), palette) +
    unit_scale(ggplot2::scale_x_continuous, "Time", "seconds", expand = c(0, 0)) +
    ggplot2::scale_y_continuous(
      paste(who, "in the routine (mean)"),
      breaks = function(limits) pretty(limits / width) * width,
      labels = function(breaks) label_ticks(breaks / width, "count"),
      expand = ggplot2::expansion(c(0, 0.04))
    ) +
    titles +
    theme_prof(grid = "y")
}
