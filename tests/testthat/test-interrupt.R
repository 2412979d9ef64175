test_that("Ctrl-C during an allocation waits until Rust has returned", {
  skip_on_cran()
  skip_on_os("windows")
  returned <- FALSE
  allocating_call <- function() {
    tools::pskill(Sys.getpid(), tools::SIGINT)
    gc()
    returned <<- TRUE
    list(ok = 1)
  }
  call_then_idle <- function() {
    native(allocating_call())
    Sys.sleep(5)
    "not interrupted"
  }
  outcome <- tryCatch(call_then_idle(), interrupt = function(condition) "interrupted")
  expect_identical(outcome, "interrupted")
  expect_true(returned)
})

# A gigabyte of text in a small file, which keeps Rust busy until it is stopped.
local_long_job <- function(env = parent.frame()) {
  local_copy(rep(packed(as_bytes(rep(strrep("x", 999), 1000)), gzfile), 1000), env = env)
}

read_with_progress <- function(path, progress) {
  native(.Call(wrap__read_lines, native_source(list(path = path)), native_settings(progress)))
}

test_that("a time limit reaches the caller's handler as R's own error", {
  path <- local_long_job()
  limited <- function(code) {
    on.exit(setTimeLimit())
    tryCatch(error = identity, {
      setTimeLimit(elapsed = 0.2)
      code
    })
  }
  expected <- limited(repeat Sys.sleep(0.01))
  error <- limited(repeat tryCatch(read.prof(path), mpiprof_error = identity))
  expect_identical(class(error), class(expected))
  expect_identical(conditionMessage(error), conditionMessage(expected))
  expect_s3_class(read_sample("halo-4.clog2"), "prof")
})

test_that("a condition from a progress callback reaches the caller's handler as itself", {
  path <- local_long_job()
  raisers <- list(error = stop, warning = warning, message = message, other = signalCondition)
  for (class in names(raisers)) {
    raised <- structure(list(message = "%s", call = NULL), class = c("mine", class, "condition"))
    progress <- function(share) raisers[[class]](raised)
    expect_identical(tryCatch(read_with_progress(path, progress), mine = identity), raised)
  }
  leave <- function(share) invokeRestart("leave", 7)
  expect_identical(withRestarts(read_with_progress(path, leave), leave = identity), 7)
})

test_that("the work goes on after a warning that is muffled, and a callback may call Rust", {
  calls <- 0
  progress <- function(share) {
    warning("slow")
    calls <<- calls + nrow(read_sample("halo-4.mpiP"))
    if (calls == 96) stop("enough")
  }
  expect_error(suppressWarnings(read_with_progress(local_long_job(), progress)), "enough")
})

test_that("Rust has closed its file when a handler sees an error or Ctrl-C", {
  skip_on_cran()
  skip_if_not(dir.exists("/proc/self/fd"))
  path <- normalizePath(local_long_job())
  is_open <- function() path %in% Sys.readlink(list.files("/proc/self/fd", full.names = TRUE))
  stoppers <- list(
    error = function() stop("enough"),
    interrupt = function() tools::pskill(Sys.getpid(), tools::SIGINT)
  )
  for (class in names(stoppers)) {
    seen <- NULL
    is_stopped <- FALSE
    progress <- function(share) {
      if (!is_stopped && is_open()) {
        is_stopped <<- TRUE
        stoppers[[class]]()
      }
    }
    look <- function(condition) seen <<- c(seen, is_open())
    condition <- tryCatch(
      withCallingHandlers(read_with_progress(path, progress), condition = look),
      condition = identity
    )
    expect_s3_class(condition, class)
    expect_identical(seen, FALSE)
  }
})

test_that("a read of Cube, IPM or Paraver shows its progress, and stops at Ctrl-C", {
  skip_on_cran()
  skip_on_os("windows")
  trace <- file.path(prof_example("halo-4-paraver"), "halo-4.prv")
  for (sample in c(prof_example("halo-4.ipm.xml"), trace, fixture("invented-2.cube"))) {
    lines <- lines_of(sample)
    filler <- rep(as_bytes(if (sample == trace) "#" else "<!---->"), 1e7)
    path <- local_copy(c(as_bytes(head(lines, -1)), filler, as_bytes(tail(lines, 1))))
    shares <- NULL
    progress <- function(share) {
      shares <<- c(shares, share)
      if (share > 0 && share < 1) tools::pskill(Sys.getpid(), tools::SIGINT)
    }
    source <- native_source(list(path = path, name = "run"))
    read <- function() native(.Call(wrap__read_run, source, list(), native_settings(progress)))
    expect_s3_class(tryCatch(read(), interrupt = identity), "interrupt")
    expect_all(shares >= 0 & shares <= 1)
  }
})
