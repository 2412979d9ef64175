# HTML for the report. All text passes through `html_escape()`.

html_escape <- function(text) {
  text <- iconv(enc2utf8(as.character(text)), "UTF-8", "UTF-8", sub = "byte")
  entities <- c("&" = "&amp;", "<" = "&lt;", ">" = "&gt;", "\"" = "&quot;")
  for (character in names(entities)) {
    text <- gsub(character, entities[[character]], text, fixed = TRUE)
  }
  gsub("[\001-\010\013-\037\177]", " ", text)
}

html_text <- function(tag, text, class = NULL) {
  class <- if (is.null(class)) "" else sprintf(" class=\"%s\"", class)
  sprintf("<%s%s>%s</%s>", tag, class, html_escape(text), tag)
}

html_list <- function(items, heading = NULL) {
  if (length(items) > 0) c(html_text("h3", heading), "<ul>", html_text("li", items), "</ul>")
}

html_page <- function(title, sections) {
  asset <- function(name) readLines(system.file("report", name, package = "mpiprof"))
  ids <- gsub(" ", "-", tolower(names(sections)))
  body <- Map(function(id, heading, content) {
    c(sprintf("<section id=\"%s\">", id), html_text("h2", heading), content, "</section>")
  }, ids, names(sections), sections)
  c(
    "<!DOCTYPE html>", "<html lang=\"en\">", "<head>", "<meta charset=\"utf-8\">",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">",
    html_text("title", title), "<style>", asset("report.css"), "</style>", "</head>", "<body>",
    html_text("h1", title),
    "<nav>", sprintf("<a href=\"#%s\">%s</a>", ids, names(sections)), "</nav>",
    unlist(body, use.names = FALSE),
    html_text("footer", paste("Made by mpiprof", utils::packageVersion("mpiprof"))),
    "<script>", asset("sort.js"), "</script>", "</body>", "</html>"
  )
}

html_table <- function(data, max_rows) {
  if (nrow(data) == 0) {
    return(NULL)
  }
  shown <- lapply(as.list(data), utils::head, max_rows)
  numeric <- vapply(shown, is.numeric, logical(1))
  headings <- sprintf(
    "<th scope=\"col\"%s>%s</th>", ifelse(numeric, " class=\"number\"", ""),
    html_text("button", gsub(".", " ", names(shown), fixed = TRUE))
  )
  cells <- unname(Map(html_cells, shown, names(shown)))
  c(
    "<div class=\"table\"><table>", "<thead><tr>", headings, "</tr></thead>", "<tbody>",
    paste0("<tr>", do.call(paste0, cells), "</tr>"), "</tbody>", "</table></div>",
    if (nrow(data) > max_rows) {
      html_text("p", sprintf("The first %d of %s.", max_rows, counted(nrow(data), "row")), "note")
    }
  )
}

# Numbers are shown in a unit that suits each, and sorted by their `data-value`.
html_cells <- function(values, column) {
  if (!is.numeric(values)) {
    return(html_text("td", ifelse(is.na(values), "", as.character(values))))
  }
  text <- ifelse(is.finite(values), format_column(values, column), as.character(values))
  value <- ifelse(is.na(values), "", sub("Inf", "Infinity", sprintf("%.15g", values)))
  text[is.na(values)] <- "NA"
  sprintf("<td class=\"number\" data-value=\"%s\">%s</td>", value, html_escape(text))
}

format_column <- function(values, column) {
  if (is.integer(values)) {
    as.character(values)
  } else if (grepl("Time$|^(Min|Mean|Max)$", column)) {
    label_values(values, "seconds")
  } else if (column %in% c("Data.Sent", "Bytes")) {
    label_values(values, "bytes")
  } else if (column %in% c("Lower", "Upper")) {
    paste(format_count(values), "B")
  } else if (column %in% c("Load.Balance", "Communication", "Parallel")) {
    label_percent(values, 0.1)
  } else {
    vapply(values, with_unit, character(1), size = NULL, digits = 3)
  }
}
