# Where a report or a JSON export may be written.

# The path as bytes. Fails early, before the work of making the content. `sources` are the paths
# that the content is read from.
output_path <- function(file, sources) {
  check_string(file)
  path <- path.expand(file)
  if (dir.exists(path)) abort_writing(file, "`file` must name a file.")
  if (!dir.exists(dirname(path))) abort_writing(file, "its folder does not exist.")
  for (source in if (!is_replaceable(path)) sources) {
    if (is_part_of(path, source)) {
      abort_writing(file, paste0("it seems to belong to the run '", source, "'. Name a new file."))
    }
  }
  charToRaw(enc2native(path))
}

abort_writing <- function(file, reason) {
  abort_mpiprof(paste0("Cannot write '", file, "': ", reason), "io")
}

# What a path, a `prof`, a comparison or a scaling series was read from.
sources_of <- function(x) {
  if (is.character(x)) {
    return(x[!is.na(x)])
  }
  metadata <- if (inherits(x, c("prof_compare", "prof_scaling"))) {
    attr(x, "Metadata")
  } else {
    stored_model(x)$metadata
  }
  as.character(c(metadata[["file"]], metadata[["files"]], metadata[["before"]][["file"]]))
}

# Nothing, or an earlier report or export.
is_replaceable <- function(path) {
  if (!isTRUE(file.size(path) > 0)) {
    return(TRUE)
  }
  if (file.access(path, 4) != 0) {
    return(FALSE)
  }
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  first <- tryCatch(readBin(connection, "raw", 32), warning = function(warning) raw())
  begins <- function(text) identical(first[seq_len(nchar(text))], charToRaw(text))
  begins("<!DOCTYPE html>") || begins("{\"displayTimeUnit\"")
}

# A run's parts are in its folder, or share its stem: `a.prv` has `a.pcf`, and `traces.otf2` has
# `traces/0.evt`. Names decide, since a relative `source` may be from another working directory.
is_part_of <- function(path, source) {
  if (startsWith(source, "file://")) source <- file_url_path(source)
  steps <- function(path) {
    spellings <- c(path, normalizePath(path, mustWork = FALSE))
    lapply(strsplit(spellings, "[/\\\\]+", useBytes = TRUE), rev)
  }
  stem <- function(names) sub("(.)[.].*", "\\1", names, useBytes = TRUE)
  run <- setdiff(vapply(steps(source), `[`, "", 1), c(".", ".."))
  is_beside <- function(own) {
    is_page <- grepl("[.](html?|json)([.]gz)?$", own[1], ignore.case = TRUE, useBytes = TRUE)
    own[1] %in% run || !is_page && (any(own %in% run) || any(stem(own[1:2]) %in% stem(run)))
  }
  any(vapply(steps(path), is_beside, NA))
}
