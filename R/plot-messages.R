# Who sends to whom, and how much at a time.

most_matrix_cells <- 128

plot_matrix <- function(x, metric = NULL, ranks = NULL) {
  pairs <- prof_matrix(x)
  metric <- message_metric(metric, pairs, c("bytes", "messages"))
  column <- metric$column
  shown <- ranks_in_view(x, c(pairs$From, pairs$To), ranks)
  size <- max(1, ceiling(length(shown) / most_matrix_cells))
  unplaced <- sum(is.na(pairs$From) | is.na(pairs$To))
  notes <- c(notes_of(pairs), if (unplaced > 0) "Messages with an unknown peer are left out.")
  pairs <- pairs[pairs$From %in% shown & pairs$To %in% shown, ]
  # A square panel leaves the caption less room.
  titles <- run_labels(x, paste(metric$title, "between ranks"), width = 72, c(
    notes,
    if (size > 1) sprintf("Each cell adds up a block of up to %d by %d ranks.", size, size),
    if (anyNA(pairs[[column]])) "Grey cells communicated, but the amount is not recorded."
  ))
  if (nrow(pairs) == 0) {
    return(empty_plot(pairs, "No point-to-point messages") + titles)
  }
  cells <- matrix_cells(pairs, column, shown, size)
  edges <- c(-0.5, ceiling(length(shown) / size) * size - 0.5) + c(-1, 1) * length(shown) / 100
  half <- 0.5 + seam * size / 2
  ggplot2::ggplot(cells) +
    ggplot2::geom_rect(ggplot2::aes(
      xmin = .data$Column - half, xmax = .data$Column + size - 1 + half,
      ymin = .data$Row - half, ymax = .data$Row + size - 1 + half, fill = .data[[column]]
    )) +
    matrix_fill(cells[[column]], metric) +
    rank_scale(ggplot2::scale_x_continuous, "Receiver", shown, most = 12) +
    rank_scale(ggplot2::scale_y_reverse, "Sender", shown, most = 12) +
    ggplot2::coord_fixed(xlim = edges, ylim = rev(edges), expand = FALSE) +
    titles +
    theme_prof(grid = NULL) +
    ggplot2::theme(
      panel.border = ggplot2::element_rect(fill = NA, colour = "grey70"),
      legend.title = ggplot2::element_text(margin = ggplot2::margin(b = 8)),
      legend.key.height = ggplot2::unit(22, "pt")
    )
}

matrix_cells <- function(pairs, column, ranks, size) {
  pairs$Row <- (match(pairs$From, ranks) - 1) %/% size * size
  pairs$Column <- (match(pairs$To, ranks) - 1) %/% size * size
  cells <- sum_columns(pairs, c("Row", "Column"), column)
  cbind(From = ranks[cells$Row + 1], To = ranks[cells$Column + 1], cells)
}

# The scale starts at 0, so that nearly equal pairs look nearly equal.
matrix_fill <- function(values, metric) {
  ggplot2::scale_fill_viridis_c(
    metric$title,
    direction = -1, end = 0.95, limits = c(0, max(1, values, na.rm = TRUE)),
    na.value = other_colour,
    breaks = function(limits) unit_breaks(limits, metric$unit, 4),
    labels = function(breaks) label_ticks(breaks, metric$unit)
  )
}

plot_sizes <- function(x, metric = NULL) {
  bins <- prof_sizes(x)
  metric <- message_metric(metric, bins, c("messages", "bytes"))
  unknown <- is.na(bins[[metric$column]])
  titles <- run_labels(x, paste(metric$title, "by message size"), c(
    notes_of(bins),
    if (any(unknown)) sprintf("Left out: %s with no record.", counted(sum(unknown), "size range"))
  ))
  bins <- bins[!unknown, ]
  if (nrow(bins) == 0) {
    return(empty_plot(bins, "No messages") + titles)
  }
  bins$Label <- size_labels(bins$Lower, bins$Upper)
  bins <- fold_rows(bins, metric$column, nrow(bins))
  bins$Colour <- "#0072B2"
  text <- label_values(bins[[metric$column]], metric$unit)
  if (metric$column == "Messages") {
    bounded <- which(bins$Messages.Max > bins$Messages)
    text[bounded] <- paste(text[bounded], "to", label_values(bins$Messages.Max[bounded], "count"))
  }
  labelled_bars(bins, metric$column, metric$unit, metric$title, text) + titles
}

size_labels <- function(lower, upper) {
  # Limits are inclusive, but 1,025 B would round to a size that is in the bin below.
  from <- ifelse(lower > 0, paste(">", label_values(lower - 1, "bytes")), "0 B")
  to <- label_values(upper, "bytes")
  ifelse(lower == upper, to, ifelse(is.infinite(upper), from, paste(from, "to", to)))
}

# By default, the first of `choices` that the file records.
message_metric <- function(metric, data, choices) {
  known <- list(messages = metrics$messages, bytes = replace(metrics$bytes, "column", "Bytes"))
  if (is.null(metric)) {
    values <- data[[known[[choices[1]]]$column]]
    metric <- choices[1 + (anyNA(values) && !any(values > 0, na.rm = TRUE))]
  }
  check_choice(metric, choices)
  require_recorded(data[[known[[metric]]$column]], known[[metric]])
  known[[metric]]
}
