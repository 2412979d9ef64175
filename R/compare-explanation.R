# A comparison in words. `before` and `after` are sides, as compared_side() gives them.

explain_comparison <- function(before, after, whole, findings) {
  # A part of the change is told if it matters beside the whole, or if two large parts cancel.
  least <- max(abs(whole$Change) / 10, whole$Before / 50)
  c(
    explain_time(before, after, whole),
    if (is_filtered_alike(before, after)) {
      c(
        explain_findings(findings), explain_efficiency(side_efficiencies(before, after)),
        explain_parts(before, after, least), explain_causes(before, after, least)
      )
    }
  )
}

explain_time <- function(before, after, whole) {
  times <- format_seconds(c(whole$Before, whole$After))
  processes <- c(before[[1]]$metadata$processes, after[[1]]$metadata$processes)
  if (processes[1] != processes[2]) {
    times <- paste(times, "on", vapply(processes, counted, "", "process", "processes"))
  }
  runs <- c(length(before), length(after))
  times <- paste0(times, ifelse(runs > 1, sprintf(" (mean of %d runs)", runs), ""))
  course <- paste("from", times[1], "to", times[2])
  percent <- function(seconds) format_change(seconds / whole$Before)
  if (!is.null(whole$obstacle)) {
    return(sprintf("The time went %s (%s). %s", course, percent(whole$Change), whole$obstacle))
  }
  change <- sprintf(
    "the time went %s, a change of %s (95%% interval: %s to %s).", course, percent(whole$Change),
    percent(whole$Low), percent(whole$High)
  )
  if (whole$verdict != "unclear") {
    paste0("The program is ", whole$verdict, ": ", change)
  } else if (is_within_noise(whole)) {
    paste("No change stands out from the noise:", change)
  } else {
    paste("It is not yet clear:", change, "A verdict needs 99% confidence, so add more runs.")
  }
}

# A share with its sign, as in "+3.2%" or "-50%".
format_change <- function(share) {
  sprintf(ifelse(abs(share) < 0.0995, "%+.1f%%", "%+.0f%%"), 100 * share)
}

explain_findings <- function(findings) {
  findings <- utils::head(take_rows(findings, findings$Status != "same"), 4)
  place <- ifelse(is.na(findings$Routine), "", paste(" in", shorten_routines(findings$Routine, 50)))
  before <- format_seconds(findings$Before)
  after <- format_seconds(findings$After)
  cost <- sprintf("whose cost went from %s to %s", before, after)
  cost[findings$Status == "new"] <- paste("which costs", after)[findings$Status == "new"]
  cost[findings$Status == "gone"] <- paste("which cost", before)[findings$Status == "gone"]
  opening <- c(new = "New finding", gone = "Finding gone", changed = "Finding changed")
  sprintf("%s: %s%s, %s per process.", opening[findings$Status], findings$Kind, place, cost)
}

explain_efficiency <- function(efficiency) {
  if (is.null(efficiency)) {
    return(NULL)
  }
  course <- function(column) {
    values <- sprintf("%.2f", efficiency[[column]])
    if (values[1] == values[2]) paste("still", values[1]) else paste(values, collapse = " to ")
  }
  factors <- c(`load balance` = "Load.Balance", communication = "Communication")
  factors <- Filter(function(column) !anyNA(efficiency[[column]]), factors)
  paste0(
    "Parallel efficiency: ", course("Parallel"),
    if (length(factors) > 0) {
      paste0(" (", toString(paste(names(factors), vapply(factors, course, ""))), ")")
    },
    ".",
    if (isTRUE(min(efficiency$Threads) < 1)) {
      paste0(" Efficiency of the threads: ", course("Threads"), ".")
    }
  )
}

rose_or_fell <- function(change) if (change < 0) "fell" else "rose"

stands_out <- function(change, least) {
  isTRUE(abs(change$Change) >= least) && !is_within_noise(change)
}

# The changes in one of the runs' tables by routine. NULL if a run lacks the table.
routine_changes <- function(before, after, table) {
  tables <- function(side) lapply(side, `[[`, table)
  if (!any(vapply(tables(c(before, after)), is.null, NA))) {
    table_changes(tables(before), tables(after), "Routine")
  }
}

# The one or two routines that make up most of a change of `total` seconds.
most_changed <- function(changes, total) {
  if (!is.null(changes)) {
    changes <- take_rows(changes, !is_within_noise(changes))
    main_changes(stats::setNames(changes$Change, changes$Routine), total)
  }
}

# A function that only one profiler recorded did not come or go.
has_one_profiler <- function(before, after) nrow(mixed_profilers(c(before, after))) == 0

explain_parts <- function(before, after, least) {
  changes <- lapply(c("MPI.Time", "Useful.Time"), total_change, before = before, after = after)
  part <- function(change, what, table) {
    if (stands_out(change, least)) {
      rows <- if (!is.null(table)) routine_changes(before, after, table)
      paste0(
        paste(what, rose_or_fell(change$Change), "by", format_seconds(abs(change$Change))),
        named_in_words(most_changed(rows, change$Change), ", mostly in ")
      )
    }
  }
  parts <- list(
    part(changes[[1]], "time in MPI", "mpi"),
    part(changes[[2]], "time outside MPI", if (has_one_profiler(before, after)) "functions")
  )
  parts <- unlist(parts[order(-abs(vapply(changes, `[[`, 1, "Change")))])
  rest <- total_change(before, after, "Other.Time")
  parts <- c(parts, part(rest, "the rest, such as the profiler's own time,", NULL))
  if (length(parts) > 0) paste0("Per process, ", paste(parts, collapse = "; "), ".")
}

# Waiting is a symptom. This names what was waited for, and what has taken its place.
explain_causes <- function(before, after, least) {
  causes <- routine_changes(before, after, "causes")
  if (is.null(causes)) {
    return(explain_imbalance(before, after, least))
  }
  total <- sum(causes$Change)
  routines <- if (abs(total) >= least) most_changed(causes, total)
  if (length(routines) == 0) {
    return(NULL)
  }
  course <- function(routines) {
    own <- take_rows(causes, causes$Routine %in% routines)
    paste(
      "caused by", named_in_words(routines, ""), rose_or_fell(sum(own$Change)), "from",
      format_seconds(sum(own$Before)), "to", format_seconds(sum(own$After))
    )
  }
  against <- -sign(total) * causes$Change * !is_within_noise(causes)
  named_change <- sum(abs(causes$Change[causes$Routine %in% routines]))
  opposed <- if (max(against) >= max(least, named_change / 4)) {
    paste(", but that", course(causes$Routine[which.max(against)]))
  }
  has_threads <- any(side_efficiencies(before, after)$Threads < 1, na.rm = TRUE)
  unit <- if (has_threads) " (its threads added up)"
  paste0("The waiting ", course(routines), " per process", unit, opposed, ".")
}

# A profile has no causes, but may show that the time in MPI follows the busiest rank's work.
explain_imbalance <- function(before, after, least) {
  in_mpi <- total_change(before, after, "MPI.Time")
  excess <- total_change(before, after, "Excess.Time")
  if (stands_out(in_mpi, least) && isTRUE(excess$Change / in_mpi$Change > 0.5)) {
    rows <- if (has_one_profiler(before, after)) routine_changes(before, after, "excess")
    paste0(
      "What the busiest rank computes beyond the mean ", rose_or_fell(excess$Change), " from ",
      format_seconds(excess$Before), " to ", format_seconds(excess$After),
      named_in_words(most_changed(rows, excess$Change), ", mostly in "), "."
    )
  }
}
