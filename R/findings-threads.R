# The texts of the findings about OpenMP's threads. See findings.R.

threads_lose <- function(f) paste("That costs the threads", format_seconds(f$Time), "of waiting.")

# `Value` and `Usual` are the seconds of a team's slowest thread and of another.
word_uneven_threads <- function(f) {
  subject <- c(places_verb(f, "is", "are"), "the work is")[1]
  ranks <- format_ranks(f$ranks)
  threads <- paste(agree(f$threads, "thread", "threads"), join_words(f$threads))
  list(
    headline = if (length(f$threads) %in% 1:2) {
      paste0(subject, " slow on ", threads, " of ", ranks, when_words(f))
    } else {
      paste0(subject, " uneven over the threads of ", ranks, when_words(f))
    },
    details = c(
      if (!is.na(f$Value)) {
        others <- if (f$Fix == "remove") "the others" else "its team's mean"
        paste0("The slowest thread computes ", times_as_long(f, others), " there.")
      },
      hottest_line(f), threads_lose(f)
    ),
    assumption = fix_words(f),
    advice = "Divide the loop differently, or try schedule(dynamic)."
  )
}

word_serial_region <- function(f) {
  subject <- c(places_verb(f, "runs", "run"), "much of the work runs")[1]
  list(
    headline = paste0(
      subject, " on one thread of ", format_ranks(f$ranks), when_words(f), ", while the others idle"
    ),
    details = c(hottest_line(f), threads_lose(f)),
    assumption = "With that work shared by all threads",
    advice = "Divide it among the threads, or use more ranks and fewer threads."
  )
}

word_thread_overhead <- function(f) {
  list(
    headline = paste0(
      "the threads spend ", format_seconds(f$Value), " in OpenMP's runtime", in_places(f)
    ),
    assumption = "Without that time",
    advice = "Use fewer and larger parallel regions, and fewer locks."
  )
}

# `Value` is the time at barriers, and `Usual` that in the runtime.
word_thread_losses <- function(f) {
  times <- c(max(f$Time - f$Value - f$Usual, 0), f$Value, f$Usual)
  parts <- paste(format_seconds(times), c("idle", "at barriers", "in OpenMP's runtime"))
  list(
    headline = paste("the threads spend", join_words(parts[times >= sum(times) / 20])),
    where = "threads",
    details = "No single function explains it.",
    advice = c(
      "Put more of the work in parallel regions, or use more ranks and fewer threads.",
      "Divide the loops differently, or try schedule(dynamic).",
      "Use fewer and larger parallel regions, and fewer locks."
    )[which.max(times)]
  )
}
