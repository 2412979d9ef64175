test_that("pbdPROF's call works, with its arguments", {
  path <- prof_example("halo-4.fpmpi")
  x <- read.prof(file.name = path, type = "fpmpi", encoding = "latin1", warn = FALSE)
  expect_identical(names(x)[1:5], c("Routine", "Calls", "Time", "Data.Sent", "SyncTime"))
  expect_identical(names(metadata(x))[1:3], c("date", "processes", "time"))
  expect_same_run(x, read.prof(path, type = "FPMPI"))
  expect_error(read.prof(path, encodnig = "latin1"), "encodnig", class = "mpiprof_error")
})

test_that("parse.prof() takes lines with the type as their class", {
  for (type in c("mpip", "fpmpi")) {
    path <- text_samples()[[type]]
    expect_same_run(parse.prof(structure(readLines(path), class = type)), read.prof(path))
  }
  expect_error(parse.prof(structure("a", class = "mine")), "Profiler type is not found.")
})

test_that("mpiP's sections have the column names of read.table()", {
  lines <- lines_of(prof_example("halo-4.mpiP"))
  tables <- prof_tables(read_sample("halo-4.mpiP"))
  first <- grep("^@--- ", lines) + 2
  for (i in which(names(tables) != "callsites")) {
    printed <- read.table(text = lines[first[i]:(first[i + 1] - 4)], header = TRUE)
    expect_equal(lapply(tables[[i]], identity), lapply(printed, identity))
  }
})

test_that("the slots work where R allows them", {
  skip_if(getRversion() < "4.3.0")
  fpmpi <- read_sample("halo-4.fpmpi")
  expect_identical(fpmpi@profiler, "fpmpi")
  expect_identical(lapply(fpmpi@parsed, identity), lapply(fpmpi, identity)[1:5])
  mpip <- read_sample("halo-4.mpiP")
  expect_identical(mpip@parsed[[3]], prof_tables(mpip)$top_time)
})
