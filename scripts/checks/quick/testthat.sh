# The package's tests on all cores, and the comparison with the corpus
uses_package=yes
is_long=yes

needs() {
  need_declared_packages Suggests
  need_programs perl:perl-base xz:xz-utils
}

run() {
  export MPIPROF_CORPUS_TALLY=$WORK/tally
  : >"$MPIPROF_CORPUS_TALLY"
  [ "$(locale charmap)" = UTF-8 ] || export LC_ALL=C.UTF-8
  NOT_CRAN=true TESTTHAT_CPUS=$(count_cores) Rscript scripts/lib/testthat.R
  [ -z "${MPIPROF_CORPUS:-}" ] || awk '
    { print "corpus: compared " $0 " files"; total += $1 }
    END { print total + 0 " corpus files compared in all"; exit total == 0 }
  ' "$MPIPROF_CORPUS_TALLY"
}
