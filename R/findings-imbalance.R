# Findings about ranks that compute more than others, as far as their totals show it.

# The ranks that are meant to compute, with the time by which each computes less than the busiest:
# `Gone` as far as it runs for a shorter time, and `Idle` for the rest.
working_ranks <- function(evidence) {
  ranks <- take_rows(evidence$account$ranks, !evidence$account$ranks$Rank %in% evidence$master)
  less <- max(ranks$Useful.Time) - ranks$Useful.Time
  shorter <- ranks$Time[which.max(ranks$Useful.Time)][1] - ranks$Time
  ranks$Gone <- pmin(less, pmax(shorter, 0, na.rm = TRUE))
  ranks$Idle <- less - ranks$Gone
  ranks
}

# MPI time in which a rank with less work would have had to wait anyway.
idle_classes <- function(left) c(mpi_wait_kinds(left), "other waiting", "unsplit MPI", "transfer")

# How much of the ranks' `Idle` time the remainder still holds.
idle_left <- function(left, ranks) {
  pool <- still_left(left, idle_classes(left))
  pool <- take_rows(pool, pool$Main)
  by_rank <- sum_by(c(0 * ranks$Idle, pool$Time), group_ids(c(ranks$Rank, pool$Rank)))
  room <- if (anyNA(pool$Rank)) ranks$MPI.Time else by_rank[seq_len(nrow(ranks))]
  min(sum(pmin(ranks$Idle, room)), sum(pool$Time))
}

# Waits go first, as they are the likeliest to be due to it.
take_idle <- function(left, time, ranks = NULL) {
  if (anyNA(left$shares$Rank)) ranks <- NULL
  taken <- take_time(left, c(mpi_wait_kinds(left), "other waiting"), time, ranks)
  taken + take_time(left, c("unsplit MPI", "transfer"), time - taken, ranks)
}

# Where the others' calls are slow too, the busy ranks' extra work causes less waiting than it would
# on a sound network, and hides that time instead.
take_rest_of_imbalance <- function(evidence, left, busy) {
  ranks <- working_ranks(evidence)
  if (isTRUE(left$names_cause) || !ranks$Rank[which.max(ranks$Useful.Time)] %in% busy) {
    return(0)
  }
  waits <- evidence$analysed$culprit_waits
  explained <- sum_by(c(0 * ranks$Idle, waits$Time), group_ids(c(ranks$Rank, waits$Rank)))
  ranks$Idle <- pmax(ranks$Idle - explained[seq_len(nrow(ranks))], 0)
  rest <- idle_left(left, ranks)
  if (is_costly(rest, evidence)) take_idle(left, rest, setdiff(ranks$Rank, busy)) else 0
}

# A rank with less work than the busiest must wait for the difference.
find_imbalance <- function(evidence, left) {
  if (is.null(evidence$account$ranks) || isTRUE(left$names_cause)) {
    return(NULL)
  }
  ranks <- working_ranks(evidence)
  moving <- find_moving_imbalance(evidence, left, sum(ranks$Idle, ranks$Gone))
  cost <- idle_left(left, ranks)
  # A slight imbalance is still told if the MPI time that it explains would be reported anyway.
  unexplained <- sum(still_left(left, idle_classes(left))$Time)
  is_uneven <- isTRUE(mean(ranks$Useful.Time) / max(ranks$Useful.Time) < thresholds$balance) ||
    is_costly(unexplained, evidence, thresholds$scattered)
  if (!is.null(moving) || !is_uneven || !is_costly(cost, evidence)) {
    return(moving)
  }
  if (is_off_the_path(evidence, ranks, cost)) {
    return(NULL)
  }
  describe_imbalance(evidence, ranks, take_idle(left, cost, ranks$Rank[ranks$Idle > 0]))
}

# Whether a profile's delay costs say that the others wait for somebody else than the busiest.
is_off_the_path <- function(evidence, ranks, cost) {
  delays <- evidence$analysed[["delaying"]]
  of_busy <- sum(delays$Time[delays$Rank %in% busy_ranks(evidence, ranks)$ranks])
  sum(delays$Time) >= cost / 2 && of_busy < sum(delays$Time) / 10
}

# One that each iteration shows, and of which the totals, with `steady` seconds, show under half.
find_moving_imbalance <- function(evidence, left, steady) {
  steps <- evidence$analysed[["iterations"]]
  if (NROW(steps) == 0 || !is.null(evidence$master)) {
    return(NULL)
  }
  steps <- take_rows(steps, !is.na(steps$Load.Balance))
  useful <- steps$Parallel * steps$Time * evidence$processes
  idle <- useful / steps$Load.Balance - useful
  balance <- sum(useful) / sum(useful + idle)
  cost <- min(sum(idle), sum(still_left(left, idle_classes(left))$Time))
  is_moving <- isTRUE(balance < thresholds$healthy) && steady < sum(idle) / 2
  if (!is_moving || !is_costly(cost, evidence)) {
    return(NULL)
  }
  part <- seq_len(max(nrow(steps) / 8, 1))
  ends <- vapply(
    list(part, nrow(steps) + 1 - part),
    function(rows) leading(steps$Slowest.Rank[rows], idle[rows])[1], 1L
  )
  finding(
    "load imbalance", take_idle(left, cost), format_ranks(leading(steps$Slowest.Rank, idle)),
    c(
      paste0("The busiest rank changes over time", course_words(ends[1], ends[2]), "."),
      sprintf(
        "Load balance is %.2f within an iteration but %.2f in the totals, which leaves %s idle.",
        balance, evidence$efficiency$Load.Balance, format_seconds(cost)
      )
    ),
    "No fixed division will do: rebalance as the run goes on. prof_iterations() shows its course."
  )
}

describe_imbalance <- function(evidence, ranks, cost) {
  busy <- busy_ranks(evidence, ranks)
  calls <- evidence$account$mpi_routines
  calls <- take_rows(calls, !calls$Rank %in% c(busy$ranks, evidence$master))
  waits <- evidence$analysed$account
  waits <- take_rows(waits, waits$Main & !waits$Rank %in% busy$ranks)
  is_most <- function(kind) sum(waits$Time[waits$Kind %in% kind]) > cost / 2
  kind <- Filter(is_most, c("late sender", "late receiver"))
  waiting <- if (length(kind) > 0) paste0(", waiting for ", sub("late ", "", kind[1]), "s")
  finding(
    c(kind, "load imbalance")[1], cost, format_ranks(busy$ranks),
    c(
      paste0(busy$words, ", which leaves ", format_seconds(cost), " idle."), busy$worst,
      if (nrow(calls) > 0) {
        paste0("The others' MPI time is spent", sub("^,", "", in_routines(calls)), waiting, ".")
      },
      busy$place$words
    ),
    c(
      paste0(move_work(busy$ranks, ranks$Rank), "."),
      trace_would_tell(evidence, "since when, and what that would gain")
    ),
    place = busy$place, ranks = busy$ranks
  )
}

# The ranks that compute most, the busiest first, and what can be said of them.
busy_ranks <- function(evidence, ranks) {
  useful <- ranks$Useful.Time
  # Halfway between the mean and the most; under a few idle ranks, all the others.
  most_are_busy <- stats::median(useful) > mean(useful) && max(useful) - mean(useful) <
    mean(useful) - min(useful)
  is_busy <- useful >= if (most_are_busy) mean(useful) else (mean(useful) + max(useful)) / 2
  busy <- ranks$Rank[is_busy][order(-useful[is_busy])]
  levels <- c(mean(useful[is_busy]), mean(useful[!is_busy]))
  list(
    ranks = busy, place = uneven_place(evidence, busy, max(useful) - mean(useful)),
    words = paste(capitalise(format_ranks(busy)), times_as_long(busy, levels[1], levels[2])),
    worst = if (max(useful) - levels[1] >= (levels[1] - levels[2]) / 5) {
      paste0(
        "The busiest is rank ", busy[1], ", with ", format_seconds(max(useful)),
        " against a mean of ", format_seconds(mean(useful)), "."
      )
    }
  )
}

# Timers that a profiler puts around everything.
whole_program <- c(".TAU application", "taupreload_main")

# The function that holds a good part of the busiest rank's `excess`, if the file names one.
uneven_place <- function(evidence, busy, excess) {
  times <- evidence$analysed$uneven
  own <- sum(times$Time[times$Rank == busy[1]])
  mean <- sum(times$Time) / evidence$processes
  if (nrow(times) > 0 && own - mean >= excess / 5 && !times$Routine[1] %in% whole_program) {
    place <- take_rows(times, 1)
    words <- paste0(
      "The most uneven is ", name_place(place), ", with ", format_seconds(own), " on rank ",
      busy[1],
      " against a mean of ", format_seconds(mean),
      if (own - mean < excess / 2) ", but most of the excess is elsewhere", "."
    )
    c(place, list(words = words, cost = (own - mean) * evidence$processes))
  }
}
