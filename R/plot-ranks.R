# A stacked bar for each rank.

# Narrower bars than this many would fall between pixels.
most_rank_bars <- 256

plot_ranks <- function(x, metric = "mpi", ranks = NULL, top = 10, colours = NULL,
                       span = "measured") {
  check_choice(metric, c("mpi", "time", "calls", "bytes"))
  check_count(top)
  check_colours(colours)
  check_span(span)
  if (metric == "mpi") {
    plot_mpi_share(x, ranks)
  } else {
    plot_rank_routines(x, metrics[[metric]], ranks, top, colours, span)
  }
}

plot_mpi_share <- function(x, ranks) {
  times <- prof_ranks(x)
  shown <- ranks_in_view(x, times$Rank, ranks)
  need_mpi_calls(!all(is.na(times$MPI.Time)), stored_model(x))
  colours <- c(Application = "#0072B2", MPI = "#E69F00", Profiler = other_colour)
  overhead <- replace(times$Profiler.Time, times$Profiler.Time %in% 0, NA)
  parts <- data.frame(
    Rank = rep(times$Rank, 3),
    Part = factor(rep(names(colours), each = nrow(times)), names(colours)),
    Time = c(times$Useful.Time, times$MPI.Time, overhead)
  )
  parts <- parts[parts$Rank %in% shown & !is.na(parts$Time), ]
  unknown <- length(setdiff(shown, parts$Rank))
  notes <- c(
    if (length(notes_of(times)) == 0) "Time in MPI_Init and MPI_Finalize is left out.",
    notes_of(times),
    if (unknown > 0) sprintf("No times are recorded for %s.", counted(unknown, "rank"))
  )
  rank_bars(parts, "Part", metrics$time, shown) +
    ggplot2::scale_fill_manual(NULL, values = colours) +
    run_labels(x, "Application and MPI time by rank", c(notes, rank_group_note(shown)))
}

plot_rank_routines <- function(x, metric, ranks, top, colours, span) {
  column <- metric$column
  x <- with_analyses(x, c("rank_routines", "routines"))
  rows <- analyse(x, stored_model(x), "rank_routines")$rank_routines
  unplaced <- is.na(rows$Rank)
  if (length(unplaced) > 0 && all(unplaced)) {
    abort_mpiprof(
      paste("This file does not break routines down by rank.",
            "A verbose mpiP report, a TAU profile or a trace does."),
      "missing"
    )
  }
  require_recorded(rows[[column]], metric)
  shown <- ranks_in_view(x, rows$Rank, ranks)
  left_out <- sum(rows[[column]][unplaced], na.rm = TRUE)
  totals <- quiet_analysis(prof_routines(x))
  rows$Paradigm <- totals$Paradigm[match(rows$Routine, totals$Routine)]
  measured <- measured_rows(take_rows(rows, rows$Rank %in% shown), metric, span)
  notes <- c(
    measured$note, notes_of(totals),
    unknown_note(rows$Routine, rows[[column]], metric),
    if (left_out > 0) {
      sprintf("Left out: %s that the file gives for no rank.", label_values(left_out, metric$unit))
    },
    if (has_threads(x)) "A rank's threads are added up.",
    rank_group_note(shown)
  )
  rows <- take_rows(measured$rows, measured$rows[[column]] > 0)
  palette <- routine_palette(x, colours)
  rows$Routine <- fold_routines(rows$Routine, rows[[column]], palette, top)
  rank_bars(sum_columns(rows, c("Rank", "Routine"), column), "Routine", metric, shown) +
    routine_fill(levels(rows$Routine), palette) +
    run_labels(x, paste(metric$title, "by rank and routine"), notes)
}

ranks_per_bar <- function(ranks) {
  ceiling(length(ranks) / most_rank_bars)
}

rank_group_note <- function(ranks) {
  if (ranks_per_bar(ranks) > 1) {
    sprintf(
      "Each bar is the mean of up to %d ranks. Lines show the range of their bottom segment.",
      ranks_per_bar(ranks)
    )
  }
}

rank_bars <- function(data, fill, metric, ranks) {
  if (nrow(data) == 0) {
    return(empty_plot(data, "None recorded"))
  }
  column <- metric$column
  size <- ranks_per_bar(ranks)
  data$First <- (match(data$Rank, ranks) - 1) %/% size * size
  extremes <- if (size > 1) extreme_lines(data[as.integer(data[[fill]]) == 1, ], column, ranks)
  bars <- sum_columns(data, c("First", fill), column)
  bars$Rank <- ranks[bars$First + 1]
  bars$Ranks <- pmin(size, length(ranks) - bars$First)
  bars[[column]] <- bars[[column]] / bars$Ranks
  bars <- pile_up(bars, column, bars$First, bars[[fill]])
  half <- if (length(ranks) > 64) 0.5 + seam * size else 0.4
  ggplot2::ggplot(bars) +
    ggplot2::geom_rect(ggplot2::aes(
      xmin = .data$First - half, xmax = .data$First + .data$Ranks - 1 + half,
      ymin = .data$Low, ymax = .data$High, fill = .data[[fill]]
    )) +
    extremes +
    rank_scale(ggplot2::scale_x_continuous, "Rank", ranks, expand = ggplot2::expansion(0.01)) +
    ggplot2::expand_limits(x = c(-0.5, length(ranks) - 0.5)) +
    unit_scale(
      ggplot2::scale_y_continuous, metric$title, metric$unit,
      expand = ggplot2::expansion(c(0, 0.04))
    ) +
    theme_prof(grid = "y")
}

# A mean alone would hide the one rank that holds the others up.
extreme_lines <- function(data, column, ranks) {
  size <- ranks_per_bar(ranks)
  values <- numeric(length(ranks))
  values[match(data$Rank, ranks)] <- data[[column]]
  bar <- (seq_along(ranks) - 1) %/% size
  ranges <- vapply(split(values, bar), range, numeric(2))
  lines <- data.frame(
    Middle = rep(unique(bar) * size + (size - 1) / 2, each = 2), Side = c("lowest", "highest"),
    Value = as.vector(ranges)
  )
  ggplot2::geom_step(
    ggplot2::aes(.data$Middle, .data$Value, group = .data$Side), lines,
    direction = "mid", colour = ink, linewidth = 0.25
  )
}
