# Tells a change from the noise between repeated runs.
#
# Say that five runs took 10.0, 10.3, 9.8, 10.1 and 9.9 s, and four later ones 11.4, 11.7, 11.3 and
# 11.6 s. The change is 1.48 s. Welch's t-test puts it between 1.18 and 1.78 s with 95% confidence.
# The wider 99% interval lies above 0 too, so the verdict is "slower".

change_columns <- c("Before", "After", "Change", "Low", "High")

interval_confidence <- 0.95
# At 95%, a nightly check of an unchanged program would give a false verdict every three weeks.
verdict_confidence <- 0.99

# Values that differ by less than this share of their size differ only by rounding.
rounding_share <- 1e-9

has_spread <- function(values) diff(range(values)) > rounding_share * max(abs(values))

# The interval of mean(after) - mean(before). It is unknown if neither side shows any spread.
change_interval <- function(before, after, confidence = interval_confidence) {
  largest <- max(abs(c(before, after)))
  if (!isTRUE(max(diff(range(before)), diff(range(after))) > rounding_share * largest)) {
    return(c(NA_real_, NA_real_))
  }
  # A single run has no spread of its own, so it is taken to have that of the other side.
  is_pooled <- length(before) == 1 || length(after) == 1
  as.vector(stats::t.test(after, before, var.equal = is_pooled, conf.level = confidence)$conf.int)
}

is_within_noise <- function(changes) (changes$Low <= 0 & changes$High >= 0) %in% TRUE

# `before` and `after` hold a table for each run, with a column `Time`. Rows with equal `keys` are
# one row of the result, which keeps their other columns and adds the `change_columns`.
table_changes <- function(before, after, keys, sorted = TRUE) {
  tables <- c(before, after)
  rows <- do.call(rbind, tables)
  run <- rep(seq_along(tables), vapply(tables, nrow, 1L))
  ids <- do.call(group_ids, unname(rows[keys]))
  changes <- first_rows(rows[names(rows) != "Time"], ids)
  times <- tapply(
    rows$Time, list(factor(ids, seq_len(nrow(changes))), factor(run, seq_along(tables))), sum,
    default = 0
  )
  is_before <- seq_along(tables) <= length(before)
  intervals <- vapply(seq_len(nrow(changes)), function(row) {
    change_interval(times[row, is_before], times[row, !is_before])
  }, numeric(2))
  changes$Before <- unname(rowMeans(times[, is_before, drop = FALSE]))
  changes$After <- unname(rowMeans(times[, !is_before, drop = FALSE]))
  changes$Change <- changes$After - changes$Before
  changes$Low <- intervals[1, ]
  changes$High <- intervals[2, ]
  if (sorted) take_rows(changes, order(-abs(changes$Change))) else changes
}

# One of the `totals` of each run of a side.
side_totals <- function(side, name) vapply(side, function(run) run$totals[[name]], 1)

total_change <- function(before, after, name) {
  before <- side_totals(before, name)
  after <- side_totals(after, name)
  interval <- change_interval(before, after)
  list(
    Before = mean(before), After = mean(after), Change = mean(after) - mean(before),
    Low = interval[1], High = interval[2]
  )
}

# The change in wall-clock time, with its `verdict`. An `obstacle` says why the runs allow none.
whole_run_change <- function(before, after) {
  obstacle <- verdict_obstacle(before, after)
  sure <- change_interval(
    side_totals(before, "Time"), side_totals(after, "Time"), verdict_confidence
  )
  verdict <- "unclear"
  if (is.null(obstacle) && isTRUE(sure[1] > 0)) verdict <- "slower"
  if (is.null(obstacle) && isTRUE(sure[2] < 0)) verdict <- "faster"
  c(total_change(before, after, "Time"), list(verdict = verdict, obstacle = obstacle))
}

verdict_obstacle <- function(before, after) {
  is_whole <- vapply(c(before, after), `[[`, NA, "is_whole")
  if (!is_filtered_alike(before, after)) {
    "The two sides are not filtered alike, so their times do not say which is faster."
  } else if (!all(is_whole)) {
    name <- c(before, after)[[which(!is_whole)[1]]]$name
    sprintf("The run '%s' is damaged or did not finish, so its time cannot be compared.", name)
  } else if (length(before) == 1 && length(after) == 1) {
    "One run on each side cannot tell a change from noise: repeat the runs."
  } else if (!has_spread(side_totals(before, "Time")) && !has_spread(side_totals(after, "Time"))) {
    "The repeats have exactly the same time, so they do not show how large the noise is."
  }
}

is_filtered_alike <- function(before, after) identical(before[[1]]$filter, after[[1]]$filter)
