expect_limit <- function(path, option, too_low, enough) {
  name <- paste0("mpiprof.", option)
  withr::local_options(structure(list(too_low), names = name))
  expect_error(read.prof(path), name, class = "mpiprof_error_limit")
  withr::local_options(structure(list(enough), names = name))
  expect_s3_class(quietly(read.prof(path)), "prof")
}

report <- lines_of(prof_example("halo-4.mpiP"))

test_that("each limit refuses, names its option and can be raised", {
  size <- length(as_bytes(report))
  expect_limit(local_copy(c(report, strrep("x", 1e5))), "max_line_bytes", 1e5 - 1, 1e5)
  expect_limit(local_copy(report), "max_text_bytes", size - 1, size)
  expect_limit(local_copy(packed(as_bytes(report), xzfile)), "max_unpacked_bytes", size - 1, size)
  trace <- bytes_of(prof_example("halo-4.clog"))
  expect_limit(local_copy(packed(trace, gzfile)), "max_unpacked_bytes", 1000, length(trace))
  expect_limit(prof_example("halo-4-otf2"), "max_depth", 1, 10)
})

test_that("the limit on ranks holds in every format", {
  endings <- c(".mpiP", ".fpmpi", "-tau", ".clog", ".clog2", ".slog", "-otf2")
  for (name in paste0("halo-4", endings)) {
    expect_limit(prof_example(name), "max_ranks", 3, 4)
  }
})

test_that("absurd rank counts are refused by default", {
  expect_error(read_copy(sub(": 3 vm", ": 2147483647 vm", report)), class = "mpiprof_error_limit")
  fpmpi <- sub("^Processes:.*", "Processes: 2000000000", lines_of(prof_example("halo-4.fpmpi")))
  expect_error(read_copy(fpmpi), class = "mpiprof_error_limit")
  tau <- local_copy(bytes_of(text_samples()[["tau"]]), "profile.2147483647.0.0")
  expect_error(read.prof(dirname(tau)), class = "mpiprof_error_limit")
})

test_that("an endless line in a small archive is refused by default", {
  bomb <- rep(packed(rep(charToRaw("x"), 2^20), gzfile), 1000)
  expect_error(read_copy(bomb), "max_line_bytes", class = "mpiprof_error_limit")
})

test_that("a limit must be a positive number", {
  for (value in list("many", -1, NA, c(1, 2))) {
    withr::local_options(mpiprof.max_ranks = value)
    expect_error(read_sample("halo-4.mpiP"), "max_ranks", class = "mpiprof_error_argument")
  }
})
