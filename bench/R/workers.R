# The section "workers": how much of a trace each worker of a Parquet export reads.

worker_count <- 4

print_workers <- function(settings) {
  input <- straggler_of_bytes("otf2", 2e8 * settings$scale)
  on.exit(unlink(input$path, recursive = TRUE))
  cluster <- parallel::makeCluster(worker_count)
  on.exit(parallel::stopCluster(cluster), add = TRUE)
  # The first export also reads the package.
  export_on(cluster, mpiprof::prof_example("halo-4-otf2"))
  shared <- export_on(cluster, input$path)
  alone <- measure_parquet(input$label, input, settings)
  row <- c(
    Trace = input$label,
    File = as_megabytes(input$bytes),
    "Most read" = as_megabytes(shared$bytes),
    Share = against(shared$bytes / input$bytes, 1 / 3),
    "One process" = as_seconds(alone$seconds),
    Workers = as_seconds(shared$seconds),
    Ratio = as_number(shared$seconds / alone$seconds)
  )
  print_table("Workers", list(row), paste(
    worker_count, "workers export a generated trace, all on this machine. The bytes are all that",
    "the busiest of them read, with the ends of messages from the others. The target for their",
    "share of the trace is a third. They are counted on Linux only."
  ))
}

export_on <- function(cluster, path) {
  folder <- tempfile("parquet")
  on.exit(unlink(folder, recursive = TRUE))
  counter <- quote(
    if (file.exists("/proc/self/io")) as.double(read.dcf("/proc/self/io")[, "rchar"]) else NA
  )
  bytes_read <- function() unlist(parallel::clusterCall(cluster, eval, counter))
  before <- bytes_read()
  seconds <- system.time(mpiprof::prof_export(path, folder, "parquet", cluster))[["elapsed"]]
  list(seconds = seconds, bytes = max(bytes_read() - before))
}
