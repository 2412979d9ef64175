# Findings about one category of the account, with the waiting that it causes on other ranks.

# NULL unless it is costly. `words` go after "Rank 2 spends 1 s". At `most` seconds are a loss.
category_finding <- function(evidence, left, category, kind, words, advice, gain = NA_real_,
                             least = thresholds$cost, most = Inf) {
  own <- still_left(left, category)
  own$Time <- own$Time * min(most / sum(own$Time), 1, na.rm = TRUE)
  caused <- min(caused_by(evidence, left, category), most - sum(own$Time))
  if (caused < sum(own$Time) / 100) caused <- 0
  time <- sum(own$Time) + caused
  if (sum(own$Time) == 0 || !is_costly(time, evidence, least)) {
    return(NULL)
  }
  whole <- sum(parts_of(evidence, "account", category)$Time)
  take_time(left, category, sum(own$Time))
  take_caused(left, caused)
  ranks <- leading(own$Rank, own$Time, 0.05)
  places <- parts_of(evidence, "account_places", category)
  place <- if (nrow(places) > 0 && !places$Is.Gap[1]) take_rows(places, 1)
  verb <- if (is.finite(most)) "lose" else "spend"
  subject <- if (caused > 0) "Together that" else "That"
  finding(
    kind, time, name_ranks(ranks),
    c(
      paste0(
        ranks_do(ranks, verb), " ", format_seconds(sum(own$Time)), " ", words,
        if (!is.null(place)) in_places(places, whole), ".",
        if (caused > 0) paste0(" That makes others wait for ", format_seconds(caused), " more.")
      ),
      if (all(own$Main)) paste0(subject, " is ", share_of_run(time, evidence), ".")
    ),
    advice, place = place, ranks = if (length(ranks) < evidence$processes) ranks, gain = gain
  )
}

# ", mostly in MPI_Testany, called from look_up".
in_places <- function(places, time) {
  unlisted <- new_table(Routine = NA_character_, Time = max(time - sum(places$Time), 0))
  words <- in_routines(rbind(places[c("Routine", "Time")], unlisted))
  # A caller that is the root of all says nothing.
  is_one <- places$Time[1] >= time / 2 && lengths(strsplit(places$Path[1], " > ", fixed = TRUE)) > 2
  paste0(
    sub("^ in", ", in", words), if (is_one) paste0(", called from ", shorten(places$Caller[1], 60))
  )
}

gain_without <- function(evidence, what) {
  c(if (is.null(evidence$account$blind)) evidence$analysed[["gains"]][[what]], NA_real_)[1]
}

find_overhead <- function(evidence, left) {
  gain <- gain_without(evidence, "Profiler")
  advice <- "Give it a larger buffer or record less, then measure again."
  category_finding(
    evidence, left, "profiler", "profiler overhead", "in the profiler itself",
    c(predict_gain("Without it", gain), advice), gain
  )
}

find_io <- function(evidence, left) {
  gain <- gain_without(evidence, "Io")
  advice <- "Read or write less often, in larger pieces, or while the computation goes on."
  category_finding(
    evidence, left, "I/O", "file I/O", "on file I/O",
    c(predict_gain("If it took no time", gain), advice), gain
  )
}

find_device_waits <- function(evidence, left) {
  category_finding(
    evidence, left, "waiting for a device", "waiting for a device",
    "waiting for a GPU or another device",
    c(
      "That is no loss if the device is meant to do all the work.",
      "How well it is used was not examined.",
      "To gain from the host too, let it compute or communicate meanwhile."
    ),
    least = thresholds$scattered
  )
}

find_polling <- function(evidence, left) {
  category_finding(
    evidence, left, "polling", "polling", "polling",
    c(
      "Polls are mostly waiting in disguise, but the file does not say for what.",
      "If there is nothing else to do, block in MPI_Wait or MPI_Probe; otherwise poll less often."
    )
  )
}
