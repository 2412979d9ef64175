# Time before a rank's MPI_Init ends or after its MPI_Finalize starts, while another rank runs.

with_absence <- function(findings, evidence) {
  ranks <- evidence$account$ranks
  absent <- max(ranks$Time, 0) - ranks$Time
  cost <- min(sum(absent), (1 - evidence$efficiency$Parallel) * evidence$total - sum(findings$Time))
  # Where the spans themselves are in doubt, so are small differences between them.
  is_doubtful <- any(evidence$account$remarks$Serious)
  if (!is_costly(cost, evidence) || is_doubtful && !is_timed_early(evidence, cost)) {
    return(findings)
  }
  short <- leading(ranks$Rank, absent)
  working <- working_ranks(evidence)
  busy <- if (isTRUE(sum(working$Gone) >= cost / 2)) busy_ranks(evidence, working)
  words <- paste0(
    ranks_do(short, "run"), " up to ", format_seconds(max(absent)),
    " less than the longest rank between MPI_Init and MPI_Finalize."
  )
  has_same_ranks <- findings$Rank %in% busy$ranks | findings$Where == format_ranks(busy$ranks)
  same <- which(findings$Routine %in% busy$place$Routine & has_same_ranks)[1]
  # A cause that some wait for, while others finish without it, is one finding.
  if (isTRUE(busy$place$cost >= findings$Time[same] + cost / 2)) {
    findings$Time[same] <- findings$Time[same] + cost
    findings$Message[same] <- paste(findings$Message[same], words)
    return(findings)
  }
  # Otherwise the waiting has used up that place's excess, and the early finish is due to another.
  if (!is.na(same)) busy$place <- NULL
  rbind(findings, absence_finding(evidence, cost, format_ranks(short), words, busy))
}

absence_finding <- function(evidence, cost, where, words, busy) {
  kind <- "late start or early finish"
  if (is.null(busy)) {
    advice <- "More work on one rank does not explain it. prof_ranks() has each rank's time."
    return(finding(kind, cost, where, words, advice))
  }
  gain <- evidence$analysed$early_finish$Gain
  is_known <- !is.null(busy$place) && is.null(evidence$account$blind) && isTRUE(gain > 1e-6)
  if (!is_known) gain <- NA_real_
  finding(
    kind, cost, where, c(words, paste0(busy$words, "."), busy$worst, busy$place$words),
    c(
      predict_gain("With that work spread evenly", gain),
      paste0(move_work(busy$ranks, working_ranks(evidence)$Rank), ".")
    ),
    place = busy$place, ranks = busy$ranks, gain = gain
  )
}

# A profile that only starts its clocks early cannot make so large a loss up.
is_timed_early <- function(evidence, cost) {
  !has_states(evidence$model) && !is_damaged(evidence$model) &&
    is_costly(cost, evidence, thresholds$scattered)
}
