# The report's tables. They can be read without JavaScript, which sorts and searches them.

# A table has this many times `max_rows` to sort, search or unfold.
rows_per_shown_row <- 25

# The column `bar` also shows its values as bars. The page has `most_kept` rows in all.
html_table <- function(data, max_rows, bar = NULL, most_kept = rows_per_shown_row * max_rows) {
  if (nrow(data) == 0) {
    return(NULL)
  }
  count <- min(nrow(data), max(most_kept, max_rows))
  kept <- lapply(as.list(data), utils::head, count)
  headings <- sprintf(
    "<th scope=\"col\"%s><button type=\"button\">%s</button></th>",
    ifelse(vapply(kept, is.numeric, logical(1)), " class=\"number\"", ""),
    html_escape(gsub(".", " ", names(kept), fixed = TRUE))
  )
  cells <- unname(Map(html_cells, kept, names(kept), names(kept) %in% bar))
  rows <- paste0("<tr>", do.call(paste0, cells), "</tr>\n")
  table <- markup(
    "<table><thead><tr>", headings, "</tr></thead><tbody>", utils::head(rows, max_rows),
    "</tbody></table>",
    if (count > max_rows) c("<template>", rows[-seq_len(max_rows)], "</template>")
  )
  of_all <- function(rows) paste(format_count(rows), "of", counted(nrow(data), "row"))
  list(
    element("div", class = "table", tabindex = 0, table),
    if (nrow(data) > max_rows) {
      element("noscript", notes_html(paste(of_all(max_rows), "are shown.")))
    },
    if (nrow(data) > count) notes_html(paste0("The page has only the largest ", of_all(count), "."))
  )
}

# Numbers are shown in a unit that suits each, and sorted by their `data-value`.
html_cells <- function(values, column, has_bar) {
  if (!is.numeric(values)) {
    text <- shorten_middle(printable(ifelse(is.na(values), "", as.character(values))), 1000)
    return(paste0("<td>", html_escape(text), "</td>"))
  }
  is_finite <- is.finite(values)
  text <- paste(values)
  text[is_finite] <- format_column(values[is_finite], column)
  value <- ifelse(is.na(values), "", sub("Inf", "Infinity", sprintf("%.15g", as.double(values))))
  bar <- if (has_bar) {
    sign <- if (column == "Change") ifelse(values > 0 & is_finite, " worse", " better") else ""
    sprintf(" share%s\" style=\"--share:%.1f%%", sign, 100 * share_of_largest(abs(values)))
  }
  paste0("<td class=\"number", bar, "\" data-value=\"", value, "\">", html_escape(text), "</td>")
}

share_of_largest <- function(values) {
  values[!is.finite(values)] <- 0
  values / max(values, .Machine$double.xmin)
}

seconds_columns <- c(
  "Min", "Mean", "Max", "Inclusive", "Before", "After", "Change", "Low", "High", "Short.Term",
  "Long.Term"
)
share_columns <- c("Load.Balance", "Parallel", "Efficiency", "Serial.Fraction")

page_seconds <- function(seconds) sub(" us", " \u00b5s", format_seconds(seconds), fixed = TRUE)

format_column <- function(values, column) {
  if (is.integer(values)) {
    as.character(values)
  } else if (endsWith(column, "Time") || column %in% seconds_columns) {
    paste0(
      ifelse(column %in% c("Change", "Low", "High") & values > 0, "+", ""), page_seconds(values)
    )
  } else if (column %in% c("Data.Sent", "Bytes")) {
    format_bytes(values)
  } else if (column %in% c("Lower", "Upper")) {
    paste(format_count(values), "B", recycle0 = TRUE)
  } else if (column %in% share_columns) {
    sprintf("%.2f", values)
  } else {
    is_whole <- values == round(values) | abs(values) >= 100
    ifelse(is_whole, format_count(values), sprintf("%.3g", values))
  }
}

# The rows of `data` by falling `column`.
largest_first <- function(data, column) take_rows(data, order(-data[[column]]))

without_unknown_columns <- function(data) {
  list2DF(Filter(function(column) !all(is.na(column)), as.list(data)))
}
