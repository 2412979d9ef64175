# Other ways to get a file into R. None of them pairs, matches or checks anything.
# `target` is the most that read.prof() should take, as a multiple of the baseline.

baseline <- function(name, action, values, target = NA) {
  list(name = name, action = action, values = values, target = target)
}

baselines_for <- function(format, path, settings) {
  switch(format,
    mpip = c(fread_baselines(path, settings$threads), list(lines_baseline(path))),
    clog = list(bytes_baseline(path, target = 1)),
    clog2 = list(bytes_baseline(path, target = 1.2)),
    slog = list(bytes_baseline(path, target = 2)),
    otf2 = list(otf2_baseline(path)),
    paraver = list(lines_baseline(path, target = 0.25)),
    cube = list(cube_baseline(path)),
    list(lines_baseline(path))
  )
}

lines_baseline <- function(path, target = NA) {
  baseline("readLines()", quote(lapply(files, readLines)), list(files = files_at(path)), target)
}

# Python's start and its imports are not counted.
cube_baseline <- function(path) {
  script <- file.path(Sys.getenv("MPIPROF_BENCH"), "read-cube.py")
  action <- quote({
    printed <- system2(Sys.getenv("MPIPROF_PYTHON"), shQuote(c(script, path)), stdout = TRUE)
    stopifnot(is.null(attr(printed, "status")))
    as.difftime(as.double(printed), units = "secs")
  })
  baseline("pycubexr", action, list(script = script, path = path))
}

bytes_baseline <- function(path, target) {
  baseline("readBin()", quote(readBin(path, "raw", file.size(path))), list(path = path), target)
}

otf2_baseline <- function(path) {
  anchor <- if (dir.exists(path)) list.files(path, "[.]otf2$", full.names = TRUE) else path
  action <- quote(
    stopifnot(system2("otf2-print", c("--silent", shQuote(anchor)), stdout = FALSE) == 0)
  )
  baseline("otf2-print --silent", action, list(anchor = anchor), target = 0.25)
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
  list(baseline("fread()", action, list(tables = tables, threads = threads), target = 0.7))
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
