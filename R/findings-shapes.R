# The words for each shape of cause: `kind`, `where`, `message`, `advice`, and the guilty `ranks`.

describe_slow_ranks <- function(culprit, evidence) {
  if (culprit$Opposed) {
    return(describe_opposed(culprit))
  }
  place <- culprit$place
  ranks <- format_ranks(culprit$ranks)
  is_serial <- place$Shape == "serial"
  verbs <- if (is_serial) c("falls to", "fall to") else c("is slow on", "are slow on")
  is_for_peers <- culprit$family %in% c("late sender", "late receiver")
  list(
    kind = if (is_for_peers) culprit$family else "load imbalance", where = ranks,
    ranks = culprit$ranks,
    message = c(
      paste0(name_places(culprit, verbs[1], verbs[2]), " ", ranks, when_words(place), "."),
      cost_of_slow_ranks(culprit)
    ),
    advice = c(gain_of_slow_ranks(culprit), remedy_for_slow_ranks(culprit, evidence))
  )
}

cost_of_slow_ranks <- function(culprit) {
  excess <- times_as_long(
    culprit$ranks, sum(culprit$places$Slow.Time), sum(culprit$places$Other.Time),
    if (when_words(culprit$place) == "") " there" else " there over the whole run"
  )
  waits <- culprit$waits
  if (any(main_losers(waits) %in% culprit$ranks)) {
    return(paste0(
      agree(culprit$ranks, "It ", "They "), excess, ". That causes ",
      format_seconds(sum(waits$Time)), " of waiting", in_routines(waits), "."
    ))
  }
  them <- if (length(culprit$ranks) <= 2) format_ranks(culprit$ranks) else "those ranks"
  paste0(who_loses(waits), " waiting for ", them, ", which ", excess, ".")
}

gain_of_slow_ranks <- function(culprit) {
  assumption <- switch(culprit$place$Shape,
    excess = "Without that excess", serial = "With that work shared by all ranks",
    "With that work spread evenly"
  )
  c(
    predict_gain(assumption, culprit$Gain),
    if (isTRUE(culprit$Balanced.Gain >= 1e-6)) {
      paste0(
        "Spread evenly over the ranks, it would gain ", format_seconds(culprit$Balanced.Gain), "."
      )
    }
  )
}

remedy_for_slow_ranks <- function(culprit, evidence) {
  if (gains_little(culprit, evidence, 0.05)) {
    return("Something else holds the run up as long: prof_critical_path() shows what.")
  }
  ranks <- format_ranks(culprit$ranks)
  move <- move_work(culprit$ranks, working_ranks(evidence)$Rank)
  c(
    if (gains_little(culprit, evidence)) {
      "The gain is less than the waiting suggests, as another bottleneck is close."
    },
    switch(culprit$family,
      `late receiver` = paste0(
        "Post the receives sooner on ", ranks, ", or send without blocking."
      ),
      `late sender` = paste0(move, ", or send before that work."),
      paste0(move, ".")
    ),
    if (culprit$place$Shape == "excess" && sum(notable_places(culprit)$Functions) >= 5) {
      "If the work is even already, look for a slow or shared core."
    }
  )
}

describe_opposed <- function(culprit) {
  is_other <- vapply(culprit$slow, function(slow) !any(slow$Rank %in% culprit$ranks), NA)
  other <- which(is_other)[1]
  list(
    kind = "load imbalance", where = format_ranks(c(culprit$ranks, culprit$slow[[other]]$Rank)),
    message = c(
      paste0(
        place_first(culprit$place), " is slow on ", format_ranks(culprit$ranks), ", and ",
        name_place(take_rows(culprit$places, other)), " on ",
        format_ranks(culprit$slow[[other]]$Rank),
        ", so the totals hide it."
      ),
      paste0(who_loses(culprit$waits), " as the two groups wait for each other in turn.")
    ),
    advice = c(
      predict_gain("With each spread evenly", culprit$Gain),
      "Balance each of them on its own, not their sum."
    )
  )
}

describe_moving <- function(culprit, evidence) {
  if (gains_little(culprit, evidence, 0.02)) {
    return(describe_irregular(culprit, evidence))
  }
  place <- culprit$place
  course <- course_words(place$First.Rank, place$Last.Rank)
  list(
    kind = culprit$family, where = format_ranks(culprit$ranks),
    message = c(
      paste0(
        name_places(culprit, "is", "are"), " uneven", when_words(place),
        ", and the late rank changes over time", course, "."
      ),
      paste0(who_loses(culprit$waits), " waiting for whichever is late.")
    ),
    advice = c(
      predict_gain("With that work even in every step", culprit$Gain),
      if (is.na(place$First.Rank)) {
        "No fixed division will do: divide each step's work anew, or synchronise less often."
      } else {
        "No fixed division will do: rebalance as the run goes on, or synchronise less often."
      }
    )
  )
}

describe_irregular <- function(culprit, evidence) {
  ranks <- format_ranks(culprit$ranks)
  list(
    kind = culprit$family, where = ranks, ranks = culprit$ranks,
    message = paste0(
      "Delays in ", name_place(culprit$place), " on ", ranks, " cause ",
      format_seconds(sum(culprit$waits$Time)), " of waiting", in_routines(culprit$waits), "."
    ),
    advice = "Evening it out is not shown to help: look at the order of the steps on the timeline."
  )
}

describe_turns <- function(culprit, evidence) {
  path <- evidence$analysed$path_totals
  busiest <- max(evidence$account$ranks$Useful.Time, 0)
  ranks <- format_ranks(leading(path$Rank, path$Useful.Time, 0.1))
  others <- sum(notable_places(culprit)$Functions) - 1
  if (!is_chain(evidence) && culprit$family == "waiting in collectives") {
    return(NULL)
  }
  list(
    kind = if (is_chain(evidence)) "serialisation" else culprit$family,
    where = paste0(ranks, ", ", name_routines(main_routines(culprit$waits))),
    message = c(
      paste0(
        "The ranks take turns in ", name_place(culprit$place),
        if (others > 0) paste(" and", counted(others, "other place")),
        ": the critical path runs through ",
        ranks, " and computes for ", format_seconds(sum(path$Useful.Time)),
        ", while no rank computes for more than ", format_seconds(busiest), "."
      ),
      paste0(who_loses(culprit$waits), " waiting for their turn.")
    ),
    advice = "Break the chain: pipeline smaller pieces of work, so that the ranks overlap."
  )
}

describe_slowdown <- function(culprit, evidence) {
  times <- format_seconds(c(sum(culprit$places$Slow.Time), sum(culprit$places$Other.Time)))
  is_new <- all(culprit$places$Other.Time == 0)
  where <- paste0(" on ", format_ranks(culprit$ranks), when_words(culprit$place), ": that takes")
  list(
    kind = "slowdown", where = format_ranks(culprit$ranks),
    message = if (is_new) {
      paste0(name_places(culprit, "sets in", "set in"), where, " ", times[1], " an iteration.")
    } else {
      paste0(
        name_places(culprit, "slows down", "slow down"), where, " ", times[1],
        " an iteration instead of ", times[2], "."
      )
    },
    advice = c(
      predict_gain(if (is_new) "Without that work" else "At the earlier pace", culprit$Gain),
      "Look for what grows or changes at that point. It may be work that the problem needs."
    )
  )
}

threads_lose <- function(culprit) {
  paste("That costs the threads", format_seconds(culprit$Time), "of waiting.")
}

describe_uneven_threads <- function(culprit, evidence) {
  threads <- unique(culprit$slow[[1]]$Thread)
  slow <- if (length(threads) <= 2) {
    paste0(
      ": ", agree(threads, "thread ", "threads "), join_words(sort(threads)),
      agree(threads, " is", " are"), " slow"
    )
  }
  list(
    kind = "thread imbalance", where = format_ranks(culprit$ranks), ranks = culprit$ranks,
    message = c(
      paste0(
        name_places(culprit, "is", "are"), " uneven over the threads of ",
        format_ranks(culprit$ranks),
        when_words(culprit$place), slow, "."
      ),
      threads_lose(culprit)
    ),
    advice = c(
      predict_gain("With that work spread evenly", culprit$Gain),
      "Divide the loop differently, or try schedule(dynamic)."
    )
  )
}

describe_unthreaded <- function(culprit, evidence) {
  list(
    kind = "idle threads", where = format_ranks(culprit$ranks), ranks = culprit$ranks,
    message = c(
      paste0(
        name_places(culprit, "runs", "run"), " on one thread of ", format_ranks(culprit$ranks),
        when_words(culprit$place), ", while the others idle."
      ),
      threads_lose(culprit)
    ),
    advice = c(
      predict_gain("With that work shared by all threads", culprit$Gain),
      "Divide it among the threads, or use more ranks and fewer threads."
    )
  )
}
