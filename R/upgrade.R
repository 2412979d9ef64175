# Opens the objects that earlier releases saved.
#
# A table or a column that was added since needs no code here: complete_facts() supplies it as
# missing. Only what was moved, renamed or given another meaning needs a step below.

upgrade_model <- function(model, x) {
  if (model$layout == model_layout) {
    return(model)
  }
  if (model$layout > model_layout) {
    abort_mpiprof("This object was saved by a newer mpiprof. Update the package.", "unsupported")
  }
  if (model$layout == 1) model <- from_layout_1(model, x)
  model <- from_layout_2(model)
  model$facts <- complete_facts(model$facts)
  model$layout <- model_layout
  model
}

# Layout 2 had an exact checksum of doubles in front of today's, and a number that showed rounding.
from_layout_2 <- function(model) {
  model$fingerprints[] <- sub(" .* ", " ", model$fingerprints)
  model$canary <- NULL
  model
}

# Which of these columns were edited in an object of layout 1. Its checksums of doubles are exact,
# so saving it as text breaks them just as an edit does. But such an object holds only numbers that
# text keeps unchanged. If that is so, the doubles cannot be checked, and the user is told.
changed_since_layout_1 <- function(x, names) {
  stored <- attr(x, "mpiprof", exact = TRUE)$fingerprints[names]
  now <- fingerprints(x, names, exact = TRUE)
  is_double <- startsWith(stored, "real") & startsWith(now, "real")
  changed <- names[now != stored]
  if (length(changed) == 0 || !all(is_double[now != stored]) || !survives_text(x)) {
    return(changed)
  }
  warn_mpiprof(c(
    "This object is from mpiprof 0.1.0, and these columns were either edited or saved as text,",
    "which rounds numbers:", paste0(toString(changed), "."), "To be sure, read the file again."
  ))
  character()
}

survives_text <- function(x) identical(unserialize(serialize(x, NULL, ascii = TRUE)), x)

from_layout_1 <- function(model, x) {
  old <- model$facts
  facts <- old[setdiff(names(old), c("costs", "totals", "mean_sizes"))]
  facts$notes <- model$notes
  if (!is.null(old$spans)) {
    facts[c("events", "arguments")] <- model$tables[c("events", "arguments")]
    model$tables[c("events", "arguments")] <- NULL
  } else if (all(names(model$fingerprints) %in% names(x))) {
    costs <- layout_1_costs(if (is.null(old$costs)) x else old$costs, old$sites)
    facts[names(costs)] <- costs
  }
  if (!is.null(old$totals)) {
    facts$ranks <- new_table(
      Time = old$totals$Mean.Time, MPI.Time = old$totals$Mean.MPI.Time, Longest = old$totals$Time
    )
  }
  if (!is.null(old$mean_sizes)) facts$traits <- new_table(Mean.Sizes = TRUE)
  model$facts <- facts
  model$notes <- NULL
  model
}

# Layout 1 had a flat table of costs, in most formats the main frame itself.
layout_1_costs <- function(rows, sites) {
  tables <- flat_costs(rows)
  tables$costs$Thread <- if (is.integer(rows[["Thread"]])) rows$Thread
  tables$costs$Outside.Time <- if (!inherits(rows, "prof")) rows[["Outside.Time"]]
  if (!is.null(sites)) {
    ids <- union(sites$Site, stats::na.omit(rows[["Site"]]))
    tables$sites <- take_rows(sites, match(ids, sites$Site))
    tables$sites$Site <- ids
    tables$costs$Site <- match(rows[["Site"]], ids)
  }
  if (inherits(rows, "prof")) {
    return(tables)
  }
  synced <- which(rows[["Sync.Time"]] > 0)
  tables$cost_waits <- new_table(Cost = synced, Kind = "wait at NxN", Time = rows$Sync.Time[synced])
  if (!is.null(rows[["Max"]])) tables$extremes <- rows[c("Routine", "Max", "Max.Rank")]
  tables
}
