# The section "streaming": what is done with a long trace without holding it.

# Ranks, bytes of one step on one rank, and the share of 5 GB. OTF2 is read a rank at a time.
window_traces <- list(
  clog2 = list(world = 16, step_bytes = 352, share = 1),
  otf2 = list(world = 64, step_bytes = 141, share = 0.2)
)
streaming_memory_limit <- 500e6
# An OTF2 step has 12 events on each rank.
billion_events_bytes <- 1e9 / 12 * window_traces$otf2$step_bytes

straggler_of_bytes <- function(format, bytes) {
  trace <- window_traces[[format]]
  steps <- bytes / (trace$world * trace$step_bytes)
  label <- paste0(toupper(format), ", ", trace$world, " ranks")
  input <- replace(generate(format, "straggler", trace$world, steps), "label", label)
  c(input, world = trace$world, culprit = trace$world / 2)
}

with_window <- function(input, ranks) {
  c(input, list(from = 0.5 * input$seconds, to = 0.51 * input$seconds, ranks = ranks))
}

read_window <- quote(mpiprof::read.prof(path, ranks = ranks, from = from, to = to))

print_streaming <- function(settings) {
  bytes <- 5e9 * settings$scale
  free <- free_bytes(tempdir())
  if (free < 1.6 * bytes) {
    return(fail("streaming", paste(
      "it needs", as_megabytes(1.6 * bytes), "in", tempdir(), "but", as_megabytes(free),
      "are free. Set TMPDIR, or lower --scale."
    )))
  }
  rows <- lapply(names(window_traces), streaming_rows, bytes, once(settings))
  longest <- straggler_of_bytes("otf2", min(billion_events_bytes * settings$scale, 0.8 * free))
  on.exit(unlink(longest$path, recursive = TRUE))
  last <- streaming_row(longest, "totals", measure_totals(longest$label, longest, once(settings)))
  note <- paste(
    "Each is done once, on a generated trace with one slow rank. Totals include their `summary()`,",
    "which must name that rank and its function. The last trace has a billion events, if the disk",
    "holds them. The peak is that of the whole process, R included; its target is 500 MB."
  )
  print_table("Streaming", c(unlist(rows, recursive = FALSE), list(last)), note)
}

streaming_rows <- function(format, bytes, settings) {
  bytes <- bytes * window_traces[[format]]$share
  check_window(straggler_of_bytes(format, bytes / 100), settings)
  input <- straggler_of_bytes(format, bytes)
  on.exit(unlink(input$path, recursive = TRUE))
  measured <- list(
    "1% window" = measure_window(input$label, with_window(input, NULL), settings),
    "1% window, ranks 0 to 3" = measure_window(input$label, with_window(input, 0:3), settings),
    totals = measure_totals(input$label, input, settings),
    Parquet = measure_parquet(input$label, input, settings)
  )
  unname(Map(streaming_row, list(input), names(measured), measured))
}

streaming_row <- function(input, work, measured) {
  c(
    Trace = input$label,
    File = as_megabytes(input$bytes),
    States = as_count(input$rows),
    Work = work,
    Took = as_seconds(measured$seconds),
    Result = as_megabytes(measured$size),
    Peak = against(measured$own + measured$peak, streaming_memory_limit, as_megabytes)
  )
}

free_bytes <- function(folder) {
  line <- system2("df", c("-Pk", shQuote(folder)), stdout = TRUE)[2]
  1024 * as.double(sub(".* ([0-9]+) +[0-9]+% .*", "\\1", line))
}

# On a trace that fits in memory, streaming must give what filtering the whole gives.
check_window <- function(input, settings) {
  on.exit(unlink(input$path, recursive = TRUE))
  action <- bquote({
    filtered <- mpiprof::prof_filter(x, ranks = ranks, from = from, to = to)
    stopifnot(all.equal(.(read_window), filtered, tolerance = 0))
  })
  measure_on_result("a window against prof_filter()", action, with_window(input, 0:3), settings)
}

measure_window <- function(label, input, settings) {
  what <- paste("a window of", label)
  read <- measure(what, read_window, input, settings)
  share_of_ranks <- if (is.null(input$ranks)) 1 else length(input$ranks) / input$world
  expected <- 0.01 * input$rows * share_of_ranks
  # The window's edges can cut one step, of four states, on every rank.
  if (isTRUE(abs(read$rows - expected) > 2 * 4 * input$world)) {
    fail(what, paste("read", read$rows, "rows, not about", round(expected)))
  }
  if (length(read$problems) > 0) fail(what, read$problems[1])
  read
}
