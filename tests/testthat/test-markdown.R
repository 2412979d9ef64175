test_that("a summary, a comparison and a scaling become data frames", {
  x <- read_sample("degrade-8.tar.xz")
  expect_equal(as.data.frame(summary(x))$Routine, "refine_mesh")
  runs <- vapply(c("amdahl-2.mpiP", "amdahl-8.mpiP"), prof_example, "", USE.NAMES = FALSE)
  for (result in list(prof_compare(runs[1], runs[2]), quietly(prof_scaling(runs)))) {
    table <- as.data.frame(result)
    expect_identical(class(table), "data.frame")
    expect_identical(as.list(table)[names(table)], as.list(result)[names(result)])
  }
})

test_that("knitr prints them as text and tables", {
  skip_if_not_installed("knitr")
  knitted <- function(result) knitr::knit(text = "```{r echo=FALSE}\nresult\n```", quiet = TRUE)
  expect_match(knitted(summary(read_sample("degrade-8.tar.xz"))), "\n1[.] [*]{2}Load imbalance")
  runs <- vapply(c("amdahl-2.mpiP", "amdahl-8.mpiP"), prof_example, "")
  expect_match(knitted(prof_compare(runs[1], runs[2])), "\n[|] Routine [|] Before [|] After")
  expect_match(knitted(quietly(prof_scaling(runs))), "\n[|] [^|]*Load balance [|] [01][.]")
})

test_that("names stay text in Markdown", {
  skip_if_not_installed("rmarkdown")
  skip_if_not(rmarkdown::pandoc_available("2.0"), "pandoc is not installed")
  names <- c(
    "a|b", "<img src=x onerror=y>", "[link](x)", "![i](x)", "*a* __b__ `c` ~~d~~", "$x$ ^y^",
    "operator[]<std::vector<T*>&>", "# title", "- item", "1. item", "a\\", "&amp; --- :smile:",
    "https://example.org www.example.org", "MPI_Send"
  )
  source <- withr::local_tempfile(
    lines = c(markdown_table(data.frame(Name = names)), "", markdown_list(names))
  )
  for (dialect in c("gfm", "markdown")) {
    html <- system2(
      rmarkdown::pandoc_exec(), c("--from", dialect, "--to html --wrap none", shQuote(source)),
      stdout = TRUE
    )
    html <- gsub("\u200b", "", enc2utf8(html), useBytes = TRUE)
    cells <- sub("^<(td|li)[^>]*>(.*)</(td|li)>$", "\\2", grep("^<(td|li)", html, value = TRUE))
    expect_identical(cells, rep(as.character(htmltools::htmlEscape(names)), 2), label = dialect)
  }
  expect_identical(markdown_text("MPI_Send"), "MPI_Send")
  expect_identical(markdown_text("a\nb @team"), "a b \\@&#8203;team")
})
