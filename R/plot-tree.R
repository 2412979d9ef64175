# The call tree, cut down to the paths that take the most time themselves.

tree_colours <- c(
  Computing = "#0072B2", Waiting = "#F0883C", MPI = "#8A8A8A", "In callees" = "#E2E2E2"
)

plot_tree <- function(x, top = 10, span = "measured") {
  check_count(top)
  check_span(span)
  whole <- prof_tree(x)
  measured <- measured_branches(whole, span)
  tree <- measured$tree
  heaviest <- utils::head(order(-tree$Time)[seq_len(sum(tree$Time > 0))], top)
  titles <- run_labels(x, "Call tree", c(
    if (sum(tree$Time > 0) > top) {
      sprintf(
        "The %d paths with the most time of their own (%s of all), and their callers.", top,
        format_percent(sum(tree$Time[heaviest]) / sum(tree$Time))
      )
    },
    measured$note, notes_of(whole)
  ))
  if (length(heaviest) == 0) {
    return(empty_plot(tree, "None recorded") + titles)
  }
  shown <- outline_of(tree, heaviest)
  rows <- take_rows(tree, shown$Row)
  waiting <- pmin(pmax(rows$Wait.Time, 0, na.rm = TRUE), rows$Time)
  parts <- data.frame(
    Label = factor(rep(shown$Row, 3), rev(shown$Row)),
    Part = c(
      ifelse(rows$Paradigm %in% "MPI", "MPI", "Computing"),
      rep(c("Waiting", "In callees"), each = nrow(rows))
    ),
    Time = c(rows$Time - waiting, waiting, rows$Inclusive - rows$Time)
  )
  split_bars(parts[parts$Time > 0, ], "Part", tree_colours, "Time, summed over ranks and threads") +
    ggplot2::scale_y_discrete(limits = levels(parts$Label), labels = rev(shown$Label)) +
    titles +
    indented_labels()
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
