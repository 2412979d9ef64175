# The export as a folder of Parquet tables. Rust writes the tables into a draft of the folder.

export_parquet <- function(x, file, cluster) {
  folder <- new_folder_path(file)
  scratch <- tempfile("mpiprof")
  # A folder that exists stays the same folder, since it may be someone's working directory.
  draft <- if (dir.exists(folder)) {
    tempfile("incomplete-", folder)
  } else {
    tempfile(paste0(basename(folder), "-incomplete-"), dirname(folder))
  }
  # `unlink()` would otherwise take a `*` in the name for a pattern.
  on.exit(unlink(c(scratch, draft), recursive = TRUE, expand = FALSE))
  task <- if (is.character(x)) source_task(x, scratch) else list(trace = exported_trace(x))
  task <- c(task, list(file = file, draft = draft, settings = native_settings()))
  if (!dir.create(draft, showWarnings = FALSE)) {
    abort_writing(file, "no folder can be made there.")
  }
  written <- if (is.null(cluster)) {
    task$settings <- native_settings(progress_callback("Exporting"))
    list(write_share(1, 1, task))
  } else {
    write_on_cluster(task, cluster)
  }
  trees <- lapply(written, function(share) share["paths"])
  target <- native_source(list(path = draft))
  native(.Call(wrap__complete_parquet, trees, target, native_settings()), writing = file)

  run <- if (is.character(x)) written[[1]] else stored_model(x)
  write_about(run, join_path(draft, "about.txt"), file)
  move_into_place(draft, folder, file)
  if (is.character(x)) warn_of_problems(run$problems, run$metadata$file)
}

# An absolute path, since workers may be in other folders. A link is followed, not replaced.
new_folder_path <- function(file) {
  check_string(file)
  if (!dir.exists(dirname(file))) abort_writing(file, "its folder does not exist.")
  need_vacant(file, file)
  path <- join_path(normalizePath(dirname(file)), basename(file))
  if (dir.exists(path)) normalizePath(path) else path
}

need_vacant <- function(path, file, own = NULL) {
  is_empty <- dir.exists(path) && all(list.files(path, all.files = TRUE, no.. = TRUE) %in% own)
  if (file.exists(path) && !is_empty) {
    abort_writing(file, "it exists, and is not an empty folder. Remove it, or name a new one.")
  }
}

# about.txt comes last, so a folder that has it is complete.
move_into_place <- function(draft, folder, file) {
  need_vacant(folder, file, own = basename(draft))
  parts <- c(setdiff(list.files(draft), "about.txt"), "about.txt")
  is_moved <- suppressWarnings(if (dir.exists(folder)) {
    file.rename(join_path(draft, parts), join_path(folder, parts))
  } else {
    file.rename(draft, folder)
  })
  if (!all(is_moved)) {
    abort_writing(file, "the finished folder cannot be moved there. Name a new one.")
  }
}

source_task <- function(path, scratch) {
  source <- open_source(path, scratch)
  source$path <- normalizePath(source$path)
  list(source = source, wanted = list(portion_size = portion_size()))
}

# Writes the ranks of one of `writers`. Returns their call `paths`, and for a source also its
# `metadata` and `problems`.
write_share <- function(writer, writers, task) {
  share <- list(writer = writer - 1, writers = as.double(writers))
  target <- c(native_source(list(path = task$draft)), share, task$wanted)
  if (is.null(task$source)) {
    return(native(
      .Call(wrap__model_to_parquet, task$trace, target, task$settings), writing = task$file
    ))
  }
  spool <- tempfile("mpiprof")
  on.exit(unlink(spool, recursive = TRUE))
  source <- native_source(task$source, spool)
  label <- task$source$label
  written <- native(.Call(wrap__source_to_parquet, source, target, task$settings), label, task$file)
  c(written, list(metadata = c(list(file = label), written$header)))
}

write_on_cluster <- function(task, cluster) {
  check_workers(cluster, c(task$draft, task$source$path))
  written <- parallel::clusterApply(cluster, seq_along(cluster), try_share, length(cluster), task)
  for (share in written) if (inherits(share, "error")) stop(share)
  written
}

# `parallel` would hand back only the text of an error.
try_share <- function(...) tryCatch(write_share(...), error = identity)

check_workers <- function(cluster, paths) {
  on_workers <- function(call) unlist(parallel::clusterCall(cluster, eval, call))
  version <- unname(getNamespaceVersion("mpiprof"))
  is_ready <- on_workers(bquote(
    requireNamespace("mpiprof", quietly = TRUE) && getNamespaceVersion("mpiprof") == .(version)
  ))
  if (length(is_ready) == 0 || !all(is_ready)) {
    abort_argument("cluster", paste("a cluster whose workers can all load mpiprof", version))
  }
  if (!all(on_workers(bquote(file.exists(.(paths)))))) {
    abort_argument("cluster", "a cluster whose workers all reach `x` and `file` by those paths")
  }
}

write_about <- function(run, path, file) {
  known <- c("file", "profiler", "date", "processes", "time", "ranks", "from", "to")
  facts <- lapply(run$metadata[intersect(known, names(run$metadata))], toString)
  problems <- paste0(run$problems$Where, ": ", run$problems$Message, recycle0 = TRUE)
  lines <- c(
    "schema: 1", paste("written by: mpiprof", getNamespaceVersion("mpiprof")),
    paste0(names(facts), ": ", facts), paste("problem:", problems, recycle0 = TRUE)
  )
  bytes <- lines_as_bytes(printable(gsub("[\r\n]+", " ", printable(lines))))
  # R only warns of a full disk.
  try(suppressWarnings(writeBin(bytes, path)), silent = TRUE)
  if (!isTRUE(file.size(path) == length(bytes))) {
    abort_writing(file, "about.txt could not be written. The disk may be full.")
  }
}
