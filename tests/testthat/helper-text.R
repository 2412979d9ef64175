# Tools for changing a file's bytes and comparing what is read from it.

bytes_of <- function(path) {
  # gzfile() reads plain and compressed files alike.
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  readBin(connection, "raw", 1e7)
}

lines_of <- function(path) {
  strsplit(rawToChar(bytes_of(path)), "\n", fixed = TRUE)[[1]]
}

as_bytes <- function(lines, eol = "\n") {
  if (is.raw(lines)) lines else charToRaw(paste0(lines, eol, collapse = ""))
}

# Writes lines or bytes to a file that lasts as long as the calling test.
local_copy <- function(content, name = "report", env = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = env), name)
  writeBin(as_bytes(content), path)
  path
}

local_folder_copy <- function(folder, env = parent.frame()) {
  copy <- withr::local_tempdir(.local_envir = env)
  file.copy(list.files(folder, full.names = TRUE), copy, recursive = TRUE, copy.mode = FALSE)
  copy
}

read_copy <- function(content, name = "report", ...) {
  read.prof(local_copy(content, name), ...)
}

packed <- function(bytes, compressor) {
  path <- withr::local_tempfile()
  connection <- compressor(path, "wb")
  writeBin(bytes, connection)
  close(connection)
  readBin(path, "raw", file.size(path))
}

metadata <- function(x) attr(x, "Metadata")

# All that a read tells, apart from where it came from.
content_of <- function(x) {
  facts <- metadata(x)
  list(frame = lapply(x, identity), tables = prof_tables(x), facts = facts[names(facts) != "file"])
}

expect_same_run <- function(x, clean, label = NULL) {
  testthat::expect_identical(content_of(x), content_of(clean), label = label)
}

# Reads with exactly one warning, and problems of these kinds at least. Returns what was read.
expect_problem <- function(code, kinds) {
  warnings <- 0
  x <- withCallingHandlers(code, mpiprof_warning = function(condition) {
    warnings <<- warnings + 1
    invokeRestart("muffleWarning")
  })
  testthat::expect_identical(warnings, 1)
  testthat::expect_identical(setdiff(kinds, prof_problems(x)$Kind), character())
  invisible(x)
}

total_of <- function(x, routine, column) sum(x[[column]][x$Routine == routine])

# A folder of TAU profiles. Each argument is named after a file, and has that file's timers.
local_tau <- function(..., metric = "TIME", env = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = env)
  files <- list(...)
  for (name in names(files)) {
    write_tau(files[[name]], file.path(folder, name), metric)
  }
  folder
}

write_tau <- function(timers, path, metric = "TIME") {
  dir.create(dirname(path), showWarnings = FALSE)
  writeLines(c(
    paste0(length(timers), " templated_functions_MULTI_", metric),
    paste("# Name Calls Subrs Excl Incl ProfileCalls #", attr(timers, "metadata")),
    timers, "0 aggregates"
  ), path)
}

# A row of a TAU profile, from seconds.
timer <- function(name, own, inclusive = own, calls = 1, group = "TAU_USER", subroutines = 0) {
  row <- '"%s" %d %d %.0f %.0f 0 GROUP="%s" '
  sprintf(row, name, calls, subroutines, own * 1e6, inclusive * 1e6, group)
}

# One file of each text layout.
text_samples <- function() {
  tau <- list.files(prof_example("halo-4-tau"), "^profile[.]0[.]0[.]0", full.names = TRUE)
  c(
    mpip = prof_example("halo-4.mpiP"),
    concise = fixture("opt-c-4.mpiP"),
    fpmpi = prof_example("halo-4.fpmpi"),
    phases = fixture("phases-4.fpmpi"),
    tau = tau,
    snapshot = fixture("snapshot-latesender-2-tau/snapshot.0.0.0.xz")
  )
}
