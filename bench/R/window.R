# The section "window": 1% of a trace, read without holding the rest.

window_ranks <- 16
window_step_bytes <- 352 * window_ranks
window_memory_limit <- 500e6

ring_of_bytes <- function(bytes) generate("clog2", "ring", window_ranks, bytes / window_step_bytes)

with_window <- function(input, ranks) {
  c(input, list(from = 0.5 * input$seconds, to = 0.51 * input$seconds, ranks = ranks))
}

read_window <- quote(mpiprof::read.prof(path, ranks = ranks, from = from, to = to))

print_window <- function(settings) {
  bytes <- 5e9 * settings$scale
  free <- free_bytes(tempdir())
  if (free < 1.1 * bytes) {
    return(fail("the window", paste(
      "it needs", as_megabytes(1.1 * bytes), "in", tempdir(), "but", as_megabytes(free),
      "are free. Set TMPDIR, or lower --scale."
    )))
  }
  settings$repeats <- 1
  check_window(ring_of_bytes(bytes / 100), settings)
  input <- ring_of_bytes(bytes)
  on.exit(unlink(input$path))
  rows <- list(
    window_row("All 16 ranks", with_window(input, NULL), settings),
    window_row("Ranks 0 to 3", with_window(input, 0:3), settings)
  )
  note <- paste(
    "A 1% window of a generated CLOG2 trace of", as_count(input$rows), "states, read once.",
    "The peak is that of the whole process, R included; its target is 500 MB."
  )
  print_table("Streaming", rows, note)
}

free_bytes <- function(folder) {
  line <- system2("df", c("-Pk", shQuote(folder)), stdout = TRUE)[2]
  1024 * as.double(sub(".* ([0-9]+) +[0-9]+% .*", "\\1", line))
}

# On a trace that fits in memory, streaming must give what filtering the whole gives.
check_window <- function(input, settings) {
  on.exit(unlink(input$path))
  action <- bquote({
    filtered <- mpiprof::prof_filter(x, ranks = ranks, from = from, to = to)
    stopifnot(all.equal(.(read_window), filtered, tolerance = 0))
  })
  measure_on_result("a window against prof_filter()", action, with_window(input, 0:3), settings)
}

window_row <- function(label, input, settings) {
  what <- paste("the window,", tolower(label))
  read <- measure(what, read_window, input, settings)
  share_of_ranks <- if (is.null(input$ranks)) 1 else length(input$ranks) / window_ranks
  expected <- 0.01 * input$rows * share_of_ranks
  # The window's edges can cut one step, of four states, on every rank.
  if (isTRUE(abs(read$rows - expected) > 2 * 4 * window_ranks)) {
    fail(what, paste("read", read$rows, "rows, not about", round(expected)))
  }
  if (length(read$problems) > 0) fail(what, read$problems[1])
  c(
    Window = label,
    File = as_megabytes(input$bytes),
    Rows = as_count(read$rows),
    "`read.prof()`" = as_seconds(read$seconds),
    Result = as_megabytes(read$size),
    Peak = against(read$own + read$peak, window_memory_limit, as_megabytes)
  )
}
