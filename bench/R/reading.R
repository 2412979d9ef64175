# The section "read".

format_names <- c(
  mpip = "mpiP", fpmpi = "fpMPI", tau = "TAU", cube = "Cube", ipm = "IPM",
  clog = "CLOG", clog2 = "CLOG2", slog = "SLOG", otf2 = "OTF2", paraver = "Paraver",
  record = "Recording"
)

# Returns the input with its measurement in `read`, and a label that names its format.
measure_input <- function(input, settings) {
  input$read <- measure_read(paste("read.prof() of", basename(input$path)), input, settings)
  input$label <- paste0(format_names[input$read$format], ", ", input$label)
  if (nzchar(settings$against) && "read" %in% settings$only) {
    what <- paste("the other version's read.prof() of", basename(input$path))
    input$other <- measure(what, read_input, input, settings, library = settings$against)
  }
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
  if (nzchar(settings$against)) print_versions(inputs, settings)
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

# The other version is measured right after this one, so that both meet the same machine.
version_row <- function(input) {
  c(
    Input = input$label,
    This = as_seconds(input$read$seconds),
    Other = as_seconds(input$other$seconds),
    Ratio = against(input$read$seconds / input$other$seconds, 1),
    "This peak" = as_megabytes(input$read$peak),
    "Other peak" = as_megabytes(input$other$peak)
  )
}

print_versions <- function(inputs, settings) {
  other <- utils::packageVersion("mpiprof", settings$against)
  print_table(
    paste("Reading, against mpiprof", other), lapply(inputs, version_row),
    paste0(
      "The other version is the one in `", settings$against, "`. The ratio is this version's time ",
      "over its time. It has no figures for a format that it refuses."
    )
  )
}
