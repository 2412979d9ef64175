read_expected <- function(format, ...) {
  utils::read.delim(corpus_path(format, ...), quote = "", stringsAsFactors = FALSE)
}

# Large tables of rows are compressed, and OTF2 has none.
expected_rows <- function(format, file, what) {
  name <- paste0(tools::file_path_sans_ext(file), ".", what, ".tsv")
  names <- c(name, paste0(name, ".gz"))
  found <- names[names %in% list.files(corpus_path(format, "expected"))]
  read_expected(format, "expected", found)
}

corpus_traces <- function(format) {
  pattern <- paste0("[.]", format, "$")
  paths <- list.files(corpus_path(format), pattern, recursive = TRUE)
  stats::setNames(corpus_path(format, paths), if (format == "otf2") paths else basename(paths))
}

# The expected files give times to nine decimals.
expect_same_times <- function(actual, expected, label) {
  testthat::expect_identical(is.na(actual), is.na(expected), label = label)
  testthat::expect_lte(max(0, abs(actual - expected), na.rm = TRUE), 1e-9, label = label)
}

totals_of <- function(x, format) {
  messages <- prof_messages(x)
  matched <- !is.na(messages$Sent) & !is.na(messages$Received)
  counts_open <- format %in% c("clog", "slog")
  list(
    processes = attr(x, "Metadata")$processes,
    states = sum(counts_open | !is.na(x$Time)),
    messages = sum(matched),
    message_bytes = if (format == "slog") NA else sum(messages$Bytes[matched]),
    unmatched_sends = sum(is.na(messages$Received)),
    unmatched_receives = sum(is.na(messages$Sent)),
    open_states = sum(is.na(if (counts_open) x$Time else x$End))
  )
}

expect_totals <- function(x, expected, format) {
  totals <- totals_of(x, format)
  testthat::expect_equal(totals, as.list(expected[names(totals)]), tolerance = 0,
                         label = expected$file)
  seconds <- sum(x$End - x$Start, na.rm = TRUE)
  testthat::expect_lte(abs(seconds - expected$state_seconds), 1e-8, label = expected$file)
}

# CLOG and MPE's SLOG name a call in capitals, without its prefix and cut to 15 characters.
names_as_in_file <- function(x, expected) {
  label <- substr(toupper(sub("^MPI_", "", x$Routine)), 1, 15)
  ifelse(x$Group == "MPI" & !startsWith(expected, "MPI_"), label, x$Routine)
}

expect_states <- function(x, file, format) {
  expected <- expected_rows(format, file, "states")
  if (format == "clog2") {
    # The expected rows leave out ends without a start, and keep the file's order.
    x <- x[!is.na(x$Start), ]
    expected <- expected[order(expected$rank, expected$thread, expected$start), ]
  }
  actual <- list(x$Rank, x$Thread, names_as_in_file(x, as.character(expected$name)), x$Depth)
  columns <- unname(as.list(expected[c("rank", "thread", "name", "depth")]))
  testthat::expect_identical(lapply(actual, as.character), lapply(columns, as.character),
                             label = file)
  expect_same_times(x$Start, expected$start, file)
  expect_same_times(x$End, expected$end, file)
}

expect_messages <- function(x, file, format) {
  sorted <- function(rows) {
    rows <- lapply(unname(rows), as.double)
    lapply(rows, `[`, do.call(order, lapply(rows, round, 9)))
  }
  actual <- sorted(prof_messages(x)[c("From", "To", "Tag", "Bytes", "Sent", "Received")])
  expected <- sorted(expected_rows(format, file, "messages"))
  testthat::expect_identical(actual[1:4], expected[1:4], label = file)
  expect_same_times(unlist(actual[5:6]), unlist(expected[5:6]), file)
}

# A file without open states and unmatched messages is sound, but for these.
flawed_files <- "aborted-conversion.slog"

expect_silent_if_sound <- function(x, expected) {
  flaws <- expected$open_states + expected$unmatched_sends + expected$unmatched_receives
  is_flawed <- flaws > 0 || expected$file %in% flawed_files
  testthat::expect_identical(nrow(prof_problems(x)) > 0, is_flawed, label = expected$file)
}

for (format in c("clog", "clog2", "slog", "otf2")) {
  test_that(paste("every", format, "file of the corpus has its expected values"), {
    paths <- corpus_traces(format)
    expected <- read_expected(format, "expected.tsv")
    expect_setequal(names(paths), expected$file)
    for (file in expected$file) {
      x <- quietly(read.prof(paths[[file]], align = FALSE))
      expect_identical(attr(x, "Metadata")$profiler, format)
      expect_totals(x, expected[expected$file == file, ], format)
      expect_silent_if_sound(x, expected[expected$file == file, ])
      if (format != "otf2") {
        expect_states(x, file, format)
        expect_messages(x, file, format)
      }
    }
    report_compared(format, nrow(expected))
  })

  test_that(paste("reading a part of any", format, "file equals filtering the whole"), {
    lapply(corpus_traces(format), expect_parts_equal_filters)
  })
}
