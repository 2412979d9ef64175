# Tables and bars that several views share.

# Adds up `columns` within each combination of `keys`. A sum is unknown if all its parts are.
sum_columns <- function(data, keys, columns) {
  data <- as.list(data)
  ids <- do.call(group_ids, unname(data[keys]))
  first <- !duplicated(ids)
  list2DF(c(lapply(data[keys], `[`, first), lapply(data[columns], sum_known_by, ids)))
}

# Keeps the first `top` rows and adds up `columns` of the rest in one. `Label` becomes a factor
# that runs down the plot.
fold_rows <- function(data, columns, top) {
  data <- list2DF(as.list(data))
  if (nrow(data) > top) {
    rest <- data[-seq_len(top), ]
    data <- data[c(seq_len(top), NA), ]
    data[top + 1, columns] <- lapply(rest[columns], sum, na.rm = TRUE)
    data$Routine[top + 1] <- other_label
    data$Label[top + 1] <- sprintf("%s (%s)", other_label, label_values(nrow(rest), "count"))
  }
  labels <- make.unique(data$Label, sep = " #")
  data$Label <- factor(labels, rev(labels))
  rownames(data) <- NULL
  data
}

# Horizontal bars, one for each `Label`, with their values written beside them.
labelled_bars <- function(data, column, unit, axis, text = label_values(data[[column]], unit)) {
  ggplot2::ggplot(data, ggplot2::aes(.data[[column]], .data$Label)) +
    ggplot2::geom_col(width = bar_width(data), orientation = "y", fill = data$Colour) +
    value_labels(text) +
    bar_axes(axis, unit)
}

# A bar of seconds for each of the `top` largest `Label`s and one for the rest, split by the
# column `part` into the colours of `palette`.
stacked_bars <- function(sums, part, palette, axis, top) {
  totals <- sum_columns(sums, "Label", "Time")
  labels <- totals$Label[order(-totals$Time)]
  if (length(labels) > top) {
    other <- sprintf("%s (%s)", other_label, label_values(length(labels) - top, "count"))
    labels <- c(labels[seq_len(top)], other)
    sums$Label[!sums$Label %in% labels] <- other
  }
  sums$Label <- factor(sums$Label, rev(labels))
  split_bars(sums, part, palette, axis)
}

# As above, in the order of the factor `Label`.
split_bars <- function(sums, part, palette, axis) {
  sums[[part]] <- factor(sums[[part]], names(palette))
  bars <- sum_columns(sums, c("Label", part), "Time")
  totals <- sum_columns(bars, "Label", "Time")
  ggplot2::ggplot(bars, ggplot2::aes(.data$Time, .data$Label)) +
    ggplot2::geom_col(
      ggplot2::aes(fill = .data[[part]]),
      width = bar_width(bars), orientation = "y",
      position = ggplot2::position_stack(reverse = TRUE)
    ) +
    value_labels(label_values(totals$Time, "seconds"), data = totals) +
    ggplot2::scale_fill_manual(
      NULL, values = palette, limits = intersect(names(palette), bars[[part]]),
      guide = ggplot2::guide_legend(ncol = if (max(nchar(names(palette))) > 10) 3 else 4)
    ) +
    bar_axes(axis, "seconds") +
    ggplot2::theme(legend.position = "bottom", legend.justification = "right")
}

# One or two bars would otherwise fill the panel.
bar_width <- function(data) {
  min(0.7, 0.17 * nlevels(data$Label))
}

value_labels <- function(text, ...) {
  ggplot2::geom_text(label = paste0(" ", text), hjust = 0, size = 3, colour = ink, ...)
}

bar_axes <- function(axis, unit) {
  list(
    unit_scale(ggplot2::scale_x_continuous, axis, unit, expand = ggplot2::expansion(c(0, 0.18))),
    ggplot2::labs(y = NULL),
    ggplot2::coord_cartesian(clip = "off"),
    theme_prof(grid = "x")
  )
}

# Adds `Low` and `High`, which pile up the shares of each `stack` in the order of `layer`.
pile_up <- function(data, column, stack, layer) {
  rows <- order(stack, layer)
  data <- data[rows, , drop = FALSE]
  first <- !duplicated(stack[rows])
  before <- cumsum(data[[column]]) - data[[column]]
  data$Low <- before - before[first][cumsum(first)]
  data$High <- data$Low + data[[column]]
  rownames(data) <- NULL
  data
}

# Rows whose value is unknown are left out of a plot, and never drawn as 0.
unknown_note <- function(routines, values, metric) {
  unknown <- unique(routines[is.na(values)])
  if (length(unknown) == 0) {
    return(NULL)
  }
  listed <- c(
    routine_labels(utils::head(unknown, 4)),
    if (length(unknown) > 4) sprintf("and %d more", length(unknown) - 4)
  )
  sprintf("Left out, with no record of %s: %s.", tolower(metric$title), toString(listed))
}

require_recorded <- function(values, metric) {
  if (anyNA(values) && !any(values > 0, na.rm = TRUE)) {
    abort_mpiprof(
      sprintf("This file does not record the %s to plot. Try another `metric`.",
              tolower(metric$title)),
      "missing"
    )
  }
}
