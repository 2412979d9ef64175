# The exit status and the two streams of a command line, run in this R.
command <- function(...) {
  errors <- character()
  output <- utils::capture.output(status <- withCallingHandlers(
    tryCatch(run_command(c(...)), mpiprof_error = function(error) {
      message(conditionMessage(error))
      2
    }),
    message = function(message) {
      errors <<- c(errors, conditionMessage(message))
      invokeRestart("muffleMessage")
    }
  ))
  list(status = status, output = output, errors = paste(errors, collapse = ""))
}

# A baseline of runs in which rank 2 works this many times as long.
local_runs <- function(work, speeds, env = parent.frame()) {
  runs <- repeats_of(0.2 * c(1, 1, work, 1), speeds, steps = 3)
  prof_export(runs, withr::local_tempfile(.local_envir = env), "baseline")
}

degrade <- prof_example("degrade-8.tar.xz")
amdahl <- vapply(sprintf("amdahl-%d.mpiP", c(1, 2, 4)), prof_example, "", USE.NAMES = FALSE)

test_that("summary gives R's own result as text, Markdown and JSON", {
  expected <- summary(read.prof(degrade))
  expect_identical(command("summary", degrade)$output, format(expected))
  expect_identical(command("summary", "--format=markdown", degrade)$output, as_markdown(expected))
  json <- jsonlite::parse_json(command("summary", degrade, "--format", "json")$output)
  expect_named(json, names(expected))
  expect_named(json$findings[[1]], names(expected$findings))
  columns <- c("Routine", "Gain")
  expect_equal(json$findings[[1]][columns], as.list(expected$findings)[columns])
  expect_identical(json[c("healthy", "verdict")], expected[c("healthy", "verdict")])
  expect_type(json$notes, "list")
})

test_that("scaling, report and baseline reach their functions", {
  json <- jsonlite::fromJSON(command("scaling", "--weak", "--format", "json", amdahl)$output)
  expect_equal(json$rows$Efficiency, quietly(prof_scaling(amdahl, "weak"))$Efficiency)
  folder <- withr::local_tempdir()
  page <- file.path(folder, "a page.html")
  expect_identical(command("report", "-o", page, amdahl[2])$status, 0)
  expect_match(readLines(page, 1), "<!doctype html>", ignore.case = TRUE)
  baseline <- command("baseline", "-o", file.path(folder, "b.json"), amdahl[2])$output
  json <- jsonlite::fromJSON(
    command("compare", "--before", baseline, "--after", amdahl[3], "--format", "json")$output
  )
  expect_identical(json$verdict, "unclear")
  expect_equal(json$rows$Change, prof_compare(amdahl[2], amdahl[3], "function")$Change)
})

test_that("the gate fails only what is shown to be slower, and never passes for lack of runs", {
  old <- local_runs(1, c(1, 1.01, 0.99, 1.005))
  slower <- local_runs(1.3, c(1.002, 0.992, 1.012))
  gate <- function(before, after, limit) {
    command("compare", "--before", before, "--after", after, "--fail-over", limit)
  }
  failed <- gate(old, slower, "5")
  expect_identical(failed$status, 1)
  expect_match(paste(failed$output, collapse = " "), "is slower.*in solve")
  expect_identical(gate(old, slower, "30%")$status, 0)
  expect_identical(gate(slower, old, "0")$status, 0)
  expect_identical(gate(old, local_runs(1, c(1.003, 0.996)), "5")$status, 0)
  expect_identical(command("compare", "--before", old, "--after", slower)$status, 0)

  cannot_judge <- function(result) {
    expect_identical(result$status, 2)
    expect_match(result$errors, "cannot judge")
  }
  cannot_judge(gate(local_runs(1, 1), local_runs(1, 1.001), "5"))
  cannot_judge(gate(local_runs(1, c(0.9, 1.1)), local_runs(1, 1), "5"))
  cannot_judge(gate(old, local_runs(1, c(0.9, 1.2, 1.5)), "5"))
})

test_that("a wrong command line is an error that says what to do", {
  refused <- function(pattern, ...) {
    result <- command(...)
    expect_identical(result[c("status", "output")], list(status = 2, output = character()))
    expect_match(result$errors, pattern)
  }
  refused("Name a command", character())
  refused("'sumary' is not a command", "sumary", degrade)
  refused("one run", "summary")
  refused("one run", "summary", amdahl)
  refused("--colour.*mpiprof summary --help", "summary", "--colour", degrade)
  refused("--format.*\"json\"", "summary", "--format", "xml", degrade)
  refused("after --before", "compare", "--before", degrade)
  refused("percentage", "compare", "--before", degrade, "--after", degrade, "--fail-over", "much")
  refused("Name the program", "record", "--")
  refused("no-such-run", "summary", "no-such-run")
})

test_that("every command has help", {
  for (name in names(command_table())) {
    expect_match(command("--help")$output, paste0("^  ", name, " "), all = FALSE)
    expect_match(command(name, "--help")$output[1], paste("Usage: mpiprof", name))
  }
})

test_that("the script works through a link, keeps the streams apart and sets the status", {
  skip_on_cran()
  skip_on_os("windows")
  script <- system.file("exec", "mpiprof", package = "mpiprof")
  skip_if_not(dir.exists(file.path(dirname(script), "..", "Meta")), "mpiprof is not installed")
  withr::local_dir(withr::local_tempdir())
  withr::local_envvar(R_TESTS = "")
  withr::local_path(R.home("bin"))
  file.symlink(script, "link")
  shell <- function(...) system2("./link", shQuote(c(...)), stdout = "out", stderr = "err")

  expect_identical(shell("summary", "--format", "json", prof_example("halo-4.fpmpi")), 0L)
  expect_identical(jsonlite::read_json("out")$metadata$profiler, "fpmpi")
  expect_identical(shell("summary", "no such run"), 2L)
  expect_identical(file.size("out"), 0)
  expect_match(readLines("err")[1], "^mpiprof: .*no such run")
  old <- local_runs(1, c(1, 1.01, 0.99))
  slower <- local_runs(2, 1)
  expect_identical(shell("compare", "--before", old, "--after", slower, "--fail-over", "5"), 1L)
})
