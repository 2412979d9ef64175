# A trace with known contents, written as CLOG and read back. `states` has Rank, Routine (up to 15
# bytes), Start and End; `messages` has From, To, Sent and Received. NA leaves that event out.
written_trace <- function(states, messages = NULL) {
  ints <- function(...) writeBin(as.integer(c(...)), raw(), endian = "big")
  text <- function(text, size) c(charToRaw(text), raw(size))[seq_len(size)]
  record <- function(time, type, rank, ...) {
    body <- c(raw(), ...)
    time <- writeBin(as.double(time), raw(), endian = "big")
    c(time, ints(type, 3 + length(body) / 8, rank, 0), body)
  }
  routines <- unique(states$Routine)
  number <- 2 * match(states$Routine, routines) - 1
  events <- data.frame(
    time = c(states$Start, states$End, messages$Sent, messages$Received),
    rank = c(states$Rank, states$Rank, messages$From, messages$To),
    number = c(number, number + 1, rep(c(-101, -102), each = NROW(messages))),
    peer = c(0 * number, 0 * number, messages$To, messages$From)
  )
  events <- events[order(events$time, events$number %% 2 == 1, na.last = NA), ]
  records <- c(
    list(record(0, 7, 0, raw(48))),
    lapply(0:max(states$Rank), function(rank) record(0, 4, rank, ints(101, -1, 0, 0))),
    lapply(seq_along(routines), function(i) {
      record(0, 6, 0, ints(i, 2 * i - 1, 2 * i, 0), text("red", 24), text(routines[i], 16))
    }),
    .mapply(function(time, rank, number, peer) {
      record(time, 1, rank, ints(number, peer, 0, 0), text(if (number < 0) "7 64" else "", 16))
    }, events, NULL)
  )
  groups <- split(records, (seq_along(records) - 1) %/% 12)
  blocks <- Map(function(group, closing) {
    c(unlist(group), record(1e6, closing, 0), raw(1024))[1:1024]
  }, groups, c(rep(-1, length(groups) - 1), -2))
  bytes <- structure(unlist(blocks, use.names = FALSE), class = "clog")
  suppressWarnings(parse.prof(bytes), classes = "mpiprof_warning")
}

planted_states <- function(rank, routine, start, end) {
  data.frame(Rank = rank, Routine = routine, Start = start, End = end)
}

# What the first layer with this geom draws, or NULL.
drawn <- function(plot, geom, which = 1) {
  layers <- which(vapply(plot$layers, function(layer) inherits(layer$geom, geom), logical(1)))
  if (length(layers) >= which) ggplot2::layer_data(plot, layers[[which]])
}

caption <- function(plot) gsub("\n", " ", toString(plot$labels$caption))

axis_labels <- function(plot, axis) {
  labels <- ggplot2::ggplot_build(plot)$layout$panel_params[[1]][[axis]]$get_labels()
  unname(as.character(labels[!is.na(labels)]))
}

totals_by <- function(values, keys) c(tapply(values, as.character(keys), sum))

local_null_device <- function(frame = parent.frame()) {
  withr::local_pdf(NULL, .local_envir = frame)
}
