# The benchmark. Start it with bench/run, which builds what it needs.
for (file in list.files(file.path(Sys.getenv("MPIPROF_BENCH"), "R"), full.names = TRUE)) {
  source(file)
}

settings <- parse_settings(commandArgs(trailingOnly = TRUE))
if (settings$dry_run) quit()

print_setup(settings)
wants <- function(...) any(c(...) %in% settings$only)
if (wants("read", "analysis", "totals")) {
  inputs <- lapply(reading_inputs(settings), measure_input, settings)
  if (wants("read")) print_reading(inputs, settings)
}
if (wants("analysis", "totals")) {
  traces <- lapply(traces_among(inputs), measure_diagnosis, settings)
  if (wants("analysis")) print_analysis(traces, settings)
  if (wants("totals")) print_totals(traces, settings)
}
if (wants("report")) print_report(settings)
if (wants("growth")) print_growth(settings)
if (wants("streaming")) print_streaming(settings)
if (wants("workers")) print_workers(settings)
if (wants("recording")) print_recording(settings)
quit(status = print_failures())
