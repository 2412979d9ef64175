# The call tree, cut down to the paths that take the most time themselves.

tree_colours <- c(
  Computing = "#0072B2", Waiting = "#F0883C", MPI = "#8A8A8A", "OpenMP runtime" = "#CC79A7",
  Device = "#56B4E9", "Waiting for a device" = "#AA4400", "I/O" = "#009E73", Profiler = "#F0E442",
  Idle = "#BFE0B8", "In callees" = "#E2E2E2"
)

paradigm_parts <- c(
  user = "Computing", MPI = "MPI", OpenMP = "OpenMP runtime", device = "Waiting for a device",
  "I/O" = "I/O", profiler = "Profiler", idle = "Idle"
)

# More rows overprint in a picture of the usual height.
most_tree_rows <- 18

plot_tree <- function(x, top = NULL, span = "measured") {
  check_count(top, allow_null = TRUE)
  check_span(span)
  x <- with_analyses(x, tree_analyses)
  whole <- prof_tree(x)
  outside <- time_outside(x)
  measured <- measured_branches(whole, span)
  tree <- measured$tree
  heaviest <- heaviest_paths(tree, top)
  titles <- run_labels(x, "Call tree", c(
    if (sum(tree$Time > 0) > length(heaviest)) {
      sprintf(
        "The %s with the most time of their own (%s of all), and their callers.",
        counted(length(heaviest), "path"),
        share_of_all(sum(tree$Time[heaviest]), sum(tree$Time) + outside)
      )
    },
    outside_note(outside, sum(tree$Time)), measured$note, notes_of(whole)
  ))
  if (length(heaviest) == 0) {
    return(empty_plot(tree, "None recorded") + titles)
  }
  shown <- outline_of(tree, heaviest)
  parts <- time_parts(x, take_rows(tree, shown$Row))
  parts$Label <- factor(rep(shown$Row, 3), rev(shown$Row))
  split_bars(parts[parts$Time > 0, ], "Part", tree_colours, summed_axis("Time", x)) +
    ggplot2::scale_y_discrete(limits = levels(parts$Label), labels = rev(shown$Label)) +
    titles +
    indented_labels()
}

# The `top` rows with the most time of their own. By default, as many of ten as there is room for.
heaviest_paths <- function(tree, top) {
  rows <- utils::head(order(-tree$Time)[seq_len(sum(tree$Time > 0))], c(top, 10)[1])
  while (is.null(top) && length(rows) > 1 && nrow(outline_of(tree, rows)) > most_tree_rows) {
    rows <- utils::head(rows, -1)
  }
  rows
}

# Each row's own time, then each one's waiting, then that of each one's callees.
time_parts <- function(x, rows) {
  is_work <- is_program_work(x, rows)
  own <- unname(paradigm_parts[as.character(rows$Paradigm)])
  own[is_work & rows$Paradigm %in% "OpenMP"] <- "Computing"
  own[is_work & rows$Paradigm %in% "device"] <- "Device"
  waiting <- waiting_within(x, rows, is_work)
  data.frame(
    Part = c(own, rep(c("Waiting", "In callees"), each = nrow(rows))),
    Time = c(rows$Time - waiting, waiting, rows$Inclusive - rows$Time)
  )
}

# Takes the time out of the branches that are not measured, and adds up `Inclusive` anew.
measured_branches <- function(tree, span) {
  reason <- unmeasured_as(tree, span)
  children <- which(!is.na(tree$Parent))
  parent <- tree$Parent
  for (row in children) if (!is.na(reason[parent[row]])) reason[row] <- reason[parent[row]]
  note <- unmeasured_note(reason, tree$Time)
  time <- replace(tree$Time, !is.na(reason) | is.na(tree$Time), 0)
  inclusive <- time
  for (row in rev(children)) inclusive[parent[row]] <- inclusive[parent[row]] + inclusive[row]
  tree[c("Time", "Inclusive")] <- list(time, inclusive)
  list(tree = tree, note = note)
}

# The `Row` and indented `Label` of each path to show: `rows`, their callers, and the roots and
# forks above those. A path comes before its callees, and the longest of these first.
outline_of <- function(tree, rows) {
  parent <- tree$Parent
  is_above <- replace(logical(nrow(tree)), rows, TRUE)
  for (row in rev(which(!is.na(parent)))) if (is_above[row]) is_above[parent[row]] <- TRUE
  is_shown <- is_above & (is.na(parent) | tabulate(parent[is_above], nrow(tree)) > 1)
  is_shown[stats::na.omit(c(rows, parent[rows]))] <- TRUE
  shown_above <- parent
  for (row in which(is_above & !is.na(parent))) {
    if (!is_shown[parent[row]]) shown_above[row] <- shown_above[parent[row]]
  }
  shown <- which(is_shown)[order(-tree$Inclusive[is_shown])]
  below <- function(above, level) {
    own <- shown[shown_above[shown] %in% above]
    do.call(rbind, lapply(own, function(row) {
      skips <- !identical(shown_above[row], parent[row])
      name <- paste0(if (skips) "... > ", shorten_routines(tree$Routine[row], 34))
      label <- paste0(strrep("   ", min(level, 12)), name)
      rbind(data.frame(Row = row, Label = label), below(row, level + 1))
    }))
  }
  below(NA, 0)
}
