# What the report says. Each section is HTML, named by its heading.

report_sections <- function(x, max_rows) {
  draw <- if (can_draw()) html_plot else function(plot, height) NULL
  views <- lapply(report_views(x, draw, max_rows), function(view) {
    tryCatch(quiet_analysis(view()), mpiprof_error_missing = identity)
  })
  missing <- vapply(views, inherits, logical(1), "condition")
  reasons <- sprintf("%s: %s", names(views)[missing], vapply(views[missing], conditionMessage, ""))
  if (!identical(draw, html_plot)) {
    reason <- "The report has no plots, as this R has no working png() device."
    warn_mpiprof(reason)
    reasons <- c(reason, reasons)
  }
  sections <- c(
    list(Run = run_section(x), Findings = findings_section(x)),
    views[!missing],
    list(Problems = problems_section(x, max_rows), "Not shown" = html_list(reasons))
  )
  sections[lengths(sections) > 0]
}

report_views <- function(x, draw, max_rows) {
  figure <- function(type, ..., height = 4.5) draw(autoplot(x, type, ...), height)
  optional <- function(html) tryCatch(html, mpiprof_error_missing = function(error) NULL)
  table <- function(data) html_table(data, max_rows)
  largest <- function(data, column) data[order(-data[[column]]), ]
  list(
    Efficiency = function() c(figure("efficiency", height = 2.8), table(prof_efficiency(x))),
    Timeline = function() figure("timeline", height = 5),
    Activity = function() figure("activity"),
    Routines = function() {
      c(figure("routines"), optional(figure("routines", metric = "sync")), table(prof_routines(x)))
    },
    "Call sites" = function() c(figure("sites"), table(prof_sites(x))),
    Ranks = function() {
      times <- prof_ranks(x)
      # If ranks must be left out, the busiest are the ones to keep.
      times <- table(if (nrow(times) > max_rows) largest(times, "Useful.Time") else times)
      c(optional(figure("ranks")), optional(figure("ranks", metric = "time")), times)
    },
    Waits = function() c(figure("waits"), table(largest(wait_totals(x), "Time"))),
    "Critical path" = function() {
      path <- prof_critical_path(x)
      c(table(largest(path_totals(path), "Time")), html_text("p", notes_of(path), "note"))
    },
    Peers = function() c(figure("matrix", height = 5), table(largest(prof_matrix(x), "Bytes"))),
    "Message sizes" = function() c(figure("sizes"), table(prof_sizes(x)))
  )
}

wait_totals <- function(x) {
  waits <- prof_waits(x)
  waits$Waits <- rep(1, nrow(waits))
  sum_columns(waits, c("Kind", "Routine", "Caller", "Rank", "Cause"), c("Waits", "Time"))
}

path_totals <- function(path) {
  path$Time <- path$End - path$Start
  path$Routine[is.na(path$Routine)] <- "(outside any state)"
  sum_columns(path, c("Routine", "Rank"), "Time")
}

run_section <- function(x) {
  facts <- Filter(function(fact) is.atomic(fact) && !all(is.na(fact)), attr(x, "Metadata"))
  for (name in intersect(c("time", "from", "to"), names(facts))) {
    facts[[name]] <- if (is.finite(facts[[name]])) label_values(facts[[name]], "seconds")
  }
  values <- vapply(facts, function(fact) {
    fact <- if (is.character(fact)) unique(fact) else fact
    more <- if (length(fact) > 12) sprintf("and %d more", length(fact) - 12)
    shorten_middle(toString(c(as.character(utils::head(fact, 12)), more)), 1000)
  }, character(1))
  entries <- paste0(html_text("dt", gsub("_", " ", names(facts))), html_text("dd", values))
  c("<dl>", entries, "</dl>")
}

findings_section <- function(x) {
  diagnosis <- quiet_analysis(summary(x))
  findings <- diagnosis$findings
  items <- paste0(
    "<li>", html_text("strong", findings$Kind), " ", html_text("span", finding_cost(findings)),
    html_text("p", findings$Message), html_text("p", findings$Advice, "advice"), "</li>"
  )
  c(
    html_text("p", diagnosis$verdict, "verdict"),
    if (nrow(findings) > 0) c("<ol class=\"findings\">", items, "</ol>"),
    html_list(diagnosis$unchecked, "Not checked"),
    html_list(diagnosis$notes, "Notes")
  )
}

finding_cost <- function(findings) {
  cost <- paste(label_values(findings$Time, "seconds"), "summed over ranks")
  trimws(paste0(
    ifelse(is.na(findings$Where), "", paste0(findings$Where, ". ")),
    ifelse(is.na(findings$Time), "", paste0(cost, "."))
  ))
}

problems_section <- function(x, max_rows) {
  problems <- prof_problems(x)
  if (nrow(problems) == 0) html_text("p", "None were met.") else html_table(problems, max_rows)
}
