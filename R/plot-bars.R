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
