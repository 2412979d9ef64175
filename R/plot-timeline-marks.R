# What lies over the timeline's states. Each part is a list of `layers` and caption `notes`.

mark_colours <- c("Waiting" = "#E6001A", "Critical path" = "#000000")

mark_scale <- function(waits, critical_path) {
  if (waits || critical_path) {
    ggplot2::scale_colour_manual(
      NULL, values = mark_colours,
      guide = ggplot2::guide_legend(order = 2, override.aes = list(linewidth = 1, alpha = 1))
    )
  }
}

message_arrows <- function(x, view, most) {
  messages <- fact(stored_model(x), "messages")
  if (most <= 0 || nrow(messages) == 0) {
    return(NULL)
  }
  first <- pmin(messages$Sent, messages$Received, na.rm = TRUE)
  last <- pmax(messages$Sent, messages$Received, na.rm = TRUE)
  ends_shown <- (messages$From %in% view$lanes$Rank) + (messages$To %in% view$lanes$Rank)
  in_view <- first <= view$to & last >= view$from & ends_shown > 0
  matched <- !is.na(messages$Sent + messages$Received)
  rows <- which(in_view & matched & ends_shown == 2)
  left_out <- c(
    "unmatched" = sum(in_view & !matched, na.rm = TRUE),
    "with ranks not shown" = sum(in_view & matched & ends_shown < 2, na.rm = TRUE)
  )
  left_out <- left_out[left_out > 0]
  notes <- sprintf("Not drawn: %s %s.", vapply(left_out, counted, "", "message"), names(left_out))
  if (length(rows) > most) {
    too_many <- sprintf("Too many to draw: %s.", counted(length(rows), "message"))
    return(list(notes = c(too_many, notes)))
  }
  list(layers = if (length(rows) > 0) arrow_layer(x, messages[rows, ], view), notes = notes)
}

arrow_layer <- function(x, messages, view) {
  arrows <- messages[c("From", "To", "Sent", "Received")]
  arrows$From.Lane <- lane_y(view, lane_of(view, messages$From, x$Thread[messages$Sent.In]))
  arrows$To.Lane <- lane_y(view, lane_of(view, messages$To, x$Thread[messages$Received.In]))
  crowded <- nrow(arrows) > 100 || nrow(view$lanes) > 24
  ggplot2::geom_segment(
    ggplot2::aes(.data$Sent, .data$From.Lane, xend = .data$Received, yend = .data$To.Lane),
    shorten_arrows(arrows, view),
    colour = ink, linewidth = if (crowded) 0.15 else 0.3, alpha = if (crowded) 0.6 else 1,
    arrow = ggplot2::arrow(20, ggplot2::unit(if (crowded) 2.5 else 4, "pt"), type = "closed")
  )
}

# Graphics devices misplace a line whose end is very far outside the picture.
shorten_arrows <- function(arrows, view) {
  margin <- view$to - view$from
  slope <- (arrows$To.Lane - arrows$From.Lane) / (arrows$Received - arrows$Sent)
  for (end in list(c("Sent", "From.Lane"), c("Received", "To.Lane"))) {
    near <- pmin(pmax(arrows[[end[1]]], view$from - margin), view$to + margin)
    moved <- near - arrows[[end[1]]]
    arrows[[end[2]]] <- arrows[[end[2]]] + ifelse(moved == 0, 0, moved * slope)
    arrows[[end[1]]] <- near
  }
  arrows
}

wait_marks <- function(x, view) {
  waits <- prof_waits(x)
  spans <- data.frame(
    Lane = lane_of(view, waits$Rank, waits$Thread),
    Start = waits$Start, End = waits$Start + waits$Time
  )
  marks <- span_marks(spans, view, "Waiting", offset = 0.445)
  list(layers = marks$layers, notes = c(marks$notes, notes_of(waits)))
}

path_marks <- function(x, view) {
  path <- prof_critical_path(x)
  spans <- data.frame(Lane = lane_of(view, path$Rank, path$Thread), path[c("Start", "End")])
  marks <- span_marks(spans, view, "Critical path", offset = 0)
  list(
    layers = list(marks$layers, if (is.null(marks$notes)) path_jumps(spans, view)),
    notes = c(marks$notes, notes_of(path))
  )
}

path_jumps <- function(spans, view) {
  spans <- spans[order(spans$Start, spans$End), ]
  jumps <- data.frame(
    Start = utils::head(spans$End, -1), End = spans$Start[-1],
    From = lane_y(view, utils::head(spans$Lane, -1)), To = lane_y(view, spans$Lane[-1])
  )
  jumps <- jumps[which(jumps$From != jumps$To & jumps$Start <= view$to & jumps$End >= view$from), ]
  ggplot2::geom_segment(
    ggplot2::aes(.data$Start, .data$From, xend = .data$End, yend = .data$To), jumps,
    colour = mark_colours[["Critical path"]], linewidth = 0.6
  )
}

# Lines along the lanes. Too many to tell apart become cells, as opaque as they are full.
span_marks <- function(spans, view, label, offset) {
  spans <- spans[which(!is.na(spans$Lane) & spans$Start < view$to & spans$End > view$from), ]
  if (nrow(spans) == 0) {
    return(list(notes = sprintf("%s: none in view.", label)))
  }
  reduced <- max(tabulate(spans$Lane + 1)) > view$columns
  if (reduced) {
    spans <- span_cells(spans, view)
  } else {
    spans$Start <- pmax(spans$Start, view$from)
    spans$End <- pmin(spans$End, view$to)
    spans$Share <- 1
    spans$Lanes <- 1
  }
  spans$Mark <- label
  spans$Position <- band_y(view, spans) + offset * lane_height(view, spans$Lane)
  line <- ggplot2::aes(
    .data$Start, .data$Position, xend = .data$End, yend = .data$Position, colour = .data$Mark
  )
  width <- min(1.1, max(0.1, 16 / nrow(view$lanes)))
  list(
    layers = ggplot2::geom_segment(line, spans, alpha = spans$Share, linewidth = width),
    notes = if (reduced) sprintf("%s: the line is as strong as its share of the time.", label)
  )
}

span_cells <- function(spans, view) {
  spans <- spans[order(spans$Lane, spans$Start), ]
  spans$Class <- 1L
  cells <- occupancy(spans, lanes_of_spans(spans), view)
  cells$Share <- pmin(1, cells$Time / (cells$End - cells$Start) / cells$Lanes)
  cells
}
