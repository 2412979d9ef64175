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
  shown_elsewhere <- c("verdict", "notes", "files", "explanation", "obstacle", "runs")
  run <- metadata[setdiff(names(metadata), c(shown_elsewhere, change_columns))]
  report <- (if (is_comparison) comparison_report else scaling_report)(x, run, max_rows)
  list(title = report$title, sections = c(list(verdict), report$sections))
}

comparison_report <- function(x, run, max_rows) {
  name <- function(run) shorten_middle(sub("^.*[/\\\\](.)", "\\1", printable(run$file[1])), 40)
  is_by_function <- all(run$functions$Routine %in% x$Routine)
  list(
    title = paste("MPI runs: from", name(run$before), "to", name(run)),
    sections = list(
      report_section(
        "changes", "Changes", notes_html("Seconds per process, largest change first."),
        changes_chart(if (is.null(run$functions)) x else run$functions),
        html_table(without_unknown_columns(x), max_rows, "Change")
      ),
      if (!is_by_function) {
        report_section(
          "functions", "Functions", notes_html("The same for the program's own functions too."),
          html_table(without_unknown_columns(run$functions), max_rows, "Change")
        )
      },
      if (NROW(run$findings) > 0) {
        report_section(
          "findings-changed", "Findings",
          notes_html("What each finding costs, in seconds per process."),
          html_table(without_unknown_columns(run$findings), max_rows, "Change")
        )
      },
      report_section("before", "Before", metadata_html(run$before)),
      report_section("after", "After", metadata_html(run))
    )
  )
}

scaling_report <- function(x, run, max_rows) {
  processes <- if (is_hybrid(x)) resource_labels(x) else format_count(x$Processes)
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
  known <- without_unknown_columns(x)
  known <- known[setdiff(names(known), c(pop_tree$Factor, if (!is_hybrid(x)) "Cores"))]
  list(
    title = paste0("MPI runs: ", run$scaling, " scaling on ", join_words(processes), " processes"),
    sections = list(
      report_section(
        "scaling", "Scaling", element("div", class = "figures", time, efficiency),
        html_table(known, max_rows, "Efficiency")
      ),
      if (!is.null(pop_table(x))) {
        report_section("factors", "Factors", pop_html(x), notes_html(c(
          "Each efficiency is the product of those indented below it.",
          "Of those that have none below them, the one that falls most limits the scaling."
        )))
      },
      report_section("run", "Smallest run", metadata_html(run))
    )
  )
}

pop_html <- function(x) {
  table <- pop_table(x)
  values <- factor_matrix(x)
  cells <- sprintf(
    "<td class=\"number share%s\" style=\"--share:%.0f%%\">%s</td>",
    ifelse(values < threshold("healthy") & !is.na(values), " worse", ""),
    100 * pmin(replace(values, is.na(values), 0), 1),
    ifelse(is.na(values), "", sprintf("%.2f", values))
  )
  element("div", class = "wide", tabindex = 0, element("table", id = "pop", markup(
    "<thead><tr>", sprintf("<th scope=\"col\">%s</th>", html_escape(names(table))), "</tr></thead>",
    sprintf(
      "<tr><th scope=\"row\" style=\"padding-left:%drem\">%s</th>%s</tr>", attr(table, "depth"),
      table[[1]], apply(matrix(cells, nrow(values)), 1, paste, collapse = "")
    )
  )))
}

# A bar for each of the largest changes, with a line for its interval.
changes_chart <- function(changes, most = 8) {
  shown <- take_rows(changes, abs(changes$Change) > max(abs(changes$Change)) / 100)
  shown <- utils::head(shown, most)
  if (nrow(shown) == 0) {
    return(NULL)
  }
  reach <- max(
    abs(unlist(shown[intersect(c("Change", "Low", "High"), names(shown))])), na.rm = TRUE
  )
  span <- function(class, from, to) {
    if (isTRUE(from + to > -Inf)) {
      place <- 50 + 50 * range(from, to) / reach
      element(
        "span", class = class, style = sprintf("left:%.1f%%;width:%.1f%%", place[1], diff(place))
      )
    }
  }
  rows <- lapply(seq_len(nrow(shown)), function(row) {
    own <- take_rows(shown, row)
    list(
      element("span", shorten_routines(own$Routine, 40)),
      element(
        "span", class = "track", span(if (own$Change > 0) "worse" else "better", 0, own$Change),
        span("interval", own[["Low"]], own[["High"]])
      ),
      element("span", format_column(own$Change, "Change"))
    )
  })
  has_intervals <- !all(is.na(shown[["Low"]]))
  caption <- c(
    "Red is slower, and green is faster.", if (has_intervals) "A line is the 95% interval."
  )
  element(
    "figure", element("figcaption", paste(caption, collapse = " ")),
    element("div", class = "changes", rows)
  )
}
