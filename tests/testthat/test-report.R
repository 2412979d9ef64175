# What the page does in a browser is tested by viewer/check.
skip_if_not_installed("xml2")
skip_if_not_installed("jsonlite")

report_of <- function(x, ...) {
  xml2::read_html(prof_report(x, withr::local_tempfile(fileext = ".html"), ...), options = "HUGE")
}

texts_at <- function(page, path) xml2::xml_text(xml2::xml_find_all(page, path))

data_of <- function(page, name) {
  jsonlite::fromJSON(texts_at(page, sprintf("//script[@id='data-%s']", name)))
}

test_that("the report holds the verdict, findings, account and tables, and loads nothing", {
  x <- read_sample("halo-4.mpiP")
  diagnosis <- summary(x)
  expect_silent(page <- report_of(x))
  expect_equal(texts_at(page, "//dt[.='processes']/following-sibling::dd[1]"), "4")
  expect_equal(texts_at(page, "//p[@class='conclusion']"), diagnosis$verdict)
  expect_equal(texts_at(page, "//ol/li/p[1]"), diagnosis$findings$Message)
  expect_setequal(
    texts_at(page, "//table[@id='account']//th"), with(diagnosis$account, Category[Time > 0])
  )
  expect_all(c("Call tree", "Routines", "Call sites", "Ranks") %in% texts_at(page, "//h2"))
  expect_match(texts_at(page, "//section[@id='not-shown']//li"), "^Timeline: ", all = FALSE)

  times <- texts_at(page, "//section[@id='ranks']//td[2]/@data-value")
  expect_equal(as.double(times), prof_ranks(x)$Time)
  expect_match(texts_at(page, "//@href | //@src"), "^(#|data:,$)")
})

test_that("the totals of waits and of the critical path are those of their analyses", {
  x <- read_sample("relay-4-otf2")
  page <- report_of(x)
  values <- function(id, cell) {
    as.double(texts_at(page, sprintf("//section[@id='%s']//td[%s]/@data-value", id, cell)))
  }
  waits <- prof_waits(x)
  expect_equal(by_rank(values("waits", 7), values("waits", 5)), by_rank(waits$Time, waits$Cause))
  path <- prof_critical_path(x)
  expect_equal(
    by_rank(values("critical-path", 3), values("critical-path", 2)),
    by_rank(path$End - path$Start, path$Rank)
  )
})

test_that("names from the file stay text, and problems and cut tables are reported", {
  names <- c("<script>a()", "std::vector<T>", "\"><img src=x>", "&amp;", "</script><!--")
  x <- written_trace(planted_states(0, c(names, "open"), 10 * 0:5, c(10 * 0:4 + 5:1, NA)))
  page <- report_of(x, title = "</title><b>", max_rows = 4)
  expect_equal(texts_at(page, "//section[@id='routines']//tbody/tr/td[1]"), names[1:4])
  expect_contains <- function(all, some) expect_all(some %in% all)
  expect_contains(texts_at(page, "//section[@id='routines']//noscript/p"), "4 of 6 rows are shown.")
  expect_equal(texts_at(page, "//head/title | //h1"), rep("</title><b>", 2))
  expect_contains(data_of(page, "legend")$names, names)
  expect_contains(data_of(page, "tree")$name, names)
  expect_length(xml2::xml_find_all(page, "//img | //script[not(@type)]"), 0)
  expect_length(xml2::xml_find_all(page, "//script[@type='module']"), 1)
  expect_equal(texts_at(page, "//section[@id='problems']//td[3]"), prof_problems(x)$Message)
})

test_that("a pruned call tree keeps the costliest paths under their callers", {
  tree <- data.frame(Inclusive = c(NA, 1, 5, 4), Depth = c(0, 1, 1, 2), Parent = c(NA, 1L, 1L, 3L))
  expect_equal(pruned_tree(tree, 2)$Parent, c(NA, 1, 2))
  expect_equal(pruned_tree(tree, 2)$Inclusive, c(NA, 5, 4))
})

test_that("the page marks the paths and ranks that a finding blames, and its onset", {
  x <- read_sample("degrade-8.tar.xz")
  findings <- summary(x)$findings
  blame <- blame_of(x, findings, prof_tree(x))
  expect_identical(blame$paths$Path, findings$Path)
  expect_identical(blame$ranks$Rank, 6L)
  iterations <- prof_iterations(x)
  expect_identical(onsets(findings, iterations)$Start, iterations$Start[91])
  expect_identical(onsets(list(Iteration = NA), iterations)$Start, NA_real_)
})

test_that("a chart of many columns keeps the peaks", {
  expect_equal(peaks(c(1, 9, 2, NA, NA, 3, 4), most = 3), c(2, 6, 7))
})

test_that("the report needs no graphics device", {
  withr::local_options(bitmapType = "none such", device = function(...) stop("no device"))
  expect_silent(page <- report_of(read_sample("halo-4-otf2")))
  expect_length(xml2::xml_find_all(page, "//section[@id='ranks']//svg/g"), 4)
})

test_that("the page keeps to its budget, and its timeline to a window", {
  step <- rep(0:9999, each = 2)
  x <- trace_of(
    calls(0:1, "work", step, step + 0.5), calls(0:1, "MPI_Barrier", step + 0.5, step + 0.9)
  )
  file <- withr::local_tempfile(fileext = ".html")
  expect_gt(file.size(prof_report(x, file)), 5e5)
  expect_lte(file.size(prof_report(x, file, max_bytes = 4e5)), 4e5)
  expect_warning(prof_report(x, file, max_bytes = 1000), "coarsest", class = "mpiprof_warning")

  page <- report_of(x, from = 100, to = 200)
  tile <- data_of(page, "tiles")
  expect_equal(c(tile$from, tile$to) + data_of(page, "legend")$origin, c(100, 200))
  expect_equal(tile$columns, 0)
  expect_error(prof_report(x, file, from = 2e4), "miss the trace", class = "mpiprof_error_argument")
  expect_error(prof_report(x, file, from = 2, to = 1), class = "mpiprof_error_argument")
  expect_error(prof_report(read_sample("halo-4.mpiP"), file, to = 1), "only a trace")
})

test_that("a trace without all of its ranks is drawn without waits", {
  page <- report_of(prof_filter(read_sample("halo-4-otf2"), ranks = 1:2))
  expect_equal(data_of(page, "legend")$lanes$rank, 1:2)
  expect_true("waits" %in% texts_at(page, "//input[@disabled]/@name"))
  expect_match(texts_at(page, "//section[@id='not-shown']//li"), "^Waits: All ranks", all = FALSE)
})

test_that("a comparison and a scaling series have reports, verdict first", {
  runs <- lapply(paste0("amdahl-", c(2, 4, 8), ".mpiP"), read_sample)
  results <- list(Change = prof_compare(runs[[1]], runs[[3]]), Efficiency = prof_scaling(runs))
  for (column in names(results)) {
    result <- results[[column]]
    page <- report_of(result)
    expect_equal(texts_at(page, "//section[1]/p"), unlist(
      attr(result, "Metadata")[if (column == "Change") "explanation" else "verdict"], FALSE, FALSE
    ))
    bars <- texts_at(page, "//section[2]//td[contains(@class, 'share')]/@data-value")
    expect_equal(as.double(bars), result[[column]])
  }
})

test_that("a failed report harms no file and leaves none", {
  folder <- withr::local_tempdir()
  file <- file.path(folder, "out.html")
  writeLines("old", file)
  x <- read_sample("halo-4.fpmpi")
  expect_error(prof_report(x, file.path(folder, strrep("n", 300))), class = "mpiprof_error_io")
  expect_error(prof_report(x, file, max_rows = 0), class = "mpiprof_error_argument")
  expect_error(prof_report(x[1:2, ], file), class = "mpiprof_error_argument")
  expect_equal(readLines(file), "old")
  expect_equal(list.files(folder, all.files = TRUE, no.. = TRUE), "out.html")
})

test_that("a report is made from a path, and says what is not in its tree", {
  path <- prof_example("halo-4.mpiP")
  page <- report_of(path)
  expect_equal(data_of(page, "outside")$Time, sum(prof_ranks(read.prof(path))$Useful.Time))
  expect_match(texts_at(page, "//section[@id='tree']/p"), "^Not in the tree: ")
})

test_that("the verdict says when the calls cover little of the time that a trace states", {
  folder <- withr::local_tempdir()
  parts <- list.files(prof_example("halo-4-paraver"), full.names = TRUE)
  file.copy(parts, folder, copy.mode = FALSE)
  path <- list.files(folder, "[.]prv", full.names = TRUE)
  conclusion <- function() texts_at(report_of(quietly(read.prof(path))), "//p[@class='conclusion']")
  expect_no_match(conclusion(), "no calls")
  lines <- readLines(path)
  starts <- as.double(sub("^([123](:[0-9]+){4}:([0-9]+))?.*", "0\\3", lines))
  writeLines(lines[starts < 1.4e9], path)
  expect_match(conclusion(), "no calls for most of its 1[.]4")
})
