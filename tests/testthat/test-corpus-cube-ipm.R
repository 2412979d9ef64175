# The files that are cut or whose numbers would mislead, with their problems. All others are silent.
troubled <- list(
  "params-depth-2.cubex" = "doubtful", "thread-sum-2.cubex" = "doubtful",
  "thread-tuple-2.cubex" = "doubtful", "value-types.cubex" = "doubtful",
  "bulk-2.xml" = "overflow", "minidft-v200-9.xml.gz" = "doubtful peers",
  "hoomd-cut-short-1536.xml.gz" = c("cut short", "missing ranks"),
  "regions-uneven-2.xml" = c("cut short", "missing ranks")
)

read_corpus_file <- function(path) {
  kinds <- troubled[[basename(path)]]
  if (is.null(kinds)) expect_silent(read.prof(path)) else expect_problem(read.prof(path), kinds)
}

# `measure` gives a value for each expected column that it can tell.
compare_files <- function(format, folders, tolerance, measure) {
  expected <- read.delim(corpus_path(format, "expected.tsv"), quote = "")
  present <- list.files(corpus_path(format, folders), "[.](cubex?|xml|gz|txt)$")
  expect_identical(setdiff(present, basename(expected$file)), character())
  for (i in seq_len(nrow(expected))) {
    x <- read_corpus_file(corpus_path(format, expected$file[i]))
    expect_identical(metadata(x)$profiler, format)
    found <- measure(x, expected[i, ])
    if (!is.na(expected$top_routine[i])) {
      times <- tapply(x$Time, x$Routine, sum)
      # A banner's rounded times can tie.
      expect_identical(times[[expected$top_routine[i]]], max(times), info = expected$file[i])
      found$top_seconds <- max(times)
    }
    wanted <- as.list(expected[i, names(found)])
    expect_equal(found, wanted, tolerance = tolerance, info = expected$file[i])
  }
  report_compared(format, nrow(expected))
}

test_that("every Cube report gives its expected values", {
  compare_files("cube", c("public", "variants"), 1e-7, function(x, expected) {
    tables <- prof_tables(x)
    metrics <- tables$metrics
    total <- function(name, title) {
      metrics$Total[c(which(metrics$Metric == name), which(metrics$Title == title))[1]]
    }
    sent <- sum(x$Data.Sent, na.rm = TRUE)
    # A sum over no rows is unknown if the column is.
    of_mpi <- function(column) if (all(is.na(column))) NA_real_ else sum(column[x$Group == "MPI"])
    list(
      ranks = metadata(x)$processes, locations = nrow(tables$locations),
      call_paths = nrow(tables$call_tree), metrics = nrow(metrics),
      visits = sum(x$Calls), exclusive_seconds = sum(x$Time),
      idle_seconds = total("omp_idle_threads", "Idle Threads"), elapsed_seconds = metadata(x)$time,
      mpi_seconds = of_mpi(x$Time), mpi_calls = of_mpi(x$Calls),
      bytes_sent = if (sent > 0) sent else NA_real_,
      late_sender_seconds = total("mpi_latesender", "Late Sender"),
      critical_path_seconds = total("critical_path", NA)
    )
  })
})

test_that("they do so for every call path on every thread", {
  for (table in matching_paths(corpus_path("cube", "expected", "*"))) {
    name <- sub("tsv$", "cube", basename(table))
    x <- read.prof(Sys.glob(corpus_path("cube", "public", paste0(name, "*"))))
    expected <- read.delim(table, quote = "")
    expected <- expected[expected$visits > 0 | abs(expected$exclusive_seconds) > 1e-9, ]
    # Both have a thread's call paths in the document's order.
    expected <- expected[order(expected$rank, expected$thread), ]
    expect_identical(c(x$Rank, x$Thread), c(expected$rank, expected$thread), info = name)
    is_plain <- !startsWith(expected$region, "_Z")
    expect_identical(x$Routine[is_plain], expected$region[is_plain], info = name)
    expect_equal(x$Calls, expected$visits, info = name)
    expect_lt(max(abs(x$Time - expected$exclusive_seconds)), 1e-8)
    expect_lt(max(abs(x$Inclusive - expected$inclusive_seconds)), 1e-7)
    is_known <- !is.na(expected$bytes_sent)
    expect_equal(x$Data.Sent[is_known], as.double(expected$bytes_sent[is_known]), info = name)
  }
})

measure_ipm_log <- function(x, expected) {
  tables <- prof_tables(x)
  ranks <- quietly(prof_ranks(x))
  is_file <- startsWith(x$Routine, "MPI_File_")
  found <- list(
    ranks_found = nrow(ranks), wall_sum_seconds = sum(ranks$Time), mpi_calls = sum(x$Calls),
    mpi_seconds = sum(x$Time[!is_file]), file_seconds = sum(x$Time[is_file]),
    useful_seconds = sum(ranks$Useful.Time), hash_entries = nrow(tables$hash),
    regions = length(setdiff(tables$regions$Region, "ipm_noregion"))
  )
  if (is.na(expected$messages)) {
    expect_condition(suppressMessages(prof_matrix(x)), "IPM_LOG=full")
    return(found)
  }
  pairs <- quietly(prof_matrix(x))
  c(found, messages = sum(pairs$Messages), message_bytes = sum(pairs$Bytes))
}

measure_ipm_banner <- function(x, expected) {
  tables <- prof_tables(x)
  whole <- tables$statistics[is.na(tables$statistics$Region), ]
  total <- function(name) whole$Total[match(name, tolower(whole$Statistic))]
  # The rows add up to the total, but for their rounding.
  if (!is.na(expected$mpi_seconds)) {
    expect_lt(abs(sum(x$Time) - expected$mpi_seconds), 0.005 * (nrow(x) + 1 + expected$mpi_seconds))
  }
  regions <- c(tables$statistics$Region, tables$region_means$Region)
  list(
    wall_sum_seconds = total("wallclock"), mpi_seconds = total("mpi"), mpi_calls = sum(x$Calls),
    regions = length(setdiff(regions, c(NA, "ipm_noregion")))
  )
}

test_that("every IPM log and banner gives its expected values", {
  compare_files("ipm", c("public", "recorded"), 1e-4, function(x, expected) {
    measure <- if (endsWith(expected$file, ".txt")) measure_ipm_banner else measure_ipm_log
    facts <- metadata(x)
    c(
      list(version = facts$version, ranks = facts$processes, wall_seconds = facts$time),
      measure(x, expected)
    )
  })
})
