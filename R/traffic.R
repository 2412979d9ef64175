#' Point-to-point traffic by pair and by size
#'
#' Both count what was sent, whether or not a receive was logged for it. After [prof_filter()] they
#' count what was sent inside the window, and the sizes only what the kept ranks sent.
#'
#' The matrix comes from traces, from fpMPI's data volume (bytes only) and from TAU with
#' `TAU_COMM_MATRIX=1`. It warns where a format's peers are doubtful.
#'
#' Sizes come from traces, from fpMPI's bins and from mpiP's mean for each call site and rank. In
#' that last case `attr(result, "Metadata")$sizes` is `"means"` and a warning says so. fpMPI only
#' bounds the count in a bin: it is at least `Messages` and at most `Messages.Max`.
#'
#' @param x A `prof`, or the path of a run.
#' @return `prof_matrix()`: a row for each pair that communicated, with `From`, `To`, `Messages` and
#'   `Bytes`.
#'
#'   `prof_sizes()`: a row for each bin that has messages, with the inclusive limits `Lower` and
#'   `Upper` in bytes, `Messages`, `Bytes` and `Messages.Max`.
#' @examples
#' x <- read.prof(prof_example("halo-4-otf2"))
#' prof_matrix(x)
#' prof_sizes(x)
#' @export
prof_matrix <- function(x) {
  x <- as_run(x)
  model <- model_of(x)
  pairs <- traffic_matrix(model, analyse(x, model, "traffic"))
  unsent <- sum(is.na(fact(model, "messages", "Sent")))
  notes <- rbind(
    reader_remarks(model, "peers"), damage_remark(model), unmeasured_remark(x),
    remarks(
      if (unsent > 0) paste0("Left out: ", counted(unsent, "receive"), " with no logged send.")
    )
  )
  as_result(pairs, model, notes)
}

#' @rdname prof_matrix
#' @export
prof_sizes <- function(x) {
  x <- as_run(x)
  model <- model_of(x)
  sizes <- size_bins(model, analyse(x, model, "traffic"))
  unsized <- sum(is.na(fact(model, "messages", "Bytes")) & !is.na(fact(model, "messages", "Sent")))
  notes <- rbind(
    reader_remarks(model, "sizes"), damage_remark(model), unmeasured_remark(x),
    remarks(if (unsized > 0) paste0("Left out: ", counted(unsized, "message"), " of unknown size."))
  )
  model$metadata$sizes <- if (any(fact(model, "traits", "Mean.Sizes"))) "means" else "messages"
  as_result(sizes, model, notes)
}

# Sending calls of a trace in which the profiler logs no message.
unmeasured_remark <- function(x) {
  if (!is_trace(x) || !anyNA(x$Data.Sent)) {
    return(remarks())
  }
  silent <- setdiff(which(is.na(x$Data.Sent)), fact(stored_model(x), "messages", "Sent.In"))
  routines <- join_words(unique(x$Routine[silent]))
  calls <- counted(length(silent), "call")
  remarks(
    if (length(silent) > 0) paste("No message is logged for", calls, "of", paste0(routines, "."))
  )
}

need_logged_messages <- function(model) {
  if (has_states(model) && nrow(fact(model, "messages")) == 0) {
    need_mpi_calls(any(fact(model, "spans", "Calls.MPI")), model)
  }
}

traffic_matrix <- function(model, analysed) {
  need_logged_messages(model)
  if (is.null(analysed[["matrix"]])) {
    abort_missing(model, "who sent to whom", how_to_record(model, "peers"))
  }
  analysed$matrix
}

size_bins <- function(model, analysed) {
  need_logged_messages(model)
  if (is.null(analysed[["sizes"]])) {
    abort_missing(model, "the sizes of its messages", how_to_record(model, "sizes"))
  }
  analysed$sizes[names(analysed$sizes) != "Rank"]
}
