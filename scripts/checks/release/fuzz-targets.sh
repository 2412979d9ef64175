# The fuzz targets compile and pass clippy
needs() {
  need_cargo_tool clippy clippy rust-web-clippy
  need_programs c++:g++
}

run() { cargo clippy -q --manifest-path=fuzz/Cargo.toml --locked --all-targets -- -D warnings; }
