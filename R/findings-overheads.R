# The texts of the findings about time that is no computing and no message. See findings.R.

# `Value` is the seconds that the blamed ranks spend on it.
spending <- function(f, what) {
  others <- f$Time - f$Own.Time
  list(
    headline = paste0(
      ranks_verb(f$ranks, "spend"), " ", format_seconds(f$Value), " ", what, when_words(f),
      sub("^ in", ", in", in_places(f))
    ),
    details = if (others >= f$Time / 20) {
      paste("That keeps the others waiting for", paste0(format_seconds(others), "."))
    }
  )
}

word_file_io <- function(f) {
  c(spending(f, "on file I/O"), list(
    assumption = "If that took no time",
    advice = "Read or write less often, in larger pieces, or while the computation goes on."
  ))
}

word_profiler <- function(f) {
  f$places <- take_rows(f$places, !f$places$Is.Gap)
  c(spending(f, "in the profiler itself"), list(
    assumption = "Without the profiler",
    advice = "Give it a larger buffer or record less, then measure again."
  ))
}

# `Value` is the seconds of one call, and `Count` the calls on a rank.
word_instrumentation <- function(f) {
  name <- name_place(take_rows(f$places, 1))
  list(
    headline = paste0("the profiler times very short functions, above all ", name),
    where = f$places$Routine[1],
    details = c(
      paste0(
        "A rank calls it ", format_count(f$Count), " times, for ", format_seconds(f$Value),
        " each, and timing a call takes at least ", format_seconds(f$Usual), "."
      ),
      "So much of what looks like computing is the measurement."
    ),
    advice = "Filter such functions out of the measurement, then measure again."
  )
}

word_device <- function(f) {
  c(spending(f, "waiting for a GPU or another device"), list(advice = c(
    "That is no loss if the device is meant to do all the work.",
    "How well it is used was not examined.",
    "To gain from the host too, let it compute or communicate meanwhile."
  )))
}

# `Value` is the seconds on a rank, and `Usual` the measured time.
word_slow_init <- function(f) {
  routines <- join_words(f$places$Routine)
  list(
    headline = paste(
      routines, agree(f$places$Routine, "takes", "take"), "another", format_seconds(f$Value)
    ),
    where = routines,
    details = paste(
      "That is", format_percent(f$Value / (f$Value + f$Usual)), "of the whole run, and no part of",
      "the efficiencies."
    ),
    advice = c(
      "This time does not grow with the length of the run.",
      "If it matters, ask the machine's staff: it depends on the launcher, the network and the",
      "file system from which the program is loaded."
    )
  )
}

word_absence <- function(f) {
  list(
    headline = paste0(
      ranks_verb(sort(f$symptoms$Rank), "run"), " for ",
      if (!anyNA(f$symptoms$Rank)) paste0("up to ", format_seconds(max(f$symptoms$Time)), " "),
      "less than the longest rank between MPI_Init and MPI_Finalize"
    ),
    where = name_ranks(f$symptoms$Rank),
    advice = "No single fix was shown to help. prof_ranks() shows whether they have less work."
  )
}
