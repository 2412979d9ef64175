# The timeline. Lanes stand at y = 0, 1, 2 and so on, so with one thread each, y is the rank.
# Only a culprit among many lanes takes more room than 1.

most_lanes <- 128

plot_timeline <- function(x, ranks = NULL, from = NULL, to = NULL, critical_path = FALSE,
                          waits = FALSE, max_messages = 200, resolution = 800, top = 12,
                          colours = NULL, span = "measured", finding = NULL) {
  need_trace(stored_model(x), "when each call was made")
  check_number(from, allow_null = TRUE)
  check_number(to, allow_null = TRUE)
  check_flag(critical_path)
  check_flag(waits)
  check_number(max_messages)
  check_count(resolution)
  check_count(top)
  check_span(span)
  is_plain <- all(is.null(c(ranks, from, to, colours)), missing(top), !waits, !critical_path)
  has_finding <- if (is.null(finding)) is_plain else !(is_number(finding) && finding == 0)
  x <- with_timeline_analyses(x, has_finding, waits, critical_path)
  finding <- if (has_finding) finding_to_show(x, finding)
  colouring <- if (is.null(finding)) {
    routine_colouring(x, top, colours)
  } else {
    finding_colouring(x, finding)
  }
  view <- timeline_view(x, ranks, c(max(from, -Inf), min(to, Inf)), span, resolution, colouring)
  if (is.null(view)) {
    return(empty_plot(data.frame(), "No states") + run_labels(x, "Timeline"))
  }
  boxes <- timeline_boxes(x, view, colouring)
  parts <- list(
    list(notes = c(view$notes, colouring$notes)),
    culprit_backdrop(view, colouring),
    state_layers(boxes, view, colouring$palette),
    if (!view$reduced) short_state_ticks(boxes$closed, view, colouring$palette),
    if (waits) wait_marks(x, view),
    message_arrows(x, view, max_messages),
    if (critical_path) path_marks(x, view)
  )
  ggplot2::ggplot(boxes$closed) +
    lapply(parts, `[[`, "layers") +
    colouring$scale(union(colouring$backdrop, levels(boxes$closed$Fill))) +
    mark_scale(waits, critical_path) +
    timeline_axes(view) +
    run_labels(x, "Timeline", unlist(lapply(parts, `[[`, "notes"))) +
    if (!is.null(finding)) finding_titles(x, finding)
}

with_timeline_analyses <- function(x, has_finding, waits, critical_path) {
  with_analyses(x, c(
    if (has_finding) summary_analyses(stored_model(x)), "routines",
    if (has_finding || waits) c("waits", "coverage"),
    if (critical_path) c("critical_path", "coverage")
  ))
}

# The window, the lanes, and whether the states in them must be reduced to cells. `NULL` if
# there is no time to show.
timeline_view <- function(x, ranks, asked, span, resolution, colouring) {
  if (asked[1] >= asked[2]) {
    abort_mpiprof("`from` must be before `to`.", "argument")
  }
  whole <- trace_extent(x)
  if (is.null(whole)) {
    return(NULL)
  }
  window <- timeline_window(whole, span_window(x, whole, span), asked)
  found <- survey_lanes(x, window)
  lanes <- arrange_lanes(found, ranks_in_view(x, found$Rank, ranks), is.null(ranks))
  if (nrow(lanes) == 0) {
    return(NULL)
  }
  band <- if (nrow(lanes) > most_lanes) ceiling(nrow(lanes) / (most_lanes / 2)) else 1
  list(
    from = window[1], to = window[2], lanes = place_lanes(lanes, band, colouring$culprit),
    band = band, notes = window_note(ifelse(is.finite(asked), whole, window), whole),
    # Gaps between many lanes would only flicker.
    half_lane = if (nrow(lanes) > 32) 0.5 else 0.42,
    inset = colouring$inset * min(0.2, 1 / max(0, x$Depth, na.rm = TRUE)),
    unstarted = length(missing_rows(x$Start)),
    reduced = band > 1 || any(lanes$In.View > resolution),
    # More cells than this are slow to draw, and too small to see.
    columns = min(resolution, 32000 %/% ceiling(nrow(lanes) / band))
  )
}

# A sound trace has none, and is spared a vector as long as itself.
missing_rows <- function(times) if (anyNA(times)) which(is.na(times)) else integer()

# The first and last instant, or NULL.
trace_extent <- function(x) {
  lanes <- survey_lanes(x, c(-Inf, Inf))
  instants <- c(lanes$Earliest, lanes$Latest)
  if (any(is.finite(instants))) range(instants, finite = TRUE)
}

# An edge that was not `asked` for is the `usual` one, unless the other edge lies beyond that.
timeline_window <- function(whole, usual, asked) {
  if (asked[1] > whole[2] || asked[2] < whole[1]) {
    span <- paste(label_ticks(whole, "seconds"), collapse = " to ")
    abort_mpiprof(
      sprintf("`from` and `to` are seconds, and must overlap the trace: %s.", span), "argument"
    )
  }
  window <- ifelse(is.finite(asked), asked, usual)
  if (window[1] >= window[2]) window <- ifelse(is.finite(asked), asked, whole)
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

# Adds each lane's `Height`, its middle `Y`, and its `Band`: the first of the lanes with which it
# is drawn as one. The culprit has a band to itself, thick enough to see.
place_lanes <- function(lanes, band, culprit) {
  lanes$Is.Culprit <- lanes$Rank %in% culprit & !duplicated(lanes$Rank)
  lanes$Height <- ifelse(lanes$Is.Culprit, max(1, nrow(lanes) / 24), 1)
  lanes$Y <- cumsum(lanes$Height) - lanes$Height / 2 - 0.5
  begins <- lanes$Lane %% band == 0 | lanes$Is.Culprit | c(FALSE, lanes$Is.Culprit[-nrow(lanes)])
  lanes$Band <- lanes$Lane[begins][cumsum(begins)]
  lanes
}

lane_y <- function(view, lane) view$lanes$Y[lane + 1]

lane_height <- function(view, lane) view$lanes$Height[lane + 1]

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
  for (culprit in lanes$Lane[lanes$Is.Culprit]) {
    is_clear <- abs(lane_y(view, breaks) - lane_y(view, culprit)) >= lane_height(view, culprit)
    breaks <- sort(c(breaks[is_clear], culprit))
  }
  list(
    unit_scale(ggplot2::scale_x_continuous, "Time", "seconds"),
    ggplot2::scale_y_reverse(
      if (threaded) "Rank:thread" else "Rank",
      breaks = lane_y(view, breaks), labels = labels[breaks + 1],
      guide = ggplot2::guide_axis(check.overlap = !any(lanes$Height > 1))
    ),
    ggplot2::coord_cartesian(
      c(view$from, view$to), c(sum(lanes$Height) - 0.5, -0.5), expand = FALSE
    ),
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
