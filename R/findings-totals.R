# Findings about waiting that only totals show: in a profile, or in a trace's calls whose
# dependencies are not recorded.

# The ranks that are meant to compute, with the time by which each computes less than the busiest.
working_ranks <- function(evidence) {
  ranks <- take_rows(evidence$account$ranks, !evidence$account$ranks$Rank %in% evidence$master)
  ranks$Idle <- max(ranks$Useful.Time) - ranks$Useful.Time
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
  if (isTRUE(left$names_cause) || !ranks$Rank[which.min(ranks$Idle)] %in% busy) {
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
  moving <- find_moving_imbalance(evidence, left, sum(ranks$Idle))
  cost <- idle_left(left, ranks)
  # A slight imbalance is still told if the MPI time that it explains would be reported anyway.
  unexplained <- sum(still_left(left, idle_classes(left))$Time)
  is_uneven <- isTRUE(mean(ranks$Useful.Time) / max(ranks$Useful.Time) < thresholds$balance) ||
    is_costly(unexplained, evidence, thresholds$scattered)
  if (!is.null(moving) || !is_uneven || !is_costly(cost, evidence)) {
    return(moving)
  }
  describe_imbalance(evidence, ranks, take_idle(left, cost, ranks$Rank[ranks$Idle > 0]))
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

mpi_wait_kinds <- function(left) setdiff(left$shares$Kind, c(NA, thread_kinds))

describe_imbalance <- function(evidence, ranks, cost) {
  useful <- ranks$Useful.Time
  # Halfway between the mean and the most; under a few idle ranks, all the others.
  most_are_busy <- stats::median(useful) > mean(useful)
  is_busy <- useful >= if (most_are_busy) mean(useful) else (mean(useful) + max(useful)) / 2
  busy <- ranks$Rank[is_busy][order(-useful[is_busy])]
  calls <- evidence$account$mpi_routines
  calls <- take_rows(calls, !calls$Rank %in% c(busy, evidence$master))
  place <- uneven_place(evidence, busy, max(useful) - mean(useful))
  waits <- evidence$analysed$account
  waits <- take_rows(waits, waits$Main & !waits$Rank %in% busy)
  is_most <- function(kind) sum(waits$Time[waits$Kind %in% kind]) > cost / 2
  kind <- c(Filter(is_most, c("late sender", "late receiver")), "load imbalance")[1]
  finding(
    kind, cost, format_ranks(busy),
    c(
      paste0(
        capitalise(format_ranks(busy)), " ",
        times_as_long(busy, mean(useful[is_busy]), mean(useful[!is_busy])),
        ", which leaves ", format_seconds(cost), " idle."
      ),
      if (nrow(calls) > 0) {
        paste0("The others' MPI time is spent", sub("^,", "", in_routines(calls)), ".")
      },
      place$words
    ),
    c(
      paste0("Move work away from ", format_ranks(busy), "."),
      trace_would_tell(evidence, "since when, and what that would gain")
    ),
    place = place, ranks = busy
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
      " against a mean of ", format_seconds(mean), "."
    )
    c(place, list(words = words))
  }
}

trace_would_tell <- function(evidence, what) {
  if (!has_states(evidence$model)) {
    paste0("A trace would tell ", what, ". ", how_to_record(evidence$model, "trace"))
  }
}

# Waits that no single cause explains, or whose causes the file does not have.
find_waits <- function(evidence, left) {
  kinds <- mpi_wait_kinds(left)
  findings <- lapply(split(kinds, wait_family(kinds)), function(kinds) {
    waits <- still_left(left, kinds)
    least <- if (has_states(evidence$model)) thresholds$scattered else thresholds$cost
    if (!is_costly(sum(waits$Time), evidence, least)) {
      return(NULL)
    }
    take_time(left, kinds)
    family <- wait_family(kinds[1])
    whom <- switch(
      family, `late sender` = "senders", `late receiver` = "receivers", "the last to arrive"
    )
    routines <- parts_of(evidence, "account_routines", kinds)
    cause <- stated_cause(evidence, sum(waits$Time))
    finding(
      family, sum(waits$Time),
      paste0(
        name_ranks(leading(waits$Rank, waits$Time)), ", ", name_routines(main_routines(routines))
      ),
      c(paste0(who_loses(waits, routines = routines), " waiting for ", whom, "."), cause$words),
      if (has_states(evidence$model)) {
        "prof_causes() lists the delays behind it."
      } else {
        trace_would_tell(
          evidence,
          if (is.null(cause$Path)) "who is late, and why" else "what a fix would gain"
        )
      },
      place = cause, ranks = cause$ranks
    )
  })
  do.call(rbind, unname(findings))
}

stated_cause <- function(evidence, time) {
  delays <- evidence$analysed[["delaying"]]
  if (has_states(evidence$model)) {
    doubt <- if (evidence$analysed$gaps$Clock.Doubt > 0) " beyond the clocks' doubt"
    return(list(words = paste0("No single cause stands out", doubt, ".")))
  }
  if (sum(delays$Time) >= time / 4) {
    ranks <- leading(delays$Rank, delays$Time)
    words <- paste0(
      "The largest delays are in ", name_place(take_rows(delays, 1)), ", on ", format_ranks(ranks),
      "."
    )
    c(take_rows(delays, 1), list(ranks = ranks, words = words))
  }
}

find_unsplit <- function(evidence, left) {
  shares <- still_left(left, "unsplit MPI")
  time <- sum(shares$Time[shares$Main])
  if (!is_costly(time, evidence, thresholds$scattered)) {
    return(NULL)
  }
  routines <- unsplit_routines(evidence, time)
  finding(
    "communication", time, c(name_routines(main_routines(routines)), "MPI")[1],
    paste0(
      capitalise(share_of_run(time, evidence)), " is MPI time", in_routines(routines, ","),
      " that the file cannot split into waiting and transfer."
    ),
    if (evidence$knows_transfer) {
      how_to_record(evidence$model, "dependencies")
    } else {
      trace_would_tell(evidence, "whether the ranks wait for each other or for the network")
    }
  )
}

# Where an imbalance has taken part of the time, the rest is what even the busiest rank has.
unsplit_routines <- function(evidence, time) {
  routines <- parts_of(evidence, "account_routines", "unsplit MPI")
  ranks <- evidence$account$ranks
  calls <- evidence$account$mpi_routines
  busiest <- ranks$Rank[which.max(ranks$Useful.Time)]
  own <- calls$Rank %in% busiest & calls$Routine %in% routines$Routine
  if (time >= 0.9 * sum(routines$Time)) routines else take_rows(calls, own)
}

find_thread_losses <- function(evidence, left) {
  classes <- c("idle threads", "wait at thread barrier", "thread overhead")
  shares <- take_rows(left$shares, left$shares$Team)
  times <- vapply(classes, function(class) sum(shares$Time[is_among(shares, class)]), 1)
  # Workers also idle while their master is in MPI, which is not the threads' fault.
  efficiency <- evidence$efficiency
  lost <- evidence$team_total * (efficiency$Parallel - efficiency$Hybrid)
  times[1] <- min(times[1], max(lost - sum(times[-1]), 0))
  if (!isTRUE(efficiency$Threads < thresholds$balance) ||
    sum(times) < thresholds$scattered * evidence$team_total) {
    return(NULL)
  }
  take_time(left, classes)
  worst <- which.max(times)
  parts <- paste(
    format_seconds(times), c("idle", "at barriers", "in the runtime")
  )[times >= sum(times) / 20]
  places <- parts_of(evidence, "account_places", classes[worst])
  place <- if (worst > 1 && nrow(places) > 0) take_rows(places, 1)
  finding(
    c("idle threads", "thread imbalance", "thread overhead")[worst], sum(times), "threads",
    c(
      paste0(
        "The threads lose ", format_percent(sum(times) / evidence$team_total), " of their time: ",
        join_words(parts), "."
      ),
      if (!is.null(place)) paste0("The costliest place is ", name_place(place), ".")
    ),
    c(
      "Put more of the work in parallel regions, or use more ranks and fewer threads.",
      "Divide the loops differently, or try schedule(dynamic).",
      "Use fewer and larger parallel regions, and fewer locks."
    )[worst],
    place = place
  )
}
