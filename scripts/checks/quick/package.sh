# R CMD check --as-cran on the built tarball, without the tests
uses_package=yes
. scripts/lib/r-cmd-check.sh

needs() { need_r_cmd_check; }

run() {
  # The copy keeps the files' times, so cargo finds its earlier build up to date.
  copy_sources "$WORK/mpiprof"
  build_tarball mpiprof "$WORK"
  cd "$WORK" || return
  # Building the tarball has just run the vignettes, and the check `testthat` runs the tests.
  r_cmd_check mpiprof_*.tar.gz --no-tests --no-vignettes
}
