#' Wait states and the critical path
#'
#' Each wait starts with its call and ends inside it. The first six kinds are Scalasca's.
#'
#' | `Kind` | who waits | until |
#' |---|---|---|
#' | `late sender` | the call that completes a receive, or probes for it | the send's call starts |
#' | `late receiver` | the call that completes a send, if it was held | the receive is posted |
#' | `wait at barrier` | each member of `MPI_Barrier` | the last one enters |
#' | `wait at NxN` | each member of Allreduce, Alltoall, Allgather, Reduce_scatter | the same |
#' | `late broadcast` | the non-roots of Bcast and Scatter(v) | the root enters |
#' | `early reduce` | the root of Reduce and Gather(v) | the last member enters |
#' | `early scan` | each member of Scan and Exscan | the last of those before it enters |
#' | `late member` | any other member of those three, if it was held | another member enters |
#' | `late partner` | an end of a message, if it was held | the other end waits for it |
#' | `wait for neighbours` | each member of a neighbour collective | the last one enters |
#' | `wait at fence` | each member of `MPI_Win_fence` | the same |
#' | `wait at creation` | each member of a call that makes a communicator or window | the same |
#' | `wait at collective I/O` | each member of a collective file access | the same |
#' | `late post` | an origin of one-sided access | the target calls `MPI_Win_post` |
#' | `early wait` | `MPI_Win_wait` | the last origin calls `MPI_Win_complete` |
#' | `lock contention` | a call in a window's lock epoch | the previous holder unlocks |
#' | `wait at thread barrier` | each thread at an OpenMP barrier | the last one enters |
#' | `idle thread` | an OpenMP worker, from its last parallel region | the next one starts |
#'
#' * MPI leaves it to the library whether a send, or a member of a rooted collective, waits. Such a
#'   call was *held* if its partner arrived while it ran. No size is assumed to be sent at once.
#' * A call that completes several requests is charged its longest wait once, and a late sender goes
#'   before a late receiver.
#' * A non-blocking collective waits in the call that completes it, until the last member starts it.
#' * Alltoallv and Alltoallw (`wait at NxN`), neighbour collectives, fences, creation and I/O need
#'   not hold everybody up. They count only if nobody left before the last had entered.
#' * A loop of `MPI_Test` or `MPI_Iprobe` that enters no other function waits from its first poll.
#'   Inside a recorded function, the time between the polls is assumed to be waiting too. Elsewhere
#'   only the polls count, and a pause of over a millisecond ends the loop.
#' * Collectives for which the tracer writes no record are taken to be on all ranks, if every rank
#'   makes as many and in 9 of 10 nobody finishes before the last has begun.
#'
#' The critical path is the chain of activity that fixes the run time. It is found backwards from
#' the last rank to finish, moving at the end of each wait to the rank that was waited for.
#'
#' What a trace cannot tell is left out with a warning: CLOG and SLOG name no communicator for a
#' collective, and CLOG2 no root. A warning also says by how much messages arrive before they were
#' sent, since the clocks, and so the waits, are off by at least that much.
#'
#' @param x A `prof` of a trace, with all of its ranks. The path refuses a time window that ends
#'   inside an MPI call. `prof_waits()` also takes a trace that was read with `detail = "totals"`,
#'   and a profile that states waits, such as Scalasca's.
#' @return `prof_waits()`: a row for each wait, by rank and start, with `Kind`, `Rank`, `Thread`,
#'   `Routine`, `Caller` (the enclosing state), `Start`, `Time`, `Cause` (the rank waited for),
#'   `State` (the call's row in `x`), `Path` and `Cause.State` (the row of the call waited for).
#'   From totals or a profile, a row for each kind, call path and thread, with no start or cause.
#'
#'   `prof_critical_path()`: a row for each stretch of the path, in time order and without gaps,
#'   with `Rank`, `Routine` (`NA` outside any state), `Start`, `End` and `Thread`.
#' @examples
#' x <- read.prof(prof_example("latesender-4-otf2"))
#' aggregate(Time ~ Kind + Rank + Cause, prof_waits(x), sum)
#'
#' path <- prof_critical_path(read.prof(prof_example("relay-4-otf2")))
#' tapply(path$End - path$Start, path$Rank, sum)
#' @export
prof_waits <- function(x) {
  x <- as_run(x)
  model <- model_of(x)
  if (!has_states(model) && states_waits(model)) {
    need_mpi_calls(
      !all(is.na(fact(model, "ranks", "MPI.Time"))) || is.null(fact(model, "ranks")), model
    )
    notes <- rbind(reader_remarks(model, "waits"), damage_remark(model))
    return(as_result(analyse(x, model, "waits")$waits, model, notes))
  }
  need_wait_evidence(model, "wait states")
  analysed <- analyse(x, model, c("waits", "coverage"))
  as_result(analysed$waits, model, wait_remarks(analysed$coverage, x, model))
}

# Whether a profile comes from an analysis of the waits. One that merely times a barrier of its own
# before each collective does not.
states_waits <- function(model) {
  any(fact(model, "traits", "Waits"), na.rm = TRUE) || nrow(fact(model, "shares")) > 0
}

#' @rdname prof_waits
#' @export
prof_critical_path <- function(x) {
  x <- as_run(x)
  model <- model_of(x)
  need_wait_evidence(model, "the critical path")
  if (clipped_calls(x, model) > 0) {
    abort_mpiprof(c(
      "The critical path is found backwards, but the window ends inside MPI calls that may wait",
      "for something after it. Find the path of the whole run, then subset the result."
    ), "missing")
  }
  analysed <- analyse(x, model, c("critical_path", "coverage"))
  notes <- wait_remarks(analysed$coverage, x, model)
  if (any(coverage_remarks(analysed$coverage, x, model)$Serious)) {
    notes <- rbind(notes, remarks("The path stays on a rank through any wait that is not seen."))
  }
  as_result(analysed$path, model, rbind(notes, reader_remarks(model, "span")))
}

need_wait_evidence <- function(model, what) {
  need_trace(model, paste("the events from which to work out", what))
  need_all_ranks(model, what)
  need_mpi_calls(any(fact(model, "spans", "Calls.MPI")), model)
}

# MPI calls that the window's end cut off.
clipped_calls <- function(x, model) {
  to <- fact(model, "window", "To")
  if (length(to) == 0) 0 else sum(x$End == to & x$Group == "MPI", na.rm = TRUE)
}

# The waits that could not be looked for.
coverage_remarks <- function(coverage, x, model) {
  gap <- function(count, noun, text, serious = TRUE) {
    if (nrow(fact(model, "window")) > 0) {
      text <- sub("(: .*)\\.$", "\\1, or the other side is outside the time window.", text)
    }
    remarks(if (count > 0) sprintf(text, counted(count, noun)), serious)
  }
  rbind(
    gap(clipped_calls(x, model), "call", "Waits in %s that the time window's end cuts off."),
    gap(
      coverage$Unmatched.Messages, "message", "Waits for %s: no matching receive or send is logged."
    ),
    gap(
      coverage$Unplaced.Receives, "message", "Waits for %s: the receive is in no logged MPI call."
    ),
    gap(
      coverage$Unmatched.Collectives, "collective call",
      "Waits in %s: the communicator is not logged, or not all members were found."
    ),
    gap(coverage$Rootless.Collectives, "collective call", "Waits in %s: the root is not logged."),
    gap(
      coverage$Unlinked.Requests, "message",
      "Late receivers of %s: where the request was posted or completed is not logged.", FALSE
    ),
    gap(
      coverage$Loose.Collectives, "collective call",
      "Waits in %s: who needed whom is not logged.", FALSE
    )
  )
}

# What makes the waits that were found less sure.
wait_doubts <- function(coverage, model) {
  peers <- reader_remarks(model, "peers")
  rbind(
    remarks(clock_disagreement(coverage, model)),
    take_rows(peers, peers$Serious),
    remarks(c(
      if (coverage$Spans.Polls) "The time between the polls of a loop is assumed to be waiting.",
      if (coverage$Assumed.Collectives > 0 && nrow(fact(model, "spans")) > 1) {
        calls <- counted(coverage$Assumed.Collectives, "collective call")
        paste("No communicator is logged for", calls, "that all ranks are assumed to share.")
      }
    ), FALSE)
  )
}

clock_disagreement <- function(coverage, model) {
  if (coverage$Backward.Messages + coverage$Backward.Collectives == 0) {
    return(NULL)
  }
  most <- paste("up to", format_seconds(coverage$Most.Backward))
  what <- if (coverage$Backward.Collectives == 0) {
    paste(counted(coverage$Backward.Messages, "message"), "arrived", most, "before being sent")
  } else {
    calls <- counted(coverage$Backward.Collectives, "collective operation")
    messages <- if (coverage$Backward.Messages > 0) counted(coverage$Backward.Messages, "message")
    paste(paste(c(messages, calls), collapse = " and "), "ended", most, "too early")
  }
  paste0(
    "The clocks disagree: ", what, ", so each wait may be off by as much.",
    if (nrow(fact(model, "clocks")) == 0) " read.prof() aligns them, with `align = TRUE`."
  )
}

wait_remarks <- function(coverage, x, model) {
  unchecked <- coverage_remarks(coverage, x, model)
  unchecked$Message <- sub("^(.)", "Left out: \\L\\1", unchecked$Message, perl = TRUE)
  rbind(unchecked, wait_doubts(coverage, model), damage_remark(model))
}
