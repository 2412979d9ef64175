# Writers of archives that, unlike real tools, take any name. `members` is a named list of bytes.

members_of <- function(path, under = basename(path)) {
  if (!dir.exists(path)) {
    return(stats::setNames(list(readBin(path, "raw", file.size(path))), under))
  }
  names <- list.files(path, recursive = TRUE)
  do.call(c, unname(Map(members_of, file.path(path, names), file.path(under, names))))
}

# `type` is "0" for a file, "1" for a hard link and "2" for a symbolic one.
tar_entry <- function(name, bytes = raw(), type = "0", target = "") {
  field <- function(text, width) c(charToRaw(text), raw(width))[seq_len(width)]
  header <- c(
    field(name, 100), field("0000644", 8), field("0000000", 8), field("0000000", 8),
    field(sprintf("%011o", length(bytes)), 12), field("00000000000", 12), field(strrep(" ", 8), 8),
    field(type, 1), field(target, 100), field("ustar", 6), field("00", 249)
  )
  header[149:155] <- field(sprintf("%06o", sum(as.integer(header))), 7)
  c(header, bytes, raw(-length(bytes) %% 512))
}

tar_bytes <- function(members, before = raw()) {
  c(before, unlist(Map(tar_entry, names(members), members), use.names = FALSE), raw(1024))
}

zip_bytes <- function(members) {
  number <- function(values, size) writeBin(as.integer(values), raw(), size, endian = "little")
  body <- directory <- raw()
  for (name in names(members)) {
    # Between its header and its last eight bytes, a gzip file is what zip stores.
    gzip <- packed(members[[name]], gzfile)
    deflated <- head(gzip[-(1:10)], -8)
    about <- c(
      number(c(20, 0, 8, 0, 33), 2), tail(gzip, 8)[1:4],
      number(c(length(deflated), length(members[[name]])), 4), number(c(nchar(name), 0), 2)
    )
    directory <- c(
      directory, charToRaw("PK\1\2"), number(20, 2), about, raw(10), number(length(body), 4),
      charToRaw(name)
    )
    body <- c(body, charToRaw("PK\3\4"), about, charToRaw(name), deflated)
  }
  sizes <- c(number(rep(length(members), 2), 2), number(c(length(directory), length(body)), 4))
  c(body, directory, charToRaw("PK\5\6"), raw(4), sizes, raw(2))
}

local_members <- function(members, env = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = env)
  for (name in names(members)) {
    dir.create(dirname(file.path(folder, name)), showWarnings = FALSE, recursive = TRUE)
    writeBin(as_bytes(members[[name]]), file.path(folder, name))
  }
  folder
}

sample_members <- function(name, under = name) members_of(prof_example(name), under)
