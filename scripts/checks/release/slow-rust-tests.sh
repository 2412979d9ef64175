# The Rust tests that are marked with #[ignore = "slow"]
run() {
  if ! grep -rq --include='*.rs' '#\[ignore' src/rust/core; then skip "no test is marked so"; fi
  cargo test -q --manifest-path=src/rust/Cargo.toml --locked --profile=checked -p mpiprof-core \
    --tests -- --ignored
}
