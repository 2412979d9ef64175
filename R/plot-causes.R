cause_colours <- c("Waited for directly" = "#003F8A", "Passed on to further ranks" = "#7FB8E6")

plot_causes <- function(x, by = "both", top = 15) {
  check_choice(by, c("both", "path", "rank"))
  check_count(top)
  causes <- prof_causes(x)
  notes <- c("A bar is not what a fix would gain: see prof_predict().", notes_of(causes))
  titles <- function(more = NULL) run_labels(x, "Causes of waiting", c(more, notes))
  causes <- take_rows(causes, causes$Time > 0)
  if (nrow(causes) == 0) {
    return(empty_plot(causes, "No waits found") + titles())
  }
  keys <- list(both = c("Path", "Rank"), path = "Path", rank = "Rank")[[by]]
  bar <- do.call(group_ids, causes[keys])
  # Only the paths that get a bar need to be told apart.
  is_named <- bar %in% utils::head(order(-sum_by(causes$Time, bar)), top)
  path <- replace(causes$Path, is_named, path_labels(causes$Path[is_named], 40))
  rank <- paste("rank", causes$Rank)
  label <- switch(by, both = paste0(path, ", ", rank), path = path, rank = rank)
  label[!is_named] <- bar[!is_named]
  parts <- data.frame(
    Label = rep(label, 2), Term = rep(names(cause_colours), each = nrow(causes)),
    Time = c(causes$Short.Term, causes$Long.Term)
  )
  has_gaps <- by != "rank" && any(grepl(gap_pattern, causes$Path[is_named], perl = TRUE))
  stacked_bars(parts, "Term", cause_colours, summed_axis("Waiting caused", x), top) +
    titles(if (has_gaps) "\"A to B\" is the computing between those two MPI calls.")
}
