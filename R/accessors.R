#' A file's other tables
#'
#' @param x A `prof`, or the path of a run.
#' @return A named list of data frames. `vignette("formats", package = "mpiprof")` lists them.
#'
#'   For mpiP they are the report's sections in file order, as printed: in their own units and with
#'   their `*` rows.
#'
#'   Every trace has `messages`, `events` (those outside any state), `definitions`, `collectives`,
#'   `communicators` and `arguments`. Their column `State` is a row of `x`. So are the columns that
#'   `messages` has beyond [prof_messages()]: the calls in which a send was begun (`Sent.In`) and
#'   completed (`Completed.In`), and in which its receive was posted (`Posted.In`) and completed
#'   (`Received.In`). A matched probe counts as posting its receive.
#'
#'   `collectives` has a row for each rank's part in an operation. Rows with the same `Communicator`
#'   and `Sequence` are one operation. `State` is the call that starts it, `Completed.In` the one
#'   that completes it if it is non-blocking, `Root` a world rank, and `Side` the rank's group (0 or
#'   1) on an intercommunicator. Windows, MPI's files and non-blocking collectives of which only the
#'   calls were logged count as communicators, with negative numbers.
#'
#'   A recording has `threads` and `lines`: see [prof_record()]. If the run did not finish,
#'   `standstills` says where each rank stood and whom it `Awaits`.
#'
#'   Cube has `metrics`, `call_tree`, `locations`, `values` and `attributes`. An IPM log has
#'   `tasks`, `regions`, `hash` and `counters`, and a banner `statistics`, `calls` and
#'   `region_means`.
#'
#'   For Paraver, `definitions` has the event types and value labels of the `.pcf` file (values that
#'   several types share are under the first), `state_totals` the count and the seconds of each
#'   Paraver state by thread (state 1, Running, is what BSC's tools call useful), and `members` each
#'   communicator's world ranks, in its own order.
#' @examples
#' tables <- prof_tables(read.prof(prof_example("halo-4.mpiP")))
#' names(tables)
#' tables$mpi_time
#' @export
prof_tables <- function(x) {
  x <- as_run(x)
  model <- stored_model(x)
  if (nrow(fact(model, "standstills")) > 0) model$tables$standstills <- fact(model, "standstills")
  if (!has_states(model)) {
    return(model$tables)
  }
  shared <- c("messages", "events", "collectives", "communicators", "arguments")
  tables <- c(lapply(stats::setNames(nm = shared), fact, model = model), model$tables)
  tables[union(c("messages", "events", "definitions"), names(tables))]
}

#' The point-to-point messages of a trace
#'
#' @param x A `prof` of a trace, or the path of one.
#' @return A data frame with `From`, `To`, `Tag`, `Bytes`, `Sent` and `Received`, ordered by the
#'   time sent. The missing end of an unmatched message is `NA`. Where a recorder has left out some
#'   sends or receives, only the ends whose partner is certain are paired. Each of the others is a
#'   row of its own, so count messages by the rows that have `Sent`.
#' @examples
#' head(prof_messages(read.prof(prof_example("halo-4.clog2"))))
#' @export
prof_messages <- function(x) {
  x <- as_run(x)
  model <- stored_model(x)
  need_trace(model, "single messages")
  messages <- fact(model, "messages")[c("From", "To", "Tag", "Bytes", "Sent", "Received")]
  as_result(take_rows(messages, order(messages$Sent, messages$Received)), model)
}

#' What a read skipped, found cut short or doubts
#'
#' @param x A `prof`, or the path of a run.
#' @return A data frame with `Kind`, `Where` and `Message`, gravest first. It has no rows for a
#'   sound file, and describes the whole file even after [prof_filter()].
#' @examples
#' lines <- readLines(prof_example("halo-4.mpiP"))
#' x <- suppressWarnings(parse.prof(structure(lines[1:70], class = "mpip")))
#' prof_problems(x)
#' @export
prof_problems <- function(x) {
  x <- as_run(x)
  model <- stored_model(x)
  as_result(model$problems, model)
}

#' Bundled samples
#'
#' Real recordings of small programs; the number in a name is the count of ranks. In `halo`, which
#' is there in every format, rank 3 computes three times as long as the others. The other programs
#' have a late sender, a late receiver, a token that is relayed round a ring, a farm of workers,
#' sub-communicators, a serial part (`amdahl`), and a rank that slows down (`degrade`).
#'
#' @param name The name of a sample.
#' @return Its path; without `name`, the names of all samples.
#' @examples
#' prof_example()
#' prof_example("halo-4.mpiP")
#' @export
prof_example <- function(name = NULL) {
  folder <- system.file("extdata", package = "mpiprof", mustWork = TRUE)
  names <- sort(list.files(folder), method = "radix")
  if (is.null(name)) {
    return(names)
  }
  file.path(folder, check_choice(name, names))
}
