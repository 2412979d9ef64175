expected_values <- function(format) {
  read.delim(corpus_path(format, "expected.tsv"), quote = "")
}

# The files whose numbers would mislead, with the kind of their problem. All others are silent.
misleading <- c(
  "v350-y-p-4.mpiP" = "doubtful", "wide-counts-2.mpiP" = "overflow",
  "env-off-4.fpmpi" = "doubtful", "pcontrol-0x00-2.fpmpi" = "doubtful",
  "initthread-2.fpmpi" = "doubtful", "hugemessage-1.fpmpi" = "overflow",
  "dbscan-openmp" = "doubtful", "factoring" = "doubtful", "throttle-1" = "doubtful"
)

compare_corpus <- function(format, compare) {
  expected <- expected_values(format)
  present <- list.files(corpus_path(format, c("public", "recorded")))
  expect_setequal(basename(expected$file), setdiff(present, "SOURCES.tsv"))
  for (i in seq_len(nrow(expected))) {
    path <- corpus_path(format, expected$file[i])
    kind <- misleading[basename(path)]
    x <- if (is.na(kind)) expect_silent(read.prof(path)) else expect_problem(read.prof(path), kind)
    expect_identical(metadata(x)$profiler, format)
    found <- compare(x, expected[i, ])
    expect_equal(found, as.list(expected[i, names(found)]), tolerance = 1e-6, info = path)
  }
  report_compared(format, nrow(expected))
}

sum_over_ranks <- function(table, column, rank = "Rank") {
  if (is.null(table)) NA_real_ else sum(table[[column]][table[[rank]] != "*"])
}

mpi_seconds <- function(tables) {
  if (is.null(tables$task_time)) {
    return(sum_over_ranks(tables$mpi_time, "MPITime", "Task"))
  }
  tables$task_time$MPITime[tables$task_time$Statistic == "Aggregate"]
}

test_that("every mpiP report gives its expected values", {
  compare_corpus("mpip", function(x, expected) {
    tables <- prof_tables(x)
    # The main frame adds up to the run, within the report's three digits.
    expect_equal(sum(x$Time, na.rm = TRUE) / expected$mpi_seconds, 1, tolerance = 0.02,
                 info = expected$file)
    if (!is.na(expected$calls)) {
      expect_equal(sum(x$Calls[!is.na(x$Rank)]), expected$calls, info = expected$file)
    }
    if (!is.na(expected$sent_bytes)) {
      expect_equal(sum(x$Data.Sent, na.rm = TRUE), expected$sent_bytes, info = expected$file)
    }
    list(
      processes = metadata(x)$processes,
      wall_seconds = metadata(x)$time,
      mpi_seconds = mpi_seconds(tables),
      sections = sum(names(tables) != "communication_matrix"),
      callsites = if (is.null(tables$callsites)) NA_real_ else length(unique(tables$callsites$ID)),
      calls = sum_over_ranks(tables$site_time, "Count"),
      sent_bytes = sum_over_ranks(tables$site_sent, "Sum")
    )
  })
})

test_that("every fpMPI report gives its expected values", {
  compare_corpus("fpmpi", function(x, expected) {
    found <- list(
      processes = metadata(x)$processes, wall_seconds = metadata(x)$time, routines = nrow(x),
      calls = sum(x$Calls), seconds = sum(x$Time), sent_bytes = sum(x$Data.Sent)
    )
    if (basename(expected$file) == "initthread-2.fpmpi") {
      expect_identical(found$wall_seconds, NA_real_)
      found$wall_seconds <- NULL
    }
    found
  })
})

test_that("every TAU profile gives its expected values", {
  compare_corpus("tau", function(x, expected) {
    expect_equal(length(unique(x$Routine)), expected$functions - expected$overlap_functions,
                 info = expected$file)
    expect_equal(sum(x$Calls), expected$calls - expected$overlap_calls, info = expected$file)
    expect_equal(sum(x$Time), expected$exclusive_seconds - expected$overlap_seconds,
                 tolerance = 1e-5, info = expected$file)
    is_mpi <- x$Group == "MPI"
    expect_lt(abs(sum(x$Time[is_mpi]) - expected$mpi_seconds), 1e-6, label = expected$file)
    list(
      processes = metadata(x)$processes,
      threads = nrow(unique(x[c("Rank", "Thread")])),
      metrics = length(unique(prof_tables(x)$metrics$Metric)),
      mpi_calls = sum(x$Calls[is_mpi & x$Routine != "MPI Collective Sync"])
    )
  })
})

# Our sections in the shape of pbdPROF's: addresses as numbers, and no line beside them.
as_pbdprof_sections <- function(tables) {
  sites <- tables$callsites
  expect_all(is.na(sites$Line))
  tables$callsites <- data.frame(
    ID = sites$ID, Lev = sites$Lev, File.Address = as.numeric(sites$File.Address),
    Line_Parent_Funct = sites$Parent_Funct, MPI_Call = sites$MPI_Call
  )
  lapply(unname(tables), function(table) lapply(table, identity))
}

test_that("pbdPROF's samples give pbdPROF's numbers", {
  results <- list.files(corpus_path("pbdprof-results"), full.names = TRUE)
  expect_gt(length(results), 0)
  for (result in results) {
    name <- sub("[.]dput$", "", basename(result))
    theirs <- dget(result)
    if (endsWith(name, "fpmpi")) {
      x <- read.prof(corpus_path("fpmpi", "public", name), type = "fpmpi")
      ours <- x[1:5]
      shape <- function(parsed) lapply(parsed, identity)
      expected <- shape(theirs)
      expect_equal(metadata(x)$time, as.numeric(metadata(theirs)$time))
    } else {
      x <- read.prof(corpus_path("mpip", "public", paste0("pbdprof-", name)), type = "mpip")
      ours <- prof_tables(x)
      shape <- as_pbdprof_sections
      expected <- lapply(theirs, function(table) lapply(table, identity))
    }
    expect_equal(shape(ours), expected, info = name)
    if (getRversion() >= "4.3.0") {
      expect_equal(shape(x@parsed), expected, info = name)
    }
    expect_identical(metadata(x)$date, metadata(theirs)$date)
    expect_equal(metadata(x)$processes, as.numeric(metadata(theirs)$processes))
  }
  report_compared("pbdprof-results", length(results))
})
