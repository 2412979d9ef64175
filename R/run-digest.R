# What a comparison and a scaling series keep of each run. It is small, so that many large files
# can be given as paths.

# Times are per process, in the measured span, on the threads that efficiency measures.
# `efficiency` is NULL if the file cannot tell.
digest_run <- function(x, model, purpose, span = "measured") {
  analysed <- analyse(
    x, model, c(efficiency_analyses, "measured_tree"), whole = if (span == "all") 1
  )
  account <- time_account(x, model, analysed, span)
  need_run_time(account, model, purpose)
  ranks <- rank_count(x, model)
  tree <- analysed$measured_tree
  tree$Time <- pmax(tree$Lead.Time, 0, na.rm = TRUE) / ranks
  mpi <- take_rows(account$mpi_routines, !is.na(account$mpi_routines$Time))
  mpi$Time <- mpi$Time / ranks
  list(
    metadata = model$metadata, account = account, ranks = ranks, tree = tree, mpi = mpi,
    efficiency = tryCatch(efficiency_of(account, model), mpiprof_error_missing = function(e) NULL)
  )
}

own_code <- function(tree) take_rows(tree, !tree$Paradigm %in% c("MPI", "profiler", "idle"))

# The sums of `values`, named by routine.
routine_sums <- function(rows, values = rows$Time) {
  ids <- group_ids(rows$Routine)
  stats::setNames(sum_by(values, ids), rows$Routine[!duplicated(ids)])
}

# Its row of prof_ranks(), or none.
busiest_rank <- function(run) take_rows(run$account$ranks, which.max(run$account$ranks$Useful.Time))

# By routine, the seconds that the busiest rank spends beyond the mean.
uneven_routines <- function(run) {
  code <- own_code(run$tree)
  code <- take_rows(code, code$Lead.Max.Rank %in% busiest_rank(run)$Rank)
  routine_sums(code, code$Lead.Max - code$Time)
}

# For each name in either, the value in `after` less that in `before`. An absent one is 0.
named_changes <- function(before, after) {
  names <- union(names(before), names(after))
  value <- function(values) pmax(values[match(names, names(values))], 0, na.rm = TRUE)
  stats::setNames(value(after) - value(before), names)
}

# The one or two names that make up most of a change of `total`. NULL if it is spread wider.
main_changes <- function(changes, total) {
  shares <- utils::head(sort(changes / total, decreasing = TRUE), 2)
  shares <- shares[shares >= max(shares / 3, 0)]
  if (isTRUE(sum(shares) > 0.5)) names(shares)
}

named_in_words <- function(routines, lead) {
  if (length(routines) > 0) paste0(lead, join_words(shorten_routines(routines, 50)))
}

mixed_profilers <- function(runs) {
  profilers <- vapply(runs, function(run) run$metadata$profiler, "")
  text <- "The runs come from different profilers, whose overheads and coverage differ."
  remarks(if (length(unique(profilers)) > 1) text, FALSE)
}

with_verdict <- function(result, ...) {
  with_attributes(result, class(result), Metadata = c(attr(result, "Metadata"), list(...)))
}

print_verdict <- function(x) {
  verdict <- attr(x, "Metadata")$verdict
  if (length(verdict) > 0) writeLines(c(strwrap(verdict, getOption("width"), exdent = 2), ""))
}

# The remarks on several runs. Each names the runs that it is about, after the `label` of their
# side.
named_remarks <- function(runs, label = NULL) {
  notes <- do.call(rbind, lapply(runs, function(run) {
    own <- unique(run$remarks[c("Message", "Serious")])
    own$Run <- rep(run$name, nrow(own))
    own
  }))
  ids <- group_ids(notes$Message)
  subjects <- vapply(split(notes$Run, ids), function(names) {
    if (length(names) > 1 && length(names) == length(runs)) "all runs" else toString(names)
  }, "")
  lead <- if (is.null(label)) {
    sprintf("In %s", subjects)
  } else {
    sprintf("%s (%s)", capitalise(label), subjects)
  }
  notes <- first_rows(notes, ids)
  remarks(sprintf("%s: %s", lead, notes$Message), notes$Serious)
}
