#!/bin/sh
# To be sourced. Puts cargo on PATH, or stops and says how to get one that is new enough.
rust_minor_needed=85
PATH="$PATH:${CARGO_HOME:-${HOME:-}/.cargo}/bin"

refuse_rust() {
  cat >&2 <<MESSAGE

$1 mpiprof needs Rust 1.$rust_minor_needed or later. To get it:
  anywhere       install rustup (https://rustup.rs), or run: rustup update stable
  on Debian 12   apt-get install cargo-web rustc-web   (its plain cargo is too old)
  on a cluster   look for a module: module avail rust

MESSAGE
  exit 1
}

for rust_tool in cargo "${RUSTC:-rustc}"; do
  rust_version=$("$rust_tool" --version 2>/dev/null) ||
    refuse_rust "No working $rust_tool was found."
  [ "$(echo "$rust_version" | cut -d. -f2)" -ge "$rust_minor_needed" ] ||
    refuse_rust "Found $rust_version, but"
done
