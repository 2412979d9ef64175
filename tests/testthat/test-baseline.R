old_runs <- repeats_of(rep(0.2, 4), c(1, 1.02, 0.98))
slow_runs <- repeats_of(c(0.2, 0.2, 0.3, 0.2), c(1.015, 0.985))

local_baseline <- function(runs, env = parent.frame()) {
  prof_export(runs, withr::local_tempfile(.local_envir = env), "baseline")
}

expect_same_comparison <- function(actual, expected) {
  fields <- c("verdict", change_columns, "explanation", "findings", "functions", "efficiency")
  expect_equal(metadata(actual)[fields], metadata(expected)[fields])
  expect_equal(as.list(actual)[names(actual)], as.list(expected)[names(expected)])
}

test_that("a baseline stands for its runs, on either side and beside further runs", {
  baseline <- local_baseline(old_runs)
  for (by in c("routine", "function")) {
    expect_same_comparison(
      prof_compare(baseline, slow_runs, by), prof_compare(old_runs, slow_runs, by)
    )
  }
  expect_same_comparison(prof_compare(slow_runs, baseline), prof_compare(slow_runs, old_runs))
  expect_same_comparison(
    prof_compare(list(local_baseline(old_runs[1:2]), old_runs[[3]]), slow_runs),
    prof_compare(old_runs, slow_runs)
  )
  expect_error(prof_compare(baseline, slow_runs, "path"), class = "mpiprof_error_missing")
})

test_that("a baseline keeps call sites, is small, and names no folder, command or host", {
  x <- read_sample("amdahl-2.mpiP")
  baseline <- local_baseline(x)
  after <- prof_example("amdahl-8.mpiP")
  expect_same_comparison(prof_compare(baseline, after, "site"), prof_compare(x, after, "site"))
  text <- paste(readLines(baseline), collapse = "\n")
  expect_lt(nchar(text), 5000)
  private <- c(dirname(metadata(x)$file), metadata(x)$command, metadata(x)$hosts)
  expect_gte(length(private), 3)
  for (word in private) expect_false(grepl(word, text, fixed = TRUE), label = word)
})

test_that("a baseline of version 1 opens", {
  changes <- prof_compare(fixture("baseline-1.json"), slow_runs, "function")
  expect_identical(metadata(changes)$verdict, "slower")
  expect_equal(metadata(changes)$Before, 3.01)
  expect_equal(changes$Before[match(c("solve", "rest"), changes$Routine)], c(2, 1))
})

test_that("a baseline opens as Windows saves it, and a damaged or newer one is refused", {
  lines <- readLines(local_baseline(old_runs))
  compare <- function(bytes) prof_compare(local_copy(bytes, "baseline.json"), slow_runs)
  expect_same_comparison(
    compare(c(as.raw(c(0xef, 0xbb, 0xbf)), as_bytes(lines, "\r\n"))),
    prof_compare(old_runs, slow_runs)
  )
  damaged <- list(
    utils::head(lines, -5), append(lines, "<<<<<<< HEAD", 3), sub("\"totals\"", "\"sums\"", lines),
    sub("\"Time\": [[][0-9.]+", "\"Time\": [\"soon\"", lines)
  )
  for (copy in damaged) {
    expect_error(compare(as_bytes(copy)), "baseline is damaged", class = "mpiprof_error_parse")
  }
  newer <- sub("\"mpiprof_baseline\": 1", "\"mpiprof_baseline\": 2", lines)
  expect_error(compare(as_bytes(newer)), "newer mpiprof", class = "mpiprof_error_unsupported")
})

test_that("a baseline replaces a baseline, and no other file", {
  baseline <- local_baseline(old_runs)
  prof_export(slow_runs, baseline, "baseline")
  expect_equal(metadata(prof_compare(baseline, old_runs))$runs, c(before = 2, after = 3))
  other <- withr::local_tempfile(lines = "notes")
  expect_error(prof_export(old_runs, other, "baseline"), "not a baseline", class = "mpiprof_error")
  expect_identical(readLines(other), "notes")
})
