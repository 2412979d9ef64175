# A scaling series in words. `runs` has the digest of a typical run for each row of `table`.

scaling_verdict <- function(table, runs, is_strong, outside) {
  last <- nrow(table)
  if (last == 1) {
    return("All runs have the same number of processes, so they say nothing about scaling.")
  }
  if (table$Cores[last] == table$Cores[1]) {
    return(layout_verdict(table))
  }
  c(
    speed_verdict(table, is_strong), outside,
    if (table$Efficiency[last] < 0.95) limit_verdict(table, runs[[1]], runs[[last]], is_strong),
    if (isTRUE(table$Parallel[1] < threshold("healthy"))) {
      sprintf(
        "The base itself, on %s, has a parallel efficiency of only %.2f.",
        resources(table, 1), table$Parallel[1]
      )
    },
    serial_verdict(table)
  )
}

# "4 and 8 processes", or with threads "8 cores (4 x 2)". Without `noun`, "4 and 8".
resources <- function(table, rows, noun = TRUE) {
  counts <- table$Cores[rows]
  nouns <- if (is_hybrid(table)) c("core", "cores") else c("process", "processes")
  paste(collapse = " ", c(
    join_words(format_count(counts)), if (noun) nouns[2 - identical(counts, 1)],
    if (is_hybrid(table)) paste0("(", toString(resource_labels(table)[rows]), ")")
  ))
}

layout_verdict <- function(table) {
  rows <- c(which.min(table$Time), which.max(table$Time))
  c(
    paste0(
      "All runs use ", counted(table$Cores[1], "core"), ", so they say nothing about scaling."
    ),
    sprintf(
      "As processes x threads, %s takes %s and %s takes %s.", resource_labels(table)[rows[1]],
      format_seconds(table$Time[rows[1]]), resource_labels(table)[rows[2]],
      format_seconds(table$Time[rows[2]])
    )
  )
}

speed_verdict <- function(table, is_strong) {
  last <- nrow(table)
  is_good <- round(table$Efficiency, 2) >= threshold("healthy")
  good <- sum(cumprod(is_good))
  fastest <- which.min(table$Time)
  paste0(
    "The program scales ",
    if (good == last) "well" else if (is_good[last]) "unevenly" else "poorly",
    if (good > 1 && !is_good[last]) paste(" beyond", resources(table, good)),
    sprintf(
      ": from %s to %s its time goes from %s to %s, ", resources(table, 1, noun = FALSE),
      resources(table, last), format_seconds(table$Time[1]), format_seconds(table$Time[last])
    ),
    if (is_strong) paste("a speed-up of", signif(table$Speedup[last], 3), "and "),
    sprintf("an efficiency of %.2f.", table$Efficiency[last]),
    if (is_strong && fastest < last) paste0(" It is fastest on ", resources(table, fastest), ".")
  )
}

# Speaks up if the whole recordings scale notably worse or better than their measured spans.
outside_verdict <- function(table, medians, is_strong) {
  last <- nrow(table)
  metadata <- medians[[1]][[1]]$metadata
  whole <- vapply(medians, function(runs) mean(vapply(runs, function(run) run$metadata$time, 1)), 1)
  efficiency <- whole[1] / whole[last] / if (is_strong) table$Cores[last] / table$Cores[1] else 1
  differs <- abs(efficiency / table$Efficiency[last] - 1) > threshold("diffuse_gain")
  if (isTRUE(differs) && !is_part(metadata) && !is_window(metadata)) {
    sprintf(
      paste(
        "That is from MPI_Init to MPI_Finalize. The whole run takes %s on %s, an efficiency of",
        "%.2f: see span = \"all\"."
      ),
      format_seconds(whole[last]), resources(table, last), efficiency
    )
  }
}

factor_words <- c(
  Load.Balance = "load balance", Communication = "communication efficiency",
  Parallel = "parallel efficiency", Computation = "computation scaling",
  Serialisation = "serialisation", Transfer = "transfer", Instructions = "more instructions",
  IPC = "fewer instructions per cycle", Frequency = "fewer cycles per second",
  IO = "file I/O",
  Threads = "the threads' efficiency", Threads.Serial = "work on one thread",
  Threads.Balance = "uneven threads", Threads.Scheduling = "OpenMP's runtime"
)

# Efficiency is the product of how far each factor falls, so the one that falls furthest limits it.
limit_verdict <- function(table, base, run, is_strong) {
  falls <- vapply(table[names(factor_words)], function(own) own[length(own)] / own[1], 1)
  is_split <- !anyNA(falls[c("Load.Balance", "Communication")])
  factors <- c(if (is_split) c("Load.Balance", "Communication") else "Parallel", "Computation")
  if (anyNA(falls[factors])) {
    return("The files do not tell why: that needs the time of their MPI calls.")
  }
  factors <- c(factors, if (!is.na(falls["Threads"])) "Threads")
  factors <- factors[order(falls[factors])]
  course <- function(name) sprintf("%.2f to %.2f", table[[name]][1], table[[name]][nrow(table)])
  parts <- list(
    Communication = c("Serialisation", "Transfer", "IO"),
    Computation = c("Instructions", "IPC", "Frequency"),
    Threads = c("Threads.Serial", "Threads.Balance", "Threads.Scheduling")
  )[[factors[1]]]
  part <- names(which.min(falls[parts]))
  matters <- function(name) isTRUE(log(falls[name]) < log(falls[factors[1]]) / 2)
  c(
    paste0(
      "The largest loss is in ", factor_words[factors[1]], ", which falls from ",
      course(factors[1]),
      if (matters(part)) paste0(", mostly through ", factor_words[part], " (", course(part), ")"),
      if (matters(factors[2])) {
        paste0("; next is ", factor_words[factors[2]], " (", course(factors[2]), ")")
      },
      "."
    ),
    if (factors[1] == "Threads") {
      paste("summary() of the run on", resources(table, nrow(table)), "says where.")
    } else {
      limit_place(factors[1], base, run, is_strong, resources(table, nrow(table)))
    }
  )
}

limit_place <- function(factor, base, run, is_strong, resource) {
  # What the base's seconds per process would shrink to, if it scaled perfectly.
  shrink <- if (is_strong) base$cores / run$cores else 1
  growth_in <- function(seconds, lead, total = NULL) {
    changes <- named_changes(seconds(base) * shrink, seconds(run))
    named_in_words(main_changes(changes, c(total, sum(changes))[1]), lead)
  }
  is_alike <- base$metadata$profiler == run$metadata$profiler
  opening <- paste0("On ", resource, ", ")
  in_mpi <- function(digest) routine_sums(digest$mpi)
  if (factor == "Computation") {
    extra <- run$account$mean_useful - base$account$mean_useful * shrink
    code <- function(digest) routine_sums(own_code(digest$tree))
    return(paste0(
      opening, "each computes ", format_seconds(extra), " longer than with perfect scaling",
      if (is_alike) growth_in(code, ", mostly in ", extra), "."
    ))
  }
  if (factor == "Parallel") {
    return(paste0(
      opening, "each is in MPI for ", format_seconds(run$account$mean_mpi),
      growth_in(in_mpi, "; most of the growth is in "), "."
    ))
  }
  busiest <- busiest_rank(run)
  if (factor == "Load.Balance") {
    excess <- busiest$Useful.Time - run$account$mean_useful
    return(paste0(
      opening, format_ranks(busiest$Rank), " computes ", format_seconds(excess),
      " more than the mean",
      named_in_words(main_changes(uneven_routines(run), excess), ", mostly in "),
      growth_in(in_mpi, "; MPI time grows most in "), "."
    ))
  }
  on_busiest <- function(digest) {
    rows <- take_rows(digest$mpi, digest$mpi$Rank %in% busiest_rank(digest)$Rank)
    routine_sums(rows) * digest$ranks
  }
  paste0(
    opening, "even the busiest rank is in MPI for ", format_seconds(busiest$MPI.Time),
    growth_in(on_busiest, "; most of the growth is in "), "."
  )
}

serial_verdict <- function(table) {
  sentence <- function(rows, text) {
    if (length(rows) > 0) sprintf(text, resources(table, rows))
  }
  c(
    sentence(which(table$Serial.Fraction < 0), paste(
      "The serial fraction is negative on %s, where it is no share of the work: the speed-up is",
      "above the ideal, as when the data come to fit in the caches, or the base was disturbed."
    )),
    sentence(which(table$Serial.Fraction > 1), paste(
      "The serial fraction is above 1 on %s, where it is no share of the work: more processes",
      "made the run slower, which serial work alone cannot do."
    ))
  )
}

# The signs that the runs do not solve one problem, as sentences.
unlike_runs <- function(runs, typical, table, is_strong) {
  signs <- c(
    unlike_programs(runs), unlike_steps(typical, table), unlike_work(table, is_strong),
    if (any(table$Max > 2 * table$Min)) {
      row <- which.max(table$Max / table$Min)
      sprintf(
        "the repeats on %s take from %s to %s", resources(table, row),
        format_seconds(table$Min[row]), format_seconds(table$Max[row])
      )
    }
  )
  if (length(signs) > 0) {
    paste0("The runs may not solve one problem: ", paste(signs, collapse = "; "), ".")
  }
}

unlike_programs <- function(runs) {
  commands <- unlist(lapply(runs, function(run) run$metadata[["command"]][1]))
  programs <- unique(sub(".*[/\\\\]", "", sub("\\s.*", "", trimws(stats::na.omit(commands)))))
  if (length(programs) > 1) {
    return(paste("they are of the programs", join_words(shorten(utils::head(programs, 3), 30))))
  }
  has_others_code <- function(run) {
    code <- lapply(list(run, runs[[1]]), function(digest) routine_sums(own_code(digest$tree)))
    is_shared <- names(code[[1]]) %in% names(code[[2]])
    run$metadata$profiler == runs[[1]]$metadata$profiler && sum(code[[2]]) > 0 &&
      sum(code[[1]][!is_shared]) > 0.9 * sum(code[[1]])
  }
  if (any(vapply(runs, has_others_code, NA))) "they spend their time in different functions"
}

# Most programs reduce something in every step. Some also do for each rank, as when they balance
# the load, so more calls count only if the computing grows with them.
unlike_steps <- function(runs, table) {
  calls <- vapply(runs, function(run) {
    sum(run$tree$Calls[run$tree$Routine == "MPI_Allreduce"], na.rm = TRUE) / run$ranks
  }, 1)
  calls[calls < 10] <- NA
  rows <- sort(c(which.min(calls), which.max(calls)))
  steps <- diff(log(calls[rows]))
  if (isTRUE(abs(steps) > log(1.25) && -diff(log(table$Computation[rows])) / steps > 0.6)) {
    counts <- paste(format_count(calls[rows]), "times on", format_count(table$Processes[rows]))
    paste("a rank calls MPI_Allreduce", join_words(counts), "processes")
  }
}

# Instructions say how much work there is even where ranks share cores.
unlike_work <- function(table, is_strong) {
  is_counted <- !anyNA(table$Instructions)
  work <- 1 / if (is_counted) table$Instructions else table$Computation
  row <- which.max(abs(log(work)))
  if (!isTRUE(abs(log(work[row])) > log(if (is_counted) 1.5 else 2))) {
    return(NULL)
  }
  growth <- table$Cores[row] / table$Cores[1]
  fits_other <- abs(log(work[row] * if (is_strong) 1 / growth else growth)) < log(1.25)
  reasons <- c(
    if (fits_other) sprintf("as with scaling = \"%s\"", if (is_strong) "weak" else "strong"),
    if (work[row] > 1) paste0("unless work is repeated", if (!is_counted) " or ranks share cores")
  )
  paste0(
    if (is_counted) "the instructions" else "the computing",
    if (is_strong) " of all ranks" else " of each rank", " on ",
    resources(table, row), if (is_counted) " are " else " is ",
    signif(work[row], 2), " times the base's",
    if (length(reasons) > 0) paste0(" (", toString(reasons), ")")
  )
}

# What makes the times of some runs doubtful belongs to a verdict on them.
caveats <- function(runs) {
  notes <- named_remarks(runs)
  notes <- rbind(mixed_profilers(runs), take_rows(notes, notes$Serious))
  utils::head(unique(notes$Message), 3)
}
