skip_on_cran()
cluster <- parallel::makeCluster(2)
withr::defer(parallel::stopCluster(cluster))
parallel::clusterCall(cluster, eval, call(".libPaths", .libPaths()))

about <- function(folder) sort(readLines(file.path(folder, "about.txt")))

expect_same_export <- function(path) {
  alone <- quietly(to_parquet(path, frame = environment()))
  shared <- quietly(to_parquet(path, cluster = cluster, frame = environment()))
  expect_equal(checksums(shared), checksums(alone), info = path)
  expect_equal(about(shared), about(alone), info = path)
  expect_equal(contents(shared), contents(alone))
}

test_that("workers write the same files, and their errors keep their class", {
  path <- prof_example("farm-4-otf2")
  alone <- checksums(to_parquet(path))
  expect_equal(checksums(to_parquet(path, cluster = cluster)), alone)
  expect_equal(checksums(to_parquet(read.prof(path), cluster = cluster)), alone)
  expect_error(to_parquet(prof_example("halo-4.mpiP"), cluster = cluster), class = "mpiprof_error")
  expect_error(prof_export(path, tempfile(), cluster = cluster), class = "mpiprof_error_argument")
})

test_that("ends meet rightly however the trace is cut, also on clocks that disagree", {
  recordings <- withr::local_tempdir()
  utils::untar(fixture("recordings-1.tar.xz"), exdir = recordings)
  paths <- c(
    vapply(c("halo-4-otf2", "relay-4-otf2"), prof_example, ""), local_otf2("clock-skew"),
    file.path(recordings, c("ring", "deadlock"))
  )
  for (size in list(1, NULL)) {
    withr::with_options(list(mpiprof.portion_size = size), lapply(paths, expect_same_export))
  }
})

test_that("a trace whose ranks cannot be read apart gives the same files too", {
  expect_same_export(prof_example("halo-4.clog2"))
  expect_same_export(local_otf2("eztrace-halo-4-otf2"))
  expect_same_export(local_otf2("corners-4-otf2"))
  lacks_a_rank <- local_otf2("halo-4-otf2")
  file.remove(file.path(lacks_a_rank, "traces", "1.evt"))
  expect_same_export(lacks_a_rank)
})

test_that("each of four workers reads only a part of the events", {
  skip_if_not(file.exists("/proc/self/io"), "the system does not count the bytes that are read")
  # R CMD check allows two processes, unless it is told otherwise.
  withr::local_envvar(`_R_CHECK_LIMIT_CORES_` = "false")
  four <- parallel::makeCluster(4)
  withr::defer(parallel::stopCluster(four))
  parallel::clusterCall(four, eval, call(".libPaths", .libPaths()))
  path <- local_otf2("halo-4-otf2")
  events <- Sys.glob(file.path(path, "traces", "*.evt"))
  bytes_read <- function() {
    counter <- quote(as.double(read.dcf("/proc/self/io")[, "rchar"]))
    before <- unlist(parallel::clusterCall(four, eval, counter))
    to_parquet(path, cluster = four)
    unlist(parallel::clusterCall(four, eval, counter)) - before
  }
  # The first export also reads the package.
  bytes_read()
  # Every worker looks into these files to find the run, and then reads them.
  common <- 2 * sum(file.size(file.path(path, c("traces.otf2", "traces.def"))))
  expect_lt(max(bytes_read()) - common, sum(file.size(events)) / 2)
})
