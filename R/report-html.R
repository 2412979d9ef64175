# The page around a report's sections. Text enters it only through `element()` or `html_escape()`.

# A file's names need not be valid UTF-8, or printable.
printable <- function(text) {
  text <- iconv(enc2utf8(as.character(text)), "UTF-8", "UTF-8", sub = "byte")
  gsub("[\001-\010\013-\037\177]", " ", text)
}

html_escape <- function(text) htmltools::htmlEscape(printable(text), attribute = TRUE)

# A tag whose plain strings are text. Named arguments are attributes.
element <- function(.name, ...) {
  parts <- lapply(rlang::list2(...), function(part) {
    if (is.character(part) && !inherits(part, "html")) printable(part) else part
  })
  htmltools::tag(.name, parts, .noWS = c("after-begin", "before-end"))
}

# One element for each of `texts`.
elements <- function(name, texts, ...) {
  lapply(unname(texts), function(text) element(name, text, ...))
}

# Markup that was put together from escaped text, where there are too many tags to make one by one.
markup <- function(...) htmltools::HTML(paste(c(...), collapse = ""))

notes_html <- function(notes) elements("p", notes, class = "note")

# Nothing if there are no items.
folded_list <- function(heading, items, open = FALSE) {
  if (length(items) > 0) {
    element(
      "details", open = if (open) NA,
      element("summary", sprintf("%s (%d)", heading, length(items))),
      element("ul", elements("li", items))
    )
  }
}

# The address of a view of the page. NA takes a setting back to its default.
view_link <- function(section, ...) {
  settings <- Map(function(name, value) {
    # In an address, an exponent's plus would be a space.
    text <- sub("+", "", sprintf("%.16g", value), fixed = TRUE)
    paste0("&", name, "=", ifelse(is.na(value), "", text))
  }, ...names(), lapply(list(...), as.double))
  do.call(paste0, c(list("#section=", section), unname(settings)))
}

report_section <- function(id, heading, ..., class = NULL) {
  list(id = id, heading = heading, class = class, content = list(...))
}

# Even if a name did become markup, it could load nothing.
page_policy <- paste(
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:;",
  "base-uri 'none'; form-action 'none'"
)

# The bytes `before` and `after` the data that Rust puts in.
html_page <- function(title, sections) {
  sections <- unname(sections[lengths(sections) > 0])
  head <- list(
    element("meta", charset = "utf-8"),
    element("meta", name = "viewport", content = "width=device-width, initial-scale=1"),
    element("meta", `http-equiv` = "Content-Security-Policy", content = page_policy),
    element("link", rel = "icon", href = "data:,"),
    element("title", title),
    element("style", markup(report_assets("css", "[.]css$")))
  )
  links <- lapply(sections, function(one) element("a", href = paste0("#", one$id), one$heading))
  body <- list(
    element("header", element("h1", title), element("nav", `aria-label` = "Sections", links)),
    element("main", lapply(sections, function(one) {
      heading <- element("h2", one$heading)
      element("section", id = one$id, class = one$class, tabindex = -1, heading, one$content)
    })),
    element("footer", paste0(
      "Made by mpiprof ", utils::packageVersion("mpiprof"),
      ". Zooming and scales are by d3, whose licences are in the source of this page."
    ))
  )
  text <- function(...) charToRaw(enc2utf8(paste0(c(...), "\n", collapse = "")))
  render <- function(tags) htmltools::doRenderTags(tags, indent = FALSE)
  list(
    before = text(
      "<!DOCTYPE html>", "<html lang=\"en\">", "<head>", render(head), "</head>", "<body>",
      render(body)
    ),
    after = text(
      "<script type=\"module\">", report_assets(".", "^page[.]min[.]js$"), "</script>",
      "</body>", "</html>"
    )
  )
}

# The contents of some of the page's files.
report_assets <- function(folder, pattern) {
  folder <- system.file("report", folder, package = "mpiprof", mustWork = TRUE)
  names <- sort(list.files(folder, pattern), method = "radix")
  vapply(names, function(name) {
    paste0(readLines(file.path(folder, name), encoding = "UTF-8"), "\n", collapse = "")
  }, "")
}
