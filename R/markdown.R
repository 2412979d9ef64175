#' Use results in documents and as tables
#'
#' In R Markdown and Quarto, a summary, a comparison and a scaling print as formatted text and
#' tables. Names from a profiler's file stay text there: they cannot become links or markup.
#'
#' `as.data.frame()` gives a summary's findings, and the rows of a comparison or a scaling, as an
#' ordinary data frame.
#'
#' @param x The result of [summary.prof()], [prof_compare()] or [prof_scaling()].
#' @param ... For `as.data.frame()`, passed to the method for data frames.
#' @return `as.data.frame()` returns a data frame, and `knit_print()` Markdown for knitr.
#' @examples
#' as.data.frame(summary(read.prof(prof_example("halo-4-otf2"))))[c("Kind", "Time", "Gain")]
#' @name prof-results
NULL

#' @rdname prof-results
#' @export
as.data.frame.summary.prof <- function(x, ...) as.data.frame(x$findings, ...)

#' @rdname prof-results
#' @export
as.data.frame.prof_compare <- function(x, ...) as.data.frame(as_plain(x, x), ...)

#' @rdname prof-results
#' @export
as.data.frame.prof_scaling <- as.data.frame.prof_compare

knit_markdown <- function(x, ...) {
  knitr::asis_output(paste(c("", as_markdown(x), "", ""), collapse = "\n"))
}

# nolint start: object_name_linter.
#' @rdname prof-results
#' @exportS3Method knitr::knit_print
knit_print.summary.prof <- knit_markdown

#' @rdname prof-results
#' @exportS3Method knitr::knit_print
knit_print.prof_compare <- knit_markdown

#' @rdname prof-results
#' @exportS3Method knitr::knit_print
knit_print.prof_scaling <- knit_markdown
# nolint end

# The lines of a result in Markdown.
as_markdown <- function(x) {
  blocks <- if (inherits(x, "summary.prof")) {
    summary_blocks(x)
  } else if (inherits(x, "prof_compare")) {
    comparison_blocks(x)
  } else {
    scaling_blocks(x)
  }
  utils::head(unlist(lapply(Filter(length, blocks), c, "")), -1)
}

summary_blocks <- function(x) {
  findings <- x$findings
  title <- paste(c(describe_title(x$metadata), describe_filter(x$metadata)), collapse = " ")
  list(
    markdown_bold(title),
    markdown_text(x$verdict), markdown_text(describe_efficiency(x)),
    sprintf(
      "%d. %s %s *%s*", seq_len(nrow(findings)),
      markdown_bold(paste0(capitalise(findings$Kind), ".", recycle0 = TRUE)),
      markdown_text(findings$Message), markdown_text(findings$Advice)
    ),
    markdown_list(x$unchecked, "Not checked:"), markdown_list(x$notes, "Notes:")
  )
}

markdown_rows <- 15

comparison_blocks <- function(x) {
  metadata <- attr(x, "Metadata")
  shown <- take_rows(x, seq_len(min(nrow(x), markdown_rows)))
  if (!is.null(shown[["Path"]])) shown$Routine <- NULL
  times <- intersect(change_columns, names(shown))
  if (!all(is.na(shown[["Low"]]))) {
    interval <- paste(format_seconds(shown$Low), "to", format_seconds(shown$High))
    shown[["95% interval"]] <- replace(interval, is.na(shown$Low), NA)
  }
  shown[times] <- lapply(shown[times], format_seconds)
  shown[c("Low", "High")] <- NULL
  more <- if (nrow(x) > markdown_rows) {
    paste0(" The largest ", markdown_rows, " of ", format_count(nrow(x)), " changes are shown.")
  }
  list(
    markdown_bold(utils::head(metadata$explanation, 1)), markdown_list(metadata$explanation[-1]),
    markdown_table(shown, left = sum(!names(shown) %in% c(times, "95% interval"))),
    paste0("Times are per process.", more), markdown_list(metadata$notes, "Notes:")
  )
}

scaling_blocks <- function(x) {
  metadata <- attr(x, "Metadata")
  shown <- as_plain(x, x)
  shown <- shown[seq_len(match("Efficiency", names(shown), ncol(shown)))]
  times <- intersect(c("Time", "Min", "Max"), names(shown))
  ratios <- intersect(c("Speedup", "Efficiency"), names(shown))
  shown[times] <- lapply(shown[times], format_seconds)
  shown[ratios] <- lapply(shown[ratios], sprintf, fmt = "%.2f")
  list(
    markdown_bold(utils::head(metadata$verdict, 1)), markdown_list(metadata$verdict[-1]),
    markdown_table(shown, left = 0), if ("Global" %in% names(x)) factors_markdown(pop_table(x)),
    markdown_list(setdiff(metadata$notes, metadata$verdict), "Notes:")
  )
}

factors_markdown <- function(factors) {
  if (NROW(factors) > 0) {
    markdown_table(factors, indent = strrep("&nbsp;", 3 * attr(factors, "depth")))
  }
}

# Text that shows as it is, in CommonMark, on GitHub and in pandoc. An underscore inside a word
# means nothing there, so names such as MPI_Send stay easy to read and to search for.
markdown_text <- function(text) {
  text <- trimws(gsub("[[:cntrl:][:space:]]+", " ", printable(as.character(text))))
  markup <- "[][\\\\`*<>|~&$^{}!]|(?<![[:alnum:]])_|_(?![[:alnum:]])|-(?=-)|^[-+=:(]"
  link_or_emoji <- ":(?=//|[[:alnum:]_+-]+:)|(?<=www)[.]"
  text <- gsub(paste0("(", markup, "|", link_or_emoji, ")"), "\\\\\\1", text, perl = TRUE)
  text <- sub("^([[:alnum:]]+)([.)])( |$)", "\\1\\\\\\2\\3", text)
  # No backslash keeps GitHub from notifying @name or linking #12, but a zero-width space does.
  gsub("([@#])", "\\\\\\1&#8203;", text)
}

markdown_bold <- function(text) sprintf("**%s**", markdown_text(text))

markdown_list <- function(items, title = NULL) {
  if (length(items) > 0) c(if (!is.null(title)) c(title, ""), paste("-", markdown_text(items)))
}

# The first `left` columns are aligned left, and the others right. `indent` is markup that goes
# before the cells of the first column.
markdown_table <- function(table, left = 1, indent = "") {
  if (nrow(table) == 0) {
    return(NULL)
  }
  cells <- lapply(unname(table), function(column) replace(markdown_text(column), is.na(column), ""))
  cells[[1]] <- paste0(indent, cells[[1]])
  rules <- ifelse(seq_along(cells) <= left, ":--", "--:")
  columns <- Map(c, markdown_text(names(table)), rules, cells, USE.NAMES = FALSE)
  paste("|", do.call(paste, c(columns, sep = " | ")), "|")
}
