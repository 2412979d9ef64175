# Findings about waiting that only totals show: in a profile, or in a trace's calls whose
# dependencies are not recorded.

# A rank with less work than the busiest must wait for the difference.
find_imbalance <- function(evidence, left) {
  ranks <- evidence$account$ranks
  if (is.null(ranks) || isTRUE(left$names_cause)) {
    return(NULL)
  }
  ranks <- take_rows(ranks, !ranks$Rank %in% evidence$master)
  useful <- ranks$Useful.Time
  classes <- c("unsplit MPI", if (!has_states(evidence$model)) mpi_wait_kinds(left))
  pool <- still_left(left, classes)
  pool <- take_rows(pool, pool$Main)
  room <- if (anyNA(pool$Rank)) ranks$MPI.Time else sum_by(c(0 * useful, pool$Time), group_ids(c(ranks$Rank, pool$Rank)))
  cost <- min(sum(pmin(max(useful) - useful, room[seq_along(useful)])), sum(pool$Time))
  if (!isTRUE(mean(useful) / max(useful) < thresholds$balance) || !is_costly(cost, evidence)) {
    return(NULL)
  }
  take_time(left, "unsplit MPI", cost - take_time(left, classes[-1], cost))
  describe_imbalance(evidence, ranks, cost)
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
  finding(
    "load imbalance", cost, format_ranks(busy),
    c(
      paste0(
        capitalise(format_ranks(busy)), " ", times_as_long(busy, mean(useful[is_busy]), mean(useful[!is_busy])),
        ", so the others idle for ", format_seconds(cost), "."
      ),
      if (nrow(calls) > 0) paste0("Their MPI time is spent", sub("^,", "", in_routines(calls)), "."),
      place$words
    ),
    c(paste0("Move work away from ", format_ranks(busy), "."), trace_would_tell(evidence, "since when, and what that would gain")),
    place = place, ranks = busy
  )
}

# The function that holds a good part of the busiest rank's `excess`, if the file names one.
uneven_place <- function(evidence, busy, excess) {
  times <- evidence$analysed$uneven
  own <- sum(times$Time[times$Rank == busy[1]])
  mean <- sum(times$Time) / evidence$processes
  if (nrow(times) > 0 && own - mean >= excess / 5) {
    place <- take_rows(times, 1)
    words <- paste0(
      "The most uneven is ", name_place(place), ", with ", format_seconds(own), " on rank ", busy[1],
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
    whom <- switch(family, `late sender` = "senders", `late receiver` = "receivers", "the last to arrive")
    routines <- parts_of(evidence, "account_routines", kinds)
    cause <- stated_cause(evidence, sum(waits$Time))
    finding(
      family, sum(waits$Time), paste0(name_ranks(leading(waits$Rank, waits$Time)), ", ", name_routines(main_routines(routines))),
      c(paste0(who_loses(waits, routines = routines), " waiting for ", whom, "."), cause$words),
      if (has_states(evidence$model)) {
        "prof_causes() lists the delays behind it."
      } else {
        trace_would_tell(evidence, if (is.null(cause$Path)) "who is late, and why" else "since when, and what a fix would gain")
      },
      place = cause, ranks = cause$ranks
    )
  })
  do.call(rbind, unname(findings))
}

stated_cause <- function(evidence, time) {
  delays <- evidence$analysed[["delaying"]]
  if (has_states(evidence$model)) {
    return(list(words = if (evidence$analysed$gaps$Clock.Doubt > 0) "No single cause stands out beyond the clocks' doubt." else "No single cause stands out."))
  }
  if (sum(delays$Time) >= time / 4) {
    ranks <- leading(delays$Rank, delays$Time)
    words <- paste0("The largest delays are in ", name_place(take_rows(delays, 1)), ", on ", format_ranks(ranks), ".")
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
      "The tracer did not log all that these calls waited for. Score-P and Extrae log more."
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
  own <- calls$Rank %in% ranks$Rank[which.max(ranks$Useful.Time)] & calls$Routine %in% routines$Routine
  if (time >= 0.9 * sum(routines$Time)) routines else take_rows(calls, own)
}

find_thread_losses <- function(evidence, left) {
  classes <- c("idle threads", "wait at thread barrier", "thread overhead")
  times <- vapply(classes, function(class) sum(still_left(left, class)$Time[still_left(left, class)$Team]), 1)
  if (is.na(evidence$efficiency$Threads) || sum(times) < thresholds$scattered * evidence$team_total) {
    return(NULL)
  }
  take_time(left, classes)
  worst <- which.max(times)
  parts <- paste(format_seconds(times), c("idle", "at barriers", "in the runtime"))[times >= sum(times) / 20]
  places <- parts_of(evidence, "account_places", classes[worst])
  place <- if (worst > 1 && nrow(places) > 0) take_rows(places, 1)
  finding(
    c("idle threads", "thread imbalance", "thread overhead")[worst], sum(times), "threads",
    c(
      paste0("The threads lose ", format_percent(sum(times) / evidence$team_total), " of their time: ", join_words(parts), "."),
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
