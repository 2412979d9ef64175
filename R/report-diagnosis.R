# The first screen of a run's report: the verdict, the findings and the account.

# `shown` has the findings' `blame`, the `iterations`, and whether the page has a `timeline`, a
# `tree` and the `source`.
diagnosis_section <- function(x, diagnosis, shown) {
  findings <- diagnosis$findings
  cards <- lapply(seq_len(nrow(findings)), function(number) {
    finding_card(x, take_rows(findings, number), number, shown)
  })
  closer <- closer_look(diagnosis$metadata)
  problems <- nrow(prof_problems(x))
  is_open <- nrow(findings) == 0
  report_section(
    "findings", "Findings",
    element(
      "p", class = "conclusion", diagnosis$verdict, coverage_caveat(x, diagnosis$efficiency$Time)
    ),
    element("p", class = "verdict", describe_efficiency(diagnosis)),
    if (problems > 0) {
      element("p", element("a", href = "#problems", counted(problems, "problem"), "in the file"))
    },
    element(
      "div", class = "beside",
      element(
        "div", if (length(cards) > 0) element("ol", class = "findings", cards),
        if (length(closer) > 0) element("p", closer[1], element("code", trimws(closer[-1]))),
        folded_list("Not checked", diagnosis$unchecked, is_open),
        folded_list("Notes", diagnosis$notes, is_open)
      ),
      element(
        "aside", account_html(diagnosis$account),
        efficiency_html(diagnosis$efficiency, attr(diagnosis, "qualifier"))
      )
    )
  )
}

finding_card <- function(x, finding, number, shown) {
  figure <- function(seconds, label, class) {
    if (!is.na(seconds)) element("span", class = class, element("b", page_seconds(seconds)), label)
  }
  range <- page_seconds(c(finding$Gain.Low, finding$Gain.High))
  range <- if (isTRUE(finding$Gain.Low >= 0) && range[1] != range[2]) {
    paste0("(", range[1], " to ", range[2], ")")
  }
  ranks <- shown$blame$ranks$Rank[shown$blame$ranks$Finding == number]
  element(
    "li",
    element(
      "div", class = "headline", element("h3", capitalise(finding$Kind)),
      figure(finding$Gain, paste("to gain", range), "gain"),
      figure(finding$Time, summed_over(x), "cost")
    ),
    element("p", finding$Message),
    hot_lines_html(x, finding$Routine, ranks, shown$source),
    element("p", class = "advice", finding$Advice),
    element("p", class = "actions live", finding_links(finding, number, shown))
  )
}

# A link is offered only if there is something to mark where it leads.
finding_links <- function(finding, number, shown) {
  link <- function(text, section, ...) {
    element("a", href = view_link(section, finding = number, ...), text)
  }
  on_timeline <- function(text, from, to, seek) {
    link(
      text, "timeline", from = from, to = to, seek = seek, first = NA, last = NA, group = NA,
      find = NA, trail = NA, lane = NA, at = NA
    )
  }
  has_paths <- number %in% shown$blame$paths$Finding
  onset <- onsets(finding, shown$iterations)
  list(
    if (shown$timeline && (has_paths || shown$blame$is_gap[number])) {
      on_timeline("See it on the timeline", finding$Start, finding$End, 1)
    },
    if (shown$timeline && !is.na(onset$Start)) {
      on_timeline(
        "See where it sets in", onset$Start - 3 * onset$Time, onset$Start + 3 * onset$Time, NA
      )
    },
    if (shown$tree && has_paths) {
      link("Find it in the call tree", "tree", path = NA, node = NA, wide = NA, search = NA)
    }
  )
}

wait_keys <- c(
  sender = "waiting for a sender", receiver = "waiting for a receiver",
  team = "waiting for threads", collective = "waiting in a collective or window"
)

# The style sheet's class for each kind of wait.
wait_classes <- function(kinds) {
  class <- rep("collective", length(kinds))
  class[grepl("thread", kinds)] <- "team"
  class[kinds %in% c("late receiver", "late partner")] <- "receiver"
  replace(class, kinds == "late sender", "sender")
}

# The style sheet's class for each category of the account that is no kind of wait.
category_classes <- c(
  computing = "work", transfer = "runtime", `unsplit MPI` = "runtime", `I/O` = "io",
  `idle threads` = "idle", `not recorded` = "idle", `thread overhead` = "overhead",
  profiler = "overhead", `waiting for a core` = "overhead", `waiting for a device` = "io"
)

account_html <- function(account) {
  if (NROW(account) == 0 || !any(account$Time > 0, na.rm = TRUE)) {
    return(NULL)
  }
  account <- largest_first(take_rows(account, account$Time > 0), "Time")
  share <- 100 * account$Time / sum(account$Time)
  class <- category_classes[as.character(account$Category)]
  has_kind <- startsWith(account$Category, "waiting: ")
  class[has_kind] <- wait_classes(sub("waiting: ", "", account$Category[has_kind], fixed = TRUE))
  class[is.na(class)] <- "wait"
  names <- html_escape(account$Category)
  parts <- sprintf(
    "<span class=\"%s\" style=\"width:%.2f%%\" title=\"%s\"></span>", class, share, names
  )
  rows <- sprintf(
    "<tr><th scope=\"row\"><span class=\"key %s\">%s</span></th><td>%s</td><td>%.1f%%</td></tr>",
    class, names, page_seconds(account$Time), share
  )
  list(
    element("h3", "Where the time of all threads went"),
    element(
      "div", class = "stack",
      markup(parts[order(match(class, c("work", names(wait_keys), "wait")), class)])
    ),
    element("table", id = "account", markup(rows))
  )
}

efficiency_html <- function(efficiency, qualifier) {
  factors <- telling_factors(efficiency)
  if (length(factors) == 0) {
    return(NULL)
  }
  values <- unlist(efficiency[factors])
  rows <- sprintf(
    paste0(
      "<tr><th scope=\"row\" style=\"padding-left:%.1frem\">%s</th>",
      "<td class=\"share%s\" style=\"--share:%.0f%%\">%s%.2f</td></tr>"
    ),
    0.9 * factor_depths(factors), pop_tree$Label[match(factors, pop_tree$Factor)],
    ifelse(values < threshold("healthy"), " worse", ""), 100 * pmin(values, 1), qualifier, values
  )
  list(
    element("h3", paste("Efficiency over the", page_seconds(efficiency$Time), "that are measured")),
    element("table", id = "efficiency", markup(rows))
  )
}
