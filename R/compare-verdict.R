# A comparison in words. `before` and `after` are as compared_side() gives them.

# Shares of the run time: a change that is none, and one that chance can explain.
no_change <- 0.01
chance_change <- 0.05

compare_verdict <- function(before, after) {
  change <- after$account$time - before$account$time
  # A part of the change is told if it matters beside the whole, or if two parts cancel.
  least <- max(abs(change) / 10, 2 * no_change * before$account$time)
  c(
    time_verdict(before, after), efficiency_verdict(before$efficiency, after$efficiency),
    difference_verdict(before, after, least), cause_verdict(before, after, least),
    caveats(list(before, after))
  )
}

time_verdict <- function(before, after) {
  times <- c(before$account$time, after$account$time)
  processes <- c(before$metadata$processes, after$metadata$processes)
  words <- format_seconds(times)
  if (processes[1] != processes[2]) {
    words <- paste(words, "on", vapply(processes, counted, "", "process", "processes"))
  }
  filters <- lapply(list(before$metadata, after$metadata), describe_filter)
  if (!identical(filters[[1]], filters[[2]])) {
    return(sprintf(
      "The two are not filtered alike, so their times, %s and %s, do not say which is faster.",
      words[1], words[2]
    ))
  }
  share <- diff(times) / times[1]
  if (abs(share) < no_change) {
    return(sprintf("The run takes about as long as before: %s, then %s.", words[1], words[2]))
  }
  paste0(
    sprintf(
      "The run is %s: it went from %s to %s, %s (%s) %s.", if (share < 0) "faster" else "slower",
      words[1], words[2], format_seconds(abs(diff(times))), format_percent(abs(share)),
      if (share < 0) "less" else "more"
    ),
    if (abs(share) < chance_change) " So little may be chance: repeat both runs to be sure."
  )
}

efficiency_verdict <- function(before, after) {
  if (is.null(before) || is.null(after)) {
    return(NULL)
  }
  course <- function(column) {
    values <- sprintf("%.2f", c(before[[column]], after[[column]]))
    if (values[1] == values[2]) paste("still", values[1]) else paste(values, collapse = " to ")
  }
  is_known <- !is.na(before + after)[1, ]
  factors <- c(`load balance` = "Load.Balance", communication = "Communication")
  factors <- factors[is_known[factors]]
  paste0(
    "Parallel efficiency: ", course("Parallel"),
    if (length(factors) > 0) {
      paste0(" (", toString(paste(names(factors), vapply(factors, course, ""))), ")")
    },
    ".",
    if (is_known[["Threads"]] && is_hybrid(before, after)) {
      paste0(" Efficiency of the threads: ", course("Threads"), ".")
    }
  )
}

is_hybrid <- function(before, after) any(c(before$Threads, after$Threads) < 1, na.rm = TRUE)

rose_or_fell <- function(change) if (change < 0) "fell" else "rose"

difference_verdict <- function(before, after, least) {
  part <- function(what, total, changes) {
    if (isTRUE(abs(total) >= least)) {
      where <- named_in_words(main_changes(changes, total), ", mostly in ")
      words <- paste(what, rose_or_fell(total), "by", format_seconds(abs(total)))
      list(abs(total), paste0(words, where))
    }
  }
  by_routine <- function(rows) named_changes(routine_sums(rows(before)), routine_sums(rows(after)))
  change_of <- function(name) after$account[[name]] - before$account[[name]]
  # A function that only one profiler recorded did not come or go.
  functions <- if (before$metadata$profiler == after$metadata$profiler) {
    by_routine(function(side) own_code(side$tree))
  }
  parts <- rbind(
    part("time in MPI", change_of("mean_mpi"), by_routine(function(side) side$mpi)),
    part("time outside MPI", change_of("mean_useful"), c(functions, numeric())),
    part(
      "the profiler's own time",
      change_of("mean_time") - change_of("mean_mpi") - change_of("mean_useful"), numeric()
    )
  )
  if (!is.null(parts)) {
    paste0("Per process, ", paste(parts[order(-unlist(parts[, 1])), 2], collapse = "; "), ".")
  }
}

# Waiting is a symptom. This names what was waited for, and what has taken its place.
cause_verdict <- function(before, after, least) {
  if (is.null(before$causes) || is.null(after$causes)) {
    return(imbalance_verdict(before, after, least))
  }
  changes <- named_changes(before$causes, after$causes)
  total <- sum(changes)
  routines <- if (abs(total) >= least) main_changes(changes, total)
  if (length(routines) == 0) {
    return(NULL)
  }
  course <- function(routines) {
    caused <- vapply(list(before$causes[routines], after$causes[routines]), sum, 1, na.rm = TRUE)
    paste(
      "caused by", named_in_words(routines, ""), rose_or_fell(diff(caused)), "from",
      format_seconds(caused[1]), "to", format_seconds(caused[2])
    )
  }
  against <- -sign(total) * changes
  opposed <- if (max(against) >= max(least, sum(abs(changes[routines])) / 4)) {
    paste(", but that", course(names(which.max(against))))
  }
  unit <- if (is_hybrid(before$efficiency, after$efficiency)) " (its threads added up)"
  paste0("The waiting ", course(routines), " per process", unit, opposed, ".")
}

# A profile has no causes, but may show that the time in MPI follows the busiest rank's work.
imbalance_verdict <- function(before, after, least) {
  in_mpi <- after$account$mean_mpi - before$account$mean_mpi
  excess <- vapply(list(before, after), function(side) {
    useful <- side$account$ranks$Useful.Time
    if (length(useful) > 0) max(useful) - mean(useful) else NA
  }, 1)
  if (isTRUE(abs(in_mpi) >= least && diff(excess) / in_mpi > 0.5)) {
    changes <- named_changes(uneven_routines(before), uneven_routines(after))
    is_alike <- before$metadata$profiler == after$metadata$profiler
    paste0(
      "What the busiest rank computes beyond the mean ", rose_or_fell(in_mpi), " from ",
      format_seconds(excess[1]), " to ", format_seconds(excess[2]),
      if (is_alike) named_in_words(main_changes(changes, diff(excess)), ", mostly in "), "."
    )
  }
}
