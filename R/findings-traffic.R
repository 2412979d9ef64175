# Findings about the pattern of point-to-point messages.

peer_calls <- function(evidence) {
  take_rows(evidence$routines, routine_roles(evidence$routines$Routine)$Point.To.Point)
}

peer_waits <- function(evidence) {
  take_rows(evidence$waits, wait_family(evidence$waits$Kind) != "waiting in collectives")
}

# They are charged their share of the point-to-point time that is not waiting, up to `unexplained`.
find_small_messages <- function(evidence, unexplained) {
  sizes <- evidence$sizes
  small <- sum(sizes$Messages[sizes$Upper <= thresholds$small_bytes])
  share <- small / sum(sizes$Messages)
  if (!isTRUE(small >= thresholds$small_per_rank * evidence$processes && share >= 0.5)) {
    return(NULL)
  }
  calls <- peer_calls(evidence)
  cost <- min(share * (sum(calls$Time) - sum(peer_waits(evidence)$Time)), unexplained)
  if (is_costly(cost, evidence)) {
    finding(
      "small messages", cost, main_routines(calls),
      paste0(
        counted(small, "message"), " (", format_percent(share), " of all) carry at most ",
        format_bytes(thresholds$small_bytes), ", so latency counts for more than bandwidth."
      ),
      "Combine the messages for each neighbour into fewer, larger ones."
    )
  }
}

# The rank that exchanges with most others and has far more traffic than they do, if there is one.
hub_of <- function(pairs, processes) {
  pairs <- take_rows(pairs, pairs$From != pairs$To)
  weight <- if (anyNA(pairs$Messages)) pairs$Bytes else pairs$Messages
  if (processes < 4 || nrow(pairs) == 0 || anyNA(weight)) {
    return(NULL)
  }
  rank <- c(pairs$From, pairs$To)
  traffic <- sum_by(c(weight, weight), group_ids(rank))
  hub <- unique(rank)[which.max(traffic)]
  partners <- length(unique(c(pairs$To, pairs$From)[rank == hub]))
  stands_out <- max(traffic) >= thresholds$hub_traffic * stats::median(traffic[-which.max(traffic)])
  if (stands_out && partners >= thresholds$hub_partners * (processes - 1)) {
    list(rank = hub, partners = partners, share = max(traffic) / sum(weight))
  }
}

find_hub <- function(evidence) {
  hub <- if (!is.null(evidence$matrix)) hub_of(evidence$matrix, evidence$processes)
  if (is.null(hub)) {
    return(NULL)
  }
  calls <- peer_calls(evidence)
  waits <- peer_waits(evidence)
  # Without times by rank, all point-to-point time counts by the hub's share of the traffic.
  cost <- sum(calls$Time[calls$Rank %in% hub$rank], hub$share * calls$Time[is.na(calls$Rank)]) +
    sum(waits$Time[waits$Cause %in% hub$rank])
  if (is_costly(cost * evidence$processes, evidence)) {
    name <- format_ranks(hub$rank)
    finding(
      "hub", cost, name,
      paste0(
        "Everyone talks to ", name, ": it exchanges messages with ", counted(hub$partners, "rank"),
        " and is one end of ", format_percent(hub$share), " of the traffic."
      ),
      "It will limit scaling. Use a collective or a tree of leaders instead."
    )
  }
}
