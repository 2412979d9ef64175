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
#' @param x A `prof`.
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
  model <- model_of(x)
  pairs <- traffic_matrix(x, model, if (is_trace(x)) analyse_trace(x, model, "traffic"))
  unsent <- sum(is.na(model$facts$messages$Sent))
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
  model <- model_of(x)
  sizes <- size_bins(x, model, if (is_trace(x)) analyse_trace(x, model, "traffic"))
  unsized <- sum(is.na(model$facts$messages$Bytes) & !is.na(model$facts$messages$Sent))
  notes <- rbind(
    reader_remarks(model, "sizes"), damage_remark(model), unmeasured_remark(x),
    remarks(if (unsized > 0) paste0("Left out: ", counted(unsized, "message"), " of unknown size."))
  )
  model$metadata$sizes <- if (is.null(model$facts$mean_sizes)) "messages" else "means"
  as_result(sizes, model, notes)
}

# Sending calls of a trace in which the profiler logs no message.
unmeasured_remark <- function(x) {
  if (!is_trace(x) || !anyNA(x$Data.Sent)) {
    return(remarks())
  }
  silent <- setdiff(which(is.na(x$Data.Sent)), stored_model(x)$facts$messages$Sent.In)
  routines <- join_words(unique(x$Routine[silent]))
  calls <- counted(length(silent), "call")
  remarks(
    if (length(silent) > 0) paste("No message is logged for", calls, "of", paste0(routines, "."))
  )
}

need_logged_messages <- function(model) {
  if (nrow(model$facts$messages) == 0) need_mpi_calls(any(model$facts$spans$Calls.MPI), model)
}

traffic_matrix <- function(x, model, analysed) {
  if (is_trace(x)) {
    need_logged_messages(model)
    return(analysed$matrix)
  }
  if (is.null(model$facts$traffic)) {
    abort_missing(model, "who sent to whom", paste(
      "Traces do, and so do TAU with TAU_COMM_MATRIX=1 and fpMPI when it collects destinations",
      "and data volume."
    ))
  }
  model$facts$traffic
}

size_bins <- function(x, model, analysed) {
  if (!is.null(model$facts$sizes)) {
    return(model$facts$sizes)
  }
  if (is_trace(x)) need_logged_messages(model)
  bins <- if (is.null(model$facts$mean_sizes)) analysed$sizes else mean_size_bins(x)
  sizes <- model$facts$messages$Bytes
  if (is.null(bins) || (length(sizes) > 0 && all(is.na(sizes)))) {
    abort_missing(
      model, "the sizes of its messages", "CLOG, CLOG2, OTF2 and fpMPI do; mpiP gives means."
    )
  }
  lower <- as.double(ifelse(bins$Upper <= 1, bins$Upper, bins$Upper / 2 + 1))
  new_table(
    Lower = lower, Upper = bins$Upper, Messages = bins$Messages, Bytes = bins$Bytes,
    Messages.Max = bins$Messages
  )
}

mean_size_bins <- function(x) {
  sends <- take_rows(x, routine_roles(x$Routine)$Sends)
  known <- take_rows(sends, sends$Calls > 0 & !is.na(sends$Data.Sent))
  if (nrow(known) == 0 && nrow(sends) > 0) {
    return(NULL)
  }
  # Totals have as few as three digits, which must not push 1024 into the next bin.
  upper <- 2^pmax(ceiling(log2(known$Data.Sent / known$Calls / 1.005)), 0)
  upper[known$Data.Sent == 0] <- 0
  limits <- sort(unique(upper))
  ids <- match(upper, limits)
  new_table(
    Upper = limits, Messages = sum_by(known$Calls, ids), Bytes = sum_by(known$Data.Sent, ids)
  )
}
