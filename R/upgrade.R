# Opens the objects that earlier releases saved.

upgrade_model <- function(model, x) {
  if (model$layout > model_layout) {
    abort_mpiprof("This object was saved by a newer mpiprof. Update the package.", "unsupported")
  }
  if (model$layout == 1) model <- from_layout_1(model, x)
  model
}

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
  model$facts <- complete_facts(facts)
  model$notes <- NULL
  model$layout <- 2L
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
