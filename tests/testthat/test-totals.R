# Portions are made as small as they can be, so that samples of more than one block are cut.

test_that("totals equal the full read in every format", {
  samples <- c(
    "halo-4.clog", "halo-4.clog2", "halo-4.slog", "halo-4-otf2", "halo-4-paraver", "farm-4-otf2"
  )
  for (name in samples) expect_same_totals(prof_example(name))
  expect_same_totals(fixture("halo-blocks-2.clog.xz"))
  expect_same_totals(fixture("block1000-2.clog2.xz"))
  expect_same_totals(fixture("halo-frames-4.slog.xz"))
})

test_that("totals equal the full read of traces with gaps, open states and wrong clocks", {
  for (name in c("eztrace-halo-4-otf2", "corners-4-otf2", "clock-skew")) {
    expect_same_totals(local_otf2(name))
  }
  for (name in c("gaps-2.clog2.xz", "crashed-rank0.clog2.xz", "api-missing-pieces.slog.xz")) {
    expect_same_totals(fixture(name))
  }
})

test_that("totals have a row for each call path and thread, and no states", {
  path <- prof_example("halo-4-otf2")
  x <- read_totals(path)
  expect_named(x, names(quietly(read_sample("halo-4.cubex"))))
  expect_false(anyDuplicated(x[c("Path", "Rank", "Thread")]) > 0)
  full <- read.prof(path)
  expect_identical(sum(x$Calls), sum(full$Calls))
  roots <- full[full$Depth == 0, ]
  expect_equal(sum(x$Inclusive[x$Path == x$Routine]), sum(roots$End - roots$Start))
  expect_error(prof_critical_path(x), "without detail", class = "mpiprof_error")
  expect_identical(read_totals(path, ranks = 1:2), prof_filter(x, ranks = 1:2))
})

test_that("totals give the same first finding, and a window to read in full", {
  path <- prof_example("latesender-4-otf2")
  x <- read_totals(path)
  first <- function(x) as.list(quietly(summary(x))$findings[1, c("Kind", "Time")])
  # Totals charge the difference in work, and the full read the waits that it causes.
  expect_equal(first(x), first(read.prof(path)), tolerance = 0.01)
  expect_output(print(quietly(summary(x))), "read.prof(", fixed = TRUE)
  window <- attr(x, "Metadata")$closer_look
  part <- read.prof(path, from = window[1], to = window[2])
  expect_lt(nrow(part), sum(x$Calls) / 2)
  expect_gt(sum(quietly(prof_waits(part))$Time), sum(quietly(prof_waits(x))$Time) / 5)
})

test_that("a profile is its own totals, and totals have no window", {
  path <- prof_example("halo-4.mpiP")
  expect_identical(read.prof(path, detail = "totals"), read.prof(path))
  trace <- prof_example("halo-4.clog2")
  expect_error(read.prof(trace, detail = "totals", to = 1), "time window", class = "mpiprof_error")
  expect_error(read.prof(trace, detail = "all"), "`detail` must be one of", class = "mpiprof_error")
})

test_that("totals equal the full read of every trace in the corpus", {
  patterns <- c(
    "clog*/[pr]*/*.clog*", "slog/[pr]*/*.slog", "otf2/[pr]*/*/", "paraver/*/*.prv*",
    "apps/*-otf2", "apps/*.clog2*", "cases/recorded/*/traces.otf2"
  )
  paths <- matching_paths(corpus_path(patterns))
  has_loose_requests <- basename(paths) %in% c("sppm_ic2a.slog", "hpcc-4.clog2.xz")
  for (i in seq_along(paths)) {
    expect_same_totals(paths[i], portion_size = 500, splits_alike = !has_loose_requests[i])
  }
  report_compared("totals", length(paths))
})
