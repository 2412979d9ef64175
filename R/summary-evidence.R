summary_analyses <- function(model) {
  c(
    "diagnosis", efficiency_analyses(model), "traffic",
    if (has_states(model)) c("gaps", "iterations", "gains", "path_totals") else "rank_routines"
  )
}

is_window <- function(metadata) !is.null(metadata[["from"]]) || !is.null(metadata[["to"]])

# Whether it is a trace that was read with detail = "totals".
is_streamed <- function(model) nrow(fact(model, "shares")) > 0

# Everything that the findings draw on. What the file lacks is NULL, with a line in `unchecked`.
gather_evidence <- function(x, model) {
  analysed <- analyse(x, model, summary_analyses(model))
  account <- time_account(x, model, analysed)
  evidence <- list(
    model = model, analysed = analysed, account = account,
    unfinished = unfinished_calls(x, model, analysed),
    doubts = account$remarks, is_incomplete = any(account$remarks$Serious)
  )
  efficiency <- tryCatch(efficiency_of(account, model), mpiprof_error_missing = identity)
  if (inherits(efficiency, "condition")) {
    reason <- paste(
      "Efficiency and all losses.", c(efficiency$reason, conditionMessage(efficiency))[1]
    )
    return(c(evidence, list(unchecked = remarks(reason))))
  }

  has_sure_peers <- !any(reader_remarks(model, "peers")$Serious)
  evidence <- c(evidence, list(
    efficiency = efficiency, processes = rank_count(x, model),
    knows_transfer = has_states(model) || is_streamed(model),
    matrix = analysed[["matrix"]], sizes = analysed[["sizes"]],
    hub = if (has_sure_peers) analysed[["hub"]]
  ))
  evidence$master <- master_of(evidence)
  evidence$total <- evidence$processes * account$time
  evidence$team_total <- sum(analysed$account$Time[analysed$account$Team])
  evidence$unchecked <- unchecked_findings(
    evidence, if (has_states(model)) gap_remarks(analysed$gaps, x, model)
  )
  if (has_states(model)) {
    evidence$doubts <- rbind(evidence$doubts, wait_doubts(analysed$gaps, model))
    evidence$is_incomplete <- evidence$is_incomplete || analysed$gaps$Unmatched.Messages > 0
  }
  if (!is.null(evidence$master)) {
    text <- paste(
      "Rank", evidence$master,
      "hands out work and hardly computes, so its waiting counts as no loss."
    )
    evidence$doubts <- rbind(evidence$doubts, remarks(text, FALSE))
  }
  evidence$doubts <- rbind(evidence$doubts, reader_remarks(model, "waits"))
  evidence
}

# A rank that only hands out work. Without peers, it shows in making as many point-to-point calls as
# all others together.
master_of <- function(evidence) {
  if (!is.null(evidence$matrix)) {
    return(if (isTRUE(evidence$hub$Master)) evidence$hub$Rank)
  }
  ranks <- evidence$account$ranks
  if (NROW(ranks) < 3) {
    return(NULL)
  }
  idlest <- which.min(ranks$Useful.Time)
  calls <- peer_calls(evidence$analysed$rank_routines)
  share <- sum(calls$Calls[calls$Rank %in% ranks$Rank[idlest]]) / sum(calls$Calls)
  does_little <- ranks$Useful.Time[idlest] <= stats::median(ranks$Useful.Time) / 4
  if (isTRUE(does_little && share >= 0.45 && sum(calls$Calls) >= 8 * nrow(ranks))) {
    ranks$Rank[idlest]
  }
}

unchecked_findings <- function(evidence, gaps) {
  lacks <- function(is_lacking, text) remarks(if (is_lacking) text)
  model <- evidence$model
  rbind(
    lacks(
      is.na(evidence$efficiency$Load.Balance),
      "Load imbalance: the file has no useful time by rank."
    ),
    if (has_states(model)) {
      rbind(
        gaps,
        remarks(
          if (!is.null(evidence$account$blind)) {
            paste("What a fix would gain:", evidence$account$blind)
          }
        )
      )
    } else if (states_waits(model)) {
      remarks(
        paste0("Serialisation, changes over time and gains: these need ", a_trace(model), ".")
      )
    } else {
      remarks(
        "Late senders and receivers, who is waited for, and changes over time: these need a trace."
      )
    },
    lacks(is.null(evidence$sizes), "Small messages: the file has no message sizes."),
    lacks(is.null(evidence$matrix), "A rank that everyone talks to: the file has no peers."),
    lacks(
      is.na(evidence$efficiency$Threads) && !all(evidence$analysed$account$Main),
      "The use of threads: there are several to a rank, but no OpenMP regions are recorded."
    )
  )
}

# Rank, Routine and Time of the MPI calls that never ended.
unfinished_calls <- function(x, model, analysed) {
  if (is_streamed(model)) {
    calls <- take_rows(analysed$account, analysed$account$Category == "unfinished call")
    calls$Routine <- rep(NA_character_, nrow(calls))
    return(calls[c("Rank", "Routine", "Time")])
  }
  if (!has_states(model) || !anyNA(x$End)) {
    return(NULL)
  }
  calls <- take_rows(x, is.na(x$End) & x$Group == "MPI")
  spans <- take_rows(fact(model, "spans"), match(calls$Rank, fact(model, "spans", "Rank")))
  calls$Time <- pmax(spans$End - pmax(calls$Start, spans$Begin, na.rm = TRUE), 0, na.rm = TRUE)
  calls[c("Rank", "Routine", "Time")]
}

# The account as the user gets it: a row for each category, and for waiting one for each kind.
public_account <- function(shares) {
  category <- ifelse(is.na(shares$Kind), shares$Category, paste0("waiting: ", shares$Kind))
  new_table(
    Category = as.character(unique(category)), Time = sum_by(shares$Time, group_ids(category))
  )
}
