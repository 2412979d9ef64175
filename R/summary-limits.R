# What a summary could not check, and what qualifies the rest.

is_window <- function(metadata) !is.null(metadata[["from"]]) || !is.null(metadata[["to"]])

# Whether a filter has kept only a region or some iterations.
is_part <- function(metadata) !is.null(metadata[["region"]]) || !is.null(metadata[["iterations"]])

# Whether it is a trace that was read with detail = "totals".
is_streamed <- function(model) nrow(fact(model, "shares")) > 0

# Gives the sentences `unchecked` and `notes`, and whether what is missing could hide a finding.
# `refusal` is the error that says why there is no efficiency, if there is none.
limits_of <- function(x, model, analysed, account, refusal) {
  notes <- account$remarks
  if (!is.null(refusal)) {
    reason <- c(refusal$reason, conditionMessage(refusal))[1]
    return(list(
      unchecked = paste("Efficiency and all losses.", reason), notes = notes$Message,
      is_incomplete = TRUE
    ))
  }
  is_incomplete <- any(notes$Serious)
  unseen <- NULL
  if (has_states(model)) {
    unseen <- coverage_remarks(analysed$coverage, x, model)$Message
    notes <- rbind(notes, wait_doubts(analysed$coverage, model))
    is_incomplete <- is_incomplete || analysed$coverage$Unmatched.Messages > 0
  }
  list(
    unchecked = unchecked_findings(model, analysed, account, unseen),
    notes = c(notes$Message, role_notes(analysed$roles), reader_remarks(model, "waits")$Message),
    is_incomplete = is_incomplete
  )
}

unchecked_findings <- function(model, analysed, account, unseen_waits) {
  costs <- fact(model, "costs")
  has_threads <- !identical(costs$Thread, costs$Thread[match(costs$Rank, costs$Rank)]) ||
    "idle threads" %in% analysed$account$Category
  as.character(c(
    if (is.na(account$factors$Load.Balance)) "Load imbalance: the file has no useful time by rank.",
    if (has_states(model)) {
      c(unseen_waits, if (!is.null(account$blind)) paste("What a fix would gain:", account$blind))
    } else if (states_waits(model)) {
      paste0("Serialisation, iterations and gains: these need ", a_trace(model), ".")
    } else {
      "Late senders and receivers, who is waited for, and changes over time: these need a trace."
    },
    if (is.null(analysed[["sizes"]])) "Small messages: the file has no message sizes.",
    if (is.na(account$factors$Threads) && has_threads) {
      "The use of threads: there are several to a rank, but no OpenMP regions are recorded."
    }
  ))
}

role_notes <- function(roles) {
  ranks <- split(roles$Rank, roles$Role)
  if (length(ranks) < 2) {
    return(NULL)
  }
  with_duty <- function(duty) roles$Rank[roles$Duty == duty]
  working <- ranks[!vapply(ranks, `[`, 1L, 1) %in% c(with_duty("master"), with_duty("server"))]
  c(
    if (length(with_duty("master")) > 0) {
      paste(ranks_do(with_duty("master"), "hand"), "out work, so its waiting counts as no loss.")
    },
    if (length(with_duty("server")) > 0) {
      paste0(
        ranks_do(with_duty("server"), "run"), " other code and ",
        agree(with_duty("server"), "serves the rest, so its", "serve the rest, so their"),
        " waiting counts as no loss."
      )
    },
    if (length(working) > 1) {
      shown <- vapply(utils::head(working, 4), format_ranks, "")
      paste0(
        "The ranks run different code, so they are compared only within ",
        counted(length(working), "role"), ": ", paste(shown, collapse = "; "),
        if (length(working) > 4) "; ...", "."
      )
    }
  )
}
