# The Rust tests, among them thousands of damaged inputs
run() {
  local options=(-q --manifest-path=src/rust/Cargo.toml --locked --profile=checked -p mpiprof-core)
  cargo test "${options[@]}" --test '*'
  cargo test "${options[@]}" --doc
  # The unit tests compile the core once more, and are too short to repay any optimising.
  cargo test "${options[@]}" --lib --config profile.checked.package.mpiprof-core.opt-level=0
}
