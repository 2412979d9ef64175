# Records real programs in C, Fortran, R and Python, under Open MPI and MPICH
uses_package=yes
runs_alone=yes
. scripts/lib/mpi.sh

needs() {
  need_declared_packages Suggests
  need_both_mpis
  need_mpi_programs
}

run() {
  [ "$(uname -s)" = Linux ] || skip "the recorder runs only on Linux"
  [ "$(count_cores)" -ge 2 ] || skip "two ranks need two cores"
  is_debians_r || skip "Debian's Rmpi serves only Debian's R"
  TESTTHAT_PARALLEL=false Rscript scripts/lib/testthat.R tests/recording
}
