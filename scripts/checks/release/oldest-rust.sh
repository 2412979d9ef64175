# The oldest Rust that DESCRIPTION allows compiles the crates, also for macOS and Windows
run() {
  local version toolchain target systems=(aarch64-apple-darwin x86_64-pc-windows-msvc)
  local options=(-q --manifest-path=src/rust/Cargo.toml --locked)
  have micromamba || skip "micromamba, which fetches that Rust, is not installed"
  version=$(sed -n 's/.*rustc (>= \([0-9.]*\)).*/\1/p' DESCRIPTION)
  toolchain=$ROOT/target/cross-rust-$version
  [ -x "$toolchain/bin/cargo" ] || logged "$WORK/micromamba.log" micromamba create -y \
    -p "$toolchain" -c conda-forge "rust=$version" "${systems[@]/#/rust-std-}"
  export PATH=$toolchain/bin:$PATH CARGO_TARGET_DIR=$BUILD/oldest-rust
  cargo check "${options[@]}"
  for target in "${systems[@]}"; do
    cargo build "${options[@]}" --package mpiprof-core --target "$target"
    cargo check "${options[@]}" --target "$target"
  done
}
