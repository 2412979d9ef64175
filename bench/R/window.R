# The section "window": 1% of a trace, read without holding the rest.

# Ranks, bytes of one step on one rank, and the share of 5 GB. OTF2 is read a rank at a time.
window_traces <- list(
  clog2 = list(world = 16, step_bytes = 352, share = 1),
  otf2 = list(world = 64, step_bytes = 141, share = 0.2)
)
window_memory_limit <- 500e6

ring_of_bytes <- function(format, bytes) {
  trace <- window_traces[[format]]
  steps <- bytes * trace$share / (trace$world * trace$step_bytes)
  c(generate(format, "ring", trace$world, steps), world = trace$world)
}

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
  rows <- lapply(names(window_traces), window_rows, bytes, settings)
  note <- paste(
    "A 1% window of a generated trace, read once. The peak is that of the whole process, R",
    "included; its target is 500 MB."
  )
  print_table("Streaming", unlist(rows, recursive = FALSE), note)
}

window_rows <- function(format, bytes, settings) {
  check_window(ring_of_bytes(format, bytes / 100), settings)
  input <- ring_of_bytes(format, bytes)
  on.exit(unlink(input$path, recursive = TRUE))
  label <- function(ranks) paste0(toupper(format), ", ", ranks)
  list(
    window_row(label(paste("all", input$world, "ranks")), with_window(input, NULL), settings),
    window_row(label("ranks 0 to 3"), with_window(input, 0:3), settings)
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

window_row <- function(label, input, settings) {
  what <- paste("the window,", label)
  read <- measure(what, read_window, input, settings)
  share_of_ranks <- if (is.null(input$ranks)) 1 else length(input$ranks) / input$world
  expected <- 0.01 * input$rows * share_of_ranks
  # The window's edges can cut one step, of four states, on every rank.
  if (isTRUE(abs(read$rows - expected) > 2 * 4 * input$world)) {
    fail(what, paste("read", read$rows, "rows, not about", round(expected)))
  }
  if (length(read$problems) > 0) fail(what, read$problems[1])
  c(
    Window = label,
    File = as_megabytes(input$bytes),
    States = as_count(input$rows),
    Rows = as_count(read$rows),
    "`read.prof()`" = as_seconds(read$seconds),
    Result = as_megabytes(read$size),
    Peak = against(read$own + read$peak, window_memory_limit, as_megabytes)
  )
}
