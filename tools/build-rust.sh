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
set -- --jobs "${CARGO_BUILD_JOBS:-2}" --release --locked --lib --target-dir "$target" \
  ${triple:+--target "$triple"}

# A tarball made by scripts/vendor brings its crates, and leaves the user's cargo home alone.
if [ -f rust/vendor.tar.xz ]; then
  trap 'rm -rf rust/vendor rust/cargo-home' EXIT
  tar -xJf rust/vendor.tar.xz -C rust
  export CARGO_HOME="$PWD/rust/cargo-home"
  set -- "$@" --offline --config 'source.crates-io.replace-with="vendored"' \
    --config 'source.vendored.directory="rust/vendor"'
fi

# One small file uses an unstable part of Rust, and says why. It is kept apart from cargo's build.
mkdir -p "$target"
if RUSTC_BOOTSTRAP=alloc_hook "${RUSTC:-rustc}" --crate-name alloc_hook --crate-type rlib -O \
  --out-dir "$target" ${triple:+--target "$triple"} rust/alloc_hook.rs; then
  # R on Windows takes paths with a drive letter, which only `pwd -W` gives.
  hook=$(cd "$target" && { pwd -W 2>/dev/null || pwd; })/liballoc_hook.rlib
  set -- "$@" -- --cfg alloc_hook --extern "alloc_hook=$hook"
else
  echo "With this Rust, running out of memory under a limit such as ulimit -v can end R." >&2
fi

cargo rustc --manifest-path rust/Cargo.toml "$@"
cp "$target/${triple:+$triple/}release/libmpiprof.a" .
