# What all analyses share: refusals, remarks and the shape of a result.

subject_of <- function(model) paste0("'", model$metadata$file, "' (", model$metadata$profiler, ")")

abort_missing <- function(model, what, advice) {
  lack <- paste(c(paste0("does not record ", what, "."), advice), collapse = " ")
  abort_mpiprof(c(subject_of(model), lack), "missing", reason = paste("The file", lack))
}

need_trace <- function(model, what) {
  if (!has_states(model)) {
    abort_missing(model, what, paste("That needs a trace.", how_to_record(model, "trace")))
  }
}

has_all_ranks <- function(model) {
  kept <- model$metadata[["ranks"]]
  is.null(kept) || identical(length(kept), model$metadata$processes)
}

need_all_ranks <- function(model, what) {
  kept <- model$metadata[["ranks"]]
  if (!has_all_ranks(model)) {
    abort_mpiprof(c(
      paste0(
        "All ranks are needed for ", what, ", but the filter kept only ", format_ranks(kept), "."
      ),
      "Analyse the whole run, then subset the result."
    ), "missing")
  }
}

# A serious remark says that a result may be well off; another only says how it was measured.
remarks <- function(message = character(), serious = TRUE) {
  new_table(Message = as.character(message), Serious = serious)
}

reader_remarks <- function(model, topic) {
  notes <- take_rows(fact(model, "notes"), fact(model, "notes", "Topic") %in% topic)
  remarks(notes$Message, notes$Serious)
}

lost_kinds <- c(
  "broken archive", "cut short", "unreadable file", "corrupt", "missing ranks", "skipped"
)

is_damaged <- function(model) any(model$problems$Kind %in% lost_kinds)

damage_remark <- function(model) {
  remarks(if (is_damaged(model)) "Part of the file is lost: see prof_problems().")
}

as_result <- function(table, model, remarks = NULL, class = NULL) {
  metadata <- model$metadata
  if (!is.null(remarks)) {
    metadata$notes <- unique(remarks$Message)
    minor <- unique(remarks$Message[!remarks$Serious])
    if (length(minor) > 0) inform_mpiprof(minor)
    if (any(remarks$Serious)) warn_mpiprof(unique(remarks$Message[remarks$Serious]))
  }
  with_attributes(table, c(class, "data.frame"), Metadata = metadata)
}

# Numbers the distinct rows of some columns in order of appearance. NA is a value like any other.
group_ids <- function(...) {
  ids <- 0
  for (column in list(...)) {
    codes <- match(column, unique(column))
    ids <- ids * (length(codes) + 1) + codes
    ids <- match(ids, unique(ids))
  }
  ids
}

# One sum for each of `ids`, which run from 1 without gaps.
sum_by <- function(values, ids) as.vector(rowsum(as.double(values), ids))

# Like sum_by(), over the known values; NA for a group that has none.
sum_known_by <- function(values, ids) {
  sums <- sum_by(replace(values, is.na(values), 0), ids)
  replace(sums, sum_by(!is.na(values), ids) == 0, NA)
}

# The first row of each group, in the order of the ids.
first_rows <- function(table, ids) take_rows(table, match(seq_len(max(0, ids)), ids))
