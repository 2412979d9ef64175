# A baseline is a JSON file with what a comparison needs of some runs, as measure_run() gives it.
#
# It gets committed, so it holds no folder, command line or host name. A baseline must open in
# every later release: a change to its fields needs a new version, and a new fixture in the tests.
baseline_version <- 1L

baseline_stamp <- "mpiprof_baseline"

# The columns of each table of a run, with their types. Those of `efficiency` are all numbers.
baseline_tables <- local({
  by_routine <- c(Routine = "character", Time = "double")
  totals <- c("Time", "Mean.Time", "MPI.Time", "Useful.Time", "Other.Time", "Excess.Time")
  list(
    totals = vapply(totals, function(name) "double", ""),
    mpi = by_routine, functions = by_routine, excess = by_routine, causes = by_routine,
    findings = c(Kind = "character", by_routine),
    sites = c(
      Routine = "character", File = "character", Line = "integer", Function = "character",
      Match = "character", Time = "double"
    ),
    remarks = c(Message = "character", Serious = "logical")
  )
})

optional_baseline_tables <- c("causes", "sites")

baseline_metadata <- c(
  date = "character", processes = "integer", time = "double", profiler = "character",
  basis = "character"
)

export_baseline <- function(runs, file, region = NULL) {
  path <- output_path(file, character())
  if (isTRUE(file.size(file) > 0) && !is_baseline(file)) {
    abort_writing(file, "it exists and is not a baseline. Name a new file.")
  }
  side <- compared_side(runs, "x", "baseline", region)
  is_whole <- vapply(side, `[[`, NA, "is_whole")
  if (!all(is_whole)) {
    abort_mpiprof(sprintf(
      "The run '%s' is damaged or did not finish, so it cannot be part of a baseline.",
      side[!is_whole][[1]]$name
    ), "missing")
  }
  stored <- lapply(side, function(run) {
    tables <- Filter(Negate(is.null), run[c("efficiency", names(baseline_tables))])
    tables$efficiency <- if (!is.null(tables$efficiency)) Filter(is.numeric, tables$efficiency)
    scalars <- c(run[c("name", "filter")], run$metadata[names(baseline_metadata)])
    c(lapply(scalars, jsonlite::unbox), tables)
  })
  content <- list(jsonlite::unbox(baseline_version), runs = stored)
  names(content)[1] <- baseline_stamp
  json <- jsonlite::toJSON(content, dataframe = "columns", digits = NA, na = "null", pretty = TRUE)
  target <- list(path = path, bytes = charToRaw(enc2utf8(paste0(json, "\n"))))
  native(.Call(wrap__write_file, target, native_settings()), writing = file)
}

is_baseline <- function(path) {
  is_file <- rlang::is_string(path) && isTRUE(file.size(path) > 0) && !dir.exists(path) &&
    file.access(path, 4) == 0
  if (!is_file) {
    return(FALSE)
  }
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  # A run that is packed and damaged is the reader's to explain.
  head <- tryCatch(readBin(connection, "raw", 256), condition = function(condition) raw())
  length(grepRaw(paste0("\"", baseline_stamp, "\""), head, fixed = TRUE)) > 0
}

read_baseline <- function(path, by) {
  refuse <- function(error) {
    abort_reading(path, paste(
      "the baseline is damaged, perhaps by a merge or an edit. Restore it, or make it again from",
      "the runs."
    ), "parse")
  }
  # The only warning is for the byte order mark that some editors add, which does no harm.
  content <- tryCatch(suppressWarnings(jsonlite::read_json(path)), error = refuse)
  version <- if (is.list(content)) content[[baseline_stamp]]
  if (!is_number(version) || length(content[["runs"]]) == 0) refuse()
  if (version > baseline_version) {
    abort_reading(path, "a newer mpiprof wrote this baseline. Update the package.", "unsupported")
  }
  runs <- tryCatch(lapply(content[["runs"]], baseline_run, path), error = refuse)
  lacks_sites <- any(vapply(runs, function(run) is.null(run$sites), NA))
  if (by == "path" || by == "site" && lacks_sites) {
    abort_mpiprof(sprintf(
      "The baseline '%s' has no call %ss. Compare by \"function\", or give the runs.", path, by
    ), "missing")
  }
  runs
}

# Stops if a field is absent or has the wrong type.
baseline_run <- function(stored, path) {
  tables <- Map(function(name, types) {
    if (name %in% optional_baseline_tables && is.null(stored[[name]])) {
      return(NULL)
    }
    typed_table(stored[[name]], types)
  }, names(baseline_tables), baseline_tables)
  for (table in tables) stopifnot(!anyNA(table[["Time"]]))
  stopifnot(nrow(tables$totals) == 1, tables$totals$Time > 0)
  scalars <- function(types) Map(typed_value, stored[names(types)], types)
  efficiency <- stored[["efficiency"]]
  if (!is.null(efficiency)) {
    efficiency <- typed_table(efficiency, vapply(efficiency, function(column) "double", ""))
  }
  stopifnot(c("name", "filter", names(baseline_metadata)) %in% names(stored))
  c(
    scalars(c(name = "character", filter = "character")), tables,
    list(
      file = path, is_whole = TRUE, efficiency = efficiency,
      metadata = append(scalars(baseline_metadata), list(file = path), 4)
    )
  )
}

typed_table <- function(columns, types) {
  stopifnot(names(types) %in% names(columns))
  list2DF(Map(function(column, type) {
    vapply(column, typed_value, vector(type, 1), type)
  }, columns[names(types)], types))
}

# JSON's null is NA.
typed_value <- function(value, type) {
  stopifnot(is.null(value) || length(value) == 1 && mode(value) == mode(vector(type)))
  as.vector(c(value, NA)[1], type)
}
