#' Totals by routine
#'
#' One program gives one answer under every profiler, as far as the files allow: fpMPI's means
#' become totals, its sync time counts as the collective's time, receives send nothing, and TAU's
#' `MPI Collective Sync` is MPI time but no call.
#'
#' @param x A `prof`.
#' @return A data frame with a row for each routine, slowest first: `Routine`, `Group`, and the
#'   totals `Calls`, `Time` and `Data.Sent`. `Min`, `Mean` and `Max` are over the ranks' times,
#'   counting 0 for a rank that never called it, and `Max.Rank` is the rank with the most. Those
#'   that the file cannot tell are `NA`.
#' @examples
#' prof_routines(read.prof(prof_example("halo-4.mpiP")))
#' @export
prof_routines <- function(x) {
  model <- model_of(x)
  by_rank <- routine_totals(x, model)
  ids <- group_ids(by_rank$Routine, by_rank$Group)
  routines <- first_rows(by_rank[c("Routine", "Group")], ids)
  routines$Calls <- sum_by(by_rank$Calls, ids)
  routines$Time <- sum_known_by(by_rank$Time, ids)
  routines$Data.Sent <- sum_by(by_rank$Data.Sent, ids)
  routines <- cbind(routines, spread_over_ranks(by_rank, ids, rank_count(x, model)))
  if (any(reader_remarks(model, "routines")$Serious)) {
    routines[c("Min", "Max", "Max.Rank")] <- lapply(routines[c("Min", "Max", "Max.Rank")], `*`, NA)
  }
  printed <- model$facts$costs
  if (!is.null(printed[["Max"]])) {
    rows <- match(routines$Routine, printed$Routine)
    routines[c("Max", "Max.Rank")] <- printed[rows, c("Max", "Max.Rank")]
  }

  untimed <- sum(by_rank$Untimed)
  notes <- rbind(
    reader_remarks(model, "routines"), damage_remark(model),
    remarks(
      if (untimed > 0) {
        paste0("Time leaves out ", counted(untimed, "row"), " whose time is unknown.")
      }
    )
  )
  as_result(take_rows(routines, order(-routines$Time)), model, notes)
}

costs_of <- function(x, model) if (is.null(model$facts$costs)) x else model$facts$costs

# Routine, Group, Rank, Calls, Time, Data.Sent, and Untimed: the rows that have no time.
routine_totals <- function(x, model) {
  totals <- native(.Call(wrap__routine_totals, list(frame = costs_of(x, model)), native_settings()))
  totals$Data.Sent[totals$Group == 1 & routine_roles(totals$Routine)$Receives] <- 0
  totals$Group <- factor(group_levels[totals$Group], group_levels)
  totals
}

# The ranks that the rows cover.
rank_count <- function(x, model) {
  listed <- c(nrow(model$facts$spans), nrow(model$facts$ranks), length(model$metadata[["ranks"]]))
  count <- c(listed[listed > 0], model$metadata$processes)[1]
  if (is.na(count) && !anyNA(x$Rank)) length(unique(x$Rank)) else count
}

spread_over_ranks <- function(by_rank, ids, ranks) {
  extreme <- function(sign) {
    order <- order(sign * by_rank$Time, by_rank$Rank)
    first_rows(take_rows(by_rank, order), ids[order])
  }
  slowest <- extreme(-1)
  spread <- new_table(
    Min = replace(extreme(1)$Time, which(sum_by(rep(1, length(ids)), ids) < ranks), 0),
    Mean = sum_known_by(by_rank$Time, ids) / ranks,
    Max = slowest$Time,
    Max.Rank = slowest$Rank
  )
  unknown <- sum_by(is.na(by_rank$Rank) | is.na(by_rank$Time), ids) > 0
  for (name in c("Min", "Max", "Max.Rank")) spread[[name]][unknown] <- NA
  spread
}
