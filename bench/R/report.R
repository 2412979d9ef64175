# The section "report": a trace's page, against the time to read the trace, and in a browser.

report_limits <- list(bytes = 25e6, write = 2, first = 2, redraw = 0.05)

print_report <- function(settings) {
  generated <- if (!settings$files_only) {
    list(
      c(list(label = "16 ranks"), generate("clog2", "ring", 16, 48000 * settings$scale)),
      c(list(label = "4,096 ranks"), generate("clog2", "ring", 4096, 100 * settings$scale))
    )
  }
  rows <- lapply(c(generated, lapply(settings$files, given_input)), report_row, settings)
  note <- paste(
    "`prof_report()` against `read.prof()`, whose target is 2. The page's targets are 25 MB, 2 s",
    "until Chromium shows the timeline, and 50 ms for a redraw, of which the median and the",
    "longest are given."
  )
  print_table("Report", rows, note)
}

report_row <- function(input, settings) {
  input$page <- tempfile(fileext = ".html")
  on.exit(unlink(input$page))
  what <- paste("the report of", input$label)
  read <- measure_read(paste("the read for", what), input, settings)
  write <- measure_on_result(what, quote(mpiprof::prof_report(x, page)), input, settings)
  shown <- if (isTRUE(read$format %in% trace_formats)) {
    browser_seconds(what, input$page)
  }
  shown <- c(shown, NA, NA, NA)
  c(
    Input = input$label,
    Rows = as_count(read$rows),
    Page = against(file.size(input$page), report_limits$bytes, as_megabytes),
    Read = as_seconds(read$seconds),
    Write = as_seconds(write$seconds),
    Ratio = against(write$seconds / read$seconds, report_limits$write),
    Timeline = against(shown[1], report_limits$first, as_seconds),
    Redraw = against(shown[2], report_limits$redraw, as_seconds),
    Longest = against(shown[3], report_limits$redraw, as_seconds)
  )
}

browser_seconds <- function(what, page) {
  script <- file.path(Sys.getenv("MPIPROF_BENCH"), "..", "viewer", "measure")
  printed <- system2(script, shQuote(page), stdout = TRUE)
  if (is.null(attr(printed, "status"))) {
    return(scan(text = printed, quiet = TRUE))
  }
  fail(what, "the browser could not measure it")
  NULL
}
