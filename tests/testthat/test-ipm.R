nested_log <- function() readLines(fixture("regions-nested-2.ipm.xml"))
nested_banner <- function() readLines(fixture("regions-nested-2.ipm.txt"))
pairs_of <- function(x) {
  unname(unlist(quietly(prof_matrix(x))[c("From", "To", "Messages", "Bytes")]))
}

test_that("both generations of the log give halo's planted calls and messages", {
  for (path in c(prof_example("halo-4.ipm.xml"), fixture("v206-halo-4.ipm.xml.xz"))) {
    x <- expect_silent(read.prof(path))
    expect_named(x, c("Routine", "Calls", "Time", "Data.Sent", "Rank", "Group", "Region"))
    expect_identical(metadata(x)[c("processes", "profiler", "command")], list(
      processes = 4L, profiler = "ipm", command = "./workload halo 10 10"
    ))
    expect_identical(total_of(x, "MPI_Isend", "Calls"), 80)
    expect_identical(total_of(x, "MPI_Isend", "Data.Sent"), 40 * 4096 + 40 * 1024)
    expect_identical(total_of(x, "MPI_Irecv", "Data.Sent"), 0)
    expect_identical(quietly(prof_matrix(x))$Messages, rep(10, 8))
    sizes <- quietly(prof_sizes(x))
    expect_identical(c(sizes$Upper, sizes$Messages), c(1024, 4096, 40, 40))
    expect_identical(quietly(prof_sizes(prof_filter(x, ranks = 1)))$Messages, c(10, 10))
  }
})

test_that("only the first generation can leave MPI_Init out, and the second says so", {
  efficiency <- expect_no_warning(suppressMessages(prof_efficiency(read_sample("halo-4.ipm.xml"))))
  expect_equal(efficiency$Load.Balance, 0.5, tolerance = 0.1)
  x <- read.prof(fixture("v206-halo-4.ipm.xml.xz"))
  expect_warning(suppressMessages(prof_efficiency(x)), "before MPI_Init", class = "mpiprof_warning")
})

test_that("an inner region counts once, and a send to no rank is no message", {
  x <- expect_silent(read_copy(nested_log()))
  expect_identical(total_of(x, "MPI_Barrier", "Calls"), 14)
  expect_setequal(x$Region, c("outer", "ipm_noregion"))
  regions <- prof_tables(x)$regions
  expect_identical(regions$Parent[regions$Region == "a<b & c"], c("outer", "outer"))
  expect_identical(pairs_of(x), c(0, 1, 3, 3 * 896))
  expect_identical(metadata(x)$date, "2026-12-26T04:38:37Z")

  old <- expect_silent(read.prof(fixture("v0983-regions-2.ipm.xml.xz")))
  expect_identical(total_of(old, "MPI_Barrier", "Calls"), 14)
  expect_identical(old$Region[old$Routine == "MPI_Send"], "a<b & c")
  expect_identical(pairs_of(old), c(0, 1, 3, 3000))
  expect_none(grepl("IPM_REPORT", unlist(metadata(old))))
})

test_that("file calls are MPI time, and other modules' calls are not", {
  routines <- c("MPI_File_write", "fopen")
  extra <- sprintf('<func name="%s" count="1" bytes="9" > 0.1 </func>', routines)
  x <- expect_silent(read_copy(append(nested_log(), extra, grep("<func", nested_log())[1])))
  expect_equal(quietly(prof_ranks(x))$MPI.Time, c(0.1131912, 0.0106843))
  expect_identical(as.character(x$Group[x$Routine == "fopen"]), "user")
  expect_identical(total_of(x, "MPI_File_write", "Data.Sent"), 0)
})

test_that("peers are unknown without a hash, and doubted where it is partial or local", {
  terse <- expect_silent(read.prof(fixture("terse-halo-4.ipm.xml.xz")))
  expect_error(prof_matrix(terse), "IPM_LOG=full", class = "mpiprof_error_missing")
  expect_error(prof_sizes(terse), "IPM_LOG=full", class = "mpiprof_error_missing")

  lines <- nested_log()
  second <- seq_along(lines) > grep("</task>", lines)[1]
  partial <- read_copy(lines[!(second & startsWith(lines, "<hent"))])
  expect_warning(suppressMessages(prof_matrix(partial)), "1 of 2 ranks", class = "mpiprof_warning")

  older <- sub("2.0.6", "2.0.5", lines, fixed = TRUE)
  expect_warning(suppressMessages(prof_matrix(expect_silent(read_copy(older)))), "communicator")
  expect_problem(read_copy(sub("(MPI_Recv.*orank=)\"0\"", "\\1\"1\"", older)), "doubtful peers")
})

test_that("messages of 64 MiB, which IPM logs as empty, are noticed", {
  expect_problem(read.prof(fixture("bulk-2.ipm.xml.xz")), "overflow")
})

test_that("a damaged log keeps its whole tasks and lines", {
  lines <- nested_log()
  x <- expect_problem(read_copy(utils::head(lines, -5)), c("cut short", "missing ranks"))
  expect_identical(unique(x$Rank), 0L)
  expect_identical(metadata(x)$processes, 2L)
  expect_error(read_copy(lines[1:80]), "<task>", class = "mpiprof_error_parse")

  send <- grep("<func name=\"MPI_Send", lines)[1]
  x <- expect_problem(read_copy(replace(lines, send, substr(lines[send], 1, 60))), "skipped")
  expect_identical(total_of(x, "MPI_Bcast", "Calls"), 6)
  expect_problem(read_copy(lines[-send]), "doubtful")

  shortened <- c(lines[1:send], "...", lines[-seq_len(grep("<perf", lines)[2] - 1)])
  expect_error(read_copy(shortened), class = "mpiprof_error_parse")
  copy <- '<taskcopy mpi_rank="1" cluster_rank="0" />'
  expect_error(read_copy(append(lines, copy, 2)), "cluster", class = "mpiprof_error_unsupported")
})

test_that("a log that was shortened with dots gives no efficiency of the remaining ranks", {
  lines <- lines_of(prof_example("halo-4.ipm.xml"))
  starts <- grep("<task ", lines)
  shortened <- c(lines[seq_len(starts[2] - 1)], "...", lines[-seq_len(starts[3] - 1)])
  x <- expect_problem(read_copy(shortened), "missing ranks")
  expect_identical(metadata(x)$processes, 4L)
  expect_identical(is.na(quietly(prof_ranks(x))$Time), c(FALSE, TRUE, FALSE, FALSE))
  expect_error(quietly(prof_efficiency(x)), class = "mpiprof_error_missing")
})

test_that("a part has its routines in the order of the whole", {
  path <- fixture("regions-nested-2.ipm.xml")
  filtered <- prof_filter(read.prof(path), ranks = 1)
  expect_identical(prof_tree(read.prof(path, ranks = 1)), prof_tree(filtered))
})

test_that("a banner gives the whole run's calls, in either layout", {
  x <- expect_silent(read_copy(nested_banner()))
  expect_identical(sum(x$Calls), 35)
  expect_identical(unique(x$Rank), NA_integer_)
  expect_identical(metadata(x)[c("date", "processes", "time", "command")], list(
    date = "Sat Dec 26 04:38:37 2026", processes = 2L, time = 0.36, command = "./regions"
  ))
  efficiency <- quietly(prof_efficiency(x))
  expect_equal(efficiency$Parallel, (0.71 - 0.02) / 2 / 0.36)
  # The banner's least MPI time is that of the busiest rank.
  expect_equal(efficiency$Load.Balance, 1, tolerance = 0.03)
  expect_setequal(prof_tables(x)$calls$Region, c(NA, "ipm_noregion", "outer", "a<b & c"))

  old <- expect_silent(read.prof(fixture("v0983-regions-2.ipm.txt.xz")))
  expect_identical(total_of(old, "MPI_Barrier", "Calls"), 14)
  expect_equal(sum(old$Time), 0.0227279, tolerance = 1e-5)
  expect_identical(metadata(old)$command, "./regions")
})

test_that("a terse banner gives MPI's total alone", {
  x <- expect_silent(read.prof(fixture("terse-halo-4.ipm.txt.xz")))
  expect_identical(list(x$Routine, x$Calls, x$Time), list("(unlisted)", 264, 0.62))
  old <- expect_silent(read.prof(fixture("v0983-terse-regions-2.ipm.txt")))
  means <- prof_tables(old)$region_means
  expect_equal(old$Time, sum(means$Ranks * means$MPI), tolerance = 0.02)
  expect_error(quietly(prof_efficiency(old)), class = "mpiprof_error_missing")
})

test_that("a banner is found in a job's output, behind any prefix", {
  lines <- nested_banner()
  clean <- read_copy(lines)
  for (prefix in c("    ", "0: ", "> ", "[1,0]<stdout>:")) {
    log <- c("starting", append(paste0(prefix, lines), "step 9 done", 20), "# MPI_Wait 1.0 2 3.0")
    expect_same_run(expect_silent(read_copy(log)), clean, prefix)
  }
  two <- c(lines, lines_of(fixture("terse-halo-4.ipm.txt.xz")))
  expect_same_run(expect_problem(read_copy(two), "several reports"), clean)
  expect_identical(metadata(read_copy(two, report = 2))$processes, 4L)
})

test_that("a cut or shortened banner keeps its total, and takes no region's rows for the run's", {
  lines <- lines_of(fixture("v0983-regions-2.ipm.txt.xz"))
  barriers <- grep("MPI_Barrier", lines)
  x <- expect_problem(read_copy(lines[1:barriers[1]]), "cut short")
  expect_identical(x$Routine, c("MPI_Barrier", "(unlisted)"))
  expect_equal(sum(x$Time), 0.0227279)
  shortened <- c(lines[1:barriers[1]], "...", lines[barriers[2]:length(lines)])
  expect_same_run(expect_problem(read_copy(shortened), "cut short"), x)
})

test_that("reading some ranks is filtering them, and the limit on ranks holds", {
  path <- prof_example("halo-4.ipm.xml")
  expect_identical(read.prof(path, ranks = 2:3), prof_filter(read.prof(path), ranks = 2:3))
  withr::local_options(mpiprof.max_ranks = 1)
  expect_error(read.prof(path), "max_ranks", class = "mpiprof_error_limit")
  expect_error(read_copy(nested_banner()), "max_ranks", class = "mpiprof_error_limit")
})
