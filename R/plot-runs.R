# Several runs: a comparison of two, and a scaling study.

plot_compare <- function(x, top) {
  check_count(top)
  require_columns(x, c("Routine", "Before", "After", "Change"), "prof_compare")
  by <- if (!is.null(x$Line)) "call site" else if (!is.null(x$Path)) "call path" else "routine"
  unknown <- unknown_note(x$Routine, x$Change, metrics$time)
  titles <- ggplot2::labs(
    title = paste("Change in time by", by),
    subtitle = with_first_verdict(
      sprintf("%s per process in all", label_change(sum(x$Change, na.rm = TRUE))), x
    ),
    caption = caption_of(notes_of(x), unknown)
  )
  rows <- list2DF(as.list(x))[order(-abs(x$Change), na.last = NA), ]
  if (nrow(rows) == 0) {
    return(empty_plot(rows, "Nothing to compare") + titles)
  }
  rows$Label <- if (by == "call site") site_labels(rows) else shorten_routines(rows$Routine, 36)
  named <- seq_len(min(top, nrow(rows)))
  if (by == "call path") rows$Label[named] <- path_labels(rows$Path[named], least_callers = 1)
  bars <- fold_rows(rows, c("Before", "After", "Change"), top)
  ggplot2::ggplot(bars, ggplot2::aes(.data$Change, .data$Label)) +
    ggplot2::geom_col(
      width = bar_width(bars), orientation = "y",
      fill = ifelse(bars$Change > 0, "#D55E00", "#0072B2")
    ) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    value_labels(label_change(bars$Change), mapping = ggplot2::aes(x = pmax(.data$Change, 0))) +
    unit_scale(
      ggplot2::scale_x_continuous, "After minus before, per process (left is faster)", "seconds",
      expand = ggplot2::expansion(c(0.04, 0.2))
    ) +
    ggplot2::labs(y = NULL) +
    ggplot2::coord_cartesian(clip = "off") +
    titles +
    theme_prof(grid = "x")
}

with_first_verdict <- function(subtitle, x) {
  verdict <- caption_of(utils::head(attr(x, "Metadata")$verdict, 1), width = 95)
  paste(c(subtitle, verdict), collapse = "\n")
}

label_change <- function(seconds) {
  paste0(ifelse(seconds > 0, "+", ""), label_values(seconds, "seconds"))
}

plot_scaling <- function(x, type) {
  require_columns(
    x, c("Processes", "Runs", "Time", "Min", "Max", "Speedup", "Efficiency"), "prof_scaling"
  )
  weak <- identical(attr(x, "Metadata")$scaling, "weak")
  if (is.null(type)) {
    type <- if (weak) "efficiency" else "speedup"
  }
  check_choice(type, c("speedup", "efficiency", "time", "factors"))
  subtitle <- with_first_verdict(if (weak) "Weak scaling" else "Strong scaling", x)
  if (type == "factors") {
    return(plot_factors(x) + ggplot2::labs(subtitle = subtitle))
  }
  column <- c(speedup = "Speedup", efficiency = "Efficiency", time = "Time")[[type]]
  name <- c(speedup = "Speed-up", efficiency = "Efficiency", time = "Time")[[type]]
  titles <- ggplot2::labs(
    title = paste(name, "against processes"),
    subtitle = subtitle,
    caption = caption_of(
      "The dashed line is the ideal.",
      if (any(x$Runs > 1)) "Points are medians, and bars span the repeats.", notes_of(x)
    )
  )
  points <- scaling_points(x, column)
  if (nrow(points) == 0) {
    return(empty_plot(points, "No runs") + titles)
  }
  lines <- list(
    ggplot2::geom_line(ggplot2::aes(y = .data$Ideal), linetype = "dashed", colour = "grey40"),
    ggplot2::geom_line(colour = "#0072B2", linewidth = 0.7)
  )
  ggplot2::ggplot(points, ggplot2::aes(.data$Processes, .data[[column]])) +
    lines[nrow(points) > 1] +
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$Low, ymax = .data$High), colour = "#0072B2") +
    ggplot2::geom_point(colour = "#0072B2", size = 2) +
    ggplot2::scale_x_log10(
      "Processes", breaks = points$Processes, labels = label_values(points$Processes, "count"),
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    scaling_axis(type, name) +
    titles +
    theme_prof()
}

# The table of factors that POP's reports open with.
plot_factors <- function(x) {
  require_columns(x, "Global", "prof_scaling")
  factors <- factor_matrix(x)
  titles <- ggplot2::labs(
    title = "POP's factors against processes",
    caption = caption_of("Each factor is the product of those indented below it.", notes_of(x))
  )
  if (is.null(factors)) {
    return(empty_plot(data.frame(), "Not recorded") + titles)
  }
  labels <- unname(factor_labels[rownames(factors)])
  cells <- data.frame(
    Factor = rownames(factors), Label = factor(labels, rev(labels)),
    Processes = rep(x$Processes, each = nrow(factors)), Efficiency = c(factors)
  )
  ggplot2::ggplot(cells, ggplot2::aes(factor(.data$Processes), .data$Label)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$Efficiency), colour = "white", linewidth = 1) +
    ggplot2::geom_text(
      label = ifelse(is.na(cells$Efficiency), "", label_percent(cells$Efficiency)), size = 3.2
    ) +
    ggplot2::scale_fill_gradientn(
      colours = c("#F0883C", "#FBE3CF", "#F7F7F7", "#A6CDEC"),
      values = c(0, 0.5, 0.6, 1), limits = c(0.5, 1), oob = scales::squish, na.value = "white",
      guide = "none"
    ) +
    ggplot2::labs(x = "Processes", y = NULL) +
    titles +
    theme_prof(grid = NULL) +
    indented_labels()
}

# Adds the ideal and the range of the repeats, in the terms of `column`.
scaling_points <- function(x, column) {
  points <- list2DF(as.list(x))[!is.na(x[[column]]), ]
  if (column == "Time") {
    points$Ideal <- points$Time * points$Efficiency
    points$Low <- points$Min
    points$High <- points$Max
  } else {
    points$Ideal <- points[[column]] / points$Efficiency
    points$Low <- points[[column]] * points$Time / points$Max
    points$High <- points[[column]] * points$Time / points$Min
  }
  points
}

scaling_axis <- function(type, name) {
  switch(type,
    speedup = ggplot2::scale_y_log10(
      name, breaks = scales::breaks_log(6, base = 2),
      labels = function(breaks) label_values(breaks, "count")
    ),
    efficiency = ggplot2::scale_y_continuous(name, labels = label_percent, limits = c(0, NA)),
    time = unit_scale(ggplot2::scale_y_continuous, name, "seconds", limits = c(0, NA))
  )
}

require_columns <- function(x, columns, maker) {
  lost <- setdiff(columns, names(x))
  if (length(lost) > 0) {
    abort_mpiprof(
      sprintf("The plot needs the column `%s` that %s() returned.", lost[1], maker), "modified"
    )
  }
}
