# A `prof` keeps all that is not in its columns in the private attribute "mpiprof":
#
#   layout        the version of this list
#   fingerprints  a checksum for each column as read
#   metadata      the Metadata as read, so that a user's edits of the public copy mislead nothing
#   tables        the file's own tables
#   problems      Kind, Where, Message
#   facts         the tables that analyses read: see facts.R
#
# Saved objects must open in every later release. A release that changes this list or the tables
# needs a new layout version, and saved objects among the tests' fixtures. See upgrade.R.
model_layout <- 3L

group_levels <- c("MPI", "user", "profiler")

new_prof <- function(frame, metadata, model, sums = fingerprints(frame)) {
  model$layout <- model_layout
  model$metadata <- metadata
  model$fingerprints <- stats::setNames(sums, names(frame))
  with_attributes(frame, c("prof", "data.frame"), Metadata = metadata, mpiprof = model)
}

# Replaces all attributes, without copying the columns or expanding the row names.
with_attributes <- function(frame, class, ...) {
  attributes(frame) <- list(
    names = names(frame), row.names = .row_names_info(frame, 0L), class = class, ...
  )
  frame
}

# A type and a checksum for each column. The checksum of doubles leaves out their last digits, so it
# stays the same when saveRDS(ascii = TRUE) rounds them. `exact` is for objects of layout 1.
fingerprints <- function(frame, names = base::names(frame), exact = FALSE) {
  columns <- lapply(names, function(name) .subset2(frame, name))
  stats::setNames(native(.Call(wrap__fingerprints, columns, exact, native_settings())), names)
}

# The model, for what does not depend on the main columns.
stored_model <- function(x) {
  model <- attr(x, "mpiprof", exact = TRUE)
  if (!inherits(x, "prof") || !is.list(model) || !is_number(model$layout)) {
    abort_mpiprof(c(
      "Expected a `prof`, as read.prof() returns it. Subsetting gives an ordinary data frame;",
      "prof_filter() selects ranks or a time window and keeps the class."
    ), "argument")
  }
  upgrade_model(model, x)
}

changed_columns <- function(x, model) {
  names <- names(model$fingerprints)
  changed <- names[fingerprints(x, names) != model$fingerprints]
  if (attr(x, "mpiprof", exact = TRUE)$layout == 1) changed <- changed_since_layout_1(x, changed)
  if (identical(levels(x[["Group"]]), group_levels)) changed else union(changed, "Group")
}

# The model, once it is sure that it still describes the columns.
model_of <- function(x) {
  model <- stored_model(x)
  # A private copy has been checked: see shared-analyses.R.
  changed <- if (is.null(model$analysed)) changed_columns(x, model)
  if (length(changed) > 0) {
    abort_mpiprof(c(
      paste0("These columns are no longer as they were read: ", toString(changed), "."),
      "Analyses need the originals. Add new columns instead, or use prof_filter()."
    ), "modified")
  }
  model
}

is_trace <- function(x) has_states(stored_model(x))

# A data frame of the given columns, with none of data.frame()'s conversions.
new_table <- function(...) {
  columns <- list(...)
  rows <- length(columns[[1]])
  columns <- lapply(
    columns, function(column) if (length(column) == rows) column else rep(column, rows)
  )
  structure(columns, class = "data.frame", row.names = .set_row_names(rows))
}

take_rows <- function(table, rows) {
  if (is.logical(rows)) rows <- which(rows)
  columns <- lapply(unclass(table), function(column) {
    if (length(dim(column)) == 2) column[rows, , drop = FALSE] else column[rows]
  })
  structure(columns, class = "data.frame", row.names = .set_row_names(length(rows)))
}
