# The timeline. Lanes stand at y = 0, 1, 2 and so on, so with one thread each, y is the rank.

most_lanes <- 128

plot_timeline <- function(x, ranks = NULL, from = NULL, to = NULL, critical_path = FALSE,
                          waits = FALSE, max_messages = 200, resolution = 800, top = 12,
                          colours = NULL) {
  need_trace(stored_model(x), "when each call was made")
  check_number(from, allow_null = TRUE)
  check_number(to, allow_null = TRUE)
  check_flag(critical_path)
  check_flag(waits)
  check_number(max_messages)
  check_count(resolution)
  check_count(top)
  palette <- routine_palette(x, colours)
  view <- timeline_view(x, ranks, from, to, resolution)
  if (is.null(view)) {
    return(empty_plot(data.frame(), "No states") + run_labels(x, "Timeline"))
  }
  closed <- if (view$reduced) timeline_cells(x, view, palette) else timeline_states(x, view)
  open <- open_states(x, view)
  # A single state shows however short it is, so none is too rare to name.
  routines <- fold_routines(
    c(closed$Routine, open$Routine), c(closed$Time, open$End - open$Start), palette, top,
    least_share = if (view$reduced) 0.001 else 0
  )
  closed$Routine <- routines[seq_len(nrow(closed))]
  open$Routine <- routines[nrow(closed) + seq_len(nrow(open))]
  if (view$reduced) {
    closed <- stack_cells(closed, view)
  }
  parts <- list(
    state_layers(closed, open, view, palette),
    if (!view$reduced) short_state_ticks(closed, view, palette),
    if (waits) wait_marks(x, view),
    message_arrows(x, view, max_messages),
    if (critical_path) path_marks(x, view)
  )
  ggplot2::ggplot(closed) +
    lapply(parts, `[[`, "layers") +
    routine_fill(levels(routines), palette) +
    mark_scale(waits, critical_path) +
    timeline_axes(view) +
    run_labels(x, "Timeline", unlist(lapply(parts, `[[`, "notes")))
}

# The window, the lanes, and whether the states in them must be reduced to cells. `NULL` if
# there is no time to show.
timeline_view <- function(x, ranks, from, to, resolution) {
  asked <- c(max(from, -Inf), min(to, Inf))
  if (asked[1] >= asked[2]) {
    abort_mpiprof("`from` must be before `to`.", "argument")
  }
  found <- survey_lanes(x, asked)
  lanes <- arrange_lanes(found, ranks_in_view(x, found$Rank, ranks), is.null(ranks))
  window <- timeline_window(found, asked)
  if (is.null(window) || nrow(lanes) == 0) {
    return(NULL)
  }
  band <- if (nrow(lanes) > most_lanes) ceiling(nrow(lanes) / (most_lanes / 2)) else 1
  list(
    from = window[1], to = window[2], lanes = lanes, band = band,
    # Gaps between many lanes would only flicker.
    half_lane = if (nrow(lanes) > 32) 0.5 else 0.42,
    deepest = max(0, x$Depth, na.rm = TRUE), unstarted = sum(is.na(x$Start)),
    reduced = band > 1 || any(lanes$In.View > resolution),
    # More cells than this are slow to draw, and too small to see.
    columns = min(resolution, 32000 %/% ceiling(nrow(lanes) / band))
  )
}

timeline_window <- function(lanes, asked) {
  instants <- c(lanes$Earliest, lanes$Latest)
  if (!any(is.finite(instants))) {
    return(NULL)
  }
  whole <- range(instants, finite = TRUE)
  if (asked[1] > whole[2] || asked[2] < whole[1]) {
    span <- paste(label_values(whole, "seconds"), collapse = " to ")
    abort_mpiprof(
      sprintf("`from` and `to` are seconds, and must overlap the trace: %s.", span), "argument"
    )
  }
  window <- ifelse(is.finite(asked), asked, whole)
  if (window[1] < window[2]) window else window + c(-1e-6, 1e-6)
}

# A rank without states keeps an empty lane, since its silence may be the story.
arrange_lanes <- function(found, ranks, with_unknown) {
  lanes <- found[c("Rank", "Thread", "First", "Count", "In.View")]
  lanes <- lanes[lanes$Rank %in% ranks | (with_unknown & is.na(lanes$Rank)), ]
  silent <- setdiff(ranks, lanes$Rank)
  none <- integer(length(silent))
  lanes <- rbind(
    lanes, data.frame(Rank = silent, Thread = none, First = none + 1L, Count = none, In.View = none)
  )
  lanes <- lanes[order(lanes$Rank, lanes$Thread), ]
  lanes$Lane <- seq_len(nrow(lanes)) - 1L
  lanes
}

# `NA` for a rank that is not shown. Without a thread, the rank's first lane.
lane_of <- function(view, rank, thread = NA) {
  lanes <- view$lanes
  key <- function(rank, thread) {
    match(rank, lanes$Rank) * (nrow(lanes) + 1) + match(thread, lanes$Thread)
  }
  lane <- match(key(rank, thread), key(lanes$Rank, lanes$Thread))
  ifelse(is.na(lane), match(rank, lanes$Rank), lane) - 1L
}

timeline_axes <- function(view) {
  lanes <- view$lanes
  threaded <- anyDuplicated(lanes$Rank) > 0
  labels <- ifelse(is.na(lanes$Rank), "?", lanes$Rank)
  if (threaded) {
    labels <- paste0(labels, ":", lanes$Thread)
  }
  # Of many lanes, label those where a rank begins, if there are enough such.
  starts <- if (nrow(lanes) > 24 && length(unique(lanes$Rank)) > 3) {
    lanes$Lane[!duplicated(lanes$Rank)]
  } else {
    lanes$Lane
  }
  breaks <- starts[rank_breaks(length(starts), 24) + 1]
  list(
    unit_scale(ggplot2::scale_x_continuous, "Time", "seconds"),
    ggplot2::scale_y_reverse(
      if (threaded) "Rank:thread" else "Rank", breaks = breaks, labels = labels[breaks + 1],
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ),
    ggplot2::coord_cartesian(c(view$from, view$to), c(nrow(lanes) - 0.5, -0.5), expand = FALSE),
    theme_prof(grid = if (!view$reduced) "y"),
    ggplot2::theme(
      axis.ticks.x = ggplot2::element_line(colour = "grey50", linewidth = 0.3),
      axis.line.x = ggplot2::element_line(colour = "grey50", linewidth = 0.3),
      legend.spacing.y = ggplot2::unit(2, "pt")
    )
  )
}

survey_lanes <- function(x, window) {
  window <- list(from = window[1], to = window[2])
  native(.Call(wrap__timeline_lanes, list(states = x), window, native_settings()))
}
