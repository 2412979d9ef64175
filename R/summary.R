#' Say why a run was slow
#'
#' Gives the parallel efficiency and the factor that limits it, then the findings by cost, then the
#' checks that the file did not allow. A run is called healthy only if nothing is found, its
#' parallel efficiency is 0.8 or more, and no evidence is missing that could hide a finding.
#'
#' The kinds of finding and their evidence follow. Shares are of the run's total time: the number of
#' ranks times the longest rank's time.
#'
#' * `load imbalance`: load balance under 0.9, costing 5% or more. The waits that it causes are
#'   part of this finding; if they are mostly late senders or late receivers, it takes that name.
#' * `serialisation`: the critical path computes 1.5 times as long as the busiest rank, costing 5%
#'   or more, and the waits are mostly point-to-point.
#' * `late sender`, `late receiver`, `waiting in collectives`: waits that neither of the above
#'   explains, 5% or more.
#' * `small messages`: half or more of the messages, and 1,000 or more per rank, are at most 1 KiB
#'   and cost 5% or more.
#' * `communication`: MPI time that nothing above explains, 10% or more.
#' * `hub`: of 4 or more ranks, one talks to three quarters of the others and has 2.5 times their
#'   median traffic, costing 5% of one rank's time. Its cost can overlap that of other findings.
#' * `profiler overhead`: the profiler's own states outside MPI, 5% or more.
#' * `late start or early finish`: time in which some ranks are not yet or no longer running, and
#'   that nothing above explains, 5% or more.
#' * `unfinished call`: any MPI call that never ended.
#'
#' @param object A `prof`.
#' @param x The result of `summary()`.
#' @param width The width to wrap the text to.
#' @param ... Not used.
#' @return An object of class `summary.prof` that prints in words. It is a list of
#'   * `findings`: a row for each, costliest first, with `Kind`, `Time` (seconds, summed over
#'     ranks), `Where`, `Message` and `Advice`;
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
  model <- model_of(object)
  evidence <- gather_evidence(object, model)
  findings <- diagnose(evidence)
  # Whatever waits were not seen lie within the MPI time, which is small if nothing was found.
  has_evidence <- !is.null(evidence$efficiency) && !evidence$is_incomplete
  healthy <- nrow(findings) == 0 && has_evidence &&
    evidence$efficiency$Parallel >= thresholds$healthy
  structure(
    list(
      findings = as_result(findings, model),
      efficiency = if (!is.null(evidence$efficiency)) as_result(evidence$efficiency, model),
      healthy = healthy,
      verdict = verdict(findings, healthy, has_evidence),
      unchecked = evidence$unchecked$Message,
      notes = unique(evidence$doubts$Message),
      metadata = model$metadata
    ),
    class = "summary.prof"
  )
}

verdict <- function(findings, healthy, has_evidence) {
  if (nrow(findings) > 0) {
    paste0(counted(nrow(findings), "finding"), if (nrow(findings) > 1) ", costliest first", ".")
  } else if (healthy) {
    "The run looks healthy: no loss is large enough to report."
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
  if (anyNA(factors)) {
    return(paste0(opening, "."))
  }
  factors <- sort(factors)
  values <- sprintf("%s %.2f", names(factors), factors)
  if (factors[1] >= thresholds$balance) {
    return(paste0(opening, " (", toString(values), ")."))
  }
  sprintf(
    "%s, limited by %s (%.2f); %s is %.2f.", opening, names(factors)[1], factors[1],
    names(factors)[2], factors[2]
  )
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
  most_shown <- 4
  shown <- take_rows(x$findings, seq_len(min(nrow(x$findings), most_shown)))
  findings <- lapply(seq_len(nrow(shown)), function(i) {
    headline <- paste0(capitalise(shown$Kind[i]), ", ", format_seconds(shown$Time[i]), ": ")
    c(wrap(paste0(headline, shown$Message[i]), paste0(i, ". ")), wrap(shown$Advice[i], "   > "))
  })
  hidden <- x$findings$Kind[-seq_len(most_shown)]
  c(
    wrap(c(describe_title(x$metadata), describe_filter(x$metadata))),
    wrap(paste(describe_efficiency(x$efficiency), x$verdict)),
    unlist(findings),
    if (length(hidden) > 0) wrap(paste0("Also in $findings: ", toString(hidden), ".")),
    listed("Not checked:", x$unchecked),
    listed("Notes:", x$notes)
  )
}

#' @rdname summary.prof
#' @export
print.summary.prof <- function(x, ...) {
  writeLines(format(x, ...))
  invisible(x)
}
