# The Markdown that the benchmark prints.

print_table <- function(title, rows, note) {
  if (length(rows) == 0) {
    return(invisible())
  }
  table <- do.call(rbind, rows)
  align <- c("l", rep("r", ncol(table) - 1))
  lines <- knitr::kable(table, format = "pipe", align = align, row.names = FALSE)
  cat(paste("###", title), "", lines, "", strwrap(note, 100), "", sep = "\n")
}

as_number <- function(x, unit = "") {
  if (is.na(x)) "-" else paste0(format(signif(x, 3), big.mark = ",", scientific = FALSE), unit)
}

as_seconds <- function(seconds) as_number(seconds, " s")
as_megabytes <- function(bytes) as_number(bytes / 1e6, " MB")
as_count <- function(n) if (is.na(n)) "-" else format(n, big.mark = ",", scientific = FALSE)

# Bold marks a value above its limit.
against <- function(value, limit, as_text = as_number) {
  if (isTRUE(value > limit)) paste0("**", as_text(value), "**") else as_text(value)
}

print_setup <- function(settings) {
  command <- paste(c("bench/run", commandArgs(trailingOnly = TRUE)), collapse = " ")
  text <- sprintf(
    "mpiprof %s, R %s, %s, %s, %d cores, %d threads. Medians of %d calls; **bold** misses its %s",
    utils::packageVersion("mpiprof"), getRversion(), utils::osVersion, processor(),
    parallel::detectCores(), settings$threads, settings$repeats, "target."
  )
  cat(paste0("`", command, "`"), "", strwrap(text, 100), "", sep = "\n")
}

processor <- function() {
  lines <- if (file.exists("/proc/cpuinfo")) readLines("/proc/cpuinfo")
  models <- sub(".*: ", "", grep("^model name", lines, value = TRUE))
  c(models, Sys.info()[["machine"]])[1]
}
