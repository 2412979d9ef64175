# Removes from vendored crates what an installation never reads.
# Arguments: the vendor folder, and a file that lists the folders of the crates that are built.
arguments <- commandArgs(trailingOnly = TRUE)
built <- readLines(arguments[2])

# Cargo wants the manifest of every crate in the lock file, even of one that it does not build.
keep_manifest_only <- function(crate) {
  unlink(setdiff(list.files(crate, full.names = TRUE), file.path(crate, "Cargo.toml")), TRUE)
  dir.create(file.path(crate, "src"))
  writeLines(
    'compile_error!("This tarball has no crates for your system. Install from the repository.");',
    file.path(crate, "src", "lib.rs")
  )
}

for (crate in list.files(arguments[1], full.names = TRUE)) {
  if (basename(crate) %in% built) {
    unlink(file.path(crate, c("tests", "benches", "examples", "Cargo.lock")), recursive = TRUE)
  } else {
    keep_manifest_only(crate)
  }
  # Cargo refuses a crate that lacks a file which is listed here.
  path <- file.path(crate, ".cargo-checksum.json")
  checksums <- jsonlite::read_json(path)
  is_kept <- basename(crate) %in% built & file.exists(file.path(crate, names(checksums$files)))
  checksums$files <- checksums$files[is_kept]
  jsonlite::write_json(checksums, path, auto_unbox = TRUE)
}
