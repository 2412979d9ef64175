# The section "growth": each series is measured at its full size and at a tenth of it.

growth_limit <- 12

# `make` generates the input of size n. Only a `sound` one must read without problems.
growth_series <- function() {
  series <- function(label, size, make, sound = TRUE) {
    list(label = label, size = size, make = make, sound = sound)
  }
  list(
    series("CLOG2 states", 6.4e6, function(n) generate("clog2", "ring", 16, n / 64)),
    series("CLOG states", 3.2e6, function(n) generate("clog", "ring", 16, n / 64)),
    series("OTF2 states", 3.2e6, function(n) generate("otf2", "ring", 16, n / 64)),
    series("CLOG2 ranks", 16384, function(n) generate("clog2", "ring", n, 50)),
    series("mpiP ranks", 16384, function(n) generate("mpip", "sites", n, 50)),
    series("TAU files", 10000, function(n) generate("tau", "functions", n, 50)),
    series("Unreceived sends", 1e6, function(n) generate("clog2", "unreceived", 2, n / 2), FALSE),
    series("Distinct tags", 1e6, function(n) generate("clog2", "tags", 2, n)),
    series("Nesting depth", 1e5, function(n) generate("clog2", "nested", 4, n)),
    series("Call paths", 120000, function(n) generate("otf2", "paths", 2, n)),
    series("Pairs of ranks", 1200^2, function(n) generate("otf2", "alltoall", sqrt(n), 2))
  )
}

print_growth <- function(settings) {
  print_table(
    "Growth", lapply(growth_series(), growth_row, settings),
    paste(
      "Each figure is for the full size, and is followed by its ratio to that for a tenth of the",
      "size, for which the target is 12. The bound is twice the result plus 64 MB."
    )
  )
}

read_totals <- quote(mpiprof::read.prof(path, detail = "totals"))

measure_size <- function(size, series, settings) {
  input <- series$make(size)
  on.exit(unlink(input$path, recursive = TRUE))
  what <- paste0(series$label, ", ", as_count(size))
  read <- measure_read(paste("read.prof() with", what), input, settings, series$sound)
  diagnosis <- measure_on_result(paste("summary() with", what), quote(summary(x)), input, settings)
  totals <- measure(paste("totals with", what), read_totals, input, settings)
  c(read, diagnosis = diagnosis$seconds, totals = totals$seconds, totals_peak = totals$peak)
}

growth_row <- function(series, settings) {
  size <- ceiling(series$size * settings$scale)
  small <- measure_size(ceiling(size / 10), series, settings)
  large <- measure_size(size, series, settings)
  ratio <- function(field) against(large[[field]] / small[[field]], growth_limit)
  c(
    Series = series$label,
    Size = as_count(size),
    "`read.prof()`" = as_seconds(large$seconds),
    Ratio = ratio("seconds"),
    Peak = against(large$peak, memory_bound(large), as_megabytes),
    Ratio = ratio("peak"),
    Bound = as_megabytes(memory_bound(large)),
    "`summary()`" = as_seconds(large$diagnosis),
    Ratio = ratio("diagnosis"),
    Totals = as_seconds(large$totals),
    Ratio = ratio("totals"),
    Peak = as_megabytes(large$totals_peak)
  )
}
