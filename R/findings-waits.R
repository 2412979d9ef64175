# Findings about ranks that wait for each other. `waits` has Kind, Routine, Rank, Cause and Time.

wait_advice <- c(
  `load imbalance` = "Spread the work more evenly: move some of it away from %s.",
  `late sender` = "Send sooner or move work away from %s, or let the receivers compute meanwhile.",
  `late receiver` = "Post the receives sooner on %s, or send without blocking.",
  `waiting in collectives` = "Even out the work of %s between collectives, or use fewer of them."
)

wait_family <- function(kind) {
  replace(kind, !kind %in% c("late sender", "late receiver"), "waiting in collectives")
}

# Who waits, where and for whom, in words and as ranks.
describe_waits <- function(waits) {
  waiting <- stats::na.omit(leading(waits$Rank, waits$Time))
  causes <- stats::na.omit(leading(waits$Cause, waits$Time))
  who <- if (length(waiting) > 0) format_ranks(waiting) else "the ranks"
  whom <- if (length(causes) > 0) format_ranks(causes) else "the last to arrive"
  routines <- main_routines(waits)
  list(
    causes = causes,
    where = paste0(who, ", ", routines),
    text = paste0(
      capitalise(who), agree(waiting, " loses ", " lose "), format_seconds(sum(waits$Time)), " in ",
      routines, " waiting for ", whom
    )
  )
}

describe_excess <- function(busy, busy_time, other_time) {
  verb <- agree(busy, "computes ", "compute ")
  if (busy_time > 20 * other_time) {
    return(paste0(verb, "for ", format_seconds(busy_time), " while the others hardly do"))
  }
  sprintf("%s%.1f times as long as the others", verb, busy_time / other_time)
}

# A rank with less work than the busiest must wait for the difference, so that much of its waiting,
# largest waits first, belongs to this finding.
# Returns the finding and the waits that are left.
find_imbalance <- function(evidence, waits) {
  ranks <- evidence$account$ranks
  useful <- ranks$Useful.Time
  idle <- max(useful, 0) - useful
  is_uneven <- isTRUE(evidence$efficiency$Load.Balance < thresholds$balance)
  if (!is_uneven || !is_costly(sum(idle), evidence)) {
    return(list(waits = waits))
  }
  waits <- take_rows(waits, order(waits$Rank, -waits$Time))
  before <- cumsum(waits$Time) - waits$Time
  larger_on_rank <- before - before[match(waits$Rank, waits$Rank)]
  room <- pmax(idle[match(waits$Rank, ranks$Rank)] - larger_on_rank, 0, na.rm = TRUE)
  caused <- waits
  caused$Time <- pmin(waits$Time, room)
  waits$Time <- waits$Time - caused$Time
  list(finding = describe_imbalance(evidence, caused, sum(idle)), waits = waits)
}

describe_imbalance <- function(evidence, caused, cost) {
  ranks <- evidence$account$ranks
  useful <- ranks$Useful.Time
  # Halfway between the mean and the most; under a few idle ranks, all the others.
  most_are_busy <- stats::median(useful) > mean(useful)
  is_busy <- useful >= if (most_are_busy) mean(useful) else (mean(useful) + max(useful)) / 2
  busy <- ranks$Rank[is_busy]
  excess <- describe_excess(busy, mean(useful[is_busy]), mean(useful[!is_busy]))
  family <- leading(wait_family(caused$Kind), caused$Time)[1]
  caused <- take_rows(caused, wait_family(caused$Kind) %in% family)

  kind <- "load imbalance"
  if (sum(caused$Time) >= cost / 2) {
    described <- describe_waits(caused)
    link <- if (setequal(described$causes, busy)) ", which" else paste0("; ", format_ranks(busy))
    message <- paste0(described$text, link, " ", excess, ".")
    if (family != "waiting in collectives") kind <- family
  } else {
    idle_calls <- take_rows(evidence$routines, !evidence$routines$Rank %in% busy)
    routines <- main_routines(idle_calls)
    others <- ranks$Rank[!is_busy]
    message <- paste0(
      capitalise(format_ranks(busy)), " ", excess, ", so ", format_ranks(others),
      agree(others, " idles", " idle"),
      if (length(routines) > 0) paste0(", mostly in ", routines), "."
    )
  }
  finding(kind, cost, format_ranks(busy), message, sprintf(wait_advice[[kind]], format_ranks(busy)))
}

# If the critical path computes longer than any rank does, work that could overlap runs in turn.
find_serialisation <- function(evidence, waits) {
  on_path <- sum(evidence$path$Useful.Time)
  busiest <- max(evidence$account$ranks$Useful.Time, 0)
  cost <- min((on_path - busiest) * evidence$processes, sum(waits$Time))
  for_peers <- take_rows(waits, wait_family(waits$Kind) != "waiting in collectives")
  takes_turns <- on_path >= thresholds$path_length * busiest &&
    sum(for_peers$Time) >= sum(waits$Time) / 2
  if (!takes_turns || !is_costly(cost, evidence)) {
    return(list(waits = waits))
  }
  ranks <- format_ranks(leading(evidence$path$Rank, evidence$path$Useful.Time))
  routines <- main_routines(for_peers)
  message <- paste0(
    "The ranks take turns: the critical path runs through ", ranks, " and computes for ",
    format_seconds(on_path), ", while no rank computes for more than ", format_seconds(busiest),
    ". Meanwhile the others wait in ", routines, "."
  )
  advice <- "Break the chain: pipeline smaller pieces of work, so that the ranks overlap."
  # Delays grow along a chain, so all waits for peers belong to it.
  waits <- take_rows(waits, wait_family(waits$Kind) == "waiting in collectives")
  beyond_peers <- max(cost - sum(for_peers$Time), 0)
  waits$Time <- waits$Time * max(1 - beyond_peers / sum(waits$Time), 0, na.rm = TRUE)
  cost <- sum(for_peers$Time) + beyond_peers
  list(
    finding = finding("serialisation", cost, paste0(ranks, ", ", routines), message, advice),
    waits = waits
  )
}

find_waits <- function(evidence, waits) {
  families <- wait_family(waits$Kind)
  findings <- lapply(unique(families), function(family) {
    own <- take_rows(waits, families == family)
    if (is_costly(sum(own$Time), evidence)) {
      described <- describe_waits(own)
      causes <- if (length(described$causes) > 0) format_ranks(described$causes) else "the ranks"
      advice <- sprintf(wait_advice[[family]], causes)
      finding(family, sum(own$Time), described$where, paste0(described$text, "."), advice)
    }
  })
  do.call(rbind, findings)
}
