# The texts about what only our own recorder knows. See findings.R.

# The line of the finding's function in which most samples fell, if the file has samples.
hottest_line <- function(f) {
  lines <- hottest_lines(f$run$model, f$places$Routine[1], f$ranks)
  if (NROW(lines) > 0) {
    place <- paste0(basename(lines$File[1]), ":", lines$Line[1])
    paste0(
      "Its hottest line is ", place, ", with ", format_percent(lines$Share[1]), " of its time."
    )
  }
}

# `File`, `Line`, `Time` and `Share` of a function's lines on some ranks, the longest first.
hottest_lines <- function(model, routine, ranks) {
  lines <- if (identical(model$metadata$profiler, "record")) model$tables$lines
  if (is.null(lines) || is.na(routine)) {
    return(NULL)
  }
  lines <- take_rows(lines, lines$Routine == routine & (lines$Rank %in% ranks | !length(ranks)))
  ids <- group_ids(lines$File, lines$Line)
  sums <- first_rows(lines[c("File", "Line")], ids)
  sums$Time <- sum_by(lines$Time, ids)
  sums$Share <- sums$Time / sum(sums$Time)
  sums <- take_rows(sums, order(-sums$Time))
  take_rows(sums, !is.na(sums$File) & !is.na(sums$Line))
}

# "rank 0 is in MPI_Recv in swap (halo.c:12), waiting for rank 1".
describe_standstill <- function(rank, standstills) {
  rows <- take_rows(standstills, standstills$Rank == rank)
  first <- take_rows(rows, 1)
  source <- if (!is.na(first$Line)) paste0(" (", basename(first$File), ":", first$Line, ")")
  place <- if (!is.na(first$Function)) paste0(" in ", shorten(first$Function, 60), source)
  partners <- stats::na.omit(rows$Awaits)
  whom <- if (first$Awaits.Any) "any rank" else if (length(partners) > 0) format_ranks(partners)
  paste("rank", rank, if (first$Exited) {
    paste0("exited", place, " without MPI_Finalize")
  } else if (is.na(first$Routine)) {
    paste0("was outside MPI", if (!is.null(place)) ",", place)
  } else {
    paste0("was in ", first$Routine, place, if (!is.null(whom)) paste(", waiting for", whom))
  })
}

standstill_sentences <- function(f, ranks) {
  standstills <- fact(f$run$model, "standstills")
  shown <- vapply(utils::head(ranks, 4), describe_standstill, "", standstills)
  rest <- utils::tail(ranks, -4)
  c(
    paste0(capitalise(shown), "."),
    if (length(rest) > 0) paste0("prof_tables(x)$standstills has ", format_ranks(rest), " too.")
  )
}

word_deadlock <- function(f) {
  others <- setdiff(f$symptoms$Rank, f$ranks)
  list(
    headline = paste(
      format_ranks(f$ranks), agree(f$ranks, "waits for itself", "wait for each other"),
      "in a deadlock"
    ),
    details = c(
      standstill_sentences(f, f$ranks),
      if (length(others) > 0) paste(ranks_do(others, "stand"), "still too.")
    ),
    advice = c(
      "Check that every send has its receive, and that all ranks call the same collectives in the",
      "same order. Where both partners send first, use MPI_Sendrecv or calls that do not block."
    )
  )
}

word_awaited_rank <- function(f) {
  waiting <- sort(unique(f$symptoms$Rank))
  list(
    headline = paste("the ranks were waiting for", format_ranks(f$ranks), "when it ended"),
    details = standstill_sentences(f, c(f$ranks, utils::head(waiting, 2))),
    advice = paste(
      "That is no deadlock. Find out why", format_ranks(f$ranks),
      "did not come: it may be slow, be stuck in a loop, or have crashed."
    )
  )
}

# The cores in a list such as "0-3,8".
listed_cores <- function(text) {
  ranges <- strsplit(unlist(strsplit(stats::na.omit(text), ",", fixed = TRUE)), "-", fixed = TRUE)
  unique(unlist(lapply(ranges, function(range) seq(range[1], range[length(range)]))))
}

word_shared_cores <- function(f) {
  threads <- f$run$model$tables$threads
  busy <- take_rows(threads, threads$CPU.Time + threads$Queued.Time > max(threads$Time) / 10)
  share <- busy$Queued.Time / busy$Time
  worst <- take_rows(busy, which.max(share))
  cores <- listed_cores(worst$Cores)
  is_within <- vapply(busy$Cores, function(own) all(listed_cores(own) %in% cores), TRUE)
  rivals <- take_rows(busy, busy$Host %in% worst$Host & is_within)
  is_crowded <- nrow(rivals) > length(cores)
  who <- format_ranks(unique(rivals$Rank))
  if (anyDuplicated(rivals$Rank)) who <- paste(counted(nrow(rivals), "thread"), "of", who)
  queued <- unique(busy$Rank[share >= max(share) / 4])
  list(
    headline = if (!is_crowded) {
      paste(
        ranks_verb(queued, "compete"), "with other threads for", agree(queued, "its", "their"),
        "cores"
      )
    } else if (length(cores) == 1) {
      paste0(who, " are bound to the same core, number ", cores, " of ", worst$Host)
    } else {
      paste(who, "share", counted(length(cores), "core"), "of", worst$Host)
    },
    where = format_ranks(queued),
    details = paste0(
      "Rank ", worst$Rank, " was ready to run, but had no core, for ", format_percent(max(share)),
      " of its time."
    ),
    assumption = "With a core for each",
    advice = if (is_crowded) {
      "Start fewer ranks or threads on a host, or change the launcher's binding."
    } else {
      "Look for other programs on the host, and let the launcher bind each rank to a core."
    }
  )
}

# Whether a finding names some ranks, but not all.
singles_out_ranks <- function(f) length(f$ranks) %in% seq_len(f$run$ranks - 1)

word_slow_cores <- function(f) {
  list(
    headline = if (singles_out_ranks(f)) {
      cores <- agree(f$ranks, "the core of %s was slow", "the cores of %s were slow")
      paste0(sprintf(cores, format_ranks(f$ranks)), when_words(f))
    } else {
      "the speed of the cores changed during the run"
    },
    details = paste0(
      "The late cores ran the recorder's speed test at ", format_percent(f$Core.Speed), " of the ",
      "usual rate. That can explain ", format_seconds(f$Time), " of lost time, so no function is ",
      "blamed for it. Record again on a quiet machine to be sure."
    ),
    assumption = "On equally fast cores",
    advice = c(
      "A core is slower while it is throttled, or shared with another hardware thread or virtual",
      "machine. It may also be of a slower kind."
    )
  )
}

word_disturbance <- function(f) {
  list(
    headline = if (singles_out_ranks(f)) {
      paste0(format_ranks(f$ranks), " computed longer than the others", when_words(f))
    } else {
      "the ranks took turns in being late"
    },
    details = paste(
      "That lost", paste0(format_seconds(f$Time), ","), "but no function stands out. The file",
      "cannot tell so small an imbalance from a busy machine. Record again, or for longer: a",
      "fault of the program comes back in the same place."
    ),
    assumption = "Without this delay"
  )
}

# What goes with a finding about the program, if slow cores may have a part in it.
core_doubt <- function(f) {
  if (f$Rule != "slow cores" && !is.na(f$Core.Speed)) {
    paste(
      "A part of this may be due to cores that ran at", format_percent(f$Core.Speed),
      "of their usual speed."
    )
  }
}

word_blocked <- function(f) {
  c(spending(f, "blocked outside MPI"), list(advice = c(
    "They sleep there, or wait for a lock, another process or the system, and use no CPU.",
    "The efficiencies count that time as their own work."
  )))
}
