# What each finding blames, so that the page can mark it. See viewer/src/findings.js.

# Gives the tables `paths` and `ranks`, and for each finding whether it `is_gap`: whether it blames
# computing outside any call.
blame_of <- function(x, findings, tree) {
  analysed <- analyse(x, model_of(x), "diagnosis")
  own <- function(table) take_rows(table, table$Finding <= nrow(findings))
  paths <- own(analysed$finding_paths)
  places <- own(analysed$finding_places)
  # A finding without a cause is shown by the calls in which it costs time.
  symptoms <- own(analysed$symptoms)
  symptoms <- take_rows(symptoms, !symptoms$Finding %in% places$Finding)
  paths <- unique(rbind(paths[c("Finding", "Path")], symptoms[c("Finding", "Path")]))
  ranks <- own(analysed$finding_ranks)
  list(
    paths = take_rows(paths, paths$Path %in% tree$Path),
    ranks = take_rows(ranks, !is.na(ranks$Rank)),
    is_gap = seq_len(nrow(findings)) %in% c(
      places$Finding[places$Is.Gap], setdiff(ranks$Finding, places$Finding)
    )
  )
}

findings_data <- function(x, findings, blame, iterations) {
  data <- as.list(findings)[c("Message", "Routine", "Rank", "Start", "End", "Iteration")]
  columns <- c("Routine", "Rank", "Thread", "Start", "End")
  late <- lapply(columns, function(column) {
    if (is_trace(x)) x[[column]][findings$State] else rep(NA_real_, nrow(findings))
  })
  where <- vapply(seq_len(nrow(findings)), function(number) {
    name_ranks(blame$ranks$Rank[blame$ranks$Finding == number])
  }, "")
  c(data, stats::setNames(late, paste0("Late", columns)), list(
    Where = where, IsGap = blame$is_gap, Onset = onsets(findings, iterations)$Start
  ))
}

# For each finding, the `Start` and the `Time` of the iteration at which it sets in, or NA.
onsets <- function(findings, iterations) {
  rows <- replace(as.integer(findings$Iteration), findings$Iteration %in% 1, NA)
  list(Start = as.double(iterations$Start)[rows], Time = as.double(iterations$Time)[rows])
}

# The ranks of each role and of each host, where there are several.
rank_groups <- function(ranks) {
  groups <- lapply(c("Role", "Host"), function(column) {
    if (length(unique(ranks[[column]])) > 1) {
      new_table(Group = paste(tolower(column), ranks[[column]]), Rank = ranks$Rank)
    }
  })
  do.call(rbind, groups)
}

group_totals <- function(ranks) {
  groups <- rank_groups(ranks)
  if (!is.null(groups)) {
    rows <- unname(split(match(groups$Rank, ranks$Rank), group_ids(groups$Group)))
    mean_of <- function(column) vapply(rows, function(own) mean(ranks[[column]][own]), 1)
    new_table(
      Group = unique(groups$Group),
      Ranks = vapply(rows, function(own) list_ranks(ranks$Rank[own]), ""),
      Useful.Time = mean_of("Useful.Time"), MPI.Time = mean_of("MPI.Time")
    )
  }
}

most_hot_lines <- 5

# With `source`, each line's text is taken from its file, if that is still there.
hot_lines_html <- function(x, routine, ranks, source) {
  lines <- utils::head(hottest_lines(model_of(x), routine, ranks), most_hot_lines)
  if (NROW(lines) == 0) {
    return(NULL)
  }
  text <- function(file, line) {
    if (source && utils::file_test("-f", file)) readLines(file, line, warn = FALSE)[line] else NA
  }
  items <- Map(function(file, line, share) {
    code <- trimws(printable(text(file, line)))
    element(
      "li", paste0(format_percent(share), " in ", basename(file), ":", line, " "),
      if (!is.na(code)) element("code", shorten(code, 200))
    )
  }, lines$File, lines$Line, lines$Share, USE.NAMES = FALSE)
  element("ul", class = "lines", `aria-label` = "Hottest lines", items)
}
