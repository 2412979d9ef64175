# The section "streaming": what is done with a long trace without holding it.

# Ranks, bytes of one step on one rank, and the share of 5 GB. OTF2 is read a rank at a time.
window_traces <- list(
  clog2 = list(world = 16, step_bytes = 352, share = 1),
  otf2 = list(world = 64, step_bytes = 141, share = 0.2)
)
streaming_memory_limit <- 500e6

ring_of_bytes <- function(format, bytes) {
  trace <- window_traces[[format]]
  steps <- bytes * trace$share / (trace$world * trace$step_bytes)
  c(generate(format, "ring", trace$world, steps), world = trace$world)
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
  note <- paste(
    "Each is done once, on a generated trace. Totals include their `summary()`. The peak is that",
    "of the whole process, R included; its target is 500 MB."
  )
  print_table("Streaming", unlist(rows, recursive = FALSE), note)
}

streaming_rows <- function(format, bytes, settings) {
  check_window(ring_of_bytes(format, bytes / 100), settings)
  input <- ring_of_bytes(format, bytes)
  on.exit(unlink(input$path, recursive = TRUE))
  label <- paste0(toupper(format), ", ", input$world, " ranks")
  row <- function(work, measured) {
    c(
      Trace = label,
      File = as_megabytes(input$bytes),
      States = as_count(input$rows),
      Work = work,
      Took = as_seconds(measured$seconds),
      Result = as_megabytes(measured$size),
      Peak = against(measured$own + measured$peak, streaming_memory_limit, as_megabytes)
    )
  }
  list(
    row("1% window", measure_window(label, with_window(input, NULL), settings)),
    row("1% window, ranks 0 to 3", measure_window(label, with_window(input, 0:3), settings)),
    row("totals", measure_totals(label, input, settings)),
    row("Parquet", measure_parquet(label, input, settings))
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
