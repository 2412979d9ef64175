own_method <- function(x, ...) data.frame(Routine = "own", Calls = length(x), Time = 1)

test_that("a caller's method for any type wins over the package's", {
  path <- local_copy(c("one", "two"))
  for (type in builtin_types()) {
    expect_error(read.prof(path, type = type), class = "mpiprof_error_type")
    assign(paste0("parse.prof.", type), own_method)
    x <- read.prof(path, type = toupper(type))
    expect_identical(list(x$Routine, x$Calls), list("own", 2))
    expect_identical(parse.prof(structure("one", class = type))$Routine, "own")
  }
  expect_identical(total_of(read_sample("halo-4.ipm.xml"), "MPI_Isend", "Calls"), 80)
})

test_that("so does one in the workspace, wherever the call comes from", {
  rlang::local_bindings(parse.prof.ipm = own_method, .env = globalenv())
  path <- prof_example("halo-4.ipm.xml")
  expect_identical(read.prof(path, type = "ipm")$Routine, "own")
  expect_identical(lapply(path, read.prof, type = "ipm")[[1]]$Routine, "own")
  lines <- list(structure("one", class = "ipm"))
  expect_identical(lapply(lines, parse.prof)[[1]]$Routine, "own")
})

test_that("so does one that another package registers", {
  register <- function(method) registerS3method("parse.prof", "ipm", method, asNamespace("mpiprof"))
  withr::defer(register(parse.prof.ipm))
  register(own_method)
  expect_identical(read.prof(prof_example("halo-4.ipm.xml"), type = "ipm")$Routine, "own")
})

test_that("a method gets its own arguments, and can go on to the next method", {
  path <- local_copy("one")
  assign("parse.prof.mine", function(x, source, method, ...) {
    data.frame(Routine = c(source, method), Calls = 1, Time = 1)
  })
  expect_identical(read.prof(path, "mine", source = "a", method = "b")$Routine, c("a", "b"))
  assign("parse.prof.trimmed", function(x, ...) NextMethod())
  lines <- structure(readLines(prof_example("halo-4.mpiP")), class = c("trimmed", "mpip"))
  expect_identical(parse.prof(lines)$Time, read_sample("halo-4.mpiP")$Time)
})
