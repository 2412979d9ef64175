# Runs `code` in a new R, with at most `megabytes` of address space, and gives what it printed.
# If that R ends badly, the last line says so.
in_new_r <- function(code, megabytes = NULL) {
  testthat::skip_on_cran()
  testthat::skip_on_os("windows")
  installed <- getNamespaceInfo("mpiprof", "path")
  testthat::skip_if_not(dir.exists(file.path(installed, "Meta")), "mpiprof is not installed")
  script <- withr::local_tempfile(lines = deparse(code))
  withr::local_envvar(
    R_LIBS = paste(c(dirname(installed), .libPaths()), collapse = ":"), R_TESTS = "",
    # Each of its threads takes 128 MB.
    OPENBLAS_NUM_THREADS = 1
  )
  rscript <- shQuote(file.path(R.home("bin"), "Rscript"))
  limit <- if (!is.null(megabytes)) {
    sprintf("ulimit -v %.0f;", 1024 * (megabytes + extra_megabytes(rscript)))
  }
  command <- paste(limit, rscript, "--vanilla", shQuote(script), "2>&1 || echo 'R ended badly'")
  system(command, intern = TRUE, timeout = 600)
}

# The limits are for an R that starts in 110 MB. One with OpenBLAS takes 160 MB more, and gets that.
extra_megabytes <- function(rscript) {
  code <- shQuote('writeLines(readLines("/proc/self/status"))')
  size <- grep("^VmSize", system(paste(rscript, "--vanilla -e", code), intern = TRUE), value = TRUE)
  max(as.double(gsub("[^0-9]", "", size)) / 1024 - 110, 0)
}
