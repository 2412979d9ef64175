# Credits the vendored crates, with their licences in full.
# Arguments: the output of `cargo metadata`, the vendor folder, a file that lists the folders of the
# crates that are built, and the package's folder.
arguments <- commandArgs(trailingOnly = TRUE)
folder_of <- function(crate) file.path(arguments[2], paste0(crate$name, "-", crate$version))

credit <- function(crate) {
  if (is.null(crate$license)) stop("The crate ", crate$name, " declares no licence.")
  authors <- trimws(sub("<.*", "", unlist(crate$authors)))
  c(
    paste(crate$name, crate$version),
    paste("  Licence:", crate$license),
    if (length(authors) > 0) paste("  Authors:", toString(authors)),
    if (!is.null(crate$repository)) paste("  Source: ", crate$repository),
    ""
  )
}

licence_files <- function(crate) {
  pattern <- "^(licen[cs]e|copying|copyright|notice|unlicense)"
  paths <- list.files(folder_of(crate), pattern, ignore.case = TRUE, full.names = TRUE)
  paths[!dir.exists(paths)]
}

# Most crates share their texts, so each is given once, under all the files that hold it.
licence_texts <- function(paths) {
  unlist(lapply(split(paths, tools::md5sum(paths)), function(same) {
    labels <- file.path(basename(dirname(same)), basename(same))
    c(strrep("=", 80), labels, strrep("-", 80), readLines(same[1], warn = FALSE), "")
  }))
}

crates <- Filter(function(crate) !is.null(crate$source), jsonlite::read_json(arguments[1])$packages)
crates <- Filter(function(crate) basename(folder_of(crate)) %in% readLines(arguments[3]), crates)
writeLines(
  c(
    "This copy of mpiprof bundles these Rust crates, in src/rust/vendor.tar.xz.",
    "",
    unlist(lapply(crates, credit)),
    licence_texts(unlist(lapply(crates, licence_files)))
  ),
  file.path(arguments[4], "inst", "AUTHORS"),
  useBytes = TRUE
)

path <- file.path(arguments[4], "DESCRIPTION")
description <- read.dcf(path, keep.white = colnames(read.dcf(path)))
description[, "Copyright"] <- paste(
  description[, "Copyright"], "The file AUTHORS credits the bundled Rust crates.",
  sep = "\n    "
)
write.dcf(description, path, keep.white = colnames(description))
