# Everything that the findings draw on. What the file lacks is NULL, with a line in `unchecked`.
gather_evidence <- function(x, model) {
  analysed <- analyse(x, model, c("diagnosis", "rank_times", "traffic"))
  account <- time_account(x, model, analysed)
  evidence <- list(
    account = account, unfinished = unfinished_calls(x, model), doubts = account$remarks,
    is_incomplete = any(account$remarks$Serious)
  )
  efficiency <- tryCatch(efficiency_of(account, model), mpiprof_error_missing = identity)
  if (inherits(efficiency, "condition")) {
    reason <- sub(subject_of(model), "The file", conditionMessage(efficiency), fixed = TRUE)
    return(c(evidence, list(unchecked = remarks(paste("Efficiency and all losses.", reason)))))
  }

  if_recorded <- function(expr) tryCatch(expr, mpiprof_error_missing = function(error) NULL)
  evidence <- c(evidence, list(
    efficiency = efficiency, processes = rank_count(x, model),
    routines = account$mpi_routines,
    waits = if (is_trace(x)) analysed$wait_totals else sync_waits(analysed$wait_totals),
    path = analysed$path_totals,
    matrix = if_recorded(traffic_matrix(model, analysed)),
    sizes = if_recorded(size_bins(model, analysed))
  ))
  evidence$total <- evidence$processes * account$time
  gaps <- if (is_trace(x)) gap_remarks(analysed$gaps, x, model)
  evidence$unchecked <- unchecked_findings(evidence, gaps)
  evidence$sees_all_waits <- is_trace(x) && !any(gaps$Serious)
  if (is_trace(x)) {
    evidence$doubts <- rbind(evidence$doubts, wait_doubts(analysed$gaps, model))
    evidence$is_incomplete <- evidence$is_incomplete || analysed$gaps$Unmatched.Messages > 0
  }
  peers <- reader_remarks(model, "peers")
  if (any(peers$Serious)) evidence$matrix <- NULL
  evidence
}

unchecked_findings <- function(evidence, gaps) {
  lacks <- function(is_lacking, text) remarks(if (is_lacking) text)
  rbind(
    lacks(
      is.na(evidence$efficiency$Load.Balance),
      "Load imbalance: the file has no useful time by rank."
    ),
    if (is.null(gaps)) {
      remarks(
        "Late senders and receivers, who is waited for, and serialisation: these need a trace."
      )
    } else {
      gaps
    },
    lacks(is.null(evidence$sizes), "Small messages: the file has no message sizes."),
    lacks(is.null(evidence$matrix), "A rank that everyone talks to: the file has no peers.")
  )
}

# fpMPI and TAU measure the wait in collectives with a barrier of their own.
sync_waits <- function(waits) {
  waits$Routine[!startsWith(waits$Routine, "MPI_")] <- "collectives"
  waits
}

# Rank, Routine and Time of the MPI calls that never ended.
unfinished_calls <- function(x, model) {
  if (!is_trace(x) || !anyNA(x$End)) {
    return(NULL)
  }
  calls <- take_rows(x, is.na(x$End) & x$Group == "MPI")
  spans <- take_rows(fact(model, "spans"), match(calls$Rank, fact(model, "spans", "Rank")))
  calls$Time <- pmax(spans$End - pmax(calls$Start, spans$Begin, na.rm = TRUE), 0, na.rm = TRUE)
  calls[c("Rank", "Routine", "Time")]
}
