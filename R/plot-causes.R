cause_colours <- c("Waited for directly" = "#003F8A", "Passed on to further ranks" = "#7FB8E6")

plot_causes <- function(x, by = "both", top = 15) {
  check_choice(by, c("both", "path", "rank"))
  check_count(top)
  causes <- prof_causes(x)
  titles <- run_labels(x, "Causes of waiting", c(
    "A bar is not what a fix would gain: see prof_predict().", notes_of(causes)
  ))
  causes <- take_rows(causes, causes$Time > 0)
  if (nrow(causes) == 0) {
    return(empty_plot(causes, "No waits found") + titles)
  }
  path <- path_labels(causes$Path)
  rank <- paste("rank", causes$Rank)
  label <- switch(by, both = paste0(path, ", ", rank), path = path, rank = rank)
  parts <- data.frame(
    Label = rep(label, 2), Term = rep(names(cause_colours), each = nrow(causes)),
    Time = c(causes$Short.Term, causes$Long.Term)
  )
  stacked_bars(parts, "Term", cause_colours, "Waiting that it caused, summed over ranks", top) +
    titles
}
