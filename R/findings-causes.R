# Findings that name the cause of a trace's waits. Rust has gathered them: see analysis/diagnosis.

wait_family <- function(kind) {
  replace(
    kind, !kind %in% c("late sender", "late receiver", thread_kinds), "waiting in collectives"
  )
}

find_culprits <- function(evidence, left) {
  culprits <- lapply(seq_len(NROW(evidence$analysed[["culprits"]])), culprit_of, evidence)
  findings <- lapply(join_stages(culprits, evidence), function(culprit) {
    describe <- switch(culprit$place$Shape,
      turns = describe_turns, irregular = describe_irregular, moving = describe_moving,
      slowdown = describe_slowdown,
      threads = describe_uneven_threads, unthreaded = describe_unthreaded, describe_slow_ranks
    )
    words <- describe(culprit, evidence)
    if (is.null(words)) {
      return(NULL)
    }
    take_waits(left, culprit$waits)
    more <- take_rest_of_imbalance(evidence, left, words$ranks)
    left$names_cause <- TRUE
    if (more > 0) {
      words$message <- c(
        words$message,
        paste("The extra work also covers", format_seconds(more), "of their other MPI time.")
      )
    }
    finding(
      words$kind, culprit$Time + more, words$where, words$message, words$advice,
      place = culprit$place,
      ranks = words$ranks, iteration = culprit$place$First, gain = culprit$Gain, moment = culprit
    )
  })
  do.call(rbind, findings)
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
  culprit$ranks <- unique(culprit$slow[[1]]$Rank)
  culprit$family <- leading(wait_family(culprit$waits$Kind), culprit$waits$Time)[1]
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
  places <- take_rows(culprit$places, !duplicated(culprit$places$Routine))
  others <- switch(min(nrow(places), 3),
    NULL, if (any(places$Is.Gap)) "1 other place" else name_place(take_rows(places, 2)),
    counted(nrow(places) - 1, "other place")
  )
  paste(
    join_words(c(place_first(culprit$place), others)), if (is.null(others)) singular else plural
  )
}

# " from iteration 91 of 120", or nothing if it lasts throughout.
when_words <- function(place) {
  count <- format_count(place$Iterations)
  first <- format_count(place$First)
  slack <- max(2, place$Iterations / 20)
  if (is.na(place$First)) {
    ""
  } else if (!is.na(place$Period)) {
    paste0(
      " every ", format_count(place$Period), " iterations, from iteration ", first, " of ", count
    )
  } else if (place$Sporadic) {
    paste0(" in some iterations, first in iteration ", first, " of ", count)
  } else if (place$First == place$Last) {
    paste0(" in iteration ", first, " of ", count)
  } else if (place$Last < place$Iterations - slack) {
    paste0(" in iterations ", first, " to ", format_count(place$Last), " of ", count)
  } else if (place$First > 1 + slack) {
    paste0(" from iteration ", first, " of ", count)
  } else {
    ""
  }
}
