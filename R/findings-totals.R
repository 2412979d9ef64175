# Findings about waiting that only totals show: in a profile, or in a trace's calls whose
# dependencies are not recorded.

mpi_wait_kinds <- function(left) setdiff(left$shares$Kind, c(NA, thread_kinds))

trace_would_tell <- function(evidence, what) {
  if (!has_states(evidence$model)) {
    paste0(
      capitalise(a_trace(evidence$model)), " would tell ", what, ". ",
      how_to_record(evidence$model, "trace")
    )
  }
}

# Waits that no single cause explains, or whose causes the file does not have.
find_waits <- function(evidence, left) {
  kinds <- mpi_wait_kinds(left)
  all <- still_left(left, kinds)
  # A profile does not say which kind of wait a delay caused.
  costliest <- leading(wait_family(all$Kind), all$Time)[1]
  findings <- lapply(split(kinds, wait_family(kinds)), function(kinds) {
    waits <- still_left(left, kinds)
    least <- if (evidence$knows_transfer) thresholds$scattered else thresholds$cost
    if (!is_costly(sum(waits$Time), evidence, least)) {
      return(NULL)
    }
    take_time(left, kinds)
    family <- wait_family(kinds[1])
    whom <- switch(leading(waits$Kind, waits$Time)[1],
      `late sender` = "senders", `late receiver` = "receivers", `late broadcast` = "the root",
      "the last to arrive"
    )
    routines <- parts_of(evidence, "account_routines", kinds)
    cause <- if (has_states(evidence$model) || family == costliest) {
      stated_cause(evidence, sum(waits$Time))
    }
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
      "The run's largest delays are in ", name_place(take_rows(delays, 1)), ", on ",
      format_ranks(ranks), "."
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
