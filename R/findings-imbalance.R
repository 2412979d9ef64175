# The texts of the findings about ranks that compute more than others. See findings.R.

fix_words <- function(f) {
  if (f$Fix %in% "remove") "Without that excess" else "With that work spread evenly"
}

# `Value` and `Usual` are the seconds of a slow rank and of another. They are of the ranks' whole
# computing if `Count` is 0, and otherwise of the function.
word_slow_ranks <- function(f) {
  ranks <- format_ranks(f$ranks)
  sets <- unique(utils::head(f$place_ranks, 2))
  is_split <- nrow(f$places) == 2 && length(sets) == 2 && !any(sets[[1]] %in% sets[[2]])
  subject <- places_verb(f, "is", "are")
  ratio <- paste(agree(f$ranks, "computes", "compute"), times_as_long(f))
  is_named <- !is.null(subject) && sum(f$places$Share) > 0.5
  scope <- paste0(if (is.na(f$Count)) " there", if (nzchar(when_words(f))) " over the whole run")
  if (f$Kind == "start-up") scope <- " there"
  list(
    headline = if (is_split) {
      paste0(
        name_place(take_rows(f$places, 1)), " is slow on ", format_ranks(sets[[1]]), ", and ",
        name_place(take_rows(f$places, 2)), " on ", format_ranks(sets[[2]]), when_words(f)
      )
    } else if (is_named) {
      paste0(subject, " slow on ", ranks, when_words(f))
    } else {
      paste0(ranks, " ", ratio, when_words(f), in_places(f))
    },
    details = c(
      if (is_named) paste0(agree(f$ranks, "It ", "They "), ratio, scope, "."),
      hottest_line(f), cost_sentences(f, blamed_words(f))
    ),
    assumption = fix_words(f),
    advice = c(
      remedy_for_slow_ranks(f),
      if (nrow(f$places) >= 5) "If the work is even already, look for a slow or shared core.",
      trace_would_tell(f, "since when, and what a fix would gain")
    )
  )
}

remedy_for_slow_ranks <- function(f) {
  is_blocking <- any(main_routines(f$symptoms) %in% c("MPI_Send", "MPI_Ssend", "MPI_Rsend"))
  paste0(move_work(f), switch(f$Kind,
    `late receiver` = paste0(
      ", or post the receives before that work", if (is_blocking) ", or send without blocking", "."
    ),
    `late sender` = ", or send before that work.",
    `start-up` = ". The start-up weighs less in a longer run.",
    "."
  ))
}

word_serial_work <- function(f) {
  subject <- c(places_verb(f, "falls", "fall"), "some work falls")[1]
  list(
    headline = paste0(subject, " to ", format_ranks(f$ranks), when_words(f)),
    details = c(
      paste0(agree(f$ranks, "It computes ", "They compute "), times_as_long(f), "."),
      hottest_line(f), cost_sentences(f, blamed_words(f))
    ),
    assumption = if (f$Fix == "remove") {
      "Without that work"
    } else {
      "With that work shared by all ranks"
    },
    advice = c(
      "Share it among the ranks, do it less often, or let the others go on meanwhile.",
      if (f$Kind == "start-up") "The start-up weighs less in a longer run.",
      trace_would_tell(f, "what a fix would gain")
    )
  )
}

word_slow_host <- function(f) {
  hosts <- strsplit(f$Host, ",", fixed = TRUE)[[1]]
  shown <- c(utils::head(hosts, 3), if (length(hosts) > 3) counted(length(hosts) - 3, "other"))
  named <- paste(agree(hosts, "host", "hosts"), join_words(shorten(shown, 40)))
  list(
    headline = paste0("all ranks of ", named, " are slow", when_words(f)),
    where = paste0(named, ", ", format_ranks(f$ranks)),
    details = c(
      paste0(
        ranks_do(f$ranks, "compute"), " ", times_as_long(f),
        if (nrow(f$places) > 1) ", in every large function alike", "."
      ),
      cost_sentences(f, blamed_words(f))
    ),
    assumption = "At the other hosts' speed",
    advice = c(
      "Check the machine first: run again on other hosts, or look for throttling or another job.",
      "If the same ranks are slow there too, they have more work."
    )
  )
}

word_slow_role <- function(f) {
  roles <- f$run$analysed$roles
  is_helper <- all(roles$Duty[roles$Rank %in% f$ranks] %in% c("master", "server"))
  list(
    headline = paste0(
      ranks_verb(f$ranks, "run"), " other code than the rest, which takes longer", in_places(f)
    ),
    details = c(
      paste0(agree(f$ranks, "It computes ", "They compute "), times_as_long(f), "."),
      hottest_line(f), cost_sentences(f, blamed_words(f))
    ),
    assumption = "With the work divided so that all take as long",
    advice = if (is_helper) {
      paste0(move_work(f), ", or share ", agree(f$ranks, "its", "their"), " job among more ranks.")
    } else {
      paste0(move_work(f), ", or give this part of the program more of the ranks.")
    }
  )
}

# `Value` and `Usual` are the sums over the iterations of the busiest and of the mean rank.
word_moving_imbalance <- function(f) {
  subject <- c(places_verb(f, "is", "are"), "the work is")[1]
  course <- if (!is.na(f$First.Rank)) {
    paste0(" It is rank ", f$First.Rank, " at first and rank ", f$Last.Rank, " at the end.")
  }
  list(
    headline = paste0(subject, " uneven", when_words(f), ", and the late rank changes over time"),
    where = "all ranks in turn",
    details = c(
      if (!is.na(f$Value)) {
        paste0("In each iteration the busiest computes ", times_as_long(f, "the mean"), ".", course)
      },
      hottest_line(f), cost_sentences(f, "whichever is late")
    ),
    assumption = "With that work even in every step",
    advice = if (is.null(course)) {
      "No fixed division will do: divide each step's work anew, or synchronise less often."
    } else {
      "No fixed division will do: rebalance as the run goes on, or synchronise less often."
    }
  )
}

word_busiest_rank <- function(f) {
  list(
    headline = paste("the busiest rank computes", times_as_long(f, "the mean")),
    where = "the busiest rank",
    details = c(
      paste0("That costs ", if (f$run$is_bound) "at least ", share_of_run(f), "."),
      cost_sentences(f, "it")
    ),
    advice = c("Spread the work evenly. The file does not say which rank it is.",
               how_to_record(f$run$model, "ranks"))
  )
}

word_delays <- function(f) {
  on_ranks <- if (length(f$ranks) > 0) paste0(" on ", format_ranks(f$ranks))
  list(
    headline = paste0("the ranks wait for delays", in_places(f), on_ranks),
    details = paste0(
      "These cause ", format_seconds(f$Time), " of waiting. The ranks' MPI time is spent",
      sub("^,", "", in_routines(f$symptoms)), "."
    ),
    assumption = "With that work even in every step",
    advice = c(
      trace_would_tell(f, "whether that work is uneven or the ranks take turns in it"),
      if (!is.na(f$Gain)) {
        "Divide each step's work more evenly, or synchronise less often."
      } else if (has_states(f$run$model)) {
        "Evening it out is not shown to help: look at the order of the steps on the timeline."
      }
    )
  )
}

# `Value` and `Usual` are the seconds of a late and of an early iteration. In totals they are those
# of a call, and `Count` is the instant at which it sets in.
word_slowdown <- function(f) {
  is_new <- f$Usual < f$Value / 100
  verbs <- if (is_new) c("sets in", "set in") else c("slows down", "slow down")
  unit <- if (is.na(f$Count)) "an iteration" else "a call"
  since <- if (is.na(f$Count)) {
    when_words(f)
  } else {
    paste(" from about", format_seconds(f$Count), "on")
  }
  on_ranks <- if (length(f$ranks) > 0) paste0(" on ", format_ranks(f$ranks))
  subject <- c(places_verb(f, verbs[1], verbs[2]), paste("the computation", verbs[1]))[1]
  list(
    headline = paste0(subject, on_ranks, since),
    details = c(
      paste0(
        if (f$Pattern %in% "growing") "In the end that" else "That", " takes ",
        format_seconds(f$Value), " ", unit,
        if (!is_new) paste(" instead of", format_seconds(f$Usual)), "."
      ),
      hottest_line(f)
    ),
    assumption = if (is_new) "Without that work" else "At the earlier pace",
    advice = "Look for what grows or changes at that point. It may be work that the problem needs."
  )
}

# `Value` is the run's time, and `Usual` the sum of each step's busiest rank.
word_serialisation <- function(f) {
  list(
    headline = paste0("the ranks take turns", in_places(f)),
    where = c(name_routines(main_routines(f$symptoms)), "the ranks")[1],
    details = c(
      paste0(
        "The run takes ", format_seconds(f$Value), ", though no rank is busy for more than ",
        format_seconds(f$Usual), "."
      ),
      paste0(
        "They lose ", format_seconds(f$Time), " waiting for their turn", in_routines(f$symptoms),
        "."
      )
    ),
    advice = "Break the chain: pass on smaller pieces of work sooner, so that the ranks overlap."
  )
}
