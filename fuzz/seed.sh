#!/bin/sh
# Fills fuzz/corpus with the package's samples and fixtures.
set -eu
cd "$(dirname "$0")"

# Joins the files of a folder format as the harness expects them.
pack() {
  cat "$1"
  shift
  for file; do
    printf '<next file>'
    cat "$file"
  done
}

seed() {
  mkdir -p "corpus/$1"
  cat >"corpus/$1/$(basename "$2")"
}

for path in ../inst/extdata/* ../tests/testthat/fixtures/*; do
  case "${path%.xz}" in
    *.mpiP) xz -dcf "$path" | seed mpip "$path" ;;
    *.mpiP.zst) pack "$path" | seed mpip "$path" ;;
    *.fpmpi) xz -dcf "$path" | seed fpmpi "$path" ;;
    *.clog) xz -dcf "$path" | seed clog "$path" ;;
    *.clog2) xz -dcf "$path" | seed clog2 "$path" ;;
    *.slog) xz -dcf "$path" | seed slog "$path" ;;
    *.cube | *.cubex) xz -dcf "$path" | seed cube "$path" ;;
    *.ipm.*) xz -dcf "$path" | seed ipm "$path" ;;
    *.prv) xz -dcf "$path" | seed paraver "$path" ;;
    *.xml) xz -dcf "$path" | seed tau "$path" ;;
  esac
  if [ -f "$path/profile.0.0.0" ]; then
    pack "$path"/profile.* | seed tau "$path"
  elif [ -f "$path/traces.otf2" ]; then
    pack "$path/traces.otf2" "$path/traces.def" "$path"/traces/* | seed otf2 "$path"
  elif [ -f "$path/halo-4.prv" ]; then
    pack "$path/halo-4.prv" "$path/halo-4.pcf" "$path/halo-4.row" | seed paraver "$path"
  fi
done

for format in v7 ustar pax; do
  tar -cf - --format=$format -C ../inst/extdata halo-4.mpiP | seed mpip "$format.tar"
done

recordings=$(mktemp -d)
trap 'rm -r "$recordings"' EXIT
for archive in recordings-1 slow-core-recording; do
  tar -xf "../tests/testthat/fixtures/$archive.tar.xz" -C "$recordings"
done
for path in "$recordings"/*; do
  pack "$path/symbols.json" "$path"/rank-* | seed record "$path"
done
