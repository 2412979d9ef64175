plot_efficiency <- function(x) {
  efficiency <- prof_efficiency(x)
  acceptable_efficiency <- threshold("healthy")
  always <- c("Parallel", "Load.Balance", "Communication")
  shown <- intersect(pop_tree$Factor, c(always, telling_factors(efficiency)))
  labels <- stats::setNames(indented_factors(shown), shown)
  bars <- data.frame(
    Metric = names(labels), Label = factor(unname(labels), rev(labels)),
    Efficiency = unlist(efficiency[names(labels)], use.names = FALSE)
  )
  known <- !is.na(bars$Efficiency)
  text <- ifelse(known, label_percent(bars$Efficiency, 0.1), "not recorded")
  colours <- ifelse(bars$Efficiency[known] >= acceptable_efficiency, "#0072B2", "#D55E00")
  ggplot2::ggplot(bars, ggplot2::aes(.data$Efficiency, .data$Label)) +
    ggplot2::geom_col(data = bars[known, ], width = 0.6, orientation = "y", fill = colours) +
    ggplot2::geom_vline(xintercept = acceptable_efficiency, linetype = "dashed", colour = ink) +
    value_labels(text, mapping = ggplot2::aes(x = 1.01)) +
    ggplot2::scale_x_continuous(
      NULL, breaks = 0:5 / 5, labels = label_percent, expand = ggplot2::expansion(c(0, 0.2))
    ) +
    ggplot2::scale_y_discrete(NULL, limits = levels(bars$Label)) +
    ggplot2::expand_limits(x = 0) +
    run_labels(x, "Efficiency", c(
      "Each figure is the product of those indented below it.",
      "80% (dashed) is commonly taken as acceptable.", notes_of(efficiency)
    )) +
    theme_prof(grid = "x") +
    indented_labels()
}

label_percent <- function(shares, accuracy = 1) {
  scales::percent(shares, accuracy = accuracy)
}
