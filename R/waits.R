#' Wait states and the critical path
#'
#' The waits follow Scalasca's definitions. Each starts with its call and ends inside it.
#'
#' | `Kind` | who waits | until |
#' |---|---|---|
#' | `late sender` | the call that completes a receive | the send's call starts |
#' | `late receiver` | the call that completes a send | the receive is posted |
#' | `wait at barrier` | each member of `MPI_Barrier` | the last one enters |
#' | `wait at NxN` | each member of Allreduce, Alltoall, Allgather(v), Reduce_scatter | the same |
#' | `late broadcast` | the non-roots of Bcast and Scatter(v) | the root enters |
#' | `early reduce` | the root of Reduce and Gather(v) | the last member enters |
#'
#' A call that completes several requests is charged its longest wait once, and a late sender goes
#' before a late receiver. `MPI_Test` and its kin, probes and non-blocking collectives never wait.
#'
#' The critical path is the chain of activity that fixes the run time. It is found backwards from
#' the last rank to finish, moving at the end of each wait to the rank that was waited for.
#'
#' What a trace cannot tell is left out with a warning: CLOG and SLOG name no communicator for a
#' collective, and CLOG2 no root. A warning also says by how much messages arrive before they were
#' sent, since the clocks, and so the waits, are off by at least that much.
#'
#' @param x A `prof` of a trace, with all of its ranks. The path refuses a time window that ends
#'   inside an MPI call.
#' @return `prof_waits()`: a row for each wait, by rank and start, with `Kind`, `Rank`, `Thread`,
#'   `Routine`, `Caller` (the enclosing state), `Start`, `Time`, `Cause` (the rank waited for) and
#'   `State` (the call's row in `x`).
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
  model <- model_of(x)
  need_wait_evidence(model, "wait states")
  analysed <- analyse(x, model, "waits")
  waits <- analysed$waits
  state <- waits$State
  table <- new_table(
    Kind = waits$Kind, Rank = x$Rank[state], Thread = x$Thread[state], Routine = x$Routine[state],
    Caller = x$Routine[x$Parent[state]], Start = x$Start[state], Time = waits$Time,
    Cause = waits$Cause, State = state
  )
  as_result(table, model, wait_remarks(analysed$gaps, x, model))
}

#' @rdname prof_waits
#' @export
prof_critical_path <- function(x) {
  model <- model_of(x)
  need_wait_evidence(model, "the critical path")
  if (clipped_calls(x, model) > 0) {
    abort_mpiprof(c(
      "The critical path is found backwards, but the window ends inside MPI calls that may wait",
      "for something after it. Find the path of the whole run, then subset the result."
    ), "missing")
  }
  analysed <- analyse(x, model, "critical_path")
  notes <- wait_remarks(analysed$gaps, x, model)
  if (any(gap_remarks(analysed$gaps, x, model)$Serious)) {
    notes <- rbind(notes, remarks("The path stays on a rank through any wait that is not seen."))
  }
  as_result(analysed$path, model, rbind(notes, reader_remarks(model, "span")))
}

need_wait_evidence <- function(model, what) {
  need_trace(model, what)
  need_all_ranks(model, what)
  need_mpi_calls(any(fact(model, "spans", "Calls.MPI")), model)
}

# MPI calls that the window's end cut off.
clipped_calls <- function(x, model) {
  to <- fact(model, "window", "To")
  if (length(to) == 0) 0 else sum(x$End == to & x$Group == "MPI", na.rm = TRUE)
}

# The waits that could not be looked for.
gap_remarks <- function(gaps, x, model) {
  gap <- function(count, noun, text, serious = TRUE) {
    if (nrow(fact(model, "window")) > 0) {
      text <- sub("(: .*)\\.$", "\\1, or the other side is outside the time window.", text)
    }
    remarks(if (count > 0) sprintf(text, counted(count, noun)), serious)
  }
  rbind(
    gap(clipped_calls(x, model), "call", "Waits in %s that the time window's end cuts off."),
    gap(gaps$Unmatched.Messages, "message", "Waits for %s: no matching receive or send is logged."),
    gap(gaps$Unplaced.Receives, "message", "Waits for %s: the receive is in no logged MPI call."),
    gap(
      gaps$Unmatched.Collectives, "collective call",
      "Waits in %s: the communicator is not logged, or not all members were found."
    ),
    gap(gaps$Rootless.Collectives, "collective call", "Waits in %s: the root is not logged."),
    gap(
      gaps$Unlinked.Requests, "message",
      "Late receivers of %s: where the request was posted or completed is not logged.", FALSE
    )
  )
}

# What makes the waits that were found less sure.
wait_doubts <- function(gaps, model) {
  peers <- reader_remarks(model, "peers")
  rbind(
    remarks(if (gaps$Backward.Messages > 0) {
      paste0(
        "The clocks disagree: ", counted(gaps$Backward.Messages, "message"), " arrived up to ",
        format_seconds(gaps$Most.Backward),
        " before being sent, so each wait may be off by as much."
      )
    }),
    take_rows(peers, peers$Serious)
  )
}

wait_remarks <- function(gaps, x, model) {
  unchecked <- gap_remarks(gaps, x, model)
  unchecked$Message <- sub("^(.)", "Left out: \\L\\1", unchecked$Message, perl = TRUE)
  rbind(unchecked, wait_doubts(gaps, model), damage_remark(model))
}
