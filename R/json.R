# A summary, a comparison or a scaling as JSON, under the names that it has in R.

# These fields are arrays even when they have one element, so that a script need not check.
json_arrays <- c("notes", "unchecked", "explanation", "files", "hosts", "ranks", "clock_offsets")

as_json <- function(result) {
  fields <- if (is.data.frame(result)) {
    c(attr(result, "Metadata"), list(rows = as.data.frame(result)))
  } else {
    unclass(result)
  }
  arrays <- c(json_arrays, if (inherits(result, "prof_scaling")) "verdict")
  prepare <- function(value, name) {
    if (is.character(value)) value[] <- ifelse(is.na(value), NA, printable(value))
    if (is.data.frame(value)) {
      list2DF(lapply(value, prepare, ""), nrow(value))
    } else if (is.list(value)) {
      Map(prepare, value, rlang::names2(value))
    } else if (name %in% arrays) {
      I(if (is.null(value)) character() else unname(value))
    } else if (nzchar(name) && !is.null(names(value))) {
      as.list(value)
    } else {
      value
    }
  }
  jsonlite::toJSON(
    prepare(fields, ""), auto_unbox = TRUE, digits = NA, na = "null", null = "null", pretty = TRUE
  )
}
