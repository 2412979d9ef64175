# The sections "analysis" and "totals", on the traces that "read" reads.

trace_formats <- c("clog", "clog2", "slog", "otf2", "paraver", "record")

traces_among <- function(inputs) {
  Filter(function(input) input$read$format %in% trace_formats, inputs)
}

once <- function(settings) replace(settings, "repeats", 1)

# Adds the seconds of `summary()`, which both sections need.
measure_diagnosis <- function(input, settings) {
  what <- paste("summary() of", input$label)
  input$diagnosis <- measure_on_result(what, quote(summary(x)), input, settings)$seconds
  input
}

print_analysis <- function(traces, settings) {
  print_table(
    "Diagnosis, timeline and window", lapply(traces, analysis_row, settings),
    paste(
      "Ratios are to the time of reading. The target for `summary()`, with causes, iterations and",
      "gains, is 1.5. The timeline is drawn once, into a PNG file of 1600 by 900 pixels, with",
      "ggplot2 already loaded. The window is 2% of the run, and its target is 0.7."
    )
  )
}

draw_timeline <- quote({
  grDevices::png(tempfile(fileext = ".png"), width = 1600, height = 900)
  plot(x, type = "timeline")
  grDevices::dev.off()
})

analysis_row <- function(input, settings) {
  reading <- input$read$seconds
  timeline <- measure_on_result(
    paste("the timeline of", input$label), draw_timeline, input, once(settings),
    setup = quote(loadNamespace("ggplot2"))
  )$seconds
  window <- measure(
    paste("a window of", input$label), quote(mpiprof::read.prof(path, from = from, to = to)),
    input, settings,
    setup = bquote({
      length <- attr(.(read_totals), "Metadata")$time
      from <- 0.5 * length
      to <- 0.52 * length
    })
  )$seconds
  c(
    Input = input$label,
    "`read.prof()`" = as_seconds(reading),
    "`summary()`" = as_seconds(input$diagnosis),
    Ratio = against(input$diagnosis / reading, 1.5),
    Timeline = as_seconds(timeline),
    Ratio = as_number(timeline / reading),
    Window = as_seconds(window),
    Ratio = against(window / reading, 0.7)
  )
}

print_totals <- function(traces, settings) {
  print_table(
    "Totals and Parquet", lapply(traces, totals_row, settings),
    paste(
      "Totals are `summary(read.prof(path, detail = \"totals\"))`. Their ratio is to the full read",
      "and its `summary()`, with a target of 0.8. Peaks are resident memory above R's own, with a",
      "target of 100 MB for totals. Parquet is streamed from the path, once."
    )
  )
}

# A fast pass that drops states is worth nothing, so those of a generated trace are counted, and
# a planted `culprit` must be found.
measure_totals <- function(label, input, settings) {
  action <- quote({
    totals <- mpiprof::read.prof(path, detail = "totals")
    stopifnot(is.null(states) || sum(totals$Calls) == states)
    first <- summary(totals)$findings[1, ]
    stopifnot(is.null(culprit) || (first$Rank == culprit && first$Routine == "compute"))
    totals
  })
  values <- list(path = input$path, states = input$rows, culprit = input$culprit)
  measure(paste("totals of", label), action, values, settings)
}

measure_parquet <- function(label, input, settings) {
  folder <- tempfile("parquet")
  on.exit(unlink(folder, recursive = TRUE))
  action <- quote(mpiprof::prof_export(path, folder, format = "parquet"))
  values <- list(path = input$path, folder = folder)
  export <- measure(paste("the Parquet export of", label), action, values, once(settings))
  replace(export, "size", bytes_at(folder))
}

totals_row <- function(input, settings) {
  whole <- input$read$seconds + input$diagnosis
  totals <- measure_totals(input$label, input, settings)
  parquet <- measure_parquet(input$label, input, settings)
  c(
    Input = input$label,
    "Read and `summary()`" = as_seconds(whole),
    Totals = as_seconds(totals$seconds),
    Ratio = against(totals$seconds / whole, 0.8),
    Peak = against(totals$peak, 100e6, as_megabytes),
    Parquet = as_seconds(parquet$seconds),
    Peak = as_megabytes(parquet$peak),
    Folder = as_megabytes(parquet$size)
  )
}
