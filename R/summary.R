#' Say why a run was slow
#'
#' Gives a verdict, the parallel efficiency, and the findings with the most rewarding fix first. It
#' also lists what the file did not allow it to check.
#'
#' # How a finding is decided
#'
#' A finding is a change to the program that makes the run shorter. Rules propose such changes, for
#' example to cut a function on one rank down to what the others take. A trace is then replayed
#' with each change, as in [prof_predict()]. The change that gains most becomes a finding. The rules
#' then look again at the changed run, until nothing gains enough. A fault that an earlier one hides
#' has no `Gain` of its own, and its `Advice` says what fixing it would gain afterwards.
#'
#' A profile cannot be replayed, and neither can totals or a farm that deals its tasks out as
#' workers fall idle. A bound decides there, and `Gain` is `NA`. Losses for which no fix was found
#' come last.
#'
#' Ranks are compared only with those that run the same code. A master or an I/O server with time
#' to spare is no loss.
#'
#' | `Kind` | what was found |
#' |---|---|
#' | `load imbalance` | Some ranks compute more, or a host is slow. |
#' | `late sender`, `late receiver` | The same, where the others wait for messages. |
#' | `waiting in collectives` | The late rank changes, or no single cause stands out. |
#' | `late start or early finish` | Some ranks are not running while others are. |
#' | `start-up` | `MPI_Init` is slow, or the work before the main loop is uneven. |
#' | `slowdown` | From some iteration on, all ranks compute longer. |
#' | `serialisation` | The ranks take turns. |
#' | `thread imbalance`, `idle threads` | A loop is uneven, or work runs on one thread. |
#' | `thread overhead` | OpenMP's runtime takes long. |
#' | `file I/O`, `polling`, `waiting for a device` | Much time goes there. |
#' | `profiler overhead` | The measurement itself takes long. |
#' | `stalls` | A few MPI calls take far longer than their like. |
#' | `small messages`, `hub` | Many small messages, or all to and from one rank. |
#' | `communication` | Other transfer, or MPI time that the file cannot split. |
#' | `shared cores` | Ranks compete for a core. Only [prof_record()] can tell. |
#' | `slow cores` | The machine is slow at times or in places. Only [prof_record()] can tell. |
#' | `blocked` | Ranks sleep or wait for the system. Only [prof_record()] can tell. |
#' | `unfinished call`, `deadlock` | An MPI call never ended. |
#'
#' A run is called healthy only if nothing is found, its efficiency is acceptable, and no evidence
#' is missing that could hide a finding. That says nothing of how fast the computation itself is.
#'
#' # Thresholds
#'
#' `r threshold_help()`
#'
#' @param object A `prof`.
#' @param x The result of `summary()`.
#' @param width The width to wrap the text to.
#' @param ... Not used.
#' @return An object of class `summary.prof` that prints in words. It is a list of
#'   * `verdict`: the result in one sentence;
#'   * `healthy`: `TRUE` or `FALSE`;
#'   * `findings`: a data frame with the columns below;
#'   * `account`: every second of every thread, by `Category`;
#'   * `efficiency`: as [prof_efficiency()] gives it, or `NULL`;
#'   * `unchecked` and `notes`: what could not be checked, and what qualifies the rest.
#'
#' | column | meaning; `NA` where unknown or not particular |
#' |---|---|
#' | `Kind`, `Where`, `Message`, `Advice` | The finding in words. |
#' | `Time` | The seconds that are lost, summed over the threads. |
#' | `Routine`, `Path` | The function that causes it, and its main call path. |
#' | `Ranks`, `Rank` | The ranks to blame, as in `"0-2,5"`, and the lowest of one or two. |
#' | `Host` | The hosts that are suspect. |
#' | `Phase` | Such as `"start-up"` or `"main loop"`. |
#' | `Pattern` | `"constant"`, `"onset"`, `"growing"`, `"periodic"` or `"moving"`. |
#' | `Iteration` | Where it sets in. |
#' | `Fix` | `"remove"` the excess, `"balance"` it, or have an ideal `"network"`. |
#' | `Gain` | The wall-clock seconds that this fix would save. |
#' | `Gain.Low`, `Gain.High` | Its range, where clocks or samples make it uncertain. |
#' | `Start`, `End`, `State` | A stretch of the trace that shows it, and the row of the late call. |
#' @seealso `vignette("diagnosis", package = "mpiprof")`
#' @examples
#' diagnosis <- summary(read.prof(prof_example("halo-4-otf2")))
#' diagnosis
#' diagnosis$findings[c("Kind", "Routine", "Ranks", "Gain")]
#' @export
summary.prof <- function(object, ...) {
  within_memory(diagnosis_of(object, model_of(object)))
}

thresholds <- function() {
  rlang::env_cache(
    cache, "thresholds", native(.Call(wrap__diagnosis_thresholds, native_settings()))
  )
}

threshold <- function(name) thresholds()$Value[[match(name, thresholds()$Name)]]

# The help page shows this Markdown.
threshold_help <- function() {
  table <- thresholds()
  values <- vapply(table$Value, format, "", scientific = 2)
  rows <- paste("|", chartr("_", " ", table$Name), "|", values, table$Unit, "|", table$Reason, "|")
  paste(c("| threshold | value | reason |", "|---|---|---|", rows), collapse = "\n")
}

summary_analyses <- function(model) {
  c("diagnosis", efficiency_analyses, "account", "traffic", if (has_states(model)) "coverage")
}

diagnosis_of <- function(x, model) {
  analysed <- analyse(x, model, summary_analyses(model))
  account <- time_account(x, model, analysed)
  efficiency <- tryCatch(efficiency_of(account, model), mpiprof_error_missing = identity)
  refusal <- if (inherits(efficiency, "condition")) efficiency
  limits <- limits_of(x, model, analysed, account, refusal)
  run <- list(
    model = model, analysed = analysed, time = account$time, is_bound = is_upper_bound(account),
    is_doubtful = any(account$remarks$Serious), ranks = analysed$judgement$Ranks
  )
  # Without times to weigh them against, only calls that never ended are findings.
  rows <- which(is.null(refusal) | analysed$findings$Rule %in% hang_rules)
  texts <- lapply(rows, word_finding, run)
  is_note <- analysed$findings$Is.Note[rows]
  own_notes <- vapply(texts[is_note], function(text) text$message, "")
  texts <- texts[!is_note]
  is_judged <- is.null(refusal) && !limits$is_incomplete
  healthy <- is_judged && analysed$judgement$Healthy
  efficiency <- if (is.null(refusal)) as_result(efficiency, model)
  structure(
    list(
      findings = as_result(finding_table(texts), model), efficiency = efficiency, healthy = healthy,
      verdict = verdict(texts, healthy, is_judged, efficiency, run),
      unchecked = limits$unchecked,
      notes = unique(c(coverage_caveat(x, efficiency$Time), own_notes, limits$notes)),
      metadata = model$metadata, account = as_result(public_account(analysed$account), model)
    ),
    class = "summary.prof", qualifier = efficiency_qualifier(run),
    is_short = is.null(refusal) && analysed$judgement$Short
  )
}

# A row for each category, and for waiting one for each kind.
public_account <- function(shares) {
  category <- ifelse(is.na(shares$Kind), shares$Category, paste0("waiting: ", shares$Kind))
  new_table(Category = as.character(category), Time = shares$Time)
}

verdict <- function(texts, healthy, is_judged, efficiency, run) {
  subject <- if (is_part(run$model$metadata)) "This part of the run" else "The run"
  if (length(texts) > 0 && texts[[1]]$row$Rule %in% hang_rules) {
    return(paste0(subject, " did not finish: ", texts[[1]]$headline, "."))
  }
  if (is.null(efficiency)) {
    return("The file does not have enough to judge the run by.")
  }
  opening <- paste(subject, "took", format_seconds(efficiency$Time))
  paste0(opening, if (run$analysed$judgement$Short) {
    ", which is too short to judge: start-up and chance weigh more than the program."
  } else if (length(texts) > 0) {
    first <- texts[[1]]
    promise <- if (!is.na(first$row$Gain)) {
      gain <- verdict_gain(first$row, efficiency$Time)
      paste0("; ", uncapitalise(first$assumption), " it would be ", gain, " shorter")
    }
    lead <- if (first$row$Rule %in% causeless_rules) ", and " else ", and its main loss is that "
    paste0(lead, first$headline, promise, ".")
  } else if (healthy) {
    examined <- if (is.na(efficiency$Threads)) {
      "MPI; threads, devices and the speed of the computation were not"
    } else {
      "MPI and of threads; the speed of the computation was not"
    }
    paste0(" and looks healthy in its use of ", examined, " examined.")
  } else if (is_judged) {
    ", and no single loss is large enough to report, though together they matter."
  } else {
    ", and nothing was found, but evidence is missing that could hide a loss."
  })
}

# The verdict is read alone, so it gives the range of a gain that may be off by half or more.
verdict_gain <- function(f, time) {
  if (isTRUE(f$Gain.High - f$Gain.Low > f$Gain)) {
    return(paste(format_seconds(f$Gain.Low), "to", format_seconds(f$Gain.High)))
  }
  paste0(format_seconds(f$Gain), " (", format_percent(f$Gain / time), ")")
}

uncapitalise <- function(text) paste0(tolower(substr(text, 1, 1)), substring(text, 2))

# What goes before a figure that is not exact.
efficiency_qualifier <- function(run) {
  if (run$is_bound) "at most " else if (run$is_doubtful) "about " else ""
}

describe_efficiency <- function(diagnosis) {
  efficiency <- diagnosis$efficiency
  if (is.null(efficiency)) {
    return("Parallel efficiency is unknown.")
  }
  figure <- function(value) paste0(attr(diagnosis, "qualifier"), sprintf("%.2f", value))
  factors <- c(`load balance` = efficiency$Load.Balance, communication = efficiency$Communication)
  if (isTRUE(efficiency$Serialisation >= 0)) {
    io <- c(`file I/O` = efficiency$IO)
    factors <- c(
      factors[1], serialisation = efficiency$Serialisation, transfer = efficiency$Transfer,
      io[io < 0.995]
    )
  }
  sorted <- sort(factors)
  split <- if (anyNA(factors)) {
    "."
  } else if (sorted[1] >= threshold("nearly_all")) {
    paste0(" (", toString(paste(names(sorted), figure(sorted))), ").")
  } else {
    others <- join_words(paste(names(sorted)[-1], "is", figure(sorted[-1])))
    sprintf(", limited by %s (%s); %s.", names(sorted)[1], figure(sorted[1]), others)
  }
  threads <- if (isTRUE(efficiency$Threads >= 0)) {
    sprintf(
      " The threads' efficiency is %.2f, which makes %s in all.", efficiency$Threads,
      figure(efficiency$Hybrid)
    )
  }
  paste0("Parallel efficiency is ", figure(efficiency$Parallel), split, threads)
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
  most_shown <- if (isTRUE(attr(x, "is_short"))) 0 else 4
  shown <- take_rows(x$findings, seq_len(min(nrow(x$findings), most_shown)))
  findings <- lapply(seq_len(nrow(shown)), function(i) {
    headline <- paste0(capitalise(shown$Kind[i]), ", ", format_seconds(shown$Time[i]), ": ")
    c(wrap(paste0(headline, shown$Message[i]), paste0(i, ". ")), wrap(shown$Advice[i], "   > "))
  })
  hidden <- x$findings$Kind[seq_len(nrow(x$findings)) > most_shown]
  c(
    wrap(c(describe_title(x$metadata), describe_filter(x$metadata))),
    wrap(paste(x$verdict, describe_efficiency(x))),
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
