# Axes whose data are in seconds, bytes or counts, and whose labels are in a unit that suits them.

unit_sizes <- list(
  seconds = rlang::set_names(
    c(1e-9, 1e-6, 1e-3, 1, 60, 3600), c("ns", "\u00b5s", "ms", "s", "min", "h")
  ),
  bytes = c(B = 1, KiB = 2^10, MiB = 2^20, GiB = 2^30, TiB = 2^40, PiB = 2^50),
  count = rlang::set_names(c(1, 1e6, 1e9, 1e12), c("", "M", "G", "T"))
)

metrics <- list(
  time = list(column = "Time", unit = "seconds", title = "Time"),
  sync = list(column = "SyncTime", unit = "seconds", title = "Synchronisation time"),
  calls = list(column = "Calls", unit = "count", title = "Calls"),
  messages = list(column = "Messages", unit = "count", title = "Messages"),
  bytes = list(column = "Data.Sent", unit = "bytes", title = "Data sent")
)

unit_for <- function(values, unit) {
  sizes <- unit_sizes[[unit]]
  values <- values[is.finite(values)]
  largest <- max(0, abs(values))
  if (largest == 0) {
    return(sizes[sizes == 1])
  }
  # Minutes and hours are for long spans only: not for 90 s, nor for a zoom late in a long run.
  span <- if (length(values) > 1) diff(range(values)) else largest
  too_long <- names(sizes) == "min" & span < 600 | names(sizes) == "h" & span < 3 * 3600
  sizes[max(1, which(sizes <= largest & !too_long))]
}

with_unit <- function(numbers, size, digits) {
  text <- format(numbers, digits = digits, big.mark = ",", scientific = FALSE, trim = TRUE,
                 decimal.mark = ".")
  trimws(paste(text, names(size)))
}

# Ticks share one unit, and have the decimals that tell them apart however far the plot is zoomed.
label_ticks <- function(values, unit) {
  size <- unit_for(values, unit)
  numbers <- values / size
  steps <- diff(sort(unique(numbers)))
  # Far below the step there is only the error of rounding.
  if (length(steps) > 0) numbers <- round(numbers, 2 - floor(log10(min(steps))))
  ifelse(is.na(values), NA_character_, with_unit(numbers, size, if (length(steps) > 0) 15 else 6))
}

# Each value has its own unit, and three digits.
label_values <- function(values, unit) {
  vapply(values, function(value) {
    size <- unit_for(value, unit)
    if (is.na(value)) "not recorded" else with_unit(value / size, size, 3)
  }, character(1), USE.NAMES = FALSE)
}

# Breaks that are round in the unit of their labels.
unit_breaks <- function(limits, unit, count = 5) {
  size <- unname(unit_for(limits, unit))
  breaks <- pretty(limits / size, count) * size
  if (max(nchar(label_ticks(breaks, unit))) > 9) {
    breaks <- pretty(limits / size, 3) * size
  }
  # Rounding must not push a break off the end of the axis.
  inside <- pmin(pmax(breaks, limits[1]), limits[2])
  breaks <- inside[abs(inside - breaks) <= diff(limits) * 1e-6]
  if (unit == "seconds") breaks else breaks[breaks == round(breaks)]
}

unit_scale <- function(scale, name, unit, ...) {
  scale(
    name,
    breaks = function(limits) unit_breaks(limits, unit),
    labels = function(breaks) label_ticks(breaks, unit),
    guide = ggplot2::guide_axis(check.overlap = TRUE),
    ...
  )
}

# Positions among `count` ranks, from 0: all of a few, and multiples of a power of two of many.
rank_breaks <- function(count, most = 16) {
  seq(0, max(0, count - 1), by = 2^max(0, ceiling(log2(count / most))))
}

# An axis on which `ranks` stand side by side at 0, 1, 2 and so on.
rank_scale <- function(scale, name, ranks, most = 16, ...) {
  breaks <- rank_breaks(length(ranks), if (max(ranks) >= 1000) most / 2 else most)
  scale(name, breaks = breaks, labels = as.character(ranks[breaks + 1]), ...)
}

# The ranks that a plot has a place for: those of the run, even if idle, or those asked for.
ranks_in_view <- function(x, seen, ranks) {
  metadata <- stored_model(x)$metadata
  present <- metadata[["ranks"]]
  if (is.null(present)) {
    present <- seq_len(max(0, metadata$processes, na.rm = TRUE)) - 1L
  }
  present <- sort(union(present, seen))
  if (is.null(ranks)) {
    return(present)
  }
  check_whole_numbers(ranks)
  if (!any(present %in% ranks)) {
    abort_mpiprof("The run has none of `ranks`. Ranks count from 0.", "argument")
  }
  present[present %in% ranks]
}
