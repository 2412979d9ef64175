# Credits the vendored crates, with their licences in full.
# Arguments: the output of `cargo metadata`, the vendor folder, the file to write.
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
writeLines(
  c(
    "This copy of mpiprof bundles these Rust crates, in src/rust/vendor.tar.xz.",
    "",
    unlist(lapply(crates, credit)),
    licence_texts(unlist(lapply(crates, licence_files)))
  ),
  arguments[3],
  useBytes = TRUE
)
