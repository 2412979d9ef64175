# The benchmark. Start it with bench/run, which builds what it needs.
for (file in list.files(file.path(Sys.getenv("MPIPROF_BENCH"), "R"), full.names = TRUE)) {
  source(file)
}

settings <- parse_settings(commandArgs(trailingOnly = TRUE))
if (settings$dry_run) quit()

print_setup(settings)
if (any(c("read", "analysis") %in% settings$only)) {
  reads <- lapply(reading_inputs(settings), measure_input, settings)
  if ("read" %in% settings$only) print_reading(reads, settings)
  if ("analysis" %in% settings$only) print_analysis(reads, settings)
}
if ("growth" %in% settings$only) print_growth(settings)
if ("window" %in% settings$only) print_window(settings)
quit(status = print_failures())
