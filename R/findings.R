# The thresholds are documented in ?summary.prof.
thresholds <- list(
  healthy = 0.8, balance = 0.9, cost = 0.05, unexplained = 0.1, path_length = 1.5,
  small_bytes = 1024, small_per_rank = 1000, hub_partners = 0.75, hub_traffic = 2.5
)

finding <- function(kind = character(), time = numeric(), where = character(),
                    message = character(), advice = character()) {
  new_table(Kind = kind, Time = time, Where = where, Message = message, Advice = advice)
}

diagnose <- function(evidence) {
  findings <- rbind(finding(), find_unfinished(evidence$unfinished))
  if (!is.null(evidence$efficiency)) {
    findings <- rbind(findings, find_losses(evidence), find_overhead(evidence))
    findings <- rbind(findings, find_absence(evidence, sum(findings$Time)), find_hub(evidence))
  }
  take_rows(findings, order(-findings$Time))
}

# Each finding takes its share of the waits and of the MPI time, so that none counts twice.
find_losses <- function(evidence) {
  imbalance <- find_imbalance(evidence, evidence$waits)
  turns <- find_serialisation(evidence, imbalance$waits)
  waiting <- rbind(finding(), turns$finding, find_waits(evidence, turns$waits))

  mpi_time <- evidence$account$mean_mpi * evidence$processes
  # Imbalance does not account for the MPI time that even the busiest rank has.
  beyond_imbalance <- (1 - evidence$efficiency$Communication) * evidence$total
  explained <- sum(imbalance$finding$Time, evidence$unfinished$Time)
  unexplained <- min(mpi_time - explained, beyond_imbalance, na.rm = TRUE) - sum(waiting$Time)
  small <- find_small_messages(evidence, unexplained)
  rbind(
    imbalance$finding, waiting, small, find_communication(evidence, unexplained - sum(small$Time))
  )
}

is_costly <- function(time, evidence, share = thresholds$cost) {
  isTRUE(time >= share * evidence$total)
}

# The values of `by` that have a notable part of `time`, largest first.
leading <- function(by, time, share = 0.25) {
  distinct <- unique(by)
  sums <- sum_by(time, match(by, distinct))
  notable <- order(-sums)[seq_len(sum(sums >= share * max(sums, 0) & sums > 0))]
  distinct[notable]
}

main_routines <- function(rows) {
  join_words(shorten(utils::head(leading(rows$Routine, rows$Time, 0.5), 2), 40))
}

agree <- function(ranks, singular, plural) if (length(ranks) == 1) singular else plural

find_unfinished <- function(calls) {
  if (NROW(calls) == 0) {
    return(NULL)
  }
  routines <- join_words(utils::head(unique(calls$Routine), 3))
  ranks <- format_ranks(calls$Rank)
  finding(
    "unfinished call", sum(calls$Time), paste0(ranks, ", ", routines),
    paste0(routines, " never ended on ", ranks, ". The run may have hung or crashed there."),
    "Look for a deadlock, or in the job's log for a rank that died."
  )
}

find_communication <- function(evidence, time) {
  if (!is_costly(time, evidence, thresholds$unexplained)) {
    return(NULL)
  }
  sees_waits <- evidence$sees_all_waits
  columns <- c("Routine", "Time")
  waits <- evidence$waits[columns]
  # TAU's sync time is a row of its own, under another name than its waits.
  waits$Routine[waits$Routine == "collectives"] <- "MPI Collective Sync"
  waits$Time <- -waits$Time
  routines <- c(main_routines(rbind(evidence$routines[columns], waits)), "MPI")[1]
  busiest <- take_rows(evidence$account$ranks, which.max(evidence$account$ranks$Useful.Time))
  finding(
    "communication", time, routines,
    paste0(
      format_percent(time / evidence$total), " of the run is MPI time that ",
      if (sees_waits) {
        "no large wait explains"
      } else {
        "the file cannot split into waiting and transfer"
      },
      ", mostly in ", routines, ".",
      if (NROW(evidence$account$ranks) > 1) {
        share <- format_percent(busiest$MPI.Time / busiest$Time)
        paste0(" Even the busiest, ", format_ranks(busiest$Rank), ", is in MPI for ", share, ".")
      }
    ),
    if (sees_waits) {
      "Move less data, call MPI less often, or overlap transfers with computing."
    } else if (!is.null(evidence$path)) {
      "Some waits could not be checked (see below), so this may be waiting too."
    } else {
      "Record a trace with Score-P to see whether ranks wait for each other or for the network."
    }
  )
}

find_overhead <- function(evidence) {
  ranks <- evidence$account$ranks
  time <- sum(ranks$Profiler.Time)
  if (is_costly(time, evidence)) {
    finding(
      "profiler overhead", time, format_ranks(leading(ranks$Rank, ranks$Profiler.Time)),
      paste0("The profiler itself takes ", format_percent(time / evidence$total), " of the run."),
      "Give it a larger buffer or record less, then measure again."
    )
  }
}

# Time before a rank's MPI_Init ends or after its MPI_Finalize starts, while another rank runs.
find_absence <- function(evidence, explained) {
  ranks <- evidence$account$ranks
  absent <- evidence$account$time - ranks$Time
  cost <- min(sum(absent), (1 - evidence$efficiency$Parallel) * evidence$total - explained)
  if (is_costly(cost, evidence)) {
    short <- leading(ranks$Rank, absent)
    longest <- format_ranks(ranks$Rank[which.max(ranks$Time)])
    finding(
      "late start or early finish", cost, format_ranks(short),
      paste0(
        capitalise(format_ranks(short)), agree(short, " runs", " run"), " up to ",
        format_seconds(max(absent)), " less than ", longest, " between MPI_Init and MPI_Finalize."
      ),
      paste0("Look at what ", longest, " does alone at the start or the end, such as I/O.")
    )
  }
}
