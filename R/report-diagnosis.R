# The first screen of a run's report: the verdict, the findings and the account.

diagnosis_section <- function(x, diagnosis, has_timeline, has_tree) {
  summed <- summed_over(x)
  findings <- diagnosis$findings
  cards <- lapply(seq_len(nrow(findings)), function(number) {
    finding_card(take_rows(findings, number), number, summed, has_timeline, has_tree)
  })
  closer <- closer_look(diagnosis$metadata)
  problems <- nrow(prof_problems(x))
  is_open <- nrow(findings) == 0
  report_section(
    "findings", "Findings",
    element("p", class = "verdict", describe_efficiency(diagnosis)),
    element("p", class = "conclusion", diagnosis$verdict),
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
      element("aside", account_html(diagnosis$account), efficiency_html(diagnosis$efficiency))
    )
  )
}

finding_card <- function(finding, number, summed, has_timeline, has_tree) {
  figure <- function(seconds, label, class) {
    if (!is.na(seconds)) element("span", class = class, element("b", page_seconds(seconds)), label)
  }
  link <- function(text, section, ...) {
    element("a", href = view_link(section, finding = number, ...), text)
  }
  element(
    "li",
    element(
      "div", class = "headline", element("h3", capitalise(finding$Kind)),
      figure(finding$Gain, "to gain", "gain"), figure(finding$Time, summed, "cost")
    ),
    element("p", finding$Message),
    element("p", class = "advice", finding$Advice),
    element(
      "p", class = "actions live",
      if (has_timeline) {
        link(
          "See it on the timeline", "timeline", from = finding$Start, to = finding$End,
          first = NA, last = NA, find = NA, lane = NA, at = NA
        )
      },
      if (has_tree && !is.na(finding$Routine)) {
        link("Find it in the call tree", "tree", path = NA, search = NA)
      }
    )
  )
}

# The style sheet's class for each category of the account. The others are kinds of wait.
category_classes <- c(
  computing = "work", transfer = "runtime", `unsplit MPI` = "runtime", `I/O` = "io",
  `idle threads` = "idle", `not recorded` = "idle", `thread overhead` = "overhead",
  profiler = "overhead"
)

account_html <- function(account) {
  if (NROW(account) == 0 || !any(account$Time > 0, na.rm = TRUE)) {
    return(NULL)
  }
  account <- largest_first(take_rows(account, account$Time > 0), "Time")
  share <- 100 * account$Time / sum(account$Time)
  class <- category_classes[as.character(account$Category)]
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
    element("div", class = "stack", markup(parts[order(match(class, c("work", "wait")), class)])),
    element("table", id = "account", markup(rows))
  )
}

efficiency_names <- c(
  Hybrid = "Hybrid", Parallel = "Parallel", Load.Balance = "Load balance",
  Communication = "Communication", Serialisation = "Serialisation", Transfer = "Transfer",
  Threads = "Threads"
)

efficiency_html <- function(efficiency) {
  values <- unlist(efficiency[intersect(names(efficiency_names), names(efficiency))])
  values <- values[!is.na(values)]
  if (length(values) == 0) {
    return(NULL)
  }
  rows <- sprintf(
    paste0(
      "<tr class=\"%s\"><th scope=\"row\">%s</th>",
      "<td class=\"share%s\" style=\"--share:%.0f%%\">%.2f</td></tr>"
    ),
    tolower(sub(".", "-", names(values), fixed = TRUE)), efficiency_names[names(values)],
    ifelse(values < threshold("healthy"), " worse", ""), 100 * pmin(values, 1), values
  )
  list(
    element("h3", paste("Efficiency over", page_seconds(efficiency$Time))),
    element("table", id = "efficiency", markup(rows))
  )
}

# What the page's script needs to mark a finding: see viewer/src/findings.js.
findings_data <- function(x, findings) {
  data <- as.list(findings)[c("Message", "Routine", "Path", "Rank", "Start", "End")]
  columns <- c("Routine", "Rank", "Thread", "Start", "End")
  late <- lapply(columns, function(column) {
    if (is_trace(x)) x[[column]][findings$State] else rep(NA_real_, nrow(findings))
  })
  c(data, stats::setNames(late, paste0("Late", columns)))
}

# A finding names one rank. These are all that spend about as long in its call path.
slow_ranks <- function(findings, by_rank, least_share = 0.8) {
  ranks <- Map(function(path, rank) {
    rows <- take_rows(by_rank, by_rank$Path == path)
    rows$Rank[which(rows$Time >= least_share * rows$Time[match(rank, rows$Rank)])]
  }, findings$Path, findings$Rank, USE.NAMES = FALSE)
  list(finding = rep(seq_along(ranks), lengths(ranks)), rank = as.integer(unlist(ranks)))
}
