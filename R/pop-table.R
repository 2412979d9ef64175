# The table of factors that POP's reports open with. Each is the product of those indented below it.

pop_tree <- data.frame(
  Factor = c(
    "Global", "Hybrid", "Parallel", "Load.Balance", "Between.Hosts", "Within.Hosts",
    "Communication", "Serialisation", "Transfer", "IO", "Threads", "Threads.Serial",
    "Threads.Balance", "Threads.Scheduling", "Computation", "Instructions", "IPC", "Frequency"
  ),
  Label = c(
    "Global efficiency", "Hybrid efficiency", "Parallel efficiency", "Load balance",
    "Between hosts", "Within hosts", "Communication", "Serialisation", "Transfer", "File I/O",
    "Threads", "Serial part", "Balance", "Scheduling", "Computation scaling", "Instructions",
    "Instructions per cycle", "Clock frequency"
  ),
  Depth = c(0, 1, 2, 3, 4, 4, 3, 4, 4, 4, 2, 3, 3, 3, 1, 2, 2, 2)
)

# The factors that are known and tell something, in the order of `pop_tree`.
telling_factors <- function(x) {
  known <- Filter(function(name) !all(is.na(x[[name]])), intersect(pop_tree$Factor, names(x)))
  # One run has a count of instructions, and not a factor.
  if (!"Computation" %in% known) known <- setdiff(known, c("Instructions", "IPC"))
  is_perfect <- function(name) !any(x[[name]] < 0.9995, na.rm = TRUE)
  setdiff(known, c(
    if (is_perfect("Threads")) c("Hybrid", grep("^Threads", known, value = TRUE)),
    if (is_perfect("Between.Hosts")) c("Between.Hosts", "Within.Hosts"), if (is_perfect("IO")) "IO"
  ))
}

# How far each factor is indented, if only these are shown.
factor_depths <- function(factors) {
  rows <- match(factors, pop_tree$Factor)
  is_under_hybrid <- rows > 2 & rows < match("Computation", pop_tree$Factor)
  depths <- pop_tree$Depth[rows] - (is_under_hybrid & !"Hybrid" %in% factors)
  depths - min(depths)
}

indented_factors <- function(factors) {
  paste0(strrep("    ", factor_depths(factors)), pop_tree$Label[match(factors, pop_tree$Factor)])
}

is_hybrid <- function(x) any(x[["Cores"]] != x$Processes)

resource_title <- function(x) if (is_hybrid(x)) "Processes x threads" else "Processes"

resource_labels <- function(x) {
  if (is_hybrid(x)) paste(x$Processes, "x", signif(x$Cores / x$Processes, 3)) else x$Processes
}

# A row for each factor of a scaling, and a column for each of its rows. NULL if none is known.
factor_matrix <- function(x) {
  factors <- do.call(rbind, unclass(x)[telling_factors(x)])
  if (!is.null(factors)) colnames(factors) <- resource_labels(x)
  factors
}

# The same as text, with each row's indentation in the attribute "depth".
pop_table <- function(x) {
  factors <- factor_matrix(x)
  if (!is.null(factors)) {
    cells <- ifelse(is.na(factors), NA, sprintf("%.2f", factors))
    labels <- pop_tree$Label[match(rownames(factors), pop_tree$Factor)]
    table <- data.frame(labels, cells, row.names = NULL)
    names(table) <- c(resource_title(x), colnames(factors))
    structure(table, depth = factor_depths(rownames(factors)))
  }
}
