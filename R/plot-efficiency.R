# The POP Centre of Excellence takes an efficiency above this as acceptable.
acceptable_efficiency <- 0.8

# POP's factors, each indented below the product that it is part of.
factor_labels <- c(
  Global = "Global efficiency",
  Parallel = "Parallel efficiency", Load.Balance = "    Load balance",
  Communication = "    Communication", Serialisation = "        Serialisation",
  Transfer = "        Transfer", Threads = "Threads", Hybrid = "Hybrid efficiency",
  Computation = "Computation scaling", Instructions = "    Instructions",
  IPC = "    Instructions per cycle", Frequency = "    Clock frequency"
)

plot_efficiency <- function(x) {
  efficiency <- prof_efficiency(x)
  is_split <- !is.na(efficiency$Serialisation)
  is_threaded <- isTRUE(efficiency$Threads < 1)
  labels <- factor_labels[c(
    "Parallel", "Load.Balance", "Communication", if (is_split) c("Serialisation", "Transfer"),
    if (is_threaded) c("Threads", "Hybrid")
  )]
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
      if (is_threaded) "Hybrid efficiency is parallel efficiency times that of the threads.",
      "80% (dashed) is commonly taken as acceptable.", notes_of(efficiency)
    )) +
    theme_prof(grid = "x") +
    indented_labels()
}

label_percent <- function(shares, accuracy = 1) {
  scales::percent(shares, accuracy = accuracy)
}
