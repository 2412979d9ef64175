name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.os }}, R ${{ matrix.r }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, r: "4.2" }
          - { os: ubuntu-latest, r: release }
          - { os: macos-latest, r: release }
          - { os: windows-latest, r: release, rust-target: x86_64-pc-windows-gnu }
    env:
      GITHUB_PAT: ${{ secrets.GITHUB_TOKEN }}
    steps:
      - uses: actions/checkout@v4
      - name: Add the Rust target that Rtools can link
        if: matrix.rust-target
        run: rustup target add ${{ matrix.rust-target }}
      - name: Fetch the crates, since R takes a download during the installation for a fault
        run: cargo fetch --locked --manifest-path src/rust/Cargo.toml
      - uses: r-lib/actions/setup-pandoc@v2
      - uses: r-lib/actions/setup-r@v2
        with:
          r-version: ${{ matrix.r }}
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          extra-packages: any::rcmdcheck
      - uses: r-lib/actions/check-r-package@v2

  scripts:
    name: scripts/test ${{ matrix.group }}
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        group: ${{ fromJSON(github.event_name == 'pull_request' && '["quick"]' || '["quick", "release"]') }}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test ${{ matrix.group }}
