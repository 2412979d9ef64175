# Usage: parquet-compare.R PYTHON QUERY_SCRIPT "ENGINE..." [TRACE...]. See scripts/test-parquet.
library(mpiprof)

arguments <- commandArgs(trailingOnly = TRUE)
engines <- strsplit(arguments[3], " ")[[1]]
traces <- arguments[-1:-3]
if (length(traces) == 0) {
  traces <- vapply(grep("otf2$|log2?$", prof_example(), value = TRUE), prof_example, "")
}

# A row for each value of the `keys`, in their order, with the sums of the other columns.
totals <- function(table, keys) {
  names <- do.call(paste, unname(table[keys]))
  values <- data.matrix(table[-keys], rownames.force = FALSE)
  unname(list(sort(unique(names)), unname(rowsum(values + 0, names, na.rm = TRUE))))
}

path_names <- function(x) {
  names <- x$Routine
  for (row in which(!is.na(x$Parent))) names[row] <- paste(names[x$Parent[row]], ">", names[row])
  names
}

# For each query: its key columns, and mpiprof's answer in the same shape.
questions <- list(
  profile = list(1, function(x) prof_routines(x)[c("Routine", "Calls", "Time")]),
  matrix = list(1:2, function(x) prof_matrix(x)[c("From", "To", "Messages", "Bytes")]),
  "late-senders" = list(1:2, function(x) {
    waits <- prof_waits(x)
    is_blocking <- grepl("^MPI_(Recv|Sendrecv|Wait)", waits$Routine)
    waits[waits$Kind == "late sender" & is_blocking, c("Rank", "Routine", "Time")]
  }),
  paths = list(1, function(x) data.frame(path_names(x), x$Calls, x$Time)),
  "collective-waits" = list(1, function(x) {
    waits <- prof_waits(x)
    is_blocking <- grepl("^MPI_(Barrier|All|Reduce_scatter)", waits$Routine) &
      !grepl("toall[vw]", waits$Routine)
    # Where no collectives are logged, R matches them by their order, and SQL has none.
    is_logged <- waits$State %in% prof_tables(x)$collectives$State
    waits <- waits[waits$Kind %in% c("wait at barrier", "wait at NxN") & is_blocking & is_logged, ]
    data.frame(path_names(x)[waits$State], waits$Time)
  }),
  "load-balance" = list(1, function(x) {
    data.frame(nrow(prof_ranks(x)), prof_efficiency(x)$Load.Balance)
  })
)

quietly <- function(expr) suppressWarnings(suppressMessages(expr))

# Every trace is exported in three ways, each of which must give the same answers.
cluster <- parallel::makeCluster(2)
exports <- do.call(rbind, lapply(traces, function(trace) {
  export <- function(x, ...) quietly(prof_export(x, tempfile(), "parquet", ...))
  folders <- c(export(trace), export(quietly(read.prof(trace))), export(trace, cluster = cluster))
  data.frame(trace, way = c("streamed", "from memory", "by two workers"), folder = folders)
}))
parallel::stopCluster(cluster)

differences <- function(export, engine) {
  x <- quietly(read.prof(export$trace))
  agrees <- vapply(names(questions), function(query) {
    keys <- questions[[query]][[1]]
    theirs <- read.csv(paste(export$folder, engine, query, "csv", sep = "."), encoding = "UTF-8")
    ours <- tryCatch(quietly(questions[[query]][[2]](x)), mpiprof_error_missing = function(e) NULL)
    if (is.null(ours)) cat(export$trace, "cannot answer", query, "\n")
    # Without MPI_Init the query starts at a rank's first call, and R at its first record.
    tolerance <- if (query == "load-balance" && !"MPI_Init" %in% x$Routine) 1e-4 else 1e-9
    is.null(ours) ||
      isTRUE(all.equal(totals(theirs, keys), totals(ours, keys), tolerance = tolerance))
  }, NA)
  sprintf("%s, %s, %s: %s differs", engine, export$trace, export$way, names(which(!agrees)))
}

failures <- unlist(lapply(engines, function(engine) {
  # Spark takes seconds for each query.
  asked <- if (engine == "duckdb") exports else exports[exports$way == "streamed", ]
  queries <- system.file("sql", package = "mpiprof")
  stopifnot(system2(arguments[1], shQuote(c(arguments[2], engine, queries, asked$folder))) == 0)
  cat(engine, "answered", length(questions), "queries on each of", nrow(asked), "exports\n")
  lapply(split(asked, seq_len(nrow(asked))), differences, engine)
}))
writeLines(as.character(failures))
quit(status = length(failures) > 0)
