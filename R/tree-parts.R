# What the pictures of the call tree add to prof_tree().

tree_analyses <- c("tree", "measured_tree", "overlay", "account", "rank_times")

# Whether each row's own time is the program's, and not that of MPI or another runtime.
is_program_work <- function(x, tree) {
  paths <- analyse(x, model_of(x), "overlay")$overlay_paths
  tree$Routine %in% paths$Routine[paths$Work]
}

# The computing that is in no row, which in a file of MPI calls is all of it. Without it, shares of
# the tree would pass for shares of the run.
time_outside <- function(x) {
  model <- model_of(x)
  analysed <- analyse(x, model, c("measured_tree", "rank_times"))
  account <- time_account(x, model, analysed)
  ranks <- rank_count(x, model)
  inside <- sum(own_code(analysed$measured_tree)$Lead.Time, na.rm = TRUE)
  outside <- ranks * account$mean_useful - inside
  if (isTRUE(outside > 0.005 * ranks * account$mean_time)) outside else 0
}

outside_note <- function(outside, inside) {
  if (outside > 0) {
    sprintf(
      "Not in the tree: %s of computing outside any timed call (%s of all).",
      format_seconds(outside), share_of_all(outside, outside + inside)
    )
  }
}

# Never rounds a part up to the whole.
share_of_all <- function(part, all) format_percent(min(part / all, 0.99))

# The waiting that is spent in each row. `Wait.Time` also has that of the idle threads before a
# parallel region, and that between polls, which the account gives to their caller.
waiting_within <- function(x, tree, is_work) {
  waiting <- ifelse(is_work, 0, tree$Wait.Time)
  if (is_trace(x) && has_all_ranks(stored_model(x))) {
    places <- analyse(x, model_of(x), "account")$naps
    places <- take_rows(places, places$Path %in% tree$Path[is_work])
    places <- sum_columns(places, "Path", "Time")
    waiting[match(places$Path, tree$Path)] <- places$Time
  }
  pmin(pmax(waiting, 0, na.rm = TRUE), tree$Time)
}
