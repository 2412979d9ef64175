# The path of one of the recorded traces in paraver.tar.xz.
local_paraver <- function(name, env = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = env)
  utils::untar(fixture("paraver.tar.xz"), exdir = folder, tar = "internal")
  file.path(folder, paste0(name, ".prv"))
}

read_paraver <- function(name, ...) read.prof(local_paraver(name), ...)

# A record of events on a rank's first thread, at a time in microseconds.
prv_events <- function(rank, time, ...) {
  pairs <- paste(format(c(...), scientific = FALSE, trim = TRUE), collapse = ":")
  sprintf("2:0:1:%d:1:%.0f:%s", rank + 1, time, pairs)
}

prv_collective <- function(rank, start, end, call = 10) {
  c(prv_events(rank, start, 50000002, call, 50100004, 1), prv_events(rank, end, 50000002, 0))
}

# A trace of two ranks, with these records.
read_prv <- function(..., labels = NULL) {
  header <- c("#Paraver (01/02/03 at 04:05):9:1(2):1:2(1:1,1:1),1", "c:1:1:2:1:2")
  path <- local_copy(c(header, ...), "trace.prv")
  if (!is.null(labels)) writeLines(labels, sub("prv$", "pcf", path))
  read.prof(path)
}

model_table <- function(x, name) model_of(x)$facts[[name]]
