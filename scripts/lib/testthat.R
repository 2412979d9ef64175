# Runs the tests against the installed package. A failing test is an error.
testthat::test_dir(
  c(commandArgs(TRUE), "tests/testthat")[1],
  package = "mpiprof", load_package = "installed", reporter = "check"
)
