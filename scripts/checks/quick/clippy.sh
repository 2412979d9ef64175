# clippy on the package's crates and the benchmark's generator
needs() { need_cargo_tool clippy clippy rust-web-clippy; }

run() {
  local options=(-q --locked --workspace --all-targets)
  # In this profile, the macros and build scripts are compiled already.
  cargo clippy --manifest-path=src/rust/Cargo.toml --profile=checked "${options[@]}" -- -D warnings
  cargo clippy --manifest-path=bench/generate/Cargo.toml "${options[@]}" -- -D warnings
  # The check `fuzz-targets` compiles the fuzz targets. Here only their lock file is checked.
  cargo tree -q --manifest-path=fuzz/Cargo.toml --locked >/dev/null
}
