# Where a report or a JSON export may be written.
#
# A slip in `file` must not destroy a recording. So an existing file is replaced only if it is an
# earlier report or export, or is named as one: no profiler names its files `.html` or `.json`.

# The path as bytes. This fails early, before the work of making the content. `sources` are the
# paths that the content is read from.
output_path <- function(file, sources) {
  check_string(file)
  path <- path.expand(file)
  if (dir.exists(path)) abort_writing(file, "`file` must name a file.")
  if (!dir.exists(dirname(path))) abort_writing(file, "its folder does not exist.")
  if (isTRUE(file.size(path) > 0) && !is_named_as_output(path, sources) && !holds_output(path)) {
    abort_writing(file, paste(
      "it exists and is not a baseline, report or export, so it may belong to the run.",
      "Name a new file, or remove this one."
    ))
  }
  path_bytes(path)
}

# A run that the user has renamed to such a name is still kept. It is known by its last name alone,
# since a relative source may be from another working directory.
is_named_as_output <- function(path, sources) {
  real_name <- function(paths) basename(normalizePath(paths, mustWork = FALSE))
  name <- real_name(path)
  grepl("[.](html?|json)([.]gz)?$", name, ignore.case = TRUE, useBytes = TRUE) &&
    !name %in% real_name(vapply(sources, local_path, ""))
}

holds_output <- function(path) {
  if (file.access(path, 4) != 0) {
    return(FALSE)
  }
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  first <- tryCatch(readBin(connection, "raw", 32), warning = function(warning) raw())
  begins <- function(text) identical(first[seq_len(nchar(text))], charToRaw(text))
  begins("<!DOCTYPE html>") || begins("{\"displayTimeUnit\"") || is_baseline(path)
}

abort_writing <- function(file, reason) {
  abort_mpiprof(paste0("Cannot write '", printable_name(file), "': ", reason), "io")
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

# Rust writes a draft beside `file`, and cannot remove it if its process ran out of memory.
remove_drafts <- function(file) {
  path <- normalizePath(file, mustWork = FALSE)
  prefix <- paste0(".mpiprof-", substr(printable_name(basename(path)), 1, 50), "-")
  beside <- list.files(dirname(path), all.files = TRUE, full.names = TRUE)
  unlink(beside[startsWith(basename(beside), prefix)], expand = FALSE)
}
