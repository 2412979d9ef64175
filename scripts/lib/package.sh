# Builds and installs the package without touching the user's own R library.
# All that the scripts build goes into target/, which can be deleted at any time.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/lib/needs.sh
. "$ROOT/scripts/lib/needs.sh"

# show_usage: the comment at the top of the running script.
show_usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# Sets BUILD and LIBRARY. Each R gets its own, since extendr is compiled for one version of R.
prepare_build() {
  need_cargo
  need_r
  need_declared_packages Imports
  BUILD=$ROOT/target/R-$(r_version)
  LIBRARY=$BUILD/library-${MPIPROF_PROFILE:-release}
  mkdir -p "$LIBRARY"
  export MPIPROF_TARGET_DIR=${MPIPROF_TARGET_DIR:-$BUILD/cargo}
  export R_LIBS=$LIBRARY${R_LIBS:+:$R_LIBS}
}

# logged FILE COMMAND...: keeps the command's output in FILE, and shows it only on failure.
logged() {
  local log=$1
  shift
  "$@" >"$log" 2>&1 || { cat "$log" >&2; return 1; }
}

# timed WHAT COMMAND...: says how many seconds the command took.
timed() {
  local TIMEFORMAT="== $1: %0R s (processor: %0U s user, %0S s system)"
  shift
  time "$@"
}

count_cores() { nproc 2>/dev/null || getconf _NPROCESSORS_ONLN; }

install_package() {
  say "Building mpiprof into $LIBRARY (a few minutes the first time)"
  # The lock of a build that was killed would block all later ones.
  logged "$BUILD/install.log" \
    R CMD INSTALL --no-lock --preclean --clean --library="$LIBRARY" "$ROOT"
}

# copy_sources FOLDER: R CMD build would copy gigabytes of build products before ignoring them.
copy_sources() {
  rm -rf "$1" && mkdir -p "$1" &&
    tar -C "$ROOT" -cf - --exclude=.git --exclude=target --exclude=node_modules . |
    tar -C "$1" -xf -
}

# build_tarball SOURCES FOLDER: leaves mpiprof_VERSION.tar.gz in FOLDER.
build_tarball() {
  (cd "$2" && logged build.log R CMD build "$1")
}
