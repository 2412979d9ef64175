# Findings about the messages: their pattern, their number and their transfer.

peer_calls <- function(rows) take_rows(rows, routine_roles(rows$Routine)$Point.To.Point)

# They are charged at most their number times the latency, out of the point-to-point time.
find_small_messages <- function(evidence, left) {
  sizes <- evidence$sizes
  small <- sum(sizes$Messages[sizes$Upper <= thresholds$small_bytes])
  share <- small / sum(sizes$Messages)
  if (!isTRUE(small >= thresholds$small_per_rank * evidence$processes && share >= 0.5)) {
    return(NULL)
  }
  class <- if (evidence$knows_transfer) "transfer" else "unsplit MPI"
  calls <- peer_calls(parts_of(evidence, "account_routines", class))
  cost <- min(
    small * thresholds$latency, share * sum(calls$Time), sum(still_left(left, class)$Time)
  )
  if (!is_costly(cost, evidence)) {
    return(NULL)
  }
  places <- peer_calls(parts_of(evidence, "account_places", class))
  finding(
    "small messages", take_time(left, class, cost), name_routines(main_routines(calls)),
    paste0(
      counted(small, "message"), " (", format_percent(share), " of all) carry at most ",
      format_bytes(thresholds$small_bytes), ", and cost up to ", format_seconds(cost), ", or ",
      format_seconds(cost / small), " each."
    ),
    "Combine the messages for each neighbour into fewer, larger ones.",
    place = if (nrow(places) > 0) take_rows(places, 1)
  )
}

find_transfer <- function(evidence, left) {
  if (!evidence$knows_transfer) {
    return(NULL)
  }
  efficiency <- evidence$efficiency
  gain <- efficiency$Time * (1 - efficiency$Transfer)
  routines <- parts_of(evidence, "account_routines", "transfer")
  is_for_peers <- sum(peer_calls(routines)$Time) >= sum(routines$Time) / 2
  # A message takes time at both of its ends.
  rate <- 2 * sum(evidence$matrix$Bytes) / sum(peer_calls(routines)$Time)
  advice <- if (!is_for_peers || !isTRUE(rate > 0)) {
    c(
      "Call MPI less often, or overlap it with computing.",
      "If the calls move little data, look for a slow network or for ranks that share a core."
    )
  } else if (rate >= thresholds$bandwidth) {
    paste0(
      "The messages carry ", format_bytes(sum(evidence$matrix$Bytes)),
      ": move less data, or overlap it with computing."
    )
  } else {
    paste0(
      "At ", format_bytes(rate), " a second, the amount of data does not explain it: ",
      "look for a slow network, or for ranks that share a core."
    )
  }
  category_finding(
    evidence, left, "transfer", "communication", "to transfers and the MPI library",
    c(predict_gain("On an ideal network", gain), advice), gain, thresholds$scattered,
    # What happens while another rank holds everybody up anyway is no loss.
    most = evidence$total * (1 - max(efficiency$Transfer, efficiency$Communication, na.rm = TRUE))
  )
}

# The hub's own point-to-point time limits the run, however little it is of all ranks' time.
find_hub <- function(evidence, left) {
  hub <- evidence$hub
  if (is.null(hub) || evidence$processes < 4) {
    return(NULL)
  }
  class <- if (evidence$knows_transfer) "transfer" else "unsplit MPI"
  shares <- still_left(left, class)
  calls <- peer_calls(evidence$account$mpi_routines)
  cost <- min(
    sum(shares$Time[shares$Rank %in% hub$Rank]), sum(calls$Time[calls$Rank %in% hub$Rank])
  )
  if (!is_costly(cost * evidence$processes, evidence, 2 * thresholds$scattered)) {
    return(NULL)
  }
  name <- format_ranks(hub$Rank)
  finding(
    "hub", take_time(left, class, cost, hub$Rank), name,
    paste0(
      "Everyone talks to ", name, ": it exchanges messages with ", counted(hub$Partners, "rank"),
      ", is one end of ", format_percent(hub$Share), " of the traffic, and spends ",
      format_seconds(cost), " on it."
    ),
    "It will limit scaling. Use a collective or a tree of leaders instead.",
    ranks = hub$Rank
  )
}
