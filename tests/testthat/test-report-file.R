local_copy <- function(name, envir = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = envir)
  file.copy(prof_example(name), folder, recursive = TRUE, copy.mode = FALSE)
  file.path(folder, name)
}

expect_kept <- function(write, x, files) {
  before <- tools::md5sum(files)
  for (file in files) expect_error(write(x, file), "belong to the run", class = "mpiprof_error_io")
  expect_equal(tools::md5sum(files), before)
}

test_that("no report or export replaces a part of its run, whichever part was named", {
  for (name in c("halo-4-otf2", "halo-4-paraver")) {
    folder <- local_copy(name)
    parts <- list.files(folder, recursive = TRUE, full.names = TRUE)
    own <- grep("/traces|[.](prv|pcf|row)", parts, value = TRUE)
    anchor <- grep("[.](otf2|prv)", own, value = TRUE)
    expect_gt(length(own), 2)
    for (write in list(prof_report, prof_export)) {
      for (x in list(folder, read.prof(folder))) expect_kept(write, x, parts)
      for (x in list(anchor, read.prof(anchor))) expect_kept(write, x, own)
    }
  }
})

test_that("a run is known by a link, by a URL, from another directory and under a page's name", {
  skip_on_os("windows")
  path <- local_copy("halo-4.clog2")
  link <- file.path(dirname(path), "latest.json")
  file.symlink(path, link)
  expect_kept(prof_export, path, link)
  expect_kept(prof_export, link, path)
  expect_kept(prof_export, paste0("file://", path), path)
  expect_kept(prof_report, withr::with_dir(dirname(path), read.prof("halo-4.clog2")), path)
  page <- file.path(dirname(path), "run.html")
  file.rename(path, page)
  expect_kept(prof_report, page, page)
})

test_that("every run of a comparison or a series is kept", {
  paths <- vapply(sprintf("amdahl-%d.mpiP", c(1, 2, 4)), local_copy, "", environment())
  expect_kept(prof_report, quietly(prof_compare(paths[[1]], paths[[2]])), paths[1:2])
  expect_kept(prof_report, quietly(prof_scaling(paths)), paths)
})

test_that("an earlier report or export is replaced, also among the run's files", {
  folder <- local_copy("halo-4-otf2")
  for (write in list(prof_report, prof_export)) {
    for (file in file.path(folder, c("traces.out", "traces.out.gz"))) {
      write(folder, file)
      expect_equal(write(folder, file), file)
    }
    file <- file.path(folder, "traces.html")
    writeLines("old", file)
    expect_gt(file.size(write(folder, file)), 1000)
  }
})

test_that("a file that is no report or export is kept, whichever run it belongs to", {
  expect_kept(prof_report, read_sample("halo-4.clog2"), local_copy("halo-4.mpiP"))
})

test_that("JSON under the name of Parquet is warned of, unless it was asked for", {
  x <- read_sample("halo-4.clog2")
  file <- withr::local_tempfile(fileext = ".parquet")
  expect_warning(prof_export(x, file), "format = \"parquet\"", class = "mpiprof_warning")
  expect_silent(prof_export(x, file, format = "json"))
})
