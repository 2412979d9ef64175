#!/bin/sh
# Builds the Rust library for src/Makevars, which runs this from src/. Its argument, if any, is the
# Rust target, for where R's differs from Rust's own.
set -eu
# shellcheck source=tools/find-cargo.sh
. ../tools/find-cargo.sh
cargo --version
"${RUSTC:-rustc}" --version

triple=${1:-}
target="${MPIPROF_TARGET_DIR:-rust/target}"
profile="${MPIPROF_PROFILE:-release}"
set -- --jobs "${CARGO_BUILD_JOBS:-2}" --profile "$profile" --locked --lib --target-dir "$target" \
  ${triple:+--target "$triple"}

# A tarball made by scripts/vendor brings its crates, and leaves the user's cargo home alone.
if [ -f rust/vendor.tar.xz ]; then
  trap 'rm -rf rust/vendor rust/cargo-home' EXIT
  tar -xJf rust/vendor.tar.xz -C rust
  export CARGO_HOME="$PWD/rust/cargo-home"
  set -- "$@" --offline --config 'source.crates-io.replace-with="vendored"' \
    --config 'source.vendored.directory="rust/vendor"'
fi

cargo build --manifest-path rust/Cargo.toml "$@"
cp "$target/${triple:+$triple/}$profile/libmpiprof.a" .
