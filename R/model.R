# A `prof` keeps all that is not in its columns in the private attribute "mpiprof":
#
#   layout        the version of this list
#   fingerprints  a checksum for each column as read
#   canary        a number that changes if the object is saved as text, which rounds all numbers
#   metadata      the Metadata as read, so that a user's edits of the public copy mislead nothing
#   tables        the file's own tables
#   problems      Kind, Where, Message
#   facts         the tables that analyses read: see facts.R
#
# Saved objects must open in every later release. A change to this list or to the tables
# needs a new layout version, a step in upgrade.R, and saved objects among the tests' fixtures.
model_layout <- 2L

canary <- 1 + 2^-52

group_levels <- c("MPI", "user", "profiler")

new_prof <- function(frame, metadata, model, sums = fingerprints(frame)) {
  model$layout <- model_layout
  model$metadata <- metadata
  model$canary <- canary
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

# A type and a checksum for each column. With `rounded`, doubles have a second one, which is the
# same after saveRDS(ascii = TRUE) has rounded them to 16 digits.
fingerprints <- function(frame, names = base::names(frame), rounded = TRUE) {
  columns <- lapply(names, function(name) .subset2(frame, name))
  stats::setNames(native(.Call(wrap__fingerprints, columns, rounded, native_settings())), names)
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
  was_rounded <- !is.null(model$canary) && model$canary != canary
  now <- fingerprints(x, names, was_rounded)
  changed <- if (was_rounded) {
    sub(" .* ", " ", now) != sub(" .* ", " ", model$fingerprints)
  } else {
    stats::setNames(!startsWith(model$fingerprints, now), names)
  }
  changed["Group"] <- changed["Group"] || !identical(levels(x[["Group"]]), group_levels)
  names[changed]
}

# Layout 1 has only exact checksums, which rounding breaks for good. An edit is told from that by
# what it leaves: whole numbers, numbers of few digits, or any number of more than 16.
was_saved_as_text <- function(x, changed) {
  stored <- attr(x, "mpiprof", exact = TRUE)
  is_old_real <- stored$layout == 1 & startsWith(stored$fingerprints[changed], "real")
  first <- lapply(changed, function(name) utils::head(.subset2(x, name), 1e4))
  all(is_old_real) && looks_rounded(first) && survives_text(x)
}

looks_rounded <- function(columns) {
  has_fractions <- function(values) is.double(values) && any(values %% 1 != 0, na.rm = TRUE)
  needs_16_digits <- function(values) abs(values / signif(values, 15) - 1) > 2^-52
  all(vapply(columns, has_fractions, NA)) && survives_text(columns) &&
    any(needs_16_digits(unlist(columns)), na.rm = TRUE)
}

survives_text <- function(x) identical(unserialize(serialize(x, NULL, ascii = TRUE)), x)

# The model, once it is sure that it still describes the columns.
model_of <- function(x) {
  model <- stored_model(x)
  # A private copy has been checked: see shared-analyses.R.
  changed <- if (is.null(model$analysed)) changed_columns(x, model)
  if (length(changed) > 0 && was_saved_as_text(x, changed)) {
    warn_mpiprof(c(
      "This object is from mpiprof 0.1.0 and was saved as text, which rounds numbers, so an edit",
      "of", toString(changed), "would not be noticed. To be sure, read the file again."
    ))
  } else if (length(changed) > 0) {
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
