# The vendored tarball is small, and passes R CMD check, optimised and with the slow tests
. scripts/lib/r-cmd-check.sh

TARBALL_BUDGET_MB=7
INSTALLED_BUDGET_MB=18

needs() {
  need_r_cmd_check
  scripts/lib/check.sh needs scripts/checks/quick/testthat.sh
}

# fits WHAT BYTES MEGABYTES
fits() {
  echo "$1 takes $2 bytes, and may take $3 MB."
  [ "$2" -le $(($3 * 1000000)) ]
}

run() {
  local tarball
  tarball=$(scripts/vendor "$WORK")
  cd "$WORK" || return
  fits "The tarball" "$(wc -c <"$tarball")" $TARBALL_BUDGET_MB
  tar -xzf "$tarball" mpiprof/DESCRIPTION
  [ "$(grep -c '^Copyright:' mpiprof/DESCRIPTION)" -eq 1 ]
  grep -q 'd3 modules' mpiprof/DESCRIPTION
  grep -q AUTHORS mpiprof/DESCRIPTION
  # From here on, the package is built as a user's is.
  unset MPIPROF_PROFILE MPIPROF_TARGET_DIR CARGO_TARGET_DIR
  MPIPROF_SLOW_TESTS=true r_cmd_check "$tarball"
  grep -F '[ FAIL' mpiprof.Rcheck/tests/testthat.Rout | tail -n 1
  fits "The installed package" $(($(du -sk mpiprof.Rcheck/mpiprof | cut -f 1) * 1024)) \
    $INSTALLED_BUDGET_MB
}
