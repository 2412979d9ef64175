#' Export a trace for Perfetto
#'
#' Writes Trace Event JSON, which Perfetto (<https://ui.perfetto.dev>) opens. Each rank is a
#' process, each state a slice, and each message a flow from the call that sent it to the call that
#' received it.
#'
#' * A state that overlaps another without nesting in it goes on an extra track of its thread.
#' * A state that never ended is left open. One that has no start, an unmatched message and a solo
#'   event are instants.
#' * Times are rounded to nanoseconds. Viewers drop negative times, so a trace that has any is moved
#'   to start at 0, and `otherData.origin_seconds` in the file gives the old time of that instant.
#'
#' Browsers struggle with more than a few million states: export a part, with [prof_filter()].
#' If writing fails, no file is left and an existing one is unchanged.
#'
#' @param x A trace, from [read.prof()].
#' @param file The path to write. If it ends in `.gz`, the file is compressed.
#' @return `file`, invisibly.
#' @examples
#' trace <- read.prof(prof_example("halo-4.clog2"))
#' file <- prof_export(trace, tempfile(fileext = ".json"))
#' writeLines(readLines(file, n = 5))
#' unlink(file)
#' @export
prof_export <- function(x, file) {
  model <- model_of(x)
  need_trace(model, "when each call was made")
  target <- list(path = output_path(file))
  settings <- native_settings(progress_callback("Exporting"))
  native(.Call(wrap__export_trace, native_model(x, model), target, settings), writing = file)
  invisible(file)
}
