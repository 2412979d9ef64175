up_to <- function(path, text) {
  bytes <- bytes_of(path)
  head(bytes, grepRaw(text, bytes, fixed = TRUE) + nchar(text) - 1)
}

# Whether each row of `part` is a row of `whole`, apart from values that it leaves unknown.
rows_are_among <- function(part, whole) {
  is_among <- function(i) {
    agree <- Map(function(own, all) is.na(own[i]) | all %in% own[i], part, whole[names(part)])
    any(Reduce(`&`, agree))
  }
  all(vapply(seq_len(nrow(part)), is_among, TRUE))
}

# Damaged bytes may be refused as unknown or as unreadable. Any other error fails the test.
read_or_refusal <- function(...) {
  tryCatch(
    quietly(read_copy(...)),
    mpiprof_error_type = identity, mpiprof_error_parse = identity,
    mpiprof_error_unsupported = identity
  )
}

# What is wrong with `x`, a read of the first bytes of a file. `sums` says that rows of the main
# frame may be sums that the whole file's frame has in other parts.
faults_of_cut <- function(x, whole, sums) {
  tables <- prof_tables(x)
  invented <- !vapply(names(tables), function(name) {
    rows_are_among(tables[[name]], prof_tables(whole)[[name]])
  }, TRUE)
  rows <- if (sums) x[!is.na(x$Rank), ] else x
  c(
    names(tables)[invented],
    if (!rows_are_among(rows, whole)) "main frame",
    if (!metadata(x)$processes %in% c(NA, metadata(whole)$processes)) "processes",
    if (!sums && !metadata(x)$time %in% c(NA, metadata(whole)$time)) "time"
  )
}

test_that("a cut report never yields a value that the whole file does not print", {
  withr::local_seed(6)
  samples <- c(
    text_samples(),
    coo = fixture("env-coo-4.fpmpi"), threshold = fixture("opt-t10-4.mpiP"),
    merged = fixture("merged-halo-4-tau/tauprofile.xml.xz")
  )
  for (layout in names(samples)) {
    bytes <- bytes_of(samples[[layout]])
    whole <- read_copy(bytes, "profile.0.0.0")
    sums <- layout %in% c("mpip", "concise", "threshold", "phases", "merged")
    inside_numbers <- which(bytes %in% charToRaw("0123456789."))
    sizes <- c(sample(length(bytes), 10), sample(inside_numbers, 25), length(bytes) - 1:5)
    parts <- lapply(sizes, function(size) read_or_refusal(head(bytes, size), "profile.0.0.0"))
    is_read <- vapply(parts, is.data.frame, NA)
    expect_gt(sum(is_read), length(sizes) / 4, label = paste("The cuts of", layout, "that read"))
    for (i in which(is_read)) {
      faults <- faults_of_cut(parts[[i]], whole, sums)
      expect_identical(faults, character(), label = paste(layout, "at", sizes[i]))
    }
  }
})

test_that("a cut mpiP report keeps its whole rows, and says where it stops", {
  path <- prof_example("halo-4.mpiP")
  bytes <- up_to(path, "Barrier              6    1      1    0.723    0.723    0.723   0.23   0.3")
  x <- expect_problem(read_copy(bytes), "cut short")
  expect_identical(prof_problems(x)$Where, paste("line", sum(bytes == as.raw(10)) + 1))
  expect_identical(x$Time[!is.na(x$Rank)], read.prof(path)$Time[1:5])
  expect_identical(total_of(x, "MPI_Isend", "Calls"), 80)
  expect_identical(total_of(x, "MPI_Isend", "Data.Sent"), NA_real_)
})

test_that("an mpiP report that stops among its hosts does not guess the world's size", {
  x <- expect_problem(read_copy(up_to(prof_example("halo-4.mpiP"), ": 1 vm\n")), "cut short")
  expect_identical(metadata(x)$processes, NA_integer_)
  expect_null(metadata(x)$hosts)
})

test_that("fpMPI's summary shows which details are missing", {
  path <- prof_example("halo-4.fpmpi")
  x <- expect_problem(read_copy(up_to(path, "min 2(at 0)\n")), "cut short")
  expect_match(prof_problems(x)$Message, "MPI_Irecv, MPI_Waitall, MPI_Barrier", all = FALSE)
  expect_identical(x$Time, read.prof(path)$Time)
})

test_that("fpMPI cuts after the details are noticed", {
  halo <- prof_example("halo-4.fpmpi")
  for (end in c("0.0357 [   3]\n", "  2  2\n  2  2\n", "3:0 ", "3\t0\t40960,", "3\t0\t409")) {
    expect_problem(read_copy(up_to(halo, end)), "cut short")
  }
  phases <- fixture("phases-4.fpmpi")
  for (end in c("5000,\n----", "-\nPha", "Phase output\n")) {
    expect_problem(read_copy(up_to(phases, end)), "cut short")
  }
  expect_problem(read_copy(head(lines_of(phases), -5)), "cut short")
})

test_that("a TAU file that ends inside a number gets a warning", {
  path <- text_samples()[["tau"]]
  x <- expect_problem(read_copy(head(bytes_of(path), -2)), "cut short")
  event <- tail(prof_tables(x)$user_events, 1)
  expect_identical(c(event$Mean, event$Sum.Of.Squares), c(8, NA))
})

test_that("a TAU file cut before its user events is noticed", {
  folder <- local_folder_copy(prof_example("halo-4-tau"))
  path <- list.files(folder, "^profile[.]1", full.names = TRUE)
  writeBin(up_to(path, "0 aggregates\n"), path)
  x <- expect_problem(read.prof(folder), "cut short")
  expect_identical(x$Data.Sent[x$Routine == "MPI_Isend"], c(51200, NA, 51200, 51200))
})

test_that("a merged TAU file cut between two ranks does not guess the world's size", {
  path <- fixture("merged-halo-4-tau/tauprofile.xml.xz")
  x <- expect_problem(read_copy(up_to(path, "</profile>\n\n</profile_xml>")), "cut short")
  expect_identical(unique(x$Rank), 1L)
  expect_identical(metadata(x)$processes, NA_integer_)
})

test_that("damaged text gives a result or a plain error", {
  withr::local_seed(7)
  junk <- c(charToRaw("0123456789-+e.,:*\"<> \n"), as.raw(c(0, 255)))
  for (path in text_samples()) {
    bytes <- bytes_of(path)
    is_read <- replicate(15, {
      damaged <- replace(bytes, sample(length(bytes), 20), sample(junk, 20, replace = TRUE))
      is.data.frame(read_or_refusal(damaged))
    })
    expect_gt(sum(is_read), 3, label = paste("The damaged copies of", path, "that read"))
  }
})

# Each stretch of `rows` is replaced by one line of `dots`.
shortened <- function(lines, rows, dots = "...") {
  lines[rows] <- NA
  lines[setdiff(rows, rows + 1)] <- dots
  lines[!is.na(lines)]
}

efficiency_or_na <- function(x) {
  factors <- c("Load.Balance", "Parallel")
  tryCatch(quietly(prof_efficiency(x))[factors], mpiprof_error_missing = function(error) NA)
}

test_that("dots in an mpiP report give the right world and efficiency, or none", {
  lines <- lines_of(prof_example("halo-4.mpiP"))
  parallel <- prof_efficiency(read_copy(lines))$Parallel
  hosts <- grep("Task Assignment", lines)
  ranks <- grep("^Task", lines) + 1:4
  for (dots in c("...", "  [...]", "\u2026", ". . .", "<snip>")) {
    for (rows in list(ranks[4], c(hosts[2:3], ranks[2]), c(hosts[3:4], ranks[2:3]))) {
      x <- expect_problem(read_copy(shortened(lines, rows, dots)), "missing ranks")
      expect_identical(metadata(x)$processes, 4L)
      expect_equal(unname(unlist(efficiency_or_na(x))), c(NA, parallel), tolerance = 0.02)
    }
  }
  last <- c(hosts[3:4], ranks[3:4])
  without_sum <- shortened(lines, c(last, ranks[4] + 1))
  for (text in list(shortened(lines, last), lines[-last], without_sum)) {
    x <- expect_problem(read_copy(text), "missing ranks")
    expect_identical(metadata(x)$processes, NA_integer_)
    expect_identical(efficiency_or_na(x), NA)
  }
})

test_that("dots in an fpMPI report do not hide MPI time", {
  lines <- lines_of(prof_example("halo-4.fpmpi"))
  waitall <- grep("^MPI_Waitall", lines)
  x <- expect_problem(read_copy(shortened(lines, waitall[1])), "skipped")
  expect_identical(efficiency_or_na(x), efficiency_or_na(read_copy(lines)))
  block <- waitall[2]:(grep("^MPI_Barrier", lines)[2] - 1)
  for (rows in list(c(waitall[1], block), grep("^\tSyncTime", lines)[1])) {
    x <- expect_problem(read_copy(shortened(lines, rows)), "skipped")
    expect_identical(efficiency_or_na(x), NA)
  }
})
