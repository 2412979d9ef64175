# The losses of the account that no finding has taken yet. Finders share one, and change it.

thread_kinds <- c("wait at thread barrier", "idle thread")

new_remainder <- function(evidence) {
  shares <- evidence$analysed$account
  # A master's waiting is no loss, and neither is the idling of threads outside the teams.
  is_spared <- shares$Rank %in% evidence$master & shares$Category %in% c("waiting", "polling")
  if (!evidence$knows_transfer) {
    is_spared <- is_spared | (shares$Rank %in% evidence$master & shares$Category == "unsplit MPI")
  }
  is_loss <- shares$Category != "computing" & (shares$Team | shares$Category != "idle threads")
  rlang::env(shares = take_rows(shares, is_loss & !is_spared))
}

# Which rows are of these categories or kinds of wait.
is_among <- function(shares, classes) shares$Category %in% classes | shares$Kind %in% classes

still_left <- function(left, classes) take_rows(left$shares, is_among(left$shares, classes))

# Takes up to `time` seconds out of some classes, on each rank alike, and returns what it got.
take_time <- function(left, classes, time = Inf, ranks = NULL) {
  rows <- is_among(left$shares, classes) & (is.null(ranks) | left$shares$Rank %in% ranks)
  there <- sum(left$shares$Time[rows])
  taken <- min(time, there)
  if (taken > 0) left$shares$Time[rows] <- left$shares$Time[rows] * (1 - taken / there)
  taken
}

# Takes out the waits of a cause, which have `Kind`, `Rank` and `Time`.
take_waits <- function(left, waits) {
  class <- ifelse(waits$Kind == "idle thread", "idle threads", waits$Kind)
  own <- ifelse(is.na(left$shares$Kind), left$shares$Category, left$shares$Kind)
  ids <- group_ids(c(own, class), c(left$shares$Rank, waits$Rank))
  rows <- seq_along(own)
  there <- sum_by(c(left$shares$Time, 0 * waits$Time), ids)
  taken <- sum_by(c(0 * left$shares$Time, waits$Time), ids)
  left$shares$Time <- left$shares$Time * pmax(1 - taken / there, 0, na.rm = TRUE)[ids[rows]]
}

# The waiting that time of these categories causes, as far as no other finding has it.
caused_by <- function(evidence, left, categories) {
  caused <- evidence$analysed[["knock_on"]]
  waiting <- still_left(left, c("waiting", "idle threads"))
  min(sum(caused$Time[caused$Category %in% categories]), sum(waiting$Time))
}

take_caused <- function(left, time) take_time(left, c("waiting", "idle threads"), time)

# The rows of one of the account's other tables that are of these classes, costliest first.
parts_of <- function(evidence, table, classes) {
  rows <- evidence$analysed[[table]]
  rows <- take_rows(rows, is_among(rows, classes))
  take_rows(rows, order(-rows$Time))
}
