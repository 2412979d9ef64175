# The reports of a comparison and of a scaling series.

runs_report <- function(x, max_rows) {
  metadata <- attr(x, "Metadata")
  is_comparison <- inherits(x, "prof_compare")
  needed <- if (is_comparison) c("Routine", "Change") else c("Processes", "Time", "Efficiency")
  if (!is.list(metadata) || nrow(x) == 0 || !all(needed %in% names(x))) {
    abort_argument("x", "a result of prof_compare() or prof_scaling() with its rows and columns")
  }
  sentences <- if (is_comparison) metadata$explanation else metadata$verdict
  verdict <- report_section(
    "verdict", "Verdict", element("p", class = "verdict", utils::head(sentences, 1)),
    elements("p", sentences[-1]), folded_list("Notes", metadata$notes, open = TRUE)
  )
  run <- metadata[setdiff(names(metadata), c("verdict", "notes", "files"))]
  report <- (if (is_comparison) comparison_report else scaling_report)(x, run, max_rows)
  list(title = report$title, sections = c(list(verdict), report$sections))
}

comparison_report <- function(x, run, max_rows) {
  name <- function(run) shorten_middle(sub("^.*[/\\\\](.)", "\\1", printable(run$file[1])), 40)
  list(
    title = paste("MPI runs: from", name(run$before), "to", name(run)),
    sections = list(
      report_section(
        "changes", "Changes", notes_html("Seconds per process, largest change first."),
        html_table(x, max_rows, "Change")
      ),
      report_section("before", "Before", metadata_html(run$before)),
      report_section("after", "After", metadata_html(run))
    )
  )
}

scaling_report <- function(x, run, max_rows) {
  processes <- format_count(x$Processes)
  chart <- function(parts, keys, values, top_label) {
    column_chart(parts, processes, paste0(processes, " processes: ", values), keys, top_label)
  }
  ideal <- x$Time * pmin(x$Efficiency, 1)
  time <- chart(
    list(work = ideal, wait = x$Time - ideal), c("with perfect scaling", "lost"),
    page_seconds(x$Time), function(most) paste("Time by processes, up to", page_seconds(most))
  )
  efficiency <- chart(
    list(work = x$Efficiency, idle = 1 - x$Efficiency), c("efficiency", "short of 1"),
    sprintf("%.2f", x$Efficiency),
    function(most) sprintf("Efficiency by processes, up to %.2f", most)
  )
  known <- as.list(without_unknown_columns(x))
  is_factor <- names(known) %in% setdiff(share_columns, c("Efficiency", "Serial.Fraction"))
  table <- function(columns, bar) html_table(list2DF(columns), max_rows, bar)
  list(
    title = paste0("MPI runs: ", run$scaling, " scaling on ", join_words(processes), " processes"),
    sections = list(
      report_section(
        "scaling", "Scaling", element("div", class = "figures", time, efficiency),
        table(known[!is_factor], "Efficiency")
      ),
      if (any(is_factor)) {
        report_section(
          "factors", "Factors",
          notes_html("POP's efficiencies. The one that falls most limits the scaling."),
          table(c(known["Processes"], known[is_factor]), names(known)[is_factor])
        )
      },
      report_section("run", "Smallest run", metadata_html(run))
    )
  )
}
