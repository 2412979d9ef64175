# An input is a list of `label`, `path`, `bytes` and, if it was generated, the `rows` and
# `seconds` that it holds.

generate <- function(format, shape, ranks, count) {
  path <- tempfile(paste0(format, "-", shape, "-"))
  size <- sprintf("%.0f", ceiling(c(ranks, count)))
  printed <- system2(
    Sys.getenv("MPIPROF_GENERATOR"), c(format, shape, size, shQuote(path)),
    stdout = TRUE
  )
  if (!is.null(attr(printed, "status"))) stop("Could not generate ", path, call. = FALSE)
  contents <- scan(text = printed, quiet = TRUE)
  list(
    label = "generated", path = path, bytes = bytes_at(path),
    rows = contents[1], seconds = contents[2]
  )
}

given_input <- function(path) {
  run <- if (endsWith(path, ".otf2")) dirname(path) else path
  list(label = basename(path), path = normalizePath(path), bytes = bytes_at(run))
}

files_at <- function(path) {
  if (dir.exists(path)) list.files(path, recursive = TRUE, full.names = TRUE) else path
}

bytes_at <- function(path) sum(file.size(files_at(path)))

reading_inputs <- function(settings) {
  scale <- settings$scale
  generated <- if (!settings$files_only) {
    list(
      generate("mpip", "sites", 48, 1500 * scale),
      generate("tau", "functions", 1000 * scale, 100),
      generate("clog", "ring", 16, 12000 * scale),
      generate("clog2", "ring", 16, 48000 * scale),
      generate("otf2", "ring", 16, 12000 * scale)
    )
  }
  c(generated, lapply(settings$files, given_input))
}
