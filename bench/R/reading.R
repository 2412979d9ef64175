# The sections "read" and "analysis".

format_names <- c(
  mpip = "mpiP", fpmpi = "fpMPI", tau = "TAU",
  clog = "CLOG", clog2 = "CLOG2", slog = "SLOG", otf2 = "OTF2"
)

# Returns the input with its measurement in `read`, and a label that names its format.
measure_input <- function(input, settings) {
  input$read <- measure_read(paste("read.prof() of", basename(input$path)), input, settings)
  input$label <- paste0(format_names[input$read$format], ", ", input$label)
  input
}

print_reading <- function(inputs, settings) {
  inputs <- Filter(function(input) !is.na(input$read$format), inputs)
  print_table(
    "Reading", unlist(lapply(inputs, baseline_rows, settings), recursive = FALSE),
    "The ratio is the time of `read.prof()` over the baseline's."
  )
  print_table(
    "Memory", lapply(inputs, memory_row),
    "The peak is resident memory above R's own. Its bound is twice the result plus 64 MB."
  )
}

baseline_rows <- function(input, settings) {
  lapply(baselines_for(input$read$format, input$path, settings), function(baseline) {
    what <- paste(baseline$name, "of", input$label)
    seconds <- measure(what, baseline$action, baseline$values, settings)$seconds
    c(
      Input = input$label,
      Size = as_megabytes(input$bytes),
      "`read.prof()`" = as_seconds(input$read$seconds),
      Baseline = paste0("`", baseline$name, "`"),
      Took = as_seconds(seconds),
      Ratio = against(input$read$seconds / seconds, baseline$target),
      Target = as_number(baseline$target)
    )
  })
}

memory_row <- function(input) {
  read <- input$read
  c(
    Input = input$label,
    Rows = as_count(read$rows),
    Result = as_megabytes(read$size),
    Peak = against(read$peak, memory_bound(read), as_megabytes),
    Bound = as_megabytes(memory_bound(read))
  )
}

print_analysis <- function(inputs, settings) {
  is_trace <- function(input) input$read$format %in% c("clog", "clog2", "slog", "otf2")
  print_table(
    "Diagnosis and timeline", lapply(Filter(is_trace, inputs), analysis_row, settings),
    paste(
      "Ratios are to the time of reading. The target for `summary()`, waits and critical path",
      "included, is 3 for CLOG2. The timeline is drawn into a PNG file of 1600 by 900 pixels."
    )
  )
}

draw_timeline <- quote({
  grDevices::png(tempfile(fileext = ".png"), width = 1600, height = 900)
  plot(x, type = "timeline")
  grDevices::dev.off()
})

analysis_row <- function(input, settings) {
  seconds_of <- function(name, action) {
    measure_on_result(paste(name, "of", input$label), action, input, settings)$seconds
  }
  reading <- input$read$seconds
  diagnosis <- seconds_of("summary()", quote(summary(x)))
  timeline <- seconds_of("the timeline", draw_timeline)
  c(
    Input = input$label,
    "`read.prof()`" = as_seconds(reading),
    "`summary()`" = as_seconds(diagnosis),
    Ratio = against(diagnosis / reading, if (input$read$format == "clog2") 3 else NA),
    Timeline = as_seconds(timeline),
    Ratio = as_number(timeline / reading)
  )
}
