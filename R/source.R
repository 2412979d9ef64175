# A source is what read.prof() hands to the built-in methods: `label` for messages, `name` for the
# file's own name, and either a `path` or `bytes`. Whatever cannot seek is copied to `scratch`, a
# folder that the caller removes.

open_source <- function(file, scratch) {
  if (inherits(file, "connection")) {
    return(connection_source(file, scratch))
  }
  if (is.character(file) && length(file) > 1) {
    abort_mpiprof(c(
      paste0("`file.name` names ", length(file), " paths, but read.prof() reads one run."),
      "Use lapply(paths, read.prof) for several runs, or name the folder of a TAU profile."
    ), "argument")
  }
  if (!rlang::is_string(file) || !nzchar(file)) {
    abort_argument("file.name", "one path, URL or connection")
  }
  if (grepl("^(https?|ftps?)://", file, ignore.case = TRUE, useBytes = TRUE)) {
    return(url_source(file, scratch))
  }
  path_source(local_path(file), file)
}

path_source <- function(path, label) {
  path <- path.expand(path)
  label <- printable_name(label)
  if (!file.exists(path)) abort_reading(label, "the file does not exist.", "io")
  list(label = label, name = basename(path), path = path)
}

# The path that a `file://` URL names. Any other text is a path already.
local_path <- function(file) {
  if (!startsWith(file, "file://")) {
    return(file)
  }
  path <- sub("^file://(localhost)?", "", file)
  if (.Platform$OS.type == "windows") path <- sub("^/([A-Za-z]:)", "\\1", path)
  if (file.exists(path)) path else utils::URLdecode(path)
}

scratch_file <- function(scratch, name) {
  dir.create(scratch, showWarnings = FALSE)
  file.path(scratch, name)
}

url_source <- function(url, scratch) {
  path <- scratch_file(scratch, "download")
  # A download that ends early gives only a warning. Of several, the last has the cause.
  reason <- NULL
  tryCatch(
    withCallingHandlers(
      utils::download.file(url, path, mode = "wb", quiet = TRUE),
      warning = function(warning) {
        reason <<- conditionMessage(warning)
        invokeRestart("muffleWarning")
      }
    ),
    error = function(error) reason <<- c(reason, conditionMessage(error))[1]
  )
  if (!is.null(reason)) abort_reading(url, paste0("the download failed: ", reason), "io")
  list(label = url, name = basename(sub("[?#].*", "", url)), path = path)
}

connection_source <- function(connection, scratch) {
  about <- tryCatch(summary(connection), error = function(error) {
    abort_mpiprof("`file.name` is a connection that has been closed.", "argument")
  })
  if (!isOpen(connection)) on.exit(close(connection))
  if (names_a_file(about)) {
    return(path_source(about$description, about$description))
  }
  path <- scratch_file(scratch, "connection")
  outcome <- tryCatch(copy_connection(connection, path), warning = identity, error = identity)
  if (inherits(outcome, "condition")) {
    message <- paste0("the connection failed: ", conditionMessage(outcome))
    abort_reading(about$description, message, "io")
  }
  list(label = about$description, name = basename(about$description), path = path)
}

# R's decompressors say nothing when an archive is cut short, so such a file is read by its path.
names_a_file <- function(about) {
  about$class %in% c("file", "gzfile", "bzfile", "xzfile") && about$opened == "closed" &&
    about$description != "stdin" && file.exists(about$description)
}

copy_connection <- function(connection, path) {
  if (!isOpen(connection)) open(connection, "rb")
  copy <- file(path, "wb")
  on.exit(close(copy))
  is_binary <- summary(connection)$text == "binary"
  repeat {
    part <- if (is_binary) readBin(connection, "raw", 2^20) else next_text(connection)
    if (length(part) == 0) break
    writeBin(part, copy)
  }
}

# Some lines, as bytes. A missing last newline stays missing: it shows a half-written number.
next_text <- function(connection) {
  warnings <- list()
  read_lines <- function() {
    withCallingHandlers(readLines(connection, 2^14, skipNul = TRUE), warning = function(warning) {
      warnings <<- c(warnings, list(warning))
      invokeRestart("muffleWarning")
    })
  }
  lines <- read_lines()
  is_finished <- length(warnings) == 0
  # R warns of a missing newline once, after the last line. A broken connection has more to say.
  if (!is_finished && (length(lines) == 0 || length(read_lines()) > 0 || length(warnings) > 1)) {
    stop(conditionMessage(warnings[[1]]))
  }
  bytes <- lines_as_bytes(lines)
  # Reading lines drops bytes of a binary file, which could leave a wrong but readable one.
  if (sum(bytes < 9) > max(64, length(bytes) / 100)) {
    stop("it is open for text, but holds binary data. Open it with \"rb\".")
  }
  if (is_finished) bytes else bytes[-length(bytes)]
}

lines_as_bytes <- function(lines) {
  latin1 <- Encoding(lines) == "latin1"
  lines[latin1] <- enc2utf8(lines[latin1])
  if (length(lines) > 0) Encoding(lines) <- "bytes"
  charToRaw(paste0(lines, "\n", collapse = "", recycle0 = TRUE))
}

# What parse.prof() was given: a source from read.prof(), a file's lines or its bytes.
as_source <- function(x) {
  if (inherits(x, "mpiprof_source")) {
    return(unclass(x))
  }
  x <- unclass(x)
  if (is.character(x)) {
    return(list(label = "<lines>", bytes = lines_as_bytes(x)))
  }
  if (!is.raw(x)) abort_argument("x", "a file's lines or a raw vector, with its type as class")
  list(label = "<bytes>", bytes = x)
}

native_source <- function(source, spool = NULL) {
  list(
    path = path_bytes(source$path), bytes = source$bytes, name = path_bytes(source$name),
    spool = path_bytes(spool)
  )
}

# Rust takes paths as bytes in the file system's encoding.
path_bytes <- function(path) {
  # enc2native() would escape those bytes of a native path that the locale does not know.
  if (!is.null(path)) charToRaw(if (Encoding(path) == "unknown") path else enc2native(path))
}

# A file's name as valid UTF-8, for messages and titles. Other bytes are shown as in `caf<e9>`.
printable_name <- function(name) {
  if (Encoding(name) == "latin1" || !validUTF8(name)) name <- enc2utf8(name)
  iconv(name, "UTF-8", "UTF-8", sub = "byte")
}

# file.path() refuses a name that is not valid in the locale.
join_path <- function(folder, name) paste(folder, name, sep = "/")
