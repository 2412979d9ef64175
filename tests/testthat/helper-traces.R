read_trace_bytes <- function(bytes, ...) {
  path <- withr::local_tempfile()
  writeBin(bytes, path)
  read.prof(path, ...)
}

# `offset` counts from 0, and numbers are written big-endian.
overwrite_at <- function(bytes, offset, value) {
  value <- writeBin(value, raw(), endian = "big")
  replace(bytes, offset + seq_along(value), value)
}

integer_at <- function(bytes, offset) {
  readBin(bytes[offset + 1:4], "integer", endian = "big")
}

# A copy that the test may damage, of a sample or of a fixture that is a tar archive.
local_otf2 <- function(name, envir = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = envir)
  if (name %in% prof_example()) {
    file.copy(prof_example(name), folder, recursive = TRUE, copy.mode = FALSE)
  } else {
    utils::untar(fixture(paste0(name, ".tar.xz")), exdir = folder, tar = "internal")
  }
  list.files(folder, full.names = TRUE)
}

edit_bytes <- function(path, edit) {
  writeBin(edit(bytes_of(path)), path)
}

# Columns without row names and attributes, for comparing.
bare_columns <- function(x, columns, rows = TRUE) {
  lapply(unclass(x)[columns], function(column) column[rows])
}

# Messages per pair of ranks, as in c("0>2" = 10).
messages_by_pair <- function(x) {
  messages <- prof_messages(x)
  c(table(paste0(messages$From, ">", messages$To)))
}
