# The main loop, iteration by iteration.

most_iteration_bars <- 400

iteration_colours <- c(
  Computing = "#0072B2", "Load imbalance" = "#F0883C", Communication = "#8A8A8A"
)

plot_iterations <- function(x, metric = "time", marker = NULL) {
  check_choice(metric, c("time", "rank"))
  iterations <- prof_iterations(x, marker)
  title <- c(time = "Time by iteration", rank = "Slowest rank by iteration")[[metric]]
  if (nrow(iterations) == 0) {
    return(empty_plot(iterations, "No loop found") + run_labels(x, title, notes_of(iterations)))
  }
  drawn <- if (metric == "time") iteration_bars(iterations) else slowest_ranks(x, iterations)
  phase_starts <- iterations$Iteration[!duplicated(iterations$Phase)][-1]
  drawn$plot +
    ggplot2::geom_vline(xintercept = phase_starts - 0.5, linetype = "dashed", colour = ink) +
    unit_scale(ggplot2::scale_x_continuous, "Iteration", "count", expand = c(0, 0.5)) +
    run_labels(x, title, c(
      drawn$notes, if (length(phase_starts) > 0) "Dashed lines separate phases.",
      notes_of(iterations)
    )) +
    theme_prof(grid = "y") +
    ggplot2::theme(legend.position = "bottom")
}

# Each iteration's time, split as its efficiencies split it.
iteration_bars <- function(iterations) {
  size <- ceiling(nrow(iterations) / most_iteration_bars)
  bar <- (seq_len(nrow(iterations)) - 1) %/% size + 1
  useful <- pmax(iterations$Time * iterations$Parallel, 0, na.rm = TRUE)
  busiest <- pmin(pmax(useful / iterations$Load.Balance, useful, na.rm = TRUE), iterations$Time)
  times <- list(useful, pmax(busiest - useful, 0), iterations$Time - busiest)
  edges <- data.frame(First = iterations$Iteration[!duplicated(bar)], Count = tabulate(bar))
  bars <- cbind(
    take_rows(edges, rep(seq_len(nrow(edges)), 3)),
    Part = factor(rep(names(iteration_colours), each = nrow(edges)), names(iteration_colours)),
    Time = unlist(lapply(times, sum_by, bar)) / edges$Count
  )
  # A mean alone would hide the one iteration that writes a checkpoint.
  edges$Longest <- vapply(split(iterations$Time, bar), max, numeric(1))
  half <- if (nrow(edges) > 64) 0.5 + seam * size else 0.42
  plot <- ggplot2::ggplot(pile_up(bars, "Time", bars$First, bars$Part)) +
    ggplot2::geom_rect(ggplot2::aes(
      xmin = .data$First - half, xmax = .data$First + .data$Count - 1 + half,
      ymin = .data$Low, ymax = .data$High, fill = .data$Part
    )) +
    ggplot2::geom_point(
      ggplot2::aes(.data$First + (.data$Count - 1) / 2, .data$Longest), edges[edges$Count > 1, ],
      size = 0.3, colour = ink
    ) +
    ggplot2::scale_fill_manual(NULL, values = iteration_colours) +
    unit_scale(
      ggplot2::scale_y_continuous, "Time", "seconds", expand = ggplot2::expansion(c(0, 0.04))
    )
  list(plot = plot, notes = c(
    "Computing is the mean rank's, and load imbalance what the busiest rank computes beyond that.",
    if (size > 1) sprintf("A bar is the mean of %d iterations, and its dot the longest.", size)
  ))
}

slowest_ranks <- function(x, iterations) {
  points <- take_rows(iterations, !is.na(iterations$Slowest.Rank))
  ranks <- ranks_in_view(x, points$Slowest.Rank, NULL)
  points$Lane <- match(points$Slowest.Rank, ranks) - 1
  # Of the points that would cover each other, the least balanced is drawn.
  points <- take_rows(points, order(points$Load.Balance))
  column <- points$Iteration %/% ceiling(nrow(iterations) / most_iteration_bars)
  points <- take_rows(points, rev(which(!duplicated(group_ids(column, points$Lane)))))
  plot <- ggplot2::ggplot(points, ggplot2::aes(.data$Iteration, .data$Lane)) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$Load.Balance), size = 1.4) +
    ggplot2::scale_colour_viridis_c(
      "Load balance", limits = c(0, 1), labels = label_percent, end = 0.95,
      guide = ggplot2::guide_colourbar(barwidth = 10)
    ) +
    ggplot2::expand_limits(y = c(0, length(ranks) - 1)) +
    rank_scale(ggplot2::scale_y_reverse, "Rank that computes longest", ranks)
  list(plot = plot, notes = "Where the load balance is near 100%, the slowest rank is chance.")
}
