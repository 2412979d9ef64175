# The report of one run: its `title`, its `sections`, the `data` for its script and its `timeline`.

if_recorded <- function(result) tryCatch(result, mpiprof_error_missing = function(error) NULL)

run_report <- function(x, max_rows, max_bytes, window, source) {
  x <- with_analyses(x, c(
    summary_analyses(stored_model(x)), tree_analyses, "rank_tree", "routines", "sites", "causes",
    "rank_roles",
    if (is_trace(x)) c("iterations", "overlay") else "waits"
  ))
  model <- model_of(x)
  results <- lapply(report_analyses, function(analysis) {
    tryCatch(quiet_analysis(analysis(x)), mpiprof_error_missing = identity)
  })
  is_missing <- vapply(results, inherits, logical(1), "condition")
  reasons <- sprintf("%s: %s", names(results), vapply(results, function(result) {
    if (inherits(result, "condition")) conditionMessage(result) else ""
  }, ""))[is_missing]
  results <- Filter(nrow, results[!is_missing])

  diagnosis <- quiet_analysis(summary(x))
  tree <- results[["Call tree"]]
  blame <- blame_of(x, diagnosis$findings, tree)
  findings <- findings_data(x, diagnosis$findings, blame, results$Iterations)
  groups <- rank_groups(results$Ranks)
  results[["Roles and hosts"]] <- group_totals(results$Ranks)
  results$Standstill <- prof_tables(x)$standstills
  waits <- new_table(Kind = unique(as.character(results$Waits$Kind)))
  waits$Class <- wait_classes(waits$Kind)
  has_timeline <- has_states(model) && nrow(x) > 0
  if (has_timeline) {
    layers <- timeline_layers(x, model, results$Iterations)
  } else {
    reasons <- c(paste("Timeline: that needs a trace.", how_to_record(model, "trace")), reasons)
  }
  sections <- c(
    list(
      diagnosis_section(x, diagnosis, list(
        blame = blame, iterations = results$Iterations, timeline = has_timeline,
        tree = !is.null(tree), source = source
      )),
      if (has_timeline) timeline_section(x, layers, diagnosis$findings, groups, waits$Class),
      if (!is.null(tree)) tree_section(tree, time_outside(x), max_rows)
    ),
    table_sections(results, max_rows, max_bytes, !is.null(fact(model, "sites"))),
    list(run_section(x), problems_section(x, max_rows)),
    if (length(reasons) > 0) {
      list(report_section("not-shown", "Not shown", element("ul", elements("li", reasons))))
    }
  )
  list(
    title = paste("MPI run:", run_subtitle(x)), sections = sections,
    data = c(
      list(
        findings = findings, `blamed-ranks` = blame$ranks, `blamed-paths` = blame$paths,
        groups = groups, waits = waits, devices = fact(model, "devices"),
        phases = if (has_timeline) analyse(x, model, "iterations")$phases
      ),
      if (!is.null(tree)) tree_data(x, model, tree, max_rows, blame$paths$Path)
    ),
    timeline = if (has_timeline) {
      timeline_request(x, model, window, layers, findings, results$Iterations)
    }
  )
}

report_analyses <- list(
  "Call tree" = function(x) prof_tree(x),
  Iterations = function(x) prof_iterations(x),
  Causes = function(x) prof_causes(x),
  Waits = function(x) wait_totals(x),
  "Critical path" = function(x) path_totals(x),
  Routines = function(x) prof_routines(x),
  "Call sites" = function(x) prof_sites(x),
  Ranks = function(x) prof_ranks(x),
  Peers = function(x) prof_matrix(x),
  "Message sizes" = function(x) prof_sizes(x)
)

table_sections <- function(results, max_rows, max_bytes, has_call_lines) {
  # A row takes about 300 bytes. The ranks may have a third of the page, and another table 6%.
  most_kept <- function(heading) {
    floor(
      if (heading == "Ranks") {
        max_bytes / 1000
      } else {
        min(rows_per_shown_row * max_rows, max_bytes / 5000)
      }
    )
  }
  section <- function(heading, bar, lead = NULL, chart = NULL, arrange = identity) {
    result <- results[[heading]]
    if (!is.null(result)) {
      report_section(
        gsub(" ", "-", tolower(heading)), heading, notes_html(lead),
        if (!is.null(chart)) chart(result),
        html_table(arrange(result), max_rows, bar, most_kept(heading)),
        notes_html(notes_of(result)),
        class = if (heading %in% c("Ranks", "Peers")) "half"
      )
    }
  }
  # If rows must be left out, the largest are the ones to keep.
  keeping <- function(column) {
    function(table) if (nrow(table) > max_rows) largest_first(table, column) else table
  }
  list(
    section("Standstill", "Time", "Where each rank stood when the run ended, and whom it awaited."),
    section("Iterations", "Time", chart = iterations_chart, arrange = function(table) {
      keeping("Time")(table[setdiff(names(table), c("Start", "End"))])
    }),
    section("Causes", "Time", paste(
      "The delays that made others wait: at once (short term), or through the waits that followed",
      "(long term). This is waiting summed over ranks, not what a fix would gain."
    ), arrange = function(table) {
      table[c("Routine", "Rank", "Time", "Short.Term", "Long.Term", "Path")]
    }),
    section("Waits", "Time", if (!is.null(results$Waits$Cause)) "Cause is the rank waited for."),
    section("Critical path", "Time", "The chain of activity that fixes the run time."),
    section("Routines", "Time", "Min, Mean and Max are of the ranks' times."),
    section("Call sites", "Time", arrange = function(table) {
      if (!has_call_lines) names(table)[names(table) == "Line"] <- "Function.starts.at.line"
      without_unknown_columns(table)
    }),
    section("Roles and hosts", "Useful.Time", "The means of each group's ranks."),
    section("Ranks", "Useful.Time", chart = ranks_chart, arrange = keeping("Useful.Time")),
    section("Peers", "Bytes", chart = peers_chart, arrange = function(table) {
      largest_first(table, "Bytes")
    }),
    section("Message sizes", "Messages")
  )
}

# A trace's waits and path grow with its events, so Rust has summed them.
trace_totals <- function(x, name, what) {
  model <- model_of(x)
  need_wait_evidence(model, what)
  analysed <- analyse(x, model, c("overlay", "coverage"))
  as_result(analysed[[name]], model, wait_remarks(analysed$coverage, x, model))
}

wait_totals <- function(x) {
  if (is_trace(x)) {
    return(trace_totals(x, "wait_totals", "wait states"))
  }
  waits <- prof_waits(x)
  totals <- sum_columns(waits, c("Kind", "Routine", "Caller", "Rank"), "Time")
  with_attributes(largest_first(totals, "Time"), "data.frame", Metadata = attr(waits, "Metadata"))
}

path_totals <- function(x) {
  # For its refusal.
  if (is_trace(x) && clipped_calls(x, model_of(x)) > 0) prof_critical_path(x)
  trace_totals(x, "critical_totals", "the critical path")
}

run_section <- function(x) {
  report_section("run", "Run", metadata_html(attr(x, "Metadata")), notes_html(whole_time_note))
}

whole_time_note <- paste(
  "This time is that of the whole recording. The verdict leaves out the start-up until the end of",
  "MPI_Init, and all from the start of MPI_Finalize."
)

metadata_html <- function(metadata) {
  facts <- Filter(function(fact) is.atomic(fact) && !all(is.na(fact)), metadata)
  if (is_number(facts[["time"]])) facts$time <- page_seconds(facts$time)
  for (name in intersect(c("from", "to"), names(facts))) {
    facts[[name]] <- if (is.finite(facts[[name]][1])) sprintf("%.10g s", facts[[name]])
  }
  values <- vapply(facts, function(fact) {
    fact <- if (is.character(fact)) unique(fact) else fact
    more <- if (length(fact) > 12) sprintf("and %d more", length(fact) - 12)
    shorten_middle(printable(toString(c(as.character(utils::head(fact, 12)), more))), 1000)
  }, character(1))
  definitions(stats::setNames(values, gsub("_", " ", names(facts))))
}

problems_section <- function(x, max_rows) {
  problems <- prof_problems(x)
  report_section(
    "problems", "Problems",
    if (nrow(problems) == 0) element("p", "None were met.") else html_table(problems, max_rows)
  )
}
