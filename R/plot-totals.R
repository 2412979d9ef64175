# Totals by routine and by call site.

plot_routines <- function(x, metric = "time", top = 15, colours = NULL, span = "measured") {
  check_choice(metric, c("time", "calls", "bytes", "sync"))
  check_span(span)
  x <- with_analyses(x, "routines")
  totals <- if (metric == "sync") sync_totals(x) else prof_routines(x)
  label <- function(rows) shorten_routines(rows$Routine, 36)
  plot_totals(x, totals, metrics[[metric]], label, "routine", top, colours, span)
}

plot_sites <- function(x, metric = "time", top = 15, colours = NULL, span = "measured") {
  check_choice(metric, c("time", "calls", "bytes"))
  check_span(span)
  x <- with_analyses(x, c("routines", "sites"))
  plot_totals(x, prof_sites(x), metrics[[metric]], site_labels, "call site", top, colours, span)
}

plot_totals <- function(x, totals, metric, label, what, top, colours, span) {
  check_count(top)
  palette <- routine_palette(x, colours)
  measured <- measured_rows(totals, metric, span)
  notes <- c(measured$note, notes_of(totals))
  totals <- measured$rows
  values <- totals[[metric$column]]
  require_recorded(values, metric)
  titles <- run_labels(
    x, paste(metric$title, "by", what), c(notes, unknown_note(totals$Routine, values, metric))
  )
  totals <- totals[order(-values)[seq_len(sum(values > 0, na.rm = TRUE))], ]
  if (nrow(totals) == 0) {
    return(empty_plot(totals, "None recorded") + titles)
  }
  totals$Label <- label(totals)
  bars <- fold_rows(totals, metric$column, top)
  bars$Colour <- colour_of(bars$Routine, palette)
  exclusive <- metric$column == "Time" && any(x$Group != "MPI")
  axis <- summed_axis(if (exclusive) "Exclusive time" else metric$title, x)
  labelled_bars(bars, metric$column, metric$unit, axis) + titles
}

sync_totals <- function(x) {
  metadata <- stored_model(x)$metadata
  if (is.null(x$SyncTime) || is.na(metadata$processes)) {
    abort_mpiprof(
      paste("Only a whole fpMPI profile has synchronisation time by routine.",
            "For a trace, use `type = \"waits\"`."),
      "missing"
    )
  }
  data.frame(Routine = x$Routine, SyncTime = x$SyncTime * metadata$processes)
}

# The default plot of a profile.
plot_profile_finding <- function(x) {
  finding <- tryCatch(finding_to_show(x, NULL), mpiprof_error = function(error) NULL)
  if (is.null(finding)) {
    return(plot_routines(x))
  }
  colours <- if (finding$Routine %in% x$Routine) {
    stats::setNames(finding_colours[[1]], finding$Routine)
  }
  plot <- if (is.na(finding$Ranks) || anyNA(x$Rank)) {
    plot_routines(x, colours = colours)
  } else {
    plot_ranks(x, metric = if (is.null(colours)) "mpi" else "time", colours = colours)
  }
  plot + ggplot2::labs(subtitle = finding_titles(x, finding)$subtitle)
}
