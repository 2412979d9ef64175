# The thresholds are documented in ?summary.prof and ?prof_predict.
thresholds <- list(
  healthy = 0.8, balance = 0.9, cost = 0.05, scattered = 0.1, path_length = 1.5, shortest = 0.02,
  small_bytes = 1024, small_per_rank = 1000, latency = 1e-4, bandwidth = 1e8,
  blind = 0.02, blind_in_mpi = 0.1
)

finding <- function(kind = character(), time = numeric(), where = character(),
                    message = character(), advice = character(), place = NULL, ranks = NULL,
                    iteration = NA_integer_, gain = NA_real_, moment = NULL) {
  known <- function(value, missing) c(value, missing)[1]
  new_table(
    Kind = kind, Time = time, Where = where, Message = paste(message, collapse = " "),
    Advice = paste(advice, collapse = " "),
    Routine = known(place$Routine, NA_character_), Path = known(place$Path, NA_character_),
    Rank = known(if (length(ranks) <= 2) sort(ranks), NA_integer_),
    Iteration = iteration, Gain = gain,
    Start = known(moment$Start, NA_real_), End = known(moment$End, NA_real_),
    State = known(moment$State, NA_integer_)
  )
}

# Each finder takes its seconds out of `left`, the account's losses, so that none counts twice.
diagnose <- function(evidence) {
  findings <- rbind(finding(), find_unfinished(evidence$unfinished))
  if (!is.null(evidence$efficiency)) {
    left <- new_remainder(evidence)
    finders <- list(
      find_culprits, find_overhead, find_io, find_device_waits, find_polling, find_imbalance,
      find_hub, find_small_messages, find_transfer, find_thread_losses, find_waits, find_unsplit
    )
    for (finder in finders) findings <- rbind(findings, finder(evidence, left))
    findings <- with_absence(findings, evidence)
  }
  take_rows(findings, order(-findings$Time))
}

is_costly <- function(time, evidence, share = thresholds$cost) {
  isTRUE(time >= share * evidence$total)
}

find_unfinished <- function(calls) {
  if (NROW(calls) == 0) {
    return(NULL)
  }
  has_routines <- !anyNA(calls$Routine)
  routines <- if (has_routines) join_words(utils::head(unique(calls$Routine), 3)) else "An MPI call"
  ranks <- format_ranks(calls$Rank)
  finding(
    "unfinished call", sum(calls$Time), paste0(ranks, ", ", routines),
    paste0(routines, " never ended on ", ranks, ". The run may have hung or crashed there."),
    "Look for a deadlock, or in the job's log for a rank that died.",
    place = if (has_routines) calls, ranks = unique(calls$Rank)
  )
}
