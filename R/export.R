#' Export a trace or a baseline
#'
#' Writes a trace as Trace Event JSON, to look at in Perfetto, or as a folder of Parquet tables, to
#' query with DuckDB or Spark. It also writes a baseline, to compare later runs with.
#'
#' # JSON
#'
#' Perfetto (<https://ui.perfetto.dev>) opens the file. Each rank is a process and each state a
#' slice. A message is an arrow from an instant `send` to an instant `receive`.
#'
#' * A state that overlaps another without nesting in it goes on an extra track of its thread.
#' * A state that never ended is left open. One that has no start, an unmatched message and a solo
#'   event are instants.
#' * Perfetto drops an arrow that runs backwards in time. So where the clocks disagree, the arrow
#'   ends at the time of the send, in an instant `received before it was sent`.
#' * Times are rounded to nanoseconds. Viewers drop negative times, so a trace that has any is moved
#'   to start at 0, and `otherData.origin_seconds` in the file gives the old time of that instant.
#'
#' Browsers struggle with more than a few million states: export a part, with [prof_filter()].
#' If writing fails, no file is left and an existing one is unchanged. A file of the run itself is
#' never replaced.
#'
#' # Parquet
#'
#' Given a path, the trace is streamed, in memory that does not grow with its length. `file` must
#' be new or an empty folder: nothing is ever replaced. The tables are first written to a
#' folder with `incomplete` in its name, and are moved at the very end. That folder is removed after
#' an error or an interrupt, and is left only if R is killed.
#'
#' Times are seconds on the clock of `Start` and `End`, ranks are world ranks, and what the trace
#' cannot tell is null. `about.txt` names the trace and lists its problems.
#'
#' | table | column | type | meaning |
#' |---|---|---|---|
#' | `states` | `rank`, `thread` | int32 | |
#' | | `state` | int64 | with `rank`, the state's key |
#' | | `routine`, `routine_group` | string | as `Routine` and `Group` |
#' | | `path` | int64 | its row in `paths` |
#' | | `depth` | int32 | 0 for an outermost state |
#' | | `start_time`, `end_time`, `exclusive_time` | double | as `Start`, `End` and `Time` |
#' | | `bytes_sent` | double | as `Data.Sent` |
#' | `messages` | `sender`, `receiver`, `tag`, `communicator` | int32 | |
#' | | `bytes`, `send_time`, `receive_time` | double | an unmatched message lacks one time |
#' | | `sent_in`, `completed_in` | int64 | the sender's `state`s that start and end the send |
#' | | `posted_in`, `received_in` | int64 | the receiver's that start and end the receive |
#' | `collectives` | `rank`, `state`, `routine`, `start_time` | | one member's call |
#' | | `communicator`, `sequence` | int32, int64 | the same for all members of one operation |
#' | | `root` | int32 | |
#' | | `bytes_sent`, `bytes_received` | double | |
#' | | `completed_in` | int64 | the `state` that completes a non-blocking call |
#' | `paths` | `path`, `parent` | int64 | a chain of enclosing states, and that of its caller |
#' | | `depth`, `routine`, `routine_group` | | of its last state |
#' | | `name` | string | the routines, joined by `" > "`; null from a depth of 1,000 |
#'
#' All tables but `paths` have a folder `rank_block=N` for each block of consecutive ranks (for
#' messages, senders), named by its first rank. A file's rows run in time order, and it states the
#' range of each column for every 65,536 rows. So a query that limits ranks or times skips the rest.
#'
#' # Baseline
#'
#' A baseline is a small JSON file that stands for some runs in [prof_compare()]. It holds their
#' times by routine, function and call site, and their findings. It has no folders, command lines or
#' host names, so it can be committed. It replaces an earlier baseline, and no other file.
#'
#' @param x A trace, from [read.prof()], or the path of one. For a baseline, any runs that
#'   [prof_compare()] takes for a side.
#' @param file The path to write. JSON is compressed if the path ends in `.gz`.
#' @param format `"json"`, `"parquet"` or `"baseline"`.
#' @param cluster For Parquet, a cluster from [parallel::makeCluster()]. Each worker writes its
#'   share of the ranks, and the tables are the same as without. Of an OTF2 trace or a recording, it
#'   also reads only those ranks. The workers need this version of mpiprof. They must reach `file`,
#'   and `x` if it is a path, by those paths.
#' @return `file`, invisibly.
#' @seealso `vignette("parquet", package = "mpiprof")` for queries.
#' @examples
#' trace <- read.prof(prof_example("halo-4.clog2"))
#' file <- prof_export(trace, tempfile(fileext = ".json"))
#' writeLines(readLines(file, n = 5))
#'
#' folder <- prof_export(prof_example("halo-4-otf2"), tempfile(), format = "parquet")
#' list.files(folder, recursive = TRUE)
#' unlink(c(file, folder), recursive = TRUE)
#' @export
prof_export <- function(x, file, format = "json", cluster = NULL) {
  is_format_given <- !missing(format)
  check_choice(format, c("json", "parquet", "baseline"))
  if (!is.null(cluster) && !(format == "parquet" && inherits(cluster, "cluster"))) {
    abort_argument("cluster", "a cluster from parallel::makeCluster(), and `format` \"parquet\"")
  }
  switch(format,
    json = export_json(x, file), parquet = export_parquet(x, file, cluster),
    baseline = export_baseline(x, file)
  )
  if (!is_format_given && grepl("[.](parquet|pq)$", file, ignore.case = TRUE, useBytes = TRUE)) {
    warn_mpiprof(paste0("'", file, "' holds JSON. For Parquet, add `format = \"parquet\"`."))
  }
  invisible(file)
}

export_json <- function(x, file) {
  target <- list(path = output_path(file, sources_of(x)))
  trace <- exported_trace(as_run(x))
  settings <- native_settings(progress_callback("Exporting"))
  native(.Call(wrap__export_trace, trace, target, settings), writing = file)
}

# A trace as Rust takes it.
exported_trace <- function(x) {
  model <- model_of(x)
  need_trace(model, "when each call was made")
  native_model(x, model)
}
