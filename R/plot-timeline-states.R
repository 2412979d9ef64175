# The timeline's rectangles: single states, or cells where there are too many.

most_open_states <- 5000

timeline_states <- function(x, view) {
  states <- state_rectangles(x, which(x$Start <= view$to & x$End >= view$from), view)
  states$Time <- states$End - states$Start
  states
}

# They may have lasted to the end of the trace, and that is where a run that hung is found.
open_states <- function(x, view) {
  rows <- which(is.na(x$End))
  state_rectangles(x, rows[which(x$Start[rows] <= view$to)], view)
}

# In the order of their rows, which draws each state over those that enclose it.
state_rectangles <- function(x, rows, view) {
  rows <- rows[x$Rank[rows] %in% view$lanes$Rank]
  lane <- lane_of(view, x$Rank[rows], x$Thread[rows])
  depth <- if (view$reduced) 0 else pmax(x$Depth[rows], 0, na.rm = TRUE)
  half <- view$half_lane - depth * min(0.06, 0.3 / view$deepest)
  data.frame(
    State = rows, Rank = x$Rank[rows], Thread = x$Thread[rows], Routine = x$Routine[rows],
    Start = pmax(x$Start[rows], view$from), End = pmin(x$End[rows], view$to, na.rm = TRUE),
    Low = lane - half, High = lane + half
  )
}

# Routines without a colour are told apart no further, which bounds the size of the result.
timeline_cells <- function(x, view, palette) {
  routines <- names(palette)
  class <- match(x$Routine, routines, nomatch = match(other_label, routines))
  cells <- occupancy(x, class, view$lanes, view)
  cells$Routine <- routines[cells$Class]
  cells
}

# The exclusive seconds of each `Class` of `spans` in each cell. `lanes` says which rows of
# `spans` are on which lane.
occupancy <- function(spans, class, lanes, view) {
  spans <- list(Start = spans$Start, End = spans$End, Class = class)
  lanes <- list(First = lanes$First, Count = lanes$Count, Band = as.integer(lanes$Lane %/% view$band))
  window <- lapply(view[c("from", "to", "columns")], as.double)
  cells <- native(.Call(wrap__timeline_cells, spans, lanes, window, native_settings()))
  cells$Lane <- cells$Band * view$band
  cells$Lanes <- pmin(view$band, nrow(view$lanes) - cells$Lane)
  cells
}

stack_cells <- function(cells, view) {
  cells <- sum_columns(cells, c("Lane", "Lanes", "Start", "End", "Routine"), "Time")
  cells$Share <- cells$Time / (cells$End - cells$Start) / cells$Lanes
  cell <- cells$Lane * (nrow(cells) + 1) + match(cells$Start, cells$Start)
  cells <- pile_up(cells, "Share", cell, cells$Routine)
  half <- if (view$band > 1) cells$Lanes / 2 else view$half_lane
  top <- cells$Lane + (cells$Lanes - 1) / 2 - half
  cells$Low <- top + cells$Low * 2 * half
  cells$High <- top + cells$High * 2 * half
  cbind(Rank = view$lanes$Rank[cells$Lane + 1], Thread = view$lanes$Thread[cells$Lane + 1], cells)
}

state_layers <- function(closed, open, view, palette) {
  box <- ggplot2::aes(xmin = .data$Start, xmax = .data$End, ymin = .data$Low, ymax = .data$High)
  overlap <- if (view$reduced) seam * (view$to - view$from) / view$columns else 0
  filled <- ggplot2::aes(
    xmin = .data$Start, xmax = .data$End + overlap, ymin = .data$Low, ymax = .data$High,
    fill = .data$Routine
  )
  drawn <- open[sort(utils::head(order(open$Start), most_open_states)), ]
  pale <- scales::col2hcl(colour_of(drawn$Routine, palette), c = 22, l = 92)
  list(
    layers = list(
      if (nrow(open) > 0) ggplot2::geom_rect(box, drawn, fill = pale),
      ggplot2::geom_rect(filled, show.legend = c(fill = TRUE, colour = FALSE)),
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
  short$Edge <- (short$Low + short$High) / 2 - view$half_lane
  list(
    layers = ggplot2::geom_linerange(
      ggplot2::aes(.data$Start, ymin = .data$Edge, ymax = .data$Edge + 0.12), short,
      colour = colour_of(short$Routine, palette), linewidth = 0.3
    ),
    notes = "Ticks at the top of a lane are states too short to see."
  )
}

reduction_note <- function(view) {
  if (view$reduced) {
    sprintf(
      "%s reduced to cells of %s%s, each filled by its routines' share of the time. %s",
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
