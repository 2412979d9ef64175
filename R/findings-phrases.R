# Phrases that the findings' texts share. Each names only what covers the time that it speaks of.

# The values of `by` that have a notable part of `time`, largest first.
leading <- function(by, time, share = 0.25) {
  distinct <- unique(by)
  sums <- sum_by(time, match(by, distinct))
  notable <- order(-sums)[seq_len(sum(sums >= share * max(sums, 0) & sums > 0))]
  distinct[notable]
}

agree <- function(items, singular, plural) if (length(items) == 1) singular else plural

# The one or two routines with most of the time.
main_routines <- function(rows) {
  utils::head(setdiff(leading(rows$Routine, rows$Time, 0.1), c(NA, "(unlisted)")), 2)
}

name_routines <- function(routines) join_words(shorten(routines, 60))

# " in MPI_Recv", or ", mostly in MPI_Recv and MPI_Wait," where that leaves out over a tenth.
in_routines <- function(rows, closing = "") {
  routines <- main_routines(rows)
  share <- sum(rows$Time[rows$Routine %in% routines]) / sum(rows$Time)
  if (length(routines) == 0) {
    return("")
  }
  if (share >= 0.9) {
    return(paste0(" in ", name_routines(routines)))
  }
  paste0(if (share > 0.5) ", mostly in " else ", partly in ", name_routines(routines), closing)
}

# "rank 3", or "the ranks" where the file does not say which.
name_ranks <- function(ranks) {
  if (length(ranks) == 0 || anyNA(ranks)) "the ranks" else format_ranks(ranks)
}

# "ranks 0-2 lose" or "rank 1 loses".
ranks_verb <- function(ranks, verb) {
  paste0(name_ranks(ranks), " ", verb, if (length(ranks) == 1 && !anyNA(ranks)) "s")
}

ranks_do <- function(ranks, verb) capitalise(ranks_verb(ranks, verb))

losers <- function(f) leading(f$symptoms$Rank, f$symptoms$Time, 0.05)

# "refine_mesh (cases.c:81)", or "the computation between MPI_Wait and MPI_Allreduce".
name_place <- function(place) {
  if (place$Is.Gap) {
    return(paste("the computation", substr(place$Routine, 2, nchar(place$Routine) - 1)))
  }
  file <- sub(".*[/\\\\]", "", place$File)
  source <- if (is.na(place$Line)) file else paste0(file, ":", place$Line)
  paste0(shorten(place$Routine, 60), if (!is.na(file)) paste0(" (", source, ")"))
}

name_with_caller <- function(place) {
  caller <- if (place$Under.Caller) paste0(", called from ", shorten(place$Caller, 60), ",")
  paste0(name_place(place), caller)
}

# The functions of a finding with their verb, as in "solve and mix are". NULL if it names none.
places_verb <- function(f, singular, plural) {
  places <- f$places
  if (nrow(places) == 0) {
    return(NULL)
  }
  others <- if (nrow(places) == 2 && !any(places$Is.Gap)) {
    name_place(take_rows(places, 2))
  } else if (nrow(places) > 1) {
    counted(nrow(places) - 1, if (places$Is.Gap[1]) "other stretch" else "other function",
            if (places$Is.Gap[1]) "other stretches" else "other functions")
  }
  subject <- join_words(c(name_with_caller(take_rows(places, 1)), others))
  paste(subject, if (is.null(others)) singular else plural)
}

# " in solve", ", mostly in solve" or ", partly in solve", by the share that the first ones hold.
in_places <- function(f) {
  places <- utils::head(f$places, 2)
  places <- take_rows(places, places$Share >= max(places$Share / 4, 0) & cumsum(places$Is.Gap) <= 1)
  if (nrow(places) == 0) {
    return("")
  }
  share <- sum(places$Share)
  names <- vapply(seq_len(nrow(places)), function(row) name_place(take_rows(places, row)), "")
  if (nrow(places) == 1) names <- sub(",$", "", name_with_caller(places))
  lead <- if (share >= 0.9) " in " else if (share > 0.5) ", mostly in " else ", partly in "
  paste0(lead, join_words(names))
}

# "1.5 times as long as the others", for the `Value` and `Usual` of a finding.
times_as_long <- function(f, others = "the others") {
  if (f$Value > 20 * f$Usual) {
    return(paste0("for ", format_seconds(f$Value), ", while ", others, " hardly compute"))
  }
  ratio <- sprintf(if (f$Value < 1.1 * f$Usual) "%.2f" else "%.1f", f$Value / f$Usual)
  paste0(if (f$run$is_bound) "at least ", ratio, " times as long as ", others)
}

# Names the smaller side.
move_work <- function(f) {
  roles <- f$run$analysed$roles
  peers <- roles$Rank[roles$Role %in% roles$Role[roles$Rank %in% f$ranks]]
  if (all(peers %in% f$ranks)) peers <- roles$Rank[roles$Duty == "computes"]
  if (2 * length(f$ranks) > length(peers) && !all(peers %in% f$ranks)) {
    paste("Move work to", format_ranks(setdiff(peers, f$ranks)))
  } else {
    paste("Move work away from", format_ranks(f$ranks))
  }
}

share_of_run <- function(f, time = f$Time) {
  paste(format_percent(time / (f$run$time * f$run$ranks)), "of the run")
}

# " from iteration 91 of 120", or nothing if it lasts throughout.
when_words <- function(f) {
  if (f$Kind == "start-up") {
    return(" during the start-up")
  }
  if (is.na(f$First)) {
    return(switch(paste(f$Phase), `wind-down` = " after the main loop", ""))
  }
  words <- iteration_words(f)
  if (is.null(words)) {
    return("")
  }
  metadata <- f$run$model$metadata
  scope <- if (is_part(metadata)) " in this part" else if (is_window(metadata)) " in this window"
  paste0(" ", if (f$Partial) "mostly ", words, " of ", format_count(f$Iterations), scope)
}

iteration_words <- function(f) {
  first <- format_count(f$First)
  stretch <- paste0("iterations ", first, " to ", format_count(f$Last))
  stops <- f$Last < f$Iterations - max(2, f$Iterations / 20) - max(f$Period, 0, na.rm = TRUE)
  if (!is.na(f$Period)) {
    start <- if (stops) paste("in", stretch) else paste("from iteration", first)
    paste0("every ", format_count(f$Period), " iterations, ", start)
  } else if (f$Pattern %in% "growing") {
    paste("more and more from iteration", first)
  } else if (f$First == f$Last) {
    paste("in iteration", first)
  } else if (f$Has.Breaks) {
    paste("in some of", stretch)
  } else if (stops) {
    paste("in", stretch)
  } else if (f$First > 1) {
    paste("from iteration", first)
  }
}

# What the other ranks lose, as one or two sentences. `whom` is who they wait for.
cost_sentences <- function(f, whom) {
  waited <- sum(f$symptoms$Time)
  is_absent <- f$Absence >= f$Time / 10
  absence <- if (is_absent) {
    paste(
      "Ranks that finish early, or start late, are idle for", paste0(format_seconds(f$Absence), ".")
    )
  }
  if (waited < f$Time / 10 || f$Absence > 0.9 * f$Time) {
    return(absence)
  }
  if (is.na(f$Start) || is.na(f$Gain)) {
    idle <- paste0(if (f$run$is_bound) "at least ", format_seconds(f$Time - is_absent * f$Absence))
    calls <- sub("^,", "", in_routines(f$symptoms))
    spent <- if (nzchar(calls)) paste0(" Their MPI time is spent", calls, ".")
    return(c(paste0("That leaves the others idle for ", idle, ".", spent), absence))
  }
  # The waits of a hidden fault are those of the run with the earlier fixes.
  subject <- if (f$Hidden) {
    paste("Once the findings above are fixed,", name_ranks(losers(f)), "would lose")
  } else {
    ranks_do(losers(f), "lose")
  }
  lose <- paste0(subject, " ", format_seconds(waited), in_routines(f$symptoms, ","))
  c(paste0(lose, " waiting for ", whom, "."), absence)
}

blamed_words <- function(f) {
  if (length(f$ranks) %in% 1:2) format_ranks(f$ranks) else "those ranks"
}

trace_would_tell <- function(f, what) {
  model <- f$run$model
  if (!has_states(model)) {
    paste0(capitalise(a_trace(model)), " would tell ", what, ". ", how_to_record(model, "trace"))
  }
}
