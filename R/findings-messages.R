# The texts of the findings about messages, and about waiting without a known cause. See findings.R.

# In the rules about transfer, `Count` is the number of messages, `Usual` their bytes, and `Value`
# the seconds of their calls.
transfer_text <- function(f, headline, details, advice) {
  list(
    headline = headline, where = c(name_routines(utils::head(f$places$Routine, 2)), "MPI")[1],
    details = details, assumption = "On an ideal network", advice = advice
  )
}

transfer_headline <- function(f) {
  paste0(
    "the ranks lose ", format_seconds(f$Time), " to the transfer of data",
    sub("^ in", ", in", in_places(f))
  )
}

word_small_messages <- function(f) {
  transfer_text(
    f, paste("the ranks exchange", counted(f$Count, "message"), "that are mostly small"),
    paste0(
      "They carry ", format_bytes(f$Usual / f$Count), " and take ",
      format_seconds(f$Value / f$Count),
      " on average", in_places(f), "."
    ),
    "Combine the messages for each neighbour into fewer, larger ones."
  )
}

word_message_volume <- function(f) {
  transfer_text(
    f, transfer_headline(f), paste0("The messages carry ", format_bytes(f$Usual), " in all."),
    "Move less data, or overlap the transfer with computing."
  )
}

word_slow_network <- function(f) {
  transfer_text(
    f, transfer_headline(f),
    paste0(
      "A message carries ", format_bytes(f$Usual / f$Count), " and takes ",
      format_seconds(f$Value / f$Count), " on average, which its size does not explain."
    ),
    "Look for a slow network, or for ranks that share a core."
  )
}

word_collective_transfer <- function(f) {
  transfer_text(
    f, transfer_headline(f), NULL,
    c(
      "Call these less often, with less data, or without blocking while the ranks compute.",
      "If they are few and small already, look for ranks that share a core."
    )
  )
}

word_hub <- function(f) {
  text <- transfer_text(
    f, paste("nearly all messages go to or from", format_ranks(f$ranks)),
    paste0(
      "Handling ", counted(f$Count, "message"), " one by one costs the ranks ",
      format_seconds(f$Time), "."
    ),
    "It will limit scaling. Use a collective or a tree of leaders instead."
  )
  text[names(text) != "where"]
}

# `Count` is the number of stalls, `Value` their mean seconds and `Usual` those of like calls.
word_stalls <- function(f) {
  list(
    headline = paste0(
      counted(f$Count, "MPI call"), agree(seq_len(f$Count), " stalls", " stall"), when_words(f)
    ),
    where = c(name_routines(utils::head(f$places$Routine, 2)), "MPI")[1],
    details = paste0(
      "They take ", format_seconds(f$Value),
      " each after their partners have come, where like calls ",
      "take ", format_seconds(f$Usual), in_places(f), ". The longest is at ",
      format_seconds((f$Start + f$End) / 2), "."
    ),
    assumption = "Without the stalls",
    advice = paste(
      "The amount of data is not the cause. Look for ranks that share a core, other programs on",
      "the hosts, or a network that loses packets."
    )
  )
}

word_polling <- function(f) {
  list(
    headline = paste0(
      ranks_verb(losers(f), "spend"), " ", format_seconds(f$Time), " polling",
      sub("^ in", ", in", in_places(f))
    ),
    where = name_ranks(losers(f)),
    details = paste0("That is ", share_of_run(f), "."),
    advice = c(
      "Polls are mostly waiting in disguise, but the file does not say for what.",
      "If there is nothing else to do, block in MPI_Wait or MPI_Probe. Otherwise poll less often."
    )
  )
}

waiting_headline <- function(f) {
  whom <- switch(paste(leading(f$symptoms$Kind, f$symptoms$Time)[1]),
    `late sender` = "senders", `late receiver` = "receivers", `late broadcast` = "the root",
    "each other"
  )
  paste0(
    ranks_verb(losers(f), "lose"), " ", format_seconds(f$Time), in_routines(f$symptoms, ","),
    " waiting for ", whom
  )
}

# `Value` is above 0 if most of it is passed on by MPI calls that the file cannot split.
word_waiting <- function(f) {
  is_traced <- has_states(f$run$model)
  list(
    headline = waiting_headline(f), where = c(name_routines(main_routines(f$symptoms)), "MPI")[1],
    details = if (f$Value > 0) {
      "The late ranks were held up in other MPI calls, and the file does not say by what."
    } else if (is_traced || is_streamed(f$run$model)) {
      "No single cause stands out."
    },
    advice = if (is_traced) {
      "prof_causes() lists the delays behind it."
    } else {
      trace_would_tell(f, "who is late, and why")
    }
  )
}

word_waiting_outside <- function(f) {
  list(
    headline = paste0(waiting_headline(f), ", mostly for a cause outside this part"),
    where = c(name_routines(main_routines(f$symptoms)), "MPI")[1],
    details = "The late ranks come late into it.",
    advice = "Changing this part will not help. summary() of the whole run looks for the cause."
  )
}

word_unsplit <- function(f) {
  model <- f$run$model
  list(
    headline = paste0(
      if (f$run$is_bound) "at least ", share_of_run(f), " is MPI time",
      in_routines(f$symptoms, ","),
      " that the file cannot split into waiting and transfer"
    ),
    where = c(name_routines(main_routines(f$symptoms)), "MPI")[1],
    advice = if (has_states(model) || is_streamed(model)) {
      how_to_record(model, "dependencies")
    } else {
      trace_would_tell(f, "whether the ranks wait for each other or for the network")
    }
  )
}

word_unfinished <- function(f) {
  routines <- c(
    join_words(utils::head(unique(stats::na.omit(f$symptoms$Routine)), 3)), "an MPI call"
  )[1]
  list(
    headline = paste(routines, "never ended on", name_ranks(f$ranks)),
    where = paste0(name_ranks(f$ranks), ", ", routines),
    details = "The run may have hung or crashed there.",
    advice = "Look for a deadlock, or in the job's log for a rank that died."
  )
}

word_clock_offsets <- function(f) {
  list(
    headline = paste(
      "MPI calls of", format_ranks(f$ranks), "seem to stall in most iterations, for",
      format_seconds(f$Time), "in all"
    ),
    details = c(
      "Messages flow only one way, so the file cannot tell that from waiting on clocks that",
      "differ. The gains count it as waiting."
    )
  )
}
