to_parquet <- function(x, ..., frame = parent.frame()) {
  prof_export(x, withr::local_tempfile(.local_envir = frame), "parquet", ...)
}

checksums <- function(folder) {
  files <- list.files(folder, "parquet$", recursive = TRUE)
  stats::setNames(tools::md5sum(file.path(folder, files)), files)
}

contents <- function(folder) list.files(folder, all.files = TRUE, no.. = TRUE)
