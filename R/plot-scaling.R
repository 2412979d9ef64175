#' Plot a scaling study
#'
#' Draws the table of POP's factors. It can also draw speed-up, efficiency or time against the
#' number of cores, with the ideal as a dashed line.
#'
#' @param object,x The result of [prof_scaling()].
#' @param type `"factors"`, `"speedup"`, `"efficiency"` or `"time"`. The default is `"factors"`. If
#'   the files tell none, it is `"speedup"` for strong scaling and `"efficiency"` for weak scaling.
#' @param ... For `plot()`, passed to `autoplot()`, which takes no more.
#' @return A ggplot. `plot()` returns it invisibly.
#' @examples
#' plot(prof_scaling(vapply(sprintf("amdahl-%d.mpiP", c(1, 2, 4, 8)), prof_example, "")))
#' @rawNamespace S3method(ggplot2::autoplot, prof_scaling)
autoplot.prof_scaling <- function(object, type = NULL, ...) { # nolint: object_name_linter.
  draw_view(plot_scaling, object, list(type = type, ...), "The plot of a scaling study")
}

#' @rdname autoplot.prof_scaling
#' @export
plot.prof_scaling <- function(x, type = NULL, ...) {
  show_plot(autoplot(x, type = type, ...))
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
    has_factors <- !all(is.na(x[["Global"]]))
    type <- if (has_factors) "factors" else if (weak) "efficiency" else "speedup"
  }
  check_choice(type, c("speedup", "efficiency", "time", "factors"))
  subtitle <- with_first_verdict(if (weak) "Weak scaling" else "Strong scaling", x)
  if (type == "factors") {
    return(plot_factors(x) + ggplot2::labs(subtitle = subtitle))
  }
  column <- c(speedup = "Speedup", efficiency = "Efficiency", time = "Time")[[type]]
  name <- c(speedup = "Speed-up", efficiency = "Efficiency", time = "Time")[[type]]
  resource <- if (is_hybrid(x)) "Cores" else "Processes"
  titles <- ggplot2::labs(
    title = paste(name, "against", tolower(resource)),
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
  ggplot2::ggplot(points, ggplot2::aes(.data[[resource]], .data[[column]])) +
    lines[nrow(points) > 1] +
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$Low, ymax = .data$High), colour = "#0072B2") +
    ggplot2::geom_point(colour = "#0072B2", size = 2) +
    ggplot2::scale_x_log10(
      resource, breaks = points[[resource]], labels = label_values(points[[resource]], "count"),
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
    title = paste("POP's factors against", tolower(resource_title(x))),
    caption = caption_of("Each factor is the product of those indented below it.", notes_of(x))
  )
  if (is.null(factors)) {
    return(empty_plot(data.frame(), "Not recorded") + titles)
  }
  labels <- indented_factors(rownames(factors))
  cells <- data.frame(
    Factor = rownames(factors), Label = factor(labels, rev(labels)),
    Processes = rep(x$Processes, each = nrow(factors)), Efficiency = c(factors),
    Column = factor(rep(colnames(factors), each = nrow(factors)), colnames(factors))
  )
  ggplot2::ggplot(cells, ggplot2::aes(.data$Column, .data$Label)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$Efficiency), colour = "white", linewidth = 1) +
    ggplot2::geom_text(
      label = ifelse(is.na(cells$Efficiency), "", label_percent(cells$Efficiency)), size = 3.2
    ) +
    ggplot2::scale_fill_gradientn(
      colours = c("#F0883C", "#FBE3CF", "#F7F7F7", "#A6CDEC"),
      values = c(0, 0.5, 0.6, 1), limits = c(0.5, 1), oob = scales::squish, na.value = "white",
      guide = "none"
    ) +
    ggplot2::labs(x = resource_title(x), y = NULL) +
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
