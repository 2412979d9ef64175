read_cubex <- function(members, ...) read_copy(cubex(members), ...)
invented_lines <- function() readLines(fixture("invented-2.cube"))

test_that("Score-P's profile of halo gives the planted calls, bytes and balance", {
  x <- expect_silent(read_sample("halo-4.cubex"))
  expect_named(x, c(
    "Routine", "Calls", "Time", "Data.Sent", "Rank", "Group", "Thread", "Inclusive", "Path"
  ))
  expect_identical(metadata(x)[c("processes", "profiler", "version")], list(
    processes = 4L, profiler = "cube", version = "Score-P 7.1"
  ))
  expect_identical(total_of(x, "MPI_Isend", "Calls"), 80)
  expect_identical(total_of(x, "MPI_Isend", "Data.Sent"), 40 * 4096 + 40 * 1024)
  expect_identical(total_of(x, "MPI_Waitall", "Data.Sent"), 0)
  expect_setequal(x$Path[x$Routine == "work"], "workload > main > halo > work")
  expect_setequal(as.character(x$Group[x$Routine == "workload"]), "user")
  expect_equal(x$Inclusive[x$Routine == "workload"], c(rowsum(x$Time, x$Rank)))
  efficiency <- quietly(prof_efficiency(x))
  expect_equal(efficiency$Load.Balance, 0.5, tolerance = 0.02)
  expect_equal(efficiency$Time, 0.3, tolerance = 0.1)
  expect_named(prof_tables(x), c("metrics", "call_tree", "locations", "values", "attributes"))
})

test_that("inclusive values become exclusive, however they are stored", {
  own <- stats::setNames(as.double(1:6), letters[1:6])
  for (endian in c("little", "big")) {
    for (is_packed in c(FALSE, TRUE)) {
      x <- expect_silent(read_cubex(letters_report(endian, is_packed)))
      expect_identical(time_by_routine(x), own)
      expect_identical(time_by_routine(x, rank = 1), 2 * own)
    }
  }
  expect_identical(x$Inclusive[x$Path == "a > b"], c(12, 24))
  expect_identical(metadata(x)[c("date", "time", "hosts")], list(
    date = "2024-02-29T23:59:59Z", time = 42, hosts = c("n1", "n1")
  ))
})

test_that("the archive may have a dense index, ghosts, stray zeros and a packed anchor", {
  members <- letters_report()
  clean <- read_cubex(members)
  members[["0.index"]] <- c(members[["0.index"]][1:17], as.raw(3))
  members$anchor.xml <- packed(members$anchor.xml, gzfile)
  data <- c(members[["0.data"]], raw(16))
  bytes <- c(
    tar_member("notes.txt", charToRaw("unrelated")), raw(512),
    tar_member("big", charToRaw(paste0("12 size=", length(data), "\n")), type = "x"),
    tar_member("ghost_0.data", data, size = 0),
    cubex(list(anchor.xml = members$anchor.xml, ghost_0.index = members[["0.index"]]))
  )
  expect_same_run(expect_silent(read_copy(bytes)), clean)
  expect_same_run(read_copy(packed(bytes, xzfile)), clean)
  expect_same_run(parse.prof(structure(bytes, class = "cube")), clean)
})

test_that("small integers keep their sign, and metrics without numbers have no values", {
  metrics <- c(
    cube_metric(0, "time"), cube_metric(1, "signed", dtype = "INT16"),
    cube_metric(2, "unsigned", dtype = "UINT8"), cube_metric(3, "off", val = "VOID"),
    cube_metric(4, "formula", "POSTDERIVED"), cube_metric(5, "pair", dtype = "COMPLEX")
  )
  x <- read_cubex(c(
    cube_values(0, list(1)), cube_values(1, list(-2L), size = 2),
    cube_values(2, list(-2L), size = 1), cube_values(3, list(1)), cube_values(5, list(c(1, 2))),
    list(anchor.xml = cube_anchor(metrics, cube_region(0, "main"), cube_node(0)))
  ))
  expect_identical(prof_tables(x)$metrics$Total, c(1, -2, 254, NA, NA, NA))
  expect_identical(prof_tables(x)$values$Value, c(1, -2, 254))
})

# A report of inclusive times on one thread, given in the order in which Cube 4 stores them.
read_times <- function(regions, tree, times, groups = cube_group(0, 0)) {
  anchor <- cube_anchor(cube_metric(0, "time", "INCLUSIVE"), regions, tree, groups)
  read_cubex(c(cube_values(0, as.list(times)), list(anchor.xml = anchor)))
}

test_that("an OpenMP task counts once", {
  regions <- c(
    cube_region(0, "main"), cube_region(1, "TASKS", "openmp", "artificial"),
    cube_region(2, "job", "openmp", "task"), cube_region(3, "barrier", "openmp", "barrier")
  )
  tree <- cube_node(0, cube_node(1, cube_node(2)), cube_node(3, cube_node(2)))
  x <- expect_silent(read_times(regions, tree, c(10, 3, 4, 3, 3)))
  expect_identical(time_by_routine(x), c(barrier = 1, job = 3, main = 6))
})

test_that("instances and parameters do not split a call path", {
  regions <- c(cube_region(0, "step"), cube_region(1, "instance=1"), cube_region(2, "solve"))
  solve <- function(size) cube_node(2, cube_element("parameter", c(parkey = "n", parvalue = size)))
  x <- read_times(regions, cube_node(0, cube_node(1, solve(5), solve(20))), c(9, 9, 1, 2))
  expect_identical(x$Path, c("step", "step > solve"))
  expect_identical(x$Time, c(6, 3))
  expect_identical(prof_tables(x)$call_tree$Parameters, c(NA, NA, "n=5", "n=20"))
})

test_that("MPI is known by name and paradigm together, and unrecorded bytes are unknown", {
  regions <- c(
    cube_region(0, "PARALLEL", "mpi"), cube_region(1, "MPI_Bcast", "sampling"),
    cube_region(2, "MPI_Bcast", "mpi"), cube_region(3, "TRACE BUFFER FLUSH", "measurement")
  )
  x <- read_times(regions, cube_node(0, cube_node(1), cube_node(2), cube_node(3)), c(10, 1, 2, 3))
  expect_identical(as.character(x$Group), c("user", "user", "MPI", "profiler"))
  expect_identical(x$Data.Sent, c(0, 0, NA, 0))
  expect_identical(quietly(prof_ranks(x))$Useful.Time, 5)
})

test_that("a GPU's context is no rank, and its stream's time is not the run's", {
  creator <- cube_element("attr", c(key = "Creating location group", value = "MPI Rank 2"))
  groups <- c(
    cube_group(0, 0), cube_group(1, 1, "accelerator", "stream", "accelerator stream", creator),
    cube_group(2, 2)
  )
  x <- read_times(cube_region(0, "main"), cube_node(0), list(c(1, 50, 2)), groups)
  expect_identical(as.list(x[c("Rank", "Thread", "Time")])[1:3], list(
    Rank = c(0L, 1L, 1L), Thread = c(0L, 0L, 1L), Time = c(1, 2, 50)
  ))
  expect_identical(metadata(x)[c("processes", "time")], list(processes = 2L, time = 2))
})

test_that("times that would mislead are doubted", {
  regions <- c(
    cube_region(0, "main"), cube_region(1, "COLLAPSE"), cube_region(2, "MPI_Recv", "mpi")
  )
  expect_warning(read_times(regions, cube_node(0, cube_node(1)), c(9, 1)), "MAX_CALLPATH_DEPTH")
  expect_silent(read_times(regions, cube_node(0, cube_node(1)), c(9, 0.001)))
  tree <- cube_node(0, cube_node(2))
  expect_warning(read_times(regions, tree, c(1, 2)), "negative")
  merged <- cube_group(0, 0, names = "aggregated threads")
  x <- expect_problem(read_times(regions, tree, c(9, 1), merged), "doubtful")
  expect_error(quietly(prof_efficiency(x)), class = "mpiprof_error_missing")
})

test_that("Cube 3 is read by the ids of nodes and threads, without its idle threads", {
  x <- expect_silent(read.prof(fixture("invented-2.cube")))
  expect_identical(x$Time[x$Rank == 0 & x$Thread == 1], c(5, 1))
  expect_identical(total_of(x, "MPI_Init", "Time"), 4)
  expect_identical(total_of(x, "MPI_Send", "Data.Sent"), 64)
  expect_identical(metadata(x)[c("time", "hosts")], list(time = 9, hosts = c("a", "b")))
  expect_identical(prof_tables(x)$attributes$Value, "a & b")
  ranks <- quietly(prof_ranks(x))
  expect_identical(c(ranks$Time, ranks$MPI.Time, ranks$Useful.Time), c(7, 7, 1, 4.5, 6, 2))
  expect_same_run(parse.prof(structure(invented_lines(), class = "cube")), x)
  expect_same_run(read_copy(packed(as_bytes(invented_lines()), gzfile)), x)
})

test_that("a damaged row costs its own time and its caller's, and no other", {
  members <- letters_report()
  members[["0.data"]] <- utils::head(members[["0.data"]], -1)
  x <- expect_problem(read_cubex(members), "corrupt")
  expect_identical(time_by_routine(x), c(a = 1, b = 2, d = 4, f = 6))
  expect_identical(metadata(x)$time, NA_real_)

  members <- letters_report(is_packed = TRUE)
  last <- length(members[["0.data"]])
  members[["0.data"]][last] <- !members[["0.data"]][last]
  x <- expect_problem(read_cubex(members), "corrupt")
  expect_identical(time_by_routine(x), c(b = 2, c = 3, d = 4, e = 5, f = 6))
})

test_that("a thread that Cube 3 defines after its values makes them unknown", {
  lines <- invented_lines()
  late <- "<process Id=\"2\"><rank>2</rank><thread Id=\"3\"><rank>0</rank></thread></process>"
  x <- quietly(read_copy(append(lines, late, length(lines) - 1)))
  expect_match(prof_problems(x)$Message, "not one number for each thread")
  expect_identical(metadata(x)[c("processes", "time")], list(processes = 3L, time = NA_real_))
})

test_that("values that do not fit the threads are not used", {
  members <- letters_report()
  members[["0.data"]] <- c(members[["0.data"]], writeBin(1, raw()))
  expect_identical(nrow(expect_problem(read_cubex(members), "corrupt")), 0L)
})

test_that("a cut report gives what came before, or says what it lacks", {
  bytes <- bytes_of(prof_example("halo-4.cubex"))
  expect_error(read_copy(bytes[1:3000]), "anchor.xml", class = "mpiprof_error_parse")
  expect_error(read_copy(bytes[1:20000]), "anchor.xml, line", class = "mpiprof_error_parse")
  expect_error(read_copy(letters_report()$anchor.xml), "no values", class = "mpiprof_error_parse")

  lines <- invented_lines()
  x <- expect_problem(read_copy(lines[seq_len(grep("metricId=\"1\"", lines) - 1)]), "cut short")
  expect_identical(quietly(prof_ranks(x))$MPI.Time, c(1, 4.5))
  # Without the idle time, a worker's time would be too long.
  expect_identical(unique(x$Thread), 0L)
  expect_identical(unique(x$Calls), NA_real_)
})

test_that("reading some ranks is filtering them", {
  for (path in c(prof_example("halo-4.cubex"), fixture("invented-2.cube"))) {
    part <- read.prof(path, ranks = 1)
    expect_identical(unique(part$Rank), 1L)
    expect_identical(part, prof_filter(read.prof(path), ranks = 1))
  }
})

test_that("an experiment folder gives the report that tells most", {
  folder <- withr::local_tempdir()
  file.copy(prof_example("halo-4.cubex"), file.path(folder, "profile.cubex"))
  expect_identical(metadata(read.prof(folder))$report, "profile.cubex")
  writeBin(packed(as_bytes(invented_lines()), gzfile), file.path(folder, "trace.cube.gz"))
  expect_identical(metadata(read.prof(folder))$report, "trace.cube.gz")
  file.copy(list.files(prof_example("halo-4-otf2"), full.names = TRUE), folder, recursive = TRUE)
  expect_identical(metadata(read.prof(folder))$profiler, "otf2")
  expect_identical(metadata(read.prof(folder, type = "cube"))$profiler, "cube")
})

test_that("the limits hold", {
  path <- local_copy(cubex(letters_report(is_packed = TRUE)))
  limits <- c(max_ranks = 1, max_depth = 3, max_text_bytes = 500, max_unpacked_bytes = 90)
  for (name in names(limits)) {
    withr::with_options(
      stats::setNames(list(limits[[name]]), paste0("mpiprof.", name)),
      expect_error(read.prof(path), name, class = "mpiprof_error_limit")
    )
  }
})

test_that("a chemist's .cube file is not taken for one", {
  expect_error(read_copy(c("density", "1 0.0 0.0 0.0"), "a.cube"), class = "mpiprof_error_type")
})

test_that("Scalasca's waits and delays are given by call path and thread", {
  x <- read.prof(fixture("invented-2.cube"))
  waits <- quietly(prof_waits(x))
  waits <- waits[order(-waits$Time), ]
  expect_identical(as.character(waits$Kind), c("late sender", "wait at thread barrier"))
  expect_identical(c(waits$Rank, waits$Thread), c(1L, 0L, 0L, 1L))
  expect_identical(waits$Time, c(4, 1))
  expect_identical(waits$Path[1], "main > MPI_Recv")
  causes <- quietly(prof_causes(x))
  expect_identical(causes$Path, "main > !$omp parallel @app.c:9")
  expect_identical(c(causes$Rank, causes$Short.Term, causes$Long.Term), c(0, 3, 1))
})

test_that("the call tree has the regions' places and the counters", {
  tree <- quietly(prof_tree(read.prof(fixture("invented-2.cube"))))
  region <- tree[tree$Routine == "!$omp parallel @app.c:9", ]
  expect_identical(list(region$File, region$Line, region$PAPI_TOT_INS), list("app.c", 9L, 1300))
})

test_that("starting and ending a team is not a worker's work", {
  lines <- invented_lines()
  metric <- cube_metric(10, "omp_management")
  matrix <- '<matrix metricId="10"><row cnodeId="1">0 2 0</row></matrix>'
  lines <- append(lines, matrix, grep("<severity>", lines))
  lines <- append(lines, metric, grep("<metrics>", lines))
  computing <- function(x) with(quietly(summary(x))$account, Time[Category == "computing"])
  expect_identical(computing(read_copy(invented_lines())) - computing(read_copy(lines)), 2)
})
