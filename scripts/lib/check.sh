#!/usr/bin/env bash
# Usage: scripts/lib/check.sh needs|run FILE. scripts/test calls this for each check.
#
# A check is a file in scripts/checks/GROUP/. Its first line is a comment that says what it checks.
#   needs()           installs what the check needs. It is optional, and runs before any check.
#   run()             is the check. It runs from the repository's root, beside other checks, and
#                     fails at its first failing command. It may write into the empty folder $WORK.
#   uses_package=yes  is a line that has mpiprof built and installed first.
#   runs_alone=yes    is a line that keeps all other checks from running beside it.
#   is_long=yes       is a line that has the check started before the others.
set -euo pipefail
. "$(dirname "$0")/package.sh"
# shellcheck source=scripts/lib/python.sh
. "$ROOT/scripts/lib/python.sh"

needs() { :; }

# skip REASON: ends a check that this machine cannot make. The summary shows the reason.
skip() {
  echo "$1" >"$WORK.skipped"
  exit 0
}

# shellcheck source=/dev/null
. "$2"
if [ "$1" = needs ]; then
  needs
  exit
fi

name=$(basename "$2" .sh)
WORK=$RESULTS/$name
mkdir "$WORK"
TIMEFORMAT='%0R s (processor: %0U s user, %0S s system)'
run_logged() { (set -e; run) >"$WORK.log" 2>&1 </dev/null; }
# Bash ignores `set -e` in a command whose status is tested, so the status is taken afterwards.
set +e
{ time run_logged; } 2>"$WORK.time"
status=$?
set -e

if [ $status -ne 0 ]; then
  outcome=FAILED
elif [ -f "$WORK.skipped" ]; then
  outcome="skipped ($(cat "$WORK.skipped"))"
else
  outcome=passed
fi
line=$(printf '%s %-15s %s' "$outcome" "$name" "$(cat "$WORK.time")")
echo "$line" >>"$RESULTS/summary"
printf '\n== %s\n%s\n' "$line" "$(cat "$WORK.log")"
