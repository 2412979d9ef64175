#' Say why a run was slow
#'
#' Gives the parallel efficiency and the factor that limits it, then the findings by cost, then the
#' checks that the file did not allow.
#'
#' The diagnosis rests on one account. Every second of every thread, from the end of `MPI_Init` to
#' the start of `MPI_Finalize`, is in one category, and no second is in two findings. A cause and
#' the waiting that it spreads are one finding. Shares below are of the number of ranks times the
#' longest rank's time.
#'
#' In a trace, the causes of [prof_causes()] that cost 5% or more are reported by their shape:
#'
#' * `load imbalance`: the same ranks are always slow in a function. If the others wait for
#'   messages, it is called `late sender` or `late receiver`.
#' * `waiting in collectives`, `late sender`, `late receiver`: the slow rank changes over time. If
#'   it changes with nearly every iteration, as jitter does, that must cost 10%. The same names are
#'   given to waits of 10% or more that have no single cause.
#' * `serialisation`: all take as long, but the critical path computes 1.5 times as long as any
#'   rank.
#' * `thread imbalance`, `idle threads`: a function is uneven over a team, or runs on one of its
#'   threads. The 5% are of all threads.
#' * `slowdown`: from some iteration on, all ranks compute at least 1.2 times as long, and that
#'   stands out from how much the iterations vary anyway. A function that joins the loop counts too.
#'
#' The levels of a recursion count as one place. No onset is given from iterations that most ranks
#' count differently.
#'
#' `Gain` comes from a replay, as in [prof_predict()], under the assumption that `Advice` states.
#' Waits that are shorter than the clocks' doubt are blamed on no rank. A rank that everyone talks
#' to, and that computes at most a quarter of what the others do, is a master, whose waiting is no
#' loss.
#'
#' The other findings need no trace:
#'
#' * `load imbalance`: it costs 5% or more, and load balance is under 0.9 or MPI takes 10%. In a
#'   trace, also a load balance under 0.8 within the iterations.
#' * `file I/O`, `polling`, `profiler overhead`: 5% or more, with the waiting that they cause.
#' * `waiting for a device`: 10% or more.
#' * `idle threads`, `thread imbalance`, `thread overhead`: together a tenth of all threads, where
#'   `Threads` is under 0.9.
#' * `small messages`: half or more of the messages, and 1,000 or more per rank, are at most 1 KiB
#'   and cost 5% or more. Each is charged at most a latency of 100 microseconds.
#' * `communication`: transfer, or MPI time that the file cannot split, of 10% or more. Transfer is
#'   only what is left of a call whose dependencies are all known.
#' * `hub`: of 4 or more ranks, one talks to three quarters of the others, has 2.5 times their
#'   median traffic, and spends a fifth of its time on that.
#' * `late start or early finish`: ranks are not yet or no longer running, for 5% or more. A rank
#'   is named if its extra work explains that. This time alone lies outside the account.
#' * `unfinished call`: any MPI call that never ended.
#'
#' A run is called healthy only if nothing is found, its efficiency is 0.8 or more (a master aside),
#' it lasts 20 ms or more, and no evidence is missing that could hide a finding. That says nothing
#' of how fast the computation itself is.
#'
#' @param object A `prof`.
#' @param x The result of `summary()`.
#' @param width The width to wrap the text to.
#' @param ... Not used.
#' @return An object of class `summary.prof` that prints in words. It is a list of
#'   * `findings`: a row for each, costliest first, with `Kind`, `Time` (seconds, summed over
#'     threads), `Where`, `Message` and `Advice`; the cause's `Routine`, `Path` and `Rank` (the
#'     lowest, where there are one or two); `Iteration` (where it sets in); `Gain` (wall-clock
#'     seconds); and `Start`, `End` and `State`, a stretch that shows it and the row of the late
#'     call. What is unknown or not particular is `NA`;
#'   * `account`: `Category` and `Time`;
#'   * `efficiency`: as [prof_efficiency()] gives it, or `NULL`;
#'   * `healthy`, and `verdict`, a sentence;
#'   * `unchecked` and `notes`: what could not be checked, and what qualifies the rest.
#' @seealso `vignette("diagnosis", package = "mpiprof")`
#' @examples
#' diagnosis <- summary(read.prof(prof_example("halo-4-otf2")))
#' diagnosis
#' diagnosis$findings$Time
#' @export
summary.prof <- function(object, ...) {
  within_memory(diagnosis_of(object, model_of(object)))
}

diagnosis_of <- function(x, model) {
  evidence <- gather_evidence(x, model)
  findings <- diagnose(evidence)
  # Whatever waits were not seen lie within the MPI time, which is small if nothing was found.
  has_evidence <- !is.null(evidence$efficiency) && !evidence$is_incomplete
  is_short <- isTRUE(evidence$account$time < thresholds$shortest) && !is.null(evidence$efficiency)
  healthy <- nrow(findings) == 0 && has_evidence && !is_short &&
    working_efficiency(evidence) >= thresholds$healthy
  structure(
    list(
      findings = as_result(findings, model),
      efficiency = if (!is.null(evidence$efficiency)) as_result(evidence$efficiency, model),
      healthy = healthy,
      verdict = paste(c(
        verdict(findings, healthy, has_evidence, is_short, evidence),
        coverage_caveat(x, evidence$efficiency$Time)
      ), collapse = " "),
      unchecked = evidence$unchecked$Message,
      notes = unique(evidence$doubts$Message),
      metadata = model$metadata,
      account = as_result(public_account(evidence$analysed$account), model)
    ),
    class = "summary.prof"
  )
}

# That of the ranks and threads that are meant to compute.
working_efficiency <- function(evidence) {
  efficiency <- min(evidence$efficiency$Parallel, evidence$efficiency$Hybrid, na.rm = TRUE)
  efficiency * evidence$processes / (evidence$processes - length(evidence$master))
}

verdict <- function(findings, healthy, has_evidence, is_short, evidence) {
  count <- paste0(counted(nrow(findings), "finding"), if (nrow(findings) > 1) ", costliest first")
  if (is_short) {
    "The run is too short to judge: start-up and chance weigh more than the program."
  } else if (nrow(findings) > 0) {
    paste0(count, ".")
  } else if (healthy) {
    examined <- if (is.na(evidence$efficiency$Threads)) {
      "MPI; threads, devices and the speed of the computation were not"
    } else {
      "MPI and of threads; the speed of the computation was not"
    }
    paste0("The run looks healthy in its use of ", examined, " examined.")
  } else if (has_evidence) {
    "No single loss is large enough to report, but together they matter."
  } else {
    "Nothing was found, but evidence is missing, so there is no verdict."
  }
}

describe_efficiency <- function(efficiency) {
  if (is.null(efficiency)) {
    return("Parallel efficiency is unknown.")
  }
  opening <- sprintf(
    "Parallel efficiency is %.2f over %s", efficiency$Parallel, format_seconds(efficiency$Time)
  )
  factors <- c(`load balance` = efficiency$Load.Balance, communication = efficiency$Communication)
  if (isTRUE(efficiency$Serialisation >= 0)) {
    factors <- c(
      factors[1], serialisation = efficiency$Serialisation, transfer = efficiency$Transfer
    )
  }
  sorted <- sort(factors)
  split <- if (anyNA(factors)) {
    "."
  } else if (sorted[1] >= thresholds$balance) {
    paste0(" (", toString(sprintf("%s %.2f", names(sorted), sorted)), ").")
  } else {
    others <- join_words(sprintf("%s is %.2f", names(sorted)[-1], sorted[-1]))
    sprintf(", limited by %s (%.2f); %s.", names(sorted)[1], sorted[1], others)
  }
  threads <- if (isTRUE(efficiency$Threads >= 0)) {
    sprintf(
      " The threads' efficiency is %.2f, which makes %.2f in all.", efficiency$Threads,
      efficiency$Hybrid
    )
  }
  paste0(opening, split, threads)
}

# The call that reads the stretch of a streamed trace in which most is lost.
closer_look <- function(metadata) {
  window <- metadata[["closer_look"]]
  if (length(window) == 2) {
    file <- encodeString(metadata$file, quote = "\"")
    c(
      "For a closer look:",
      sprintf("  read.prof(%s, from = %.9g, to = %.9g)", file, window[1], window[2])
    )
  }
}

#' @rdname summary.prof
#' @export
format.summary.prof <- function(x, width = getOption("width"), ...) {
  check_count(width)
  wrap <- function(text, lead = "") {
    indent <- strrep(" ", nchar(lead))
    # A tilde keeps a number and its unit on one line.
    text <- gsub("([0-9]) ([mun]?s|h)\\b", "\\1~\\2", text)
    lines <- unlist(
      lapply(text, strwrap, width = width - nchar(lead), initial = lead, prefix = indent)
    )
    gsub("([0-9])~([mun]?s|h)\\b", "\\1 \\2", lines)
  }
  listed <- function(title, items) if (length(items) > 0) c(title, wrap(items, "- "))
  most_shown <- if (isTRUE(x$efficiency$Time < thresholds$shortest)) 0 else 4
  shown <- take_rows(x$findings, seq_len(min(nrow(x$findings), most_shown)))
  findings <- lapply(seq_len(nrow(shown)), function(i) {
    headline <- paste0(capitalise(shown$Kind[i]), ", ", format_seconds(shown$Time[i]), ": ")
    c(wrap(paste0(headline, shown$Message[i]), paste0(i, ". ")), wrap(shown$Advice[i], "   > "))
  })
  hidden <- x$findings$Kind[seq_len(nrow(x$findings)) > most_shown]
  c(
    wrap(c(describe_title(x$metadata), describe_filter(x$metadata))),
    wrap(paste(describe_efficiency(x$efficiency), x$verdict)),
    unlist(findings),
    if (length(hidden) > 0) wrap(paste0("Not shown, but in $findings: ", toString(hidden), ".")),
    listed("Not checked:", x$unchecked),
    listed("Notes:", x$notes),
    closer_look(x$metadata)
  )
}

#' @rdname summary.prof
#' @export
print.summary.prof <- function(x, ...) {
  writeLines(format(x, ...))
  invisible(x)
}
