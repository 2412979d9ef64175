# The timeline's rectangles: single states, or cells where there are too many.

most_open_states <- 5000

# The `closed` states or their cells, the `open` states, and the `waits` that lie over single
# states. Each has a factor `Fill`.
timeline_boxes <- function(x, view, colouring) {
  boxes <- if (view$reduced) {
    list(closed = timeline_cells(x, view, colouring))
  } else {
    rows <- which(x$Start <= view$to & x$End >= view$from)
    list(
      closed = state_rectangles(x, rows, view, colouring),
      waits = wait_rectangles(colouring$waits, view)
    )
  }
  # They may have lasted to the end of the trace, and that is where a run that hung is found.
  open <- missing_rows(x$End)
  boxes$open <- state_rectangles(x, open[which(x$Start[open] <= view$to)], view, colouring)
  boxes <- Filter(Negate(is.null), boxes)
  column <- function(name) unlist(lapply(boxes, `[[`, name), use.names = FALSE)
  fills <- colouring$fold(column("Fill"), column("Time"), view$reduced)
  owner <- factor(rep(names(boxes), vapply(boxes, nrow, 1L)), names(boxes))
  boxes <- Map(`[[<-`, boxes, "Fill", value = split(fills, owner))
  if (view$reduced) boxes$closed <- stack_cells(boxes$closed, view)
  if (is.null(colouring$waits)) boxes$closed$Routine <- boxes$closed$Fill
  boxes
}

# In the order of their rows, which draws each state over those that enclose it.
state_rectangles <- function(x, rows, view, colouring) {
  rows <- rows[x$Rank[rows] %in% view$lanes$Rank]
  states <- data.frame(
    State = rows, Rank = x$Rank[rows], Thread = x$Thread[rows], Routine = x$Routine[rows],
    Start = x$Start[rows], End = x$End[rows], Fill = names(colouring$palette)[colouring$class[rows]]
  )
  on_lanes(states, view, if (view$reduced) 0 else pmax(x$Depth[rows], 0, na.rm = TRUE))
}

wait_rectangles <- function(waits, view) {
  if (is.null(waits)) {
    return(NULL)
  }
  waits <- new_table(
    Rank = waits$Rank, Thread = waits$Thread, Start = waits$Start, End = waits$Start + waits$Time,
    Fill = "Waiting"
  )
  in_view <- waits$Rank %in% view$lanes$Rank & waits$Start < view$to & waits$End > view$from
  on_lanes(take_rows(waits, in_view), view, 0)
}

# Clips `spans` to the window, and adds their `Time` and their edges `Low` and `High`.
on_lanes <- function(spans, view, depth) {
  lane <- lane_of(view, spans$Rank, spans$Thread)
  half <- (view$half_lane - depth * view$inset) * lane_height(view, lane)
  spans$Start <- pmax(spans$Start, view$from)
  spans$End <- pmin(spans$End, view$to, na.rm = TRUE)
  spans$Time <- spans$End - spans$Start
  spans$Low <- lane_y(view, lane) - half
  spans$High <- lane_y(view, lane) + half
  spans
}

timeline_cells <- function(x, view, colouring) {
  spans <- list(Start = x$Start, End = x$End, Class = colouring$class)
  cells <- if (NROW(colouring$waits) == 0) {
    occupancy(spans, view$lanes, view)
  } else {
    waiting <- match("Waiting", names(colouring$palette))
    cells_with_waits(spans, view, colouring$waits, waiting)
  }
  cells$Fill <- names(colouring$palette)[cells$Class]
  cells
}

# A wait takes its time from its call, as a state inside would. Lanes are merged with their waits
# band by band, so that the trace is never copied as a whole.
cells_with_waits <- function(states, view, waits, class) {
  lanes <- view$lanes
  lane <- lane_of(view, waits$Rank, waits$Thread) + 1L
  waits_of <- split(seq_along(lane), structure(lane, levels = paste(lanes$Lane), class = "factor"))
  bands <- lapply(unname(split(seq_len(nrow(lanes)), lanes$Band)), function(band) {
    merged <- lapply(band, function(at) {
      own <- waits_of[[at]][order(waits$Start[waits_of[[at]]])]
      rows <- seq.int(lanes$First[at], length.out = lanes$Count[at])
      start <- waits$Start[own]
      with_waits(lapply(states, `[`, rows), start, start + waits$Time[own], class)
    })
    counts <- vapply(merged, function(spans) length(spans$Start), 1L)
    layout <- list(Lane = lanes$Lane[band], First = cumsum(counts) - counts + 1L, Count = counts)
    occupancy(end_to_end(merged), layout, view)
  })
  list2DF(end_to_end(bands))
}

# Joins lists of like columns.
end_to_end <- function(parts) if (length(parts) == 1) parts[[1]] else do.call(Map, c(c, parts))

# One lane's states and waits, in the order of their starts. States that start in a wait, as polls
# do, lose that part.
with_waits <- function(states, start, end, class) {
  if (anyNA(states$Start)) states <- take_rows(states, !is.na(states$Start))
  earlier <- findInterval(start, states$Start)
  inside <- pmax(findInterval(end, states$Start, left.open = TRUE) - earlier, 0L)
  if (any(inside > 0)) states$Start[sequence(inside, earlier + 1L)] <- rep(end, inside)
  # Each wait's place is held by a copy of a state, which one pass can make.
  places <- earlier + seq_along(start)
  rows <- sequence(diff(c(0L, places, length(states$Start) + length(start))), c(1L, earlier + 1L))
  Map(function(column, values) `[<-`(column[rows], places, values), states, list(start, end, class))
}

# Which rows are on which lane, for `spans` that are ordered by `Lane`.
lanes_of_spans <- function(spans) {
  counts <- tabulate(spans$Lane + 1)
  first <- cumsum(counts) - counts + 1L
  lanes <- new_table(Lane = seq_along(counts) - 1L, First = first, Count = counts)
  take_rows(lanes, counts > 0)
}

# The exclusive seconds of each `Class` of `spans` in each cell. `lanes` says which rows of
# `spans` are on which lane.
occupancy <- function(spans, lanes, view) {
  lanes <- list(First = lanes$First, Count = lanes$Count, Band = view$lanes$Band[lanes$Lane + 1])
  window <- lapply(view[c("from", "to", "columns")], as.double)
  cells <- native(.Call(wrap__timeline_cells, spans, lanes, window, native_settings()))
  cells$Lane <- cells$Band
  cells$Lanes <- tabulate(view$lanes$Band + 1)[cells$Band + 1]
  cells
}

band_y <- function(view, cells) lane_y(view, cells$Lane) + (cells$Lanes - 1) / 2

stack_cells <- function(cells, view) {
  cells <- sum_columns(cells, c("Lane", "Lanes", "Start", "End", "Fill"), "Time")
  cells$Share <- cells$Time / (cells$End - cells$Start) / cells$Lanes
  cell <- cells$Lane * (nrow(cells) + 1) + match(cells$Start, cells$Start)
  cells <- pile_up(cells, "Share", cell, cells$Fill)
  half <- view$half_lane * cells$Lanes * lane_height(view, cells$Lane)
  top <- band_y(view, cells) - half
  cells$Low <- top + cells$Low * 2 * half
  cells$High <- top + cells$High * 2 * half
  cbind(Rank = view$lanes$Rank[cells$Lane + 1], Thread = view$lanes$Thread[cells$Lane + 1], cells)
}

state_layers <- function(boxes, view, palette) {
  open <- boxes$open
  box <- ggplot2::aes(xmin = .data$Start, xmax = .data$End, ymin = .data$Low, ymax = .data$High)
  overlap <- if (view$reduced) seam * (view$to - view$from) / view$columns else 0
  filled <- ggplot2::aes(
    xmin = .data$Start, xmax = .data$End + overlap, ymin = .data$Low, ymax = .data$High,
    fill = .data$Fill
  )
  drawn <- open[sort(utils::head(order(open$Start), most_open_states)), ]
  pale <- scales::col2hcl(colour_of(drawn$Fill, palette), c = 22, l = 92)
  list(
    layers = list(
      if (nrow(open) > 0) ggplot2::geom_rect(box, drawn, fill = pale),
      ggplot2::geom_rect(filled, show.legend = c(fill = TRUE, colour = FALSE)),
      if (NROW(boxes$waits) > 0) ggplot2::geom_rect(filled, boxes$waits, show.legend = FALSE),
      if (nrow(open) > 0 && view$band == 1) {
        ggplot2::geom_rect(box, drawn, fill = NA, colour = ink, linetype = "22", linewidth = 0.25)
      }
    ),
    notes = c(reduction_note(view), open_note(open, view))
  )
}

# Widening such states would exaggerate them, and a lane that looks empty would hide them.
short_state_ticks <- function(states, view, palette) {
  short <- states[states$Time < (view$to - view$from) / view$columns, ]
  if (nrow(short) == 0) {
    return(NULL)
  }
  lane <- lane_of(view, short$Rank, short$Thread)
  short$Edge <- lane_y(view, lane) - view$half_lane * lane_height(view, lane)
  list(
    layers = ggplot2::geom_linerange(
      ggplot2::aes(.data$Start, ymin = .data$Edge, ymax = .data$Edge + 0.12), short,
      colour = colour_of(short$Fill, palette), linewidth = 0.3
    ),
    notes = "Ticks at the top of a lane are states too short to see."
  )
}

reduction_note <- function(view) {
  if (view$reduced) {
    sprintf(
      "%s reduced to cells of %s%s, each filled by shares of its time. %s",
      counted(sum(view$lanes$In.View), "state"),
      label_values((view$to - view$from) / view$columns, "seconds"),
      if (view$band > 1) sprintf(" by %d lanes", view$band) else "",
      "Zoom in with from, to and ranks."
    )
  }
}

open_note <- function(open, view) {
  c(
    if (nrow(open) > 0) sprintf("Pale: %s with no recorded end.", counted(nrow(open), "state")),
    if (nrow(open) > most_open_states) sprintf("The first %d are drawn.", most_open_states),
    if (view$unstarted > 0) {
      sprintf("Left out: %s with no recorded start.", counted(view$unstarted, "state"))
    }
  )
}
