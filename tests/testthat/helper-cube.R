# Tools for writing small Cube 4 reports, with invented numbers.

tar_member <- function(name, content, type = "0", size = length(content)) {
  header <- raw(512)
  put <- function(offset, text) header[offset + seq_len(nchar(text))] <<- charToRaw(text)
  put(0, name)
  put(124, sprintf("%011o", size))
  put(136, sprintf("%011o", 1709251199L))
  put(156, type)
  put(257, "ustar")
  c(header, content, raw(-length(content) %% 512))
}

# With the checksums left out, as Cube's own are often wrong.
cubex <- function(members) {
  c(unlist(Map(tar_member, names(members), members), use.names = FALSE), raw(1024))
}

cube_element <- function(tag, attributes = NULL, ...) {
  fields <- c(...)
  named <- nzchar(rlang::names2(fields))
  fields[named] <- sprintf("<%s>%s</%1$s>", names(fields)[named], fields[named])
  pairs <- paste0(" ", names(attributes), "=\"", attributes, "\"", collapse = "", recycle0 = TRUE)
  paste0("<", tag, pairs, ">", paste(fields, collapse = "\n"), "</", tag, ">")
}

cube_metric <- function(id, name, type = "EXCLUSIVE", dtype = "DOUBLE", unit = "sec", ...) {
  cube_element("metric", c(id = id, type = type), uniq_name = name, dtype = dtype, uom = unit, ...)
}

cube_region <- function(id, name, paradigm = "compiler", role = "function") {
  cube_element("region", c(id = id), name = name, paradigm = paradigm, role = role)
}

cube_node <- function(region, ...) cube_element("cnode", c(id = region, calleeId = region), ...)

cube_group <- function(rank, ids, type = "process", names = "thread", kind = "thread", ...) {
  location <- function(id, name) cube_element("location", c(Id = id), name = name, type = kind)
  cube_element(
    "locationgroup", NULL,
    name = paste("MPI Rank", rank), rank = rank, type = type, ..., unlist(Map(location, ids, names))
  )
}

cube_anchor <- function(metrics, regions, tree, groups = cube_group(0, 0)) {
  charToRaw(cube_element(
    "cube", c(version = "4.4"),
    metrics = paste(metrics, collapse = ""), program = paste(c(regions, tree), collapse = ""),
    system = cube_element("systemtreenode", NULL, name = "node n1", class = "node", groups)
  ))
}

# A metric's two members. `rows` has a vector for each position from 0, or NULL.
cube_values <- function(id, rows, endian = "little", is_packed = FALSE, size = 8) {
  numbers <- function(x, size) writeBin(x, raw(), size, endian)
  long <- function(x) numbers(as.integer(if (endian == "big") rbind(0, x) else rbind(x, 0)), 4)
  positions <- which(lengths(rows) > 0)
  index <- c(numbers(1L, 4), raw(2), as.raw(1), numbers(c(length(positions), positions - 1L), 4))
  rows <- lapply(rows[positions], numbers, size)
  data <- c(charToRaw("CUBEX.DATA"), unlist(rows))
  if (is_packed) {
    # The streams lie in the opposite order of the table.
    streams <- lapply(rows, memCompress, "gzip")
    starts <- rev(cumsum(rev(lengths(streams)))) - lengths(streams)
    table <- rbind((seq_along(rows) - 1) * lengths(rows), starts, lengths(streams))
    data <- c(charToRaw("ZCUBEX.DATA"), long(c(length(rows), table)), unlist(rev(streams)))
  }
  members <- list(c(charToRaw("CUBEX.INDEX"), index), data)
  stats::setNames(members, paste0(id, c(".index", ".data")))
}

# The tree a(b(d(f)), c(e)) on two ranks. From a to f, own times are 1 to 6 s; on rank 1, double.
letters_report <- function(...) {
  tree <- cube_node(1, cube_node(2, cube_node(4, cube_node(6))), cube_node(3, cube_node(5)))
  anchor <- cube_anchor(
    cube_metric(0, "time", "INCLUSIVE"), unlist(Map(cube_region, 1:6, letters[1:6])), tree,
    c(cube_group(1, 1), cube_group(0, 0))
  )
  c(cube_values(0, lapply(c(21, 12, 8, 10, 6, 5), `*`, 1:2), ...), list(anchor.xml = anchor))
}

time_by_routine <- function(x, rank = 0) {
  c(tapply(x$Time[x$Rank == rank], x$Routine[x$Rank == rank], sum))
}
