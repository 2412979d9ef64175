# Findings that name the cause of a trace's waits. Rust has gathered them: see analysis/diagnosis.

thread_shapes <- c("threads", "unthreaded")

wait_family <- function(kind) {
  replace(
    kind, !kind %in% c("late sender", "late receiver", thread_kinds), "waiting in collectives"
  )
}

# The waits in MPI, unless there are only those of threads.
in_mpi <- function(waits) {
  is_of_threads <- waits$Kind %in% thread_kinds
  if (all(is_of_threads)) waits else take_rows(waits, !is_of_threads)
}

find_culprits <- function(evidence, left) {
  culprits <- lapply(seq_len(NROW(evidence$analysed[["culprits"]])), culprit_of, evidence)
  culprits <- Filter(function(culprit) is_notable(culprit, evidence), culprits)
  do.call(rbind, lapply(join_stages(culprits, evidence), culprit_finding, evidence, left))
}

# Every run has some jitter, so a loss that no rank or trend stands behind must be larger.
is_notable <- function(culprit, evidence) {
  place <- culprit$place
  is_jitter <- place$Shape %in% c("moving", "irregular", "turns") && is.na(place$First.Rank)
  if (place$Shape %in% thread_shapes) {
    culprit$Time >= thresholds$cost * evidence$team_total
  } else {
    least <- if (is_jitter && !is_chain(evidence)) thresholds$scattered else thresholds$cost
    place$Shape == "slowdown" || is_costly(sum(in_mpi(culprit$waits)$Time), evidence, least)
  }
}

culprit_finding <- function(culprit, evidence, left) {
  describe <- switch(culprit$place$Shape,
    turns = describe_turns, irregular = describe_irregular, moving = describe_moving,
    slowdown = describe_slowdown,
    threads = describe_uneven_threads, unthreaded = describe_unthreaded, describe_slow_ranks
  )
  is_of_threads <- culprit$place$Shape %in% thread_shapes
  waits <- culprit$waits
  if (!is_of_threads) culprit$waits <- in_mpi(waits)
  words <- describe(culprit, evidence)
  if (is.null(words)) {
    return(NULL)
  }
  take_waits(left, waits)
  more <- take_rest_of_imbalance(evidence, left, words$ranks)
  if (nrow(waits) > 0) left$names_cause <- TRUE
  # The replay keeps that time as it is, and so takes it for another bottleneck.
  if (more > 0 && gains_little(culprit, evidence)) {
    culprit[c("Gain", "Balanced.Gain")] <- NA_real_
    words <- describe(culprit, evidence)
  }
  of_threads <- sum(waits$Time) - sum(culprit$waits$Time)
  words$message <- c(
    words$message,
    if (of_threads >= culprit$Time / 100) {
      paste("Threads wait for", format_seconds(of_threads), "more.")
    },
    if (more > 0) {
      paste("The extra work also covers", format_seconds(more), "of the others' MPI time.")
    }
  )
  finding(
    words$kind, culprit$Time + more, words$where, words$message, words$advice,
    place = culprit$place, ranks = if (length(words$ranks) < evidence$processes) words$ranks,
    iteration = onset(culprit$place), gain = culprit$Gain, moment = culprit
  )
}

gains_little <- function(culprit, evidence, share = 0.5) {
  threads <- max(evidence$team_total, evidence$total) / evidence$account$time
  isTRUE(culprit$Gain < share * culprit$Time / threads)
}

culprit_of <- function(number, evidence) {
  analysed <- evidence$analysed
  rows <- which(analysed$suspects$Culprit == number)
  culprit <- c(take_rows(analysed$culprits, number), list(
    place = take_rows(analysed$suspects, rows[1]), places = take_rows(analysed$suspects, rows),
    slow = lapply(
      rows, function(row) take_rows(analysed$slow_threads, analysed$slow_threads$Suspect == row)
    ),
    waits = take_rows(analysed$culprit_waits, analysed$culprit_waits$Culprit == number)
  ))
  # Without functions, the first iteration may lie between other calls than the rest.
  firsts <- culprit$places$First[culprit$places$Is.Gap]
  culprit$place$First <- culprit$place$First - ((culprit$place$First - 1L) %in% firsts[-1])
  culprit$place$Is.Window <- is_window(evidence$model$metadata)
  culprit$ranks <- unique(culprit$slow[[1]]$Rank)
  waits <- in_mpi(culprit$waits)
  culprit$family <- leading(wait_family(waits$Kind), waits$Time)[1]
  if (!is.null(evidence$account$blind)) culprit[c("Gain", "Balanced.Gain")] <- NA_real_
  culprit
}

# If the critical path computes longer than any rank does, work that could overlap runs in turn.
is_chain <- function(evidence) {
  on_path <- sum(evidence$analysed$path_totals$Useful.Time)
  on_path >= thresholds$path_length * max(evidence$account$ranks$Useful.Time, 0)
}

# The stages of a chain lie between different calls, or in different functions, so that each seems
# to fall to one rank. If the totals are even they are one cause. Two functions are told apart.
join_stages <- function(culprits, evidence) {
  shapes <- vapply(culprits, function(culprit) culprit$place$Shape, "")
  is_gap <- vapply(culprits, function(culprit) culprit$place$Is.Gap, NA)
  is_stage <- shapes %in% c("serial", "uneven", "irregular", "turns") &
    (is_gap | sum(shapes == "serial") >= 3)
  is_even <- isTRUE(evidence$efficiency$Load.Balance >= thresholds$balance)
  if (!any(is_stage) || !is_even || !is_chain(evidence)) {
    return(culprits)
  }
  stages <- culprits[is_stage]
  chain <- stages[[1]]
  chain$place$Shape <- "turns"
  chain$places <- do.call(rbind, lapply(stages, `[[`, "places"))
  chain$waits <- do.call(rbind, lapply(stages, `[[`, "waits"))
  chain[c("Time", "Gain")] <- list(sum(chain$waits$Time), NA_real_)
  c(list(chain), culprits[!is_stage])
}

# The subject of a sentence: the leading place, and the others that belong to it.
name_places <- function(culprit, singular, plural) {
  places <- notable_places(culprit)
  count <- sum(places$Functions) - 1
  others <- if (count == 1 && nrow(places) == 2 && !any(places$Is.Gap)) {
    name_place(take_rows(places, 2))
  } else if (count > 0) {
    counted(count, "other place")
  }
  paste(
    join_words(c(place_first(culprit$place), others)), if (is.null(others)) singular else plural
  )
}

# One for each function, without those that make up the last tenth of the cost.
notable_places <- function(culprit) {
  places <- culprit$places
  is_needed <- cumsum(places$Time) - places$Time < 0.9 * sum(places$Time)
  take_rows(places, is_needed & !duplicated(places$Routine))
}

# A cause that shows a little after the start was there from it.
onset <- function(place) {
  is_throughout <- !is.na(place$First) && when_words(place) == ""
  if (is_throughout && place$First <= 3) 1L else place$First
}

# " from iteration 91 of 120", or nothing if it lasts throughout.
when_words <- function(place) {
  if (is.na(place$First)) {
    return("")
  }
  first <- format_count(place$First)
  stretch <- paste0("iterations ", first, " to ", format_count(place$Last))
  slack <- max(2, place$Iterations / 20)
  stops <- place$Last < place$Iterations - slack - max(place$Period, 0, na.rm = TRUE)
  words <- if (!is.na(place$Period)) {
    paste0(
      "every ", format_count(place$Period), " iterations, ",
      if (stops) paste("in", stretch) else paste("from iteration", first)
    )
  } else if (place$Has.Break) {
    paste("in some of", stretch)
  } else if (place$Sporadic) {
    paste("in some iterations, first in iteration", first)
  } else if (place$First == place$Last) {
    paste("in iteration", first)
  } else if (stops) {
    paste("in", stretch)
  } else if (place$First > 1 + slack) {
    paste("from iteration", first)
  }
  if (is.null(words)) "" else paste0(" ", mostly(place), words, " of ", iteration_count(place))
}

mostly <- function(place) if (place$Partial && !place$Sporadic) "mostly "

iteration_count <- function(place) {
  paste0(format_count(place$Iterations), if (place$Is.Window) " in this window")
}
