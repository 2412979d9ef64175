#' Write a report
#'
#' Writes one HTML page with the facts of the run, the findings of [summary.prof()], every plot that
#' the file has the facts for, sortable tables, and the problems met in reading it. The page loads
#' nothing from elsewhere, so it can be mailed, and writing it needs no pandoc.
#'
#' If R has no working [grDevices::png()] device, the report has no plots, and says so with a
#' warning. If writing fails, no file is left and an existing one is unchanged.
#'
#' @param x A `prof`, from [read.prof()].
#' @param file The path to write.
#' @param title The heading. The default names the profile.
#' @param max_rows The most rows of any table. The page says where rows were left out.
#' @return `file`, invisibly.
#' @examples
#' profile <- read.prof(prof_example("halo-4.fpmpi"))
#' file <- prof_report(profile, tempfile(fileext = ".html"))
#' if (interactive()) browseURL(file)
#' @export
prof_report <- function(x, file, title = NULL, max_rows = 200) {
  model_of(x)
  path <- output_path(file)
  if (is.null(title)) {
    title <- paste("MPI run:", run_subtitle(x))
  }
  check_string(title)
  check_count(max_rows)
  sections <- report_sections(x, max_rows)
  bytes <- charToRaw(paste0(html_page(title, sections), "\n", collapse = ""))
  native(.Call(wrap__write_bytes, list(path = path, bytes = bytes)), writing = file)
  invisible(file)
}

# The path as bytes. Fails early, before the work of making the content.
output_path <- function(file) {
  check_string(file)
  path <- path.expand(file)
  if (dir.exists(path)) {
    abort_mpiprof(sprintf("Cannot write '%s': `file` must name a file.", file), "io")
  }
  if (!dir.exists(dirname(path))) {
    abort_mpiprof(sprintf("Cannot write '%s': its folder does not exist.", file), "io")
  }
  charToRaw(enc2native(path))
}
