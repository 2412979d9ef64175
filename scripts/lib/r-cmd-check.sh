# R CMD check, for the checks of the plain tarball and of the vendored one.

need_r_cmd_check() {
  need_declared_packages Suggests
  need_programs pandoc:pandoc qpdf:qpdf perl:perl-base xz:xz-utils
}

# r_cmd_check TARBALL [OPTION...]: works in the current folder, and fails at a NOTE or a WARNING.
# The exception is the NOTE on a size over 5 MB, which the compiled core alone passes.
r_cmd_check() {
  local log=mpiprof.Rcheck/00check.log status='Status: OK'
  # Otherwise R switches to en_US.UTF-8, and warns where that is not installed.
  [ "$(locale charmap)" = UTF-8 ] || export LC_ALL=C.UTF-8
  mkdir -p repository/src/contrib && : >repository/src/contrib/PACKAGES
  echo 'options(repos = c(CRAN = Sys.getenv("EMPTY_REPOSITORY")))' >Rprofile
  # Only what needs the network is switched off. -march=nocona is a flag of conda's R itself.
  EMPTY_REPOSITORY=file://$PWD/repository R_PROFILE_USER=$PWD/Rprofile NOT_CRAN=true \
    _R_CHECK_CRAN_INCOMING_=false _R_CHECK_CRAN_INCOMING_REMOTE_=false \
    _R_CHECK_SYSTEM_CLOCK_=false _R_CHECK_COMPILATION_FLAGS_KNOWN_=-march=nocona \
    _R_CHECK_TESTS_NLINES_=0 R CMD check --as-cran --no-manual "$@"
  if grep -q 'checking installed package size \.\.\. NOTE' $log; then status='Status: 1 NOTE'; fi
  grep -qx "$status" $log
}
