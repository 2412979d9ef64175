skip_if_not_installed("xml2")
skip_if_not(capabilities("cairo"))

report_of <- function(x, ...) {
  xml2::read_html(prof_report(x, withr::local_tempfile(fileext = ".html"), ...), options = "HUGE")
}

texts_at <- function(page, path) xml2::xml_text(xml2::xml_find_all(page, path))

test_that("the report holds the facts, findings, plots and tables, and loads nothing", {
  x <- read_sample("halo-4.mpiP")
  expect_silent(page <- report_of(x))
  expect_equal(texts_at(page, "//dt[.='processes']/following-sibling::dd[1]"), "4")
  expect_equal(texts_at(page, "//ol/li/p[1]"), summary(x)$findings$Message)
  expect_true(all(c("Routines", "Call sites", "Ranks") %in% texts_at(page, "//h2")))
  expect_match(texts_at(page, "//section[@id='not-shown']//li"), "^Timeline: ", all = FALSE)

  times <- texts_at(page, "//section[@id='ranks']//td[2]/@data-value")
  expect_equal(as.double(times), prof_ranks(x)$Time)

  expect_match(texts_at(page, "//@href"), "^#")
  expect_match(texts_at(page, "//@src"), "^data:image/png;base64,iVBORw0KGgo")
  expect_length(xml2::xml_find_all(page, "//section[@id='ranks']/img"), 2)
})

test_that("names from the file stay text, and problems and cut tables are reported", {
  names <- c("<script>a()", "std::vector<T>", "\"><img src=x>", "&amp;", "fifth")
  x <- written_trace(planted_states(0, c(names, "open"), 10 * 0:5, c(10 * 0:4 + 5:1, NA)))
  page <- report_of(x, title = "</title><b>", max_rows = 4)
  expect_equal(texts_at(page, "//section[@id='routines']//td[1]"), names[1:4])
  expect_equal(texts_at(page, "//section[@id='routines']/p"), "The first 4 of 6 rows.")
  expect_equal(texts_at(page, "//title | //h1"), rep("</title><b>", 2))
  expect_length(xml2::xml_find_all(page, "//script"), 1)
  expect_match(texts_at(page, "//@src"), "^data:")
  expect_equal(texts_at(page, "//section[@id='problems']//td[3]"), prof_problems(x)$Message)
})

test_that("without a png device there is still a report", {
  withr::local_options(bitmapType = "none such")
  x <- read_sample("halo-4.mpiP")
  expect_warning(page <- report_of(x), "no plots", class = "mpiprof_warning")
  expect_length(xml2::xml_find_all(page, "//img"), 0)
  expect_equal(texts_at(page, "//section[@id='ranks']//td[1]"), c("0", "1", "2", "3"))
})

test_that("a failed report harms no file, leaves none and keeps the user's device", {
  folder <- withr::local_tempdir()
  file <- file.path(folder, "out.html")
  writeLines("old", file)
  local_null_device()
  local_null_device()
  devices <- list(grDevices::dev.list(), grDevices::dev.cur())
  x <- read_sample("halo-4.fpmpi")
  expect_error(prof_report(x, file.path(folder, strrep("n", 300))), class = "mpiprof_error_io")
  expect_error(prof_report(x, file, max_rows = 0), class = "mpiprof_error_argument")
  expect_error(prof_report(x[1:2, ], file), class = "mpiprof_error_argument")
  expect_equal(readLines(file), "old")
  expect_equal(list.files(folder, all.files = TRUE, no.. = TRUE), "out.html")
  expect_equal(list(grDevices::dev.list(), grDevices::dev.cur()), devices)
})
