# Runs the tests against the installed package. A failing test is an error.
testthat::test_dir(
  "tests/testthat",
  package = "mpiprof", load_package = "installed", reporter = "check"
)
