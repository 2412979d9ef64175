# Reads and diagnoses `path`, then shows that the session is still of use.
attempt <- function(path) {
  bquote({
    library(mpiprof)
    outcome <- function(path) {
      tryCatch(
        paste("findings", nrow(summary(suppressWarnings(read.prof(path)))$findings)),
        mpiprof_error_limit = function(error) sub(".*(Read a part).*", "\\1", error$message)
      )
    }
    writeLines(c(outcome(.(path)), outcome(prof_example("halo-4.clog2"))))
  })
}

expect_survives_limits <- function(path) {
  skip_unless_slow_tests()
  skip_if_not(Sys.info()[["sysname"]] == "Linux", "only Linux enforces ulimit -v")
  unlimited <- in_new_r(attempt(path))
  expect_match(unlimited, "^findings [0-9]+$")
  outcomes <- character()
  for (megabytes in seq(300, 900, by = 100)) {
    if (!identical(in_new_r(quote(library(mpiprof)), megabytes), character())) next
    printed <- in_new_r(attempt(path), megabytes)
    expect_identical(printed[-1], unlimited[-1], label = paste(megabytes, "MB"))
    outcomes <- c(outcomes, printed[1])
  }
  # The lowest limit is hit, the highest is not, and none gives another answer.
  expect_identical(unique(outcomes), c("Read a part", unlimited[1]))
  expect_identical(outcomes[length(outcomes)], unlimited[1])
}

local_wide_tau <- function(ranks, functions, env = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = env)
  names <- c("MPI_Send()", sprintf("void step_%d(int) [{solver.c} {1,1}]", seq_len(functions - 2)))
  first <- file.path(folder, "profile.0.0.0")
  writeLines(c(
    paste(functions, "templated_functions_MULTI_TIME"), "# Name Calls Subrs Excl Incl ProfileCalls",
    sprintf('".TAU application" 1 %d 10 %d 0 GROUP="TAU_USER"', functions - 1, 10 * functions),
    sprintf('"%s" 1 0 10 10 0 GROUP="TAU_USER"', names), "0 aggregates"
  ), first)
  file.copy(first, file.path(folder, sprintf("profile.%d.0.0", seq_len(ranks - 1))))
  folder
}

test_that("under ulimit -v, a wide profile is diagnosed or refused with advice", {
  skip_on_cran()
  expect_survives_limits(local_wide_tau(512, 2000))
})

test_that("some ranks of a wide profile fit where the whole does not, as the error advises", {
  skip_on_cran()
  skip_if_not(Sys.info()[["sysname"]] == "Linux", "only Linux enforces ulimit -v")
  skip_if_not(identical(in_new_r(quote(library(mpiprof)), 400), character()))
  folder <- local_wide_tau(1024, 2000)
  printed <- in_new_r(megabytes = 400, bquote({
    rows <- function(...) {
      tryCatch(format(nrow(mpiprof::read.prof(...))), mpiprof_error_limit = function(error) "no")
    }
    writeLines(c(rows(.(folder)), rows(.(folder), ranks = 0:3)))
  }))
  expect_identical(printed, c("no", "8000"))
})

test_that("under ulimit -v, a long trace is diagnosed or refused with advice", {
  packed <- corpus_path("large", "halo-2.clog2.xz")
  path <- withr::local_tempfile()
  system2("xz", c("-dc", shQuote(packed)), stdout = path)
  expect_survives_limits(path)
})

test_that("an allocation that nothing has tried out beforehand fails as an error", {
  skip_if_not(Sys.info()[["sysname"]] == "Linux", "only Linux enforces ulimit -v")
  # Each of these lines becomes a string of its own.
  path <- local_copy(rep(charToRaw("x\n"), 3e7))
  printed <- in_new_r(megabytes = 900, bquote({
    library(mpiprof)
    assign("parse.prof.mine", function(x, ...) stop("all lines were read"))
    for (again in 1:2) writeLines(class(tryCatch(read.prof(.(path), "mine"), error = identity))[1])
    writeLines(format(length(raw(3e8))))
  }))
  expect_identical(printed, c("mpiprof_error_limit", "mpiprof_error_limit", "300000000"))
})

test_that("wherever R's own heap runs out during a conversion, Rust returns an error", {
  path <- local_wide_tau(64, 2000)
  printed <- in_new_r(bquote({
    library(mpiprof)
    read <- function() class(tryCatch(suppressWarnings(read.prof(.(path))), error = identity))[1]
    outcomes <- read()
    heap <- ceiling(gc()["Vcells", 4])
    mem.maxVSize(heap)
    for (left in 2^seq(19, 25, by = 0.5)) {
      ballast <- NULL
      ballast <- raw(heap * 2^20 - 8 * gc()["Vcells", "used"] - left)
      outcomes <- c(outcomes, read())
    }
    writeLines(rle(outcomes)$values)
  }))
  expect_identical(printed, c("prof", "mpiprof_error_limit", "prof"))
})

test_that("only a lack of memory is reported as that", {
  expect_error(within_memory(stop("mine", call. = FALSE)), "^mine$", class = "simpleError")
  skip_if_not(Sys.info()[["sysname"]] == "Linux", "only Linux enforces ulimit -v")
  printed <- in_new_r(megabytes = 900, quote({
    attempt <- function(code) class(tryCatch(mpiprof:::within_memory(code), error = identity))[1]
    writeLines(c(attempt(raw(1e9)), attempt(log(-1:1, "e")), attempt(stop("mine", call. = FALSE))))
    Sys.setLanguage("de")
    writeLines(attempt(raw(1e9)))
  }))
  expect_identical(printed[c(1, 4)], rep("mpiprof_error_limit", 2))
  expect_identical(printed[2:3], rep("simpleError", 2))
})

test_that("under a limit, results are the same, and a condition in R stops the work", {
  skip_if_not(Sys.info()[["sysname"]] == "Linux", "only Linux enforces ulimit -v")
  saved <- withr::local_tempfile()
  names <- c("halo-4-otf2", "halo-4.mpiP")
  printed <- in_new_r(megabytes = 2000, bquote({
    library(mpiprof)
    runs <- lapply(.(names), function(name) read.prof(prof_example(name)))
    saveRDS(list(runs, lapply(runs, summary)), .(saved))
    late <- function(share) stop("too late at ", share <= 1)
    source <- list(bytes = rep(charToRaw("x\n"), 5e6))
    call <- quote(native(.Call(wrap__read_lines, source, native_settings(late))))
    writeLines(tryCatch(eval(call, mget(c("source", "late")), asNamespace("mpiprof")),
      error = conditionMessage
    ))
    writeLines(format(nrow(read.prof(prof_example("halo-4.mpiP"))) == nrow(runs[[2]])))
  }))
  expect_identical(printed, c("too late at TRUE", "TRUE"))
  runs <- lapply(names, read_sample)
  expect_identical(readRDS(saved), list(runs, lapply(runs, summary)))
})
