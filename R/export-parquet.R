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

# The target of one of `workers`, as Rust takes it.
share_target <- function(worker, workers, task) {
  share <- list(worker = worker - 1, workers = as.double(workers))
  mail <- if (!is.null(task$mail)) list(mail = native_source(list(path = task$mail))$path)
  c(native_source(list(path = task$draft)), share, mail, task$wanted)
}

# Writes the ranks of one of `workers`. Returns their call `paths`, and for a source also its
# `metadata` and `problems`. With `task$mail`, it reads only these ranks, and writes no messages.
write_share <- function(worker, workers, task) {
  target <- share_target(worker, workers, task)
  if (is.null(task$source)) {
    return(native(
      .Call(wrap__model_to_parquet, task$trace, target, task$settings), writing = task$file
    ))
  }
  spool <- tempfile("mpiprof")
  on.exit(unlink(spool, recursive = TRUE))
  source <- native_source(task$source, spool)
  label <- task$source$label
  written <- native(
    if (is.null(task$mail)) {
      .Call(wrap__source_to_parquet, source, target, task$settings)
    } else {
      .Call(wrap__own_ranks_to_parquet, source, target, task$settings)
    },
    label, task$file
  )
  c(written, list(metadata = c(list(file = label), written$header)))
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
