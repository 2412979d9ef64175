# The bytes of a file, decompressed.
trace_bytes <- function(path) {
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  readBin(connection, "raw", 1e6)
}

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
  writeBin(edit(trace_bytes(path)), path)
}

# Expects exactly one warning, and problems of these kinds at least. Returns what was read.
expect_trace_problems <- function(read, kinds) {
  warnings <- 0
  x <- withCallingHandlers(read, mpiprof_warning = function(condition) {
    warnings <<- warnings + 1
    invokeRestart("muffleWarning")
  })
  testthat::expect_equal(warnings, 1)
  testthat::expect_equal(setdiff(kinds, prof_problems(x)$Kind), character())
  x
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
