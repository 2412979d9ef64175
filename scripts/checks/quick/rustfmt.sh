# rustfmt on every crate
needs() { need_cargo_tool fmt rustfmt rustfmt-web; }

run() {
  local crate
  for crate in src/rust bench/generate fuzz; do
    cargo fmt --manifest-path=$crate/Cargo.toml --all --check
  done
  find src/rust -maxdepth 1 -name '*.rs' -exec rustfmt --check {} +
}
