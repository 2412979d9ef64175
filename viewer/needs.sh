# shellcheck shell=bash
# Installs the versions in the lock file, unless they are there, and puts their programs on PATH.

need_node_modules() {
  local modules=$ROOT/viewer/node_modules
  need_programs node:nodejs npm:npm
  [ "$modules/.package-lock.json" -nt "$ROOT/viewer/package-lock.json" ] ||
    (cd "$ROOT/viewer" && npm ci --silent --ignore-scripts --no-audit --no-fund)
  PATH=$modules/.bin:$PATH
}
