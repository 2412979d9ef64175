read_trace_bytes <- function(bytes, ...) {
  path <- withr::local_tempfile()
  writeBin(bytes, path)
  read.prof(path, ..., align = FALSE)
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

selections_of <- function(x) {
  last <- attr(x, "Metadata")$processes - 1
  times <- stats::quantile(c(x$Start, x$End), c(0.2, 0.5, 0.8), na.rm = TRUE, type = 1)
  list(
    list(ranks = last),
    list(from = times[[2]]),
    list(to = times[[2]]),
    list(from = mean(times[1:2]), to = mean(times[2:3])),
    list(ranks = unique(c(0, last)), from = times[[1]], to = times[[3]])
  )
}

expect_parts_equal_filters <- function(path) {
  whole <- quietly(read.prof(path))
  for (selection in if (nrow(whole) > 0) selections_of(whole)) {
    testthat::expect_identical(
      quietly(do.call(read.prof, c(list(path), selection))),
      quietly(do.call(prof_filter, c(list(whole), selection))),
      label = paste(path, deparse1(selection))
    )
  }
}

fact_of <- function(x, name) fact(stored_model(x), name)
