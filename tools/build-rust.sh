#!/bin/sh
# Builds the Rust library for src/Makevars, which runs this from src/.
set -eu
PATH="$PATH:$HOME/.cargo/bin"
target="${MPIPROF_TARGET_DIR:-rust/target}"
cargo --version && rustc --version
cargo build -j2 --release --locked --lib --manifest-path rust/Cargo.toml --target-dir "$target"
cp "$target/release/libmpiprof.a" .
