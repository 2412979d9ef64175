#' Write a report
#'
#' Writes one HTML page to explore in a browser: the verdict, the findings and the account of
#' [summary.prof()], a timeline to zoom into, a call tree with a flame graph, and sortable tables.
#' Each finding leads to its moment on the timeline and its place in the tree. The page loads
#' nothing from elsewhere, so it can be mailed to someone without R. Writing it needs neither pandoc
#' nor a graphics device.
#'
#' A trace that does not fit in `max_bytes` keeps every call around the findings, and summaries
#' elsewhere. The page says when it shows summaries, and gives the call with `from` and `to` that
#' writes a report of the window in view.
#'
#' If writing fails, no file is left and an existing one is unchanged. A file of the run itself is
#' never replaced.
#'
#' @param x A `prof`, from [read.prof()], the path of a run, or the result of [prof_compare()] or
#'   [prof_scaling()].
#' @param file The path to write.
#' @param title The heading. The default names the run.
#' @param max_rows The most rows that a table shows at once. It has up to 25 times as many to sort,
#'   search or unfold, and more of the ranks. The page says where rows were left out.
#' @param max_bytes The size to keep the page within, by leaving detail out of the timeline. If even
#'   the coarsest timeline does not fit, the page is written with a warning.
#' @param from,to The seconds, on the trace's clock, to which the timeline is limited. Everything
#'   else still describes the whole run; to analyse a window alone, use [prof_filter()].
#' @param source Whether the text of a finding's hottest source lines goes into the page. Only a
#'   recording has such lines. They are left out by default, since a page gets mailed.
#' @return `file`, invisibly.
#' @seealso `vignette("report", package = "mpiprof")`
#' @examples
#' trace <- read.prof(prof_example("halo-4-otf2"))
#' file <- prof_report(trace, tempfile(fileext = ".html"))
#' if (interactive()) browseURL(file)
#' @export
prof_report <- function(x, file, title = NULL, max_rows = 200, max_bytes = 25e6,
                        from = NULL, to = NULL, source = FALSE) {
  is_of_runs <- inherits(x, c("prof_compare", "prof_scaling"))
  path <- output_path(file, sources_of(x))
  check_string(title, allow_null = TRUE)
  check_count(max_rows)
  check_count(max_bytes)
  check_flag(source)
  if (grepl("[.](md|rmd|qmd|txt|json|csv|pdf|png|svg|docx|tex)$", file, TRUE, useBytes = TRUE)) {
    abort_mpiprof(c(
      "A report is an HTML page, so give `file` the ending .html.",
      "For Markdown, print summary() in knitr, or run `mpiprof summary --format markdown`."
    ), "argument")
  }
  if (!is_of_runs) x <- checked_copy(as_run(x))
  window <- report_window(x, if (!is_of_runs) stored_model(x), from, to)
  report <- if (is_of_runs) {
    runs_report(x, max_rows)
  } else {
    run_report(x, max_rows, max_bytes, window, source)
  }
  page <- c(
    html_page(if (is.null(title)) report$title else title, report$sections),
    list(path = path, data = as.list(report$data), timeline = report$timeline),
    list(max_bytes = as.double(max_bytes))
  )
  native(.Call(wrap__write_report, page, native_settings()), writing = file)
  if (!is.null(report$timeline) && file.size(file) > max_bytes) {
    warn_mpiprof(c(
      paste0("The report takes ", format_count(file.size(file)), " bytes even at its coarsest."),
      "Raise `max_bytes`, lower `max_rows`, or select ranks with prof_filter()."
    ))
  }
  invisible(file)
}
