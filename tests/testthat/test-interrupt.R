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
