# The timeline's place in the page, and what Rust is asked to put behind it.

report_window <- function(x, model, from, to) {
  check_number(from, allow_null = TRUE)
  check_number(to, allow_null = TRUE)
  window <- c(from = as.double(c(from, -Inf)[1]), to = as.double(c(to, Inf)[1]))
  if (is.null(from) && is.null(to)) {
    return(window)
  }
  if (is.null(model) || !has_states(model)) {
    abort_mpiprof("`from` and `to` limit the timeline, which only a trace has.", "argument")
  }
  if (window[["from"]] >= window[["to"]]) abort_argument("to", "later than `from`")
  first <- min(x$Start, Inf, na.rm = TRUE)
  last <- max(x$Start, x$End, -Inf, na.rm = TRUE)
  if (window[["from"]] >= last || window[["to"]] <= first) {
    abort_mpiprof(
      sprintf("`from` and `to` miss the trace, which runs from %.15g to %.15g s.", first, last),
      "argument"
    )
  }
  window
}

# Which of the timeline's layers the trace has the evidence for.
timeline_layers <- function(x, model, iterations) {
  has_waits <- !is.null(if_recorded({
    need_wait_evidence(model, "waits")
    TRUE
  }))
  c(
    waits = has_waits, messages = nrow(fact(model, "messages")) > 0,
    critical = has_waits && clipped_calls(x, model) == 0, iterations = NROW(iterations) > 0
  )
}

timeline_request <- function(x, model, window, layers, findings, iterations) {
  at <- ifelse(is.na(findings$LateStart), (findings$Start + findings$End) / 2, findings$LateStart)
  is_placed <- !is.na(findings$Start + findings$End)
  drawn <- c("paths", "states", c("waits", "critical_path")[unlist(layers[c("waits", "critical")])])
  list(
    tables = c(native_model(x, model), analyse(x, model, "overlay")[paste0("overlay_", drawn)]),
    from = window[["from"]], to = window[["to"]],
    focus_from = as.double(findings$Start[is_placed]),
    focus_to = as.double(findings$End[is_placed]), focus_at = as.double(at[is_placed]),
    iteration_start = as.double(iterations$Start), iteration_end = as.double(iterations$End)
  )
}

layer_names <- c(
  waits = "Waits", messages = "Messages", critical = "Critical path", iterations = "Iterations"
)

timeline_keys <- c(
  "Ctrl with the wheel, pinch, + and -" = "zoom",
  "Drag, a sideways wheel, left and right" = "pan; on the overview, a drag chooses a window",
  "Click, up and down" = "pick a call, or a row",
  "n and p" = "pick the next or the previous call",
  "Enter" = "follow a wait or a message; in the search, go to the next call",
  "Space, or a click on a label" = "fold or unfold a rank's threads, or spread out a row of ranks",
  "Page Up and Page Down" = "move the range of ranks",
  "Home, Escape" = "reset the view, drop the pick"
)

action_button <- function(name, text, ...) {
  element("button", type = "button", name = name, text, ...)
}

search_field <- function(name) {
  label <- "Search for a routine"
  element("input", type = "search", name = name, placeholder = label, `aria-label` = label)
}

definitions <- function(values) {
  element("dl", unname(Map(list, elements("dt", names(values)), elements("dd", values))))
}

timeline_controls <- function(layers, findings, groups) {
  boxes <- lapply(names(layers), function(name) {
    element(
      "label", title = if (!layers[[name]]) "The trace does not tell",
      element("input", type = "checkbox", name = name, disabled = if (!layers[[name]]) NA),
      layer_names[[name]]
    )
  })
  rank_field <- function(name) {
    label <- paste(capitalise(name), "rank")
    element(
      "input", type = "number", name = name, min = 0, placeholder = name, `aria-label` = label
    )
  }
  kinds <- paste0(seq_len(nrow(findings)), ". ", capitalise(findings$Kind))
  choices <- c("No finding marked", kinds)
  element(
    "div", class = "controls",
    if (nrow(findings) > 0) {
      options <- Map(element, "option", value = seq_along(choices) - 1, choices, USE.NAMES = FALSE)
      element("select", name = "finding", `aria-label` = "Marked finding", options)
    },
    if (!is.null(groups)) {
      options <- lapply(
        unique(groups$Group), function(group) element("option", value = group, group)
      )
      element(
        "select", name = "group", `aria-label` = "Role or host",
        element("option", value = "", "All roles and hosts"), options
      )
    },
    element(
      "span", action_button("out", "\u2212", `aria-label` = "Zoom out"),
      action_button("in", "+", `aria-label` = "Zoom in"),
      action_button("reset", "Reset", title = "From the end of MPI_Init to MPI_Finalize"),
      action_button("all", "All", title = "With MPI_Init and MPI_Finalize")
    ),
    search_field("find"),
    element("span", "Ranks", rank_field("first"), rank_field("last")),
    element("span", id = "layers", boxes)
  )
}

timeline_section <- function(x, layers, findings, groups, wait_classes) {
  keys <- c(
    work = "other computing", runtime = "MPI or runtime",
    wait_keys[names(wait_keys) %in% wait_classes]
  )
  keys <- c(keys, if (layers[["waits"]]) c(wait = "waiting, in a summary"))
  unplaced <- if (anyNA(x$Start)) sum(is.na(x$Start))
  report_section(
    "timeline", "Timeline",
    element("noscript", notes_html("The timeline needs JavaScript.")),
    element(
      "div", class = "live", timeline_controls(layers, findings, groups),
      element("p", id = "caption"),
      element("canvas", id = "overview", role = "img", `aria-label` = "Overview of the whole time"),
      element(
        "canvas", id = "lanes", tabindex = 0, role = "application", `aria-describedby` = "keys",
        `aria-label` = "Timeline"
      ),
      element(
        "p", class = "keys", element("span", id = "run-keys", class = "keys"),
        chart_keys(names(keys), keys)
      ),
      element("p", id = "status", class = "note"),
      element("div", id = "pick", class = "card", `aria-live` = "polite"),
      element("div", id = "tooltip", class = "card", role = "tooltip", hidden = NA),
      element(
        "details", id = "keys", element("summary", "Mouse, touch and keys"),
        definitions(timeline_keys)
      )
    ),
    notes_html(if (!is.null(unplaced)) {
      paste("Left out:", counted(unplaced, "state"), "whose start is not in the trace.")
    })
  )
}
