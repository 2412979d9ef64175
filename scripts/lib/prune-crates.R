# Removes from vendored crates what an installation never reads.
# Arguments: the vendor folder, a file that lists the folders of the crates that are built, and one
# that has a line with the name, version and features of each.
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

# For some large crates, the folders of `src` that only one feature needs.
folders_by_feature <- list(
  parquet = list(arrow = "arrow", cli = "bin", encryption = "encryption"),
  `regex-automata` = list(hybrid = "hybrid"),
  gimli = list(write = "write"),
  object = list(
    write_core = "write", build_core = "build", coff = "read/coff", pe = "read/pe",
    macho = "read/macho", xcoff = "read/xcoff"
  )
)

other_systems <- c(
  "aix", "cygwin", "haiku", "hurd", "newlib", "nto", "redox", "solarish", "bsd/freebsdlike",
  "bsd/netbsdlike", "linux_like/android", "linux_like/emscripten", "linux_like/linux/uclibc"
)

# The sources for features and for systems that are not built.
unused_sources <- function(crate) {
  name <- sub("-[0-9.]+$", "", basename(crate))
  lines <- grep(paste0("^", name, " "), readLines(arguments[3]), value = TRUE)
  features <- unlist(strsplit(lines, "[ ,]"))
  # The first two are bindings to a whole operating system, with a module for each feature.
  if (name == "windows-sys") {
    root <- file.path(crate, "src", "Windows")
    modules <- list.dirs(root, full.names = FALSE)[-1]
    file.path(root, modules[!chartr("/", "_", modules) %in% features])
  } else if (name == "linux-raw-sys") {
    modules <- Sys.glob(file.path(crate, "src", "*", "*.rs"))
    modules[!tools::file_path_sans_ext(basename(modules)) %in% features]
  } else if (name == "libc") {
    file.path(crate, "src", c("fuchsia", "vxworks", "psp.rs", file.path("unix", other_systems)))
  } else {
    folders <- folders_by_feature[[name]]
    file.path(crate, "src", unlist(folders[setdiff(names(folders), features)]))
  }
}

for (crate in list.files(arguments[1], full.names = TRUE)) {
  if (basename(crate) %in% built) {
    extras <- c("tests", "benches", "examples", "Cargo.lock", "src/test_data", "testdata")
    notes <- "^(CHANGE|RELEASES|CONTRIBUTING)|[.](orig|py|png|svg|jpg|pdf)$"
    notes <- list.files(crate, notes, full.names = TRUE, recursive = TRUE)
    unlink(c(file.path(crate, extras), notes, unused_sources(crate)), recursive = TRUE)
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
