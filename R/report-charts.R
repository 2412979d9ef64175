# The report's fixed charts, as SVG: they need no graphics device, and no JavaScript.

most_columns <- 200

# Of many values, the positions of the largest in each stretch of neighbours.
peaks <- function(values, most = most_columns) {
  size <- ceiling(length(values) / most)
  padded <- c(replace(values, is.na(values), -Inf), rep(-Inf, -length(values) %% size))
  stretches <- matrix(padded, ncol = size, byrow = TRUE)
  size * (seq_len(nrow(stretches)) - 1) + max.col(stretches, ties.method = "first")
}

svg_chart <- function(shapes, width, height, description, class) {
  element(
    "svg", class = class, viewBox = paste(0, 0, width, height), preserveAspectRatio = "none",
    role = if (any(startsWith(shapes, "<a"))) "group" else "img", `aria-label` = description,
    markup(shapes)
  )
}

svg_rects <- function(x, y, width, height, more) {
  sprintf("<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" %s/>", x, y, width, height, more)
}

# `parts` has the heights to stack, named by their class in the style sheet. `labels` name the
# columns, `tips` describe them, and `keys` name the parts.
column_chart <- function(parts, labels, tips, keys, top_label, links = NULL) {
  parts <- lapply(parts, function(part) pmax(replace(part, !is.finite(part), 0), 0))
  tops <- lapply(seq_along(parts), function(count) Reduce(`+`, parts[seq_len(count)]))
  most <- max(tops[[length(tops)]], .Machine$double.xmin)
  left <- seq_along(labels) - 0.92
  rects <- Map(function(part, top, class) {
    svg_rects(left, 1 - top / most, 0.84, part / most, sprintf("class=\"%s\"", class))
  }, parts, tops, names(parts))
  columns <- paste0("<title>", html_escape(tips), "</title>", do.call(paste0, unname(rects)))
  columns <- if (is.null(links)) {
    paste0("<g>", columns, "</g>")
  } else {
    paste0("<a tabindex=\"-1\" href=\"", html_escape(links), "\">", columns, "</a>")
  }
  has_all_labels <- length(labels) <= 16
  element(
    "figure", style = sprintf("max-width: %drem", max(20L, 6L * length(labels))),
    element("figcaption", element("span", top_label(most)), chart_keys(names(parts), keys)),
    svg_chart(columns, length(labels), 1, toString(keys), "columns"),
    element(
      "p", class = if (has_all_labels) "ends each" else "ends",
      elements("span", if (has_all_labels) labels else labels[c(1, length(labels))])
    )
  )
}

chart_keys <- function(classes, keys) {
  keys <- Map(function(class, key) element("span", class = paste("key", class), key), classes, keys)
  element("span", class = "keys", unname(keys))
}

peaks_note <- function(count, what) {
  size <- ceiling(count / most_columns)
  notes_html(if (size > 1) sprintf("Each column is the %s of %s.", what, format_count(size)))
}

ranks_chart <- function(ranks) {
  if (nrow(ranks) < 2 || all(is.na(ranks$Useful.Time))) {
    return(NULL)
  }
  shown <- take_rows(ranks, peaks(ranks$Useful.Time))
  tips <- sprintf(
    "Rank %d: %s useful, %s in MPI", shown$Rank, page_seconds(shown$Useful.Time),
    page_seconds(shown$MPI.Time)
  )
  list(
    column_chart(
      list(work = shown$Useful.Time, runtime = shown$MPI.Time), shown$Rank, tips,
      c("useful", "MPI"), function(most) paste("Time by rank, up to", page_seconds(most))
    ),
    peaks_note(nrow(ranks), "busiest rank")
  )
}

iterations_chart <- function(iterations) {
  shown <- take_rows(iterations, peaks(iterations$Time))
  useful <- shown$Time * pmin(shown$Parallel, 1)
  tips <- sprintf(
    "Iteration %s: %s, parallel efficiency %.2f, slowest rank %s", format_count(shown$Iteration),
    page_seconds(shown$Time), shown$Parallel, shown$Slowest.Rank
  )
  links <- view_link("timeline", from = shown$Start - shown$Time, to = shown$End + shown$Time)
  list(
    column_chart(
      list(work = useful, runtime = shown$Time - replace(useful, is.na(useful), 0)),
      format_count(shown$Iteration), tips, c("useful", "the rest"),
      function(most) paste("Time by iteration, up to", page_seconds(most)), links
    ),
    peaks_note(nrow(iterations), "longest iteration"),
    element("p", class = "note live", "A click on a column shows it on the timeline.")
  )
}

# Senders run down and receivers across.
peers_chart <- function(pairs, most = 48) {
  column <- if (any(pairs$Bytes > 0, na.rm = TRUE)) "Bytes" else "Messages"
  pairs <- take_rows(pairs, pairs[[column]] > 0 & pairs$From >= 0 & pairs$To >= 0)
  if (nrow(pairs) == 0) {
    return(NULL)
  }
  last <- max(pairs$From, pairs$To)
  size <- ceiling((last + 1) / most)
  cells <- new_table(From = pairs$From %/% size, To = pairs$To %/% size, Value = pairs[[column]])
  cells <- sum_columns(cells, c("From", "To"), "Value")
  name <- function(cell) {
    first <- cell * size
    if (size == 1) first else sprintf("%.0f-%.0f", first, pmin(first + size - 1, last))
  }
  values <- format_column(cells$Value, column)
  shade <- sprintf("fill-opacity=\"%.2f\"", 0.12 + 0.88 * share_of_largest(cells$Value))
  shapes <- sprintf(
    "<g><title>%s to %s: %s</title>%s</g>", name(cells$From), name(cells$To), values,
    svg_rects(cells$To, cells$From, 1, 1, shade)
  )
  caption <- sprintf(
    "%s from ranks 0 to %d (down) to each other (across), up to %s a square",
    column, last, values[which.max(cells$Value)]
  )
  side <- last %/% size + 1
  chart <- svg_chart(shapes, side, side, caption, "matrix")
  element("figure", element("figcaption", caption), chart)
}
