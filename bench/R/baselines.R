# Other ways to get a file into R. None of them pairs, matches or checks anything.
# `target` is the most that read.prof() should take, as a multiple of the baseline.

baseline <- function(name, action, values, target = NA) {
  list(name = name, action = action, values = values, target = target)
}

baselines_for <- function(format, path, settings) {
  switch(format,
    mpip = c(fread_baselines(path, settings$threads), list(lines_baseline(path))),
    clog = list(bytes_baseline(path, target = 1.5)),
    clog2 = list(bytes_baseline(path, target = 2)),
    slog = list(bytes_baseline(path, target = 4)),
    otf2 = list(otf2_baseline(path)),
    list(lines_baseline(path))
  )
}

lines_baseline <- function(path) {
  baseline("readLines()", quote(lapply(files, readLines)), list(files = files_at(path)))
}

bytes_baseline <- function(path, target) {
  baseline("readBin()", quote(readBin(path, "raw", file.size(path))), list(path = path), target)
}

otf2_baseline <- function(path) {
  anchor <- if (dir.exists(path)) list.files(path, "[.]otf2$", full.names = TRUE) else path
  action <- quote(
    stopifnot(system2("otf2-print", c("--silent", shQuote(anchor)), stdout = FALSE) == 0)
  )
  baseline("otf2-print --silent", action, list(anchor = anchor), target = 0.5)
}

# None for a report without per-rank tables.
fread_baselines <- function(path, threads) {
  lines <- readLines(path, warn = FALSE)
  titles <- c("Callsite Time statistics (all, ", "Callsite Message Sent statistics (all, ")
  tables <- unlist(lapply(titles, cut_table, lines))
  if (length(tables) == 0) {
    return(list())
  }
  action <- quote(lapply(tables, data.table::fread, nThread = threads))
  list(baseline("fread()", action, list(tables = tables, threads = threads), target = 1))
}

# Writes one section's table to a file, without the `*` rows, which would slow fread() down.
cut_table <- function(title, lines) {
  start <- match(TRUE, startsWith(lines, paste("@---", title)))
  if (is.na(start)) {
    return(NULL)
  }
  rest <- lines[-seq_len(start + 1)]
  table <- rest[cumsum(startsWith(rest, "-----")) == 0]
  path <- tempfile("table")
  writeLines(table[nzchar(table) & !grepl(" * ", table, fixed = TRUE)], path)
  path
}
