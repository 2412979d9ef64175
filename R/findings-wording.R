# Phrases that findings share. Each names only what covers the time that it speaks of.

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
name_ranks <- function(ranks) if (anyNA(ranks)) "the ranks" else format_ranks(ranks)

ranks_do <- function(ranks, verb) {
  paste0(capitalise(name_ranks(ranks)), " ", verb, if (!anyNA(ranks)) agree(ranks, "s", ""))
}

main_losers <- function(waits) leading(waits$Rank, waits$Time, 0.05)

# "Ranks 0-2 lose 0.59 s in MPI_Allreduce", from rows with `Rank`, `Routine` and `Time`.
who_loses <- function(waits, time = sum(waits$Time), routines = waits) {
  who <- ranks_do(main_losers(waits), "lose")
  paste0(who, " ", format_seconds(time), in_routines(routines, ","))
}

# "refine_mesh (cases.c:81)", or "the computation between MPI_Wait and MPI_Allreduce".
name_place <- function(place) {
  if (place$Is.Gap) {
    return(paste("the computation", substr(place$Routine, 2, nchar(place$Routine) - 1)))
  }
  file <- sub(".*[/\\\\]", "", place$File)
  source <- if (is.na(place$Line)) file else paste0(file, ":", place$Line)
  paste0(shorten(place$Routine, 60), if (!is.na(file)) paste0(" (", source, ")"))
}

# At the start of a sentence, where a function keeps its own spelling.
place_first <- function(place) {
  if (place$Is.Gap) capitalise(name_place(place)) else name_place(place)
}

times_as_long <- function(ranks, time, other_time, suffix = "") {
  verb <- agree(ranks, "computes ", "compute ")
  if (time > 20 * other_time) {
    return(paste0(verb, "for ", format_seconds(time), suffix, " while the others hardly do"))
  }
  ratio <- time / other_time
  sprintf(
    if (ratio < 1.1) "%s%.2f%s%s" else "%s%.1f%s%s", verb, ratio, " times as long as the others",
    suffix
  )
}

# Names the smaller side.
move_work <- function(busy, all) {
  if (2 * length(busy) > length(all) && !all(all %in% busy)) {
    paste("Move work to", format_ranks(setdiff(all, busy)))
  } else {
    paste("Move work away from", format_ranks(busy))
  }
}

# A sentence that starts with the assumption.
predict_gain <- function(assumption, gain) {
  if (is.na(gain)) {
    return(NULL)
  }
  if (gain < 1e-6) {
    return(paste(assumption, "the run would be no shorter."))
  }
  paste0(assumption, " the run would be ", format_seconds(gain), " shorter.")
}

share_of_run <- function(time, evidence) paste(format_percent(time / evidence$total), "of the run")

course_words <- function(first, last) {
  if (isTRUE(first != last)) {
    paste0(": it is rank ", first, " at first and rank ", last, " at the end")
  }
}
