# The call tree: a plain table in the page, and the data from which its script makes a live one.

most_spread_values <- 1e5

tree_columns <- c(
  calls = "Calls", inclusive = "Inclusive", own = "Time", waiting = "Wait.Time", least = "Min",
  mean = "Mean", most = "Max", mostRank = "Max.Rank"
)

# The costliest paths with their callers, in the tree's order.
pruned_tree <- function(tree, most, wanted = NULL) {
  kept <- sort(
    union(utils::head(order(-tree$Inclusive, tree$Depth), most), which(tree$Path %in% wanted))
  )
  repeat {
    callers <- setdiff(tree$Parent[kept], c(kept, NA))
    if (length(callers) == 0) break
    kept <- sort(c(kept, callers))
  }
  tree <- take_rows(tree, kept)
  tree$Parent <- match(tree$Parent, kept)
  tree
}

tree_section <- function(tree, outside, max_rows) {
  plain <- pruned_tree(tree, max_rows)[c("Path", "Calls", "Inclusive", "Time", "Wait.Time")]
  live_rows <- rows_per_shown_row * max_rows
  cut <- function(rows) {
    if (nrow(tree) > rows) {
      sprintf("The costliest %s of %s.", format_count(rows), counted(nrow(tree), "call path"))
    }
  }
  report_section(
    "tree", "Call tree", notes_html(outside_note(outside, sum(tree$Time, na.rm = TRUE))),
    element(
      "div", class = "live",
      element(
        "div", class = "controls", search_field("search"),
        element("span", action_button("unfold", "Unfold all"), action_button("fold", "Fold all"))
      ),
      element("div", id = "flame", role = "img", `aria-label` = "Flame graph of the table below")
    ),
    element(
      "div", class = "beside",
      element(
        "div", html_table(plain, nrow(plain), "Inclusive"),
        element("p", id = "tree-status", class = "note", role = "status"),
        element("noscript", notes_html(cut(max_rows))),
        element("div", class = "live", notes_html(cut(live_rows))),
        notes_html(c(
          paste(
            "Times are summed over all threads, and waiting and the slowest rank include callees.",
            "The flame graph leaves out MPI_Init and MPI_Finalize."
          ),
          notes_of(tree)
        ))
      ),
      element("aside", id = "node", class = "live card")
    )
  )
}

# See viewer/src/calls.js.
tree_data <- function(x, model, tree, max_rows, blamed_paths) {
  is_work <- is_program_work(x, tree)
  work <- largest_first(sum_columns(take_rows(tree, is_work), "Routine", "Time"), "Time")
  tree$isWork <- is_work
  tree$waitingWithin <- replace(waiting_within(x, tree, is_work), is.na(tree$Wait.Time), NA)
  tree <- pruned_tree(tree, rows_per_shown_row * max_rows, blamed_paths)
  by_rank <- analyse(x, model, "rank_tree")$rank_tree
  tree[c("Min", "Mean", "Max", "Max.Rank")] <- inclusive_spread(tree, by_rank, rank_count(x, model))
  described <- c(tree_columns, "Parent", "Depth", "Line", "waitingWithin")
  counters <- Filter(is.numeric, as.list(tree)[setdiff(names(tree), described)])
  line <- ifelse(is.na(tree$Line), "", paste0(":", tree$Line))
  nodes <- list(
    name = tree$Routine, parent = tree$Parent - 1L, isWork = tree$isWork,
    waitingWithin = significant(tree$waitingWithin),
    isOutside = routine_roles(tree$Routine)$Outside,
    place = as.character(ifelse(is.na(tree$File), NA, paste0(tree$File, line)))
  )
  list(
    tree = c(nodes, lapply(tree_columns, function(column) significant(tree[[column]]))),
    outside = list(Time = time_outside(x)),
    counters = if (length(counters) > 0) counters,
    work = list(Routine = utils::head(work$Routine[which(work$Time > 0)], 5)),
    spread = spread_data(tree, by_rank)
  )
}

# The least, the mean and the most of the ranks' times with callees, and the rank that has most.
inclusive_spread <- function(tree, by_rank, ranks) {
  rows <- take_rows(by_rank, !is.na(by_rank$Rank + by_rank$Inclusive) & by_rank$Path %in% tree$Path)
  rows <- largest_first(rows, "Inclusive")
  first <- match(tree$Path, rows$Path)
  last <- nrow(rows) + 1L - match(tree$Path, rev(rows$Path))
  ids <- group_ids(rows$Path)
  is_on_all <- tabulate(ids)[ids[first]] >= ranks
  list(
    ifelse(is_on_all, rows$Inclusive[last], 0), sum_by(rows$Inclusive, ids)[ids[first]] / ranks,
    rows$Inclusive[first], rows$Rank[first]
  )
}

# Times take less room with no more digits than are shown. Counts stay whole.
significant <- function(values) {
  is_whole <- is.integer(values) || all(values == round(values), na.rm = TRUE)
  if (is_whole) values else signif(values, 5)
}

# Each rank's time in as many of the costliest paths as there is room for.
spread_data <- function(tree, by_rank) {
  path <- match(by_rank$Path, tree$Path)
  path[is.na(by_rank$Rank) | is.na(by_rank$Inclusive)] <- NA
  costliest <- order(-tree$Inclusive)
  fits <- cumsum(tabulate(path, nrow(tree))[costliest]) <= most_spread_values
  rows <- which(path %in% costliest[fits])
  if (length(rows) > 0) {
    list(
      path = path[rows] - 1L, rank = by_rank$Rank[rows],
      inclusive = significant(by_rank$Inclusive[rows])
    )
  }
}
