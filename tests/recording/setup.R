dir.create(work)
withr::defer(unlink(work, recursive = TRUE), testthat::teardown_env())
withr::local_envvar(
  R_USER_CACHE_DIR = file.path(work, "cache"), OMPI_ALLOW_RUN_AS_ROOT = 1,
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = 1, OPENBLAS_NUM_THREADS = 1,
  .local_envir = testthat::teardown_env()
)
