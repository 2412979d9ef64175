# Finds the programs and R packages that a script needs. On Debian and its relatives it installs
# what is missing; elsewhere it names it and stops.

say() { printf '%s\n' "$*" >&2; }
die() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

# apt_install WHAT PACKAGE...
apt_install() {
  local what=$1 as_root=(env DEBIAN_FRONTEND=noninteractive)
  shift
  have apt-get || die "Missing: $what. Install that and run this again (Debian's names: $*)."
  if [ "$(id -u)" -ne 0 ]; then
    have sudo || die "Missing: $what. As root, run: apt-get update && apt-get install $*"
    as_root=(sudo "${as_root[@]}")
  fi
  say "Missing: $what. Installing with apt-get: $*"
  # One unreachable source makes the update fail, though the others may hold all that is needed.
  if [ -z "${APT_IS_UPDATED:-}" ]; then
    "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the lists at hand."
    export APT_IS_UPDATED=yes
  fi
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=600 \
    "$@" >/dev/null ||
    die "Could not install $*. Install that and run this again."
}

# need_programs PROGRAM:DEBIAN_PACKAGE...
need_programs() {
  local pair programs=() packages=()
  for pair in "$@"; do
    have "${pair%%:*}" && continue
    programs+=("${pair%%:*}")
    packages+=("${pair##*:}")
  done
  [ ${#programs[@]} -eq 0 ] || apt_install "${programs[*]}" "${packages[@]}"
}

need_cargo() {
  # shellcheck source=tools/find-cargo.sh
  . "$ROOT/tools/find-cargo.sh"
}

# need_cargo_tool SUBCOMMAND RUSTUP_COMPONENT DEBIAN_PACKAGE: the last goes with Debian's cargo-web.
need_cargo_tool() {
  cargo "$1" --version >/dev/null 2>&1 && return
  if have rustup; then
    say "Missing: cargo $1. Installing with rustup: $2"
    rustup component add "$2" || die "Could not install $2."
  elif dpkg -s cargo-web >/dev/null 2>&1; then
    apt_install "cargo $1" "$3"
  else
    die "Missing: cargo $1. Install the $2 that goes with $(cargo --version)."
  fi
}

need_r() {
  need_programs Rscript:r-base-dev
  Rscript -e 'quit(status = getRversion() < "4.2")' ||
    die "mpiprof needs R 4.2 or later; the one on PATH is $(r_version)."
  if is_debians_r; then
    need_programs make:r-base-dev gcc:r-base-dev
  else
    need_programs make:make cc:gcc
  fi
}

r_version() { Rscript -e 'cat(format(getRversion()))'; }

# Debian's r-cran-* packages serve Debian's own R and no other.
is_debians_r() { have apt-get && [ "$(Rscript -e 'cat(R.home())')" = /usr/lib/R ]; }

missing_r_packages() {
  Rscript -e 'cat(Filter(function(p) !nzchar(system.file(package = p)), commandArgs(TRUE)))' "$@"
}

need_r_packages() {
  local missing
  read -ra missing <<<"$(missing_r_packages "$@")"
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! is_debians_r; then
    local quoted
    quoted=$(printf '"%s", ' "${missing[@]}")
    die "Missing R packages. In R, run: install.packages(c(${quoted%, }))"
  fi
  read -ra missing <<<"$(printf '%s ' "${missing[@]}" | tr '[:upper:]' '[:lower:]')"
  apt_install "R packages" "${missing[@]/#/r-cran-}"
}

# need_declared_packages FIELD...: the R packages in those fields of DESCRIPTION.
need_declared_packages() {
  local packages
  read -ra packages <<<"$(Rscript "$ROOT/scripts/lib/declared.R" "$ROOT/DESCRIPTION" "$@")"
  need_r_packages "${packages[@]}"
}
