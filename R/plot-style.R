# What all plots share: the theme, titles and captions.

other_label <- "other"
ink <- "grey15"

# Rectangles that abut overlap by this share of their width, or rounding leaves white lines.
seam <- 0.01

theme_prof <- function(grid = c("x", "y")) {
  blank <- ggplot2::element_blank()
  line <- ggplot2::element_line(colour = "grey90", linewidth = 0.3)
  ggplot2::theme_minimal(base_size = 11) + ggplot2::theme(
    plot.background = ggplot2::element_rect(fill = "white", colour = NA),
    plot.title = ggplot2::element_text(face = "bold", size = 12),
    plot.subtitle = ggplot2::element_text(size = 9.5, colour = "grey30"),
    plot.caption = ggplot2::element_text(size = 8, colour = "grey30", hjust = 0),
    plot.title.position = "plot",
    plot.caption.position = "plot",
    plot.margin = ggplot2::margin(8, 16, 8, 8),
    panel.grid.minor = blank,
    panel.grid.major.x = if ("x" %in% grid) line else blank,
    panel.grid.major.y = if ("y" %in% grid) line else blank,
    axis.title = ggplot2::element_text(size = 10),
    legend.title = ggplot2::element_text(size = 10),
    legend.key.size = ggplot2::unit(11, "pt")
  )
}

# One line that says which run, and which part of it, a plot shows.
run_subtitle <- function(x) {
  metadata <- stored_model(x)$metadata
  processes <- metadata$processes
  window <- c(from = metadata[["from"]], to = metadata[["to"]])
  window <- window[is.finite(window)]
  ranks <- metadata[["ranks"]]
  parts <- c(
    if (length(metadata$file) == 1) shorten_middle(basename(as.character(metadata$file)), 40),
    if (!is.na(processes)) counted(processes, "process", "processes"),
    if (length(ranks) > 0) paste("only", format_ranks(ranks, 3)),
    if (length(window) > 0) paste(names(window), label_ticks(window, "seconds"), collapse = " ")
  )
  paste(parts[!is.na(parts)], collapse = ", ")
}

has_threads <- function(x) {
  max(x[["Thread"]], 0, na.rm = TRUE) > 0
}

summed_over <- function(x) if (has_threads(x)) "summed over threads" else "summed over ranks"

summed_axis <- function(what, x) paste0(what, ", ", summed_over(x))

# The default width fits a plot that is 7 inches wide.
caption_of <- function(..., width = 105) {
  notes <- unique(c(...))
  if (length(notes) > 0) paste(strwrap(paste(notes, collapse = " "), width), collapse = "\n")
}

notes_of <- function(result) {
  attr(result, "Metadata")$notes
}

run_labels <- function(x, title, notes = NULL, width = 105) {
  # An analysis of a damaged file has the same remark among its notes, and it is shown once.
  damage <- if (nrow(prof_problems(x)) > 0) {
    c(damage_remark(stored_model(x))$Message, "The file has problems: see prof_problems().")[1]
  }
  caption <- caption_of(notes, damage, width = width)
  ggplot2::labs(title = title, subtitle = run_subtitle(x), caption = caption)
}

# For a result that is known to be empty. One that is unknown is an error.
empty_plot <- function(data, text) {
  ggplot2::ggplot(data) +
    ggplot2::annotate("text", x = 0, y = 0, label = text, colour = "grey30") +
    ggplot2::scale_x_continuous(NULL, breaks = NULL) +
    ggplot2::scale_y_continuous(NULL, breaks = NULL) +
    theme_prof(grid = NULL)
}

indented_labels <- function() ggplot2::theme(axis.text.y = ggplot2::element_text(hjust = 0))
