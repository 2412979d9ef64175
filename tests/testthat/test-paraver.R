halo_lines <- lines_of(file.path(prof_example("halo-4-paraver"), "halo-4.prv"))

test_that("the sample has its planted messages, its hosts and its callers", {
  x <- expect_silent(read_sample("halo-4-paraver", type = "Paraver"))
  expect_identical(
    metadata(x)[c("date", "processes", "time", "hosts")],
    list(date = "26/12/2026 at 04:31", processes = 4L, time = 1.564609384, hosts = rep("vm", 4))
  )
  expect_identical(unname(messages_by_pair(x)), rep(10L, 8))
  expect_identical(total_of(x, "MPI_Isend", "Data.Sent"), 204800)
  messages <- model_table(x, "messages")
  links <- messages[c("Sent.In", "Posted.In", "Received.In")]
  calls <- lapply(links, function(rows) x$Routine[rows])
  expect_identical(unname(vapply(calls, unique, "")), c("MPI_Isend", "MPI_Irecv", "MPI_Waitall"))
  sites <- model_table(x, "sites")
  callers <- model_table(x, "callers")
  waitall <- unique(callers$Site[x$Routine[callers$State] == "MPI_Waitall"])
  expect_identical(as.character(sites$Function[waitall]), "exchange")
  expect_identical(as.character(sites$File[waitall]), "workload.c")
})

test_that("the side files are optional, and are found beside a compressed trace", {
  x <- read_sample("halo-4-paraver")
  alone <- expect_silent(parse.prof(structure(halo_lines, class = "paraver")))
  expect_identical(lapply(alone, identity), lapply(x, identity))
  expect_null(metadata(alone)$hosts)
  folder <- local_folder_copy(prof_example("halo-4-paraver"))
  writeBin(packed(as_bytes(halo_lines, "\r\n"), gzfile), file.path(folder, "halo-4.prv.gz"))
  expect_same_run(read.prof(file.path(folder, "halo-4.prv.gz")), x)
})

test_that("an empty side file is reported", {
  folder <- local_folder_copy(prof_example("halo-4-paraver"))
  file.create(file.path(folder, "halo-4.pcf"))
  x <- expect_problem(read.prof(folder), "doubtful")
  expect_identical(prof_problems(x)$Where, "halo-4.pcf")
})

test_that("the header gives the unit of time", {
  for (unit in list(list("", 1e-6), list("_ns", 1e-9), list("_us", 1e-6), list("_ms", 1e-3))) {
    header <- paste0("#PARAVER (1/1/01 at 1:01):1", unit[[1]], ":0:1:1(1:1)")
    expect_equal(read_copy(c(header, prv_collective(0, 10, 30)))$Time, 20 * unit[[2]])
  }
  expect_error(read_copy("#Paraver (today):soon"), "line 1.*header", class = "mpiprof_error_parse")
  expect_error(read_copy(c("new format", halo_lines)), class = "mpiprof_error_unsupported")
})

test_that("collectives have their true roots", {
  x <- expect_silent(read_paraver("collectives-4"))
  parts <- model_table(x, "collectives")
  rooted <- grepl("Bcast|Reduce$|Gather|Scatter", x$Routine[parts$State])
  reversed <- parts$Communicator != 1
  expect_identical(unique(parts$Root[rooted & !reversed]), 1L)
  expect_identical(parts$Root[rooted & reversed], rep(2L, 16))
  expect_all(is.na(parts$Root[!rooted]))
  members <- prof_tables(x)$members
  expect_identical(members$Rank[members$Communicator == parts$Communicator[reversed][1]], 3:0)
})

test_that("a size over 2 GiB is repaired, and reported", {
  x <- expect_problem(read_paraver("corners-2"), "overflow")
  messages <- prof_messages(x)
  expect_identical(messages$Bytes[messages$Tag == 8], 2.5 * 2^30)
  expect_identical(total_of(x, "MPI_Start", "Data.Sent"), 44)
})

test_that("user functions enclose their calls", {
  x <- expect_silent(read_paraver("functions-halo-4"))
  expect_identical(unique(x$Routine[x$Parent[x$Routine == "MPI_Waitall"]]), "exchange")
})

test_that("threads run outlined functions, and the master forks and joins", {
  x <- expect_silent(read_paraver("hybrid-2"))
  work <- x[x$Routine == "main._omp_fn.0" & x$Rank == 0, ]
  typical <- tapply(1000 * work$Time, work$Thread, stats::median)
  expect_equal(c(typical), c(`0` = 10, `1` = 20), tolerance = 0.02)
  routines <- model_table(x, "routines")
  natures <- stats::setNames(as.character(routines$Nature), routines$Name)
  expect_identical(natures[["main._omp_fn.0"]], "parallel region")
  expect_identical(natures[["OpenMP fork and join"]], "thread barrier")
})

test_that("flushes and stretches without tracing are pauses", {
  x <- expect_problem(read_paraver("window-2"), "doubtful")
  pauses <- model_table(x, "pauses")
  expect_equal((pauses$End - pauses$Start)[pauses$Rank == 0], c(0.026944174, 0.000012774))
  expect_identical(pauses$Flush[pauses$Rank == 0], c(FALSE, TRUE))
  events <- prof_tables(x)$events
  expect_identical(events$Value[events$Event == 1000 & events$Rank == 0], c(1, 2, 5, 6))
})

test_that("tracing is off for all threads of a rank", {
  records <- c("1:0:1:1:1:10:50:14", "1:0:1:1:2:50:60:1")
  x <- quietly(read_copy(c("#Paraver (1/1/01 at 1:01):9:0:1:1(2:1)", records)))
  expect_identical(model_table(x, "pauses")$Thread, 0:1)
})

test_that("a trace of bursts gives no efficiency", {
  x <- expect_problem(read_paraver("burst-halo-4"), "doubtful")
  expect_match(prof_problems(x)$Message, "burst mode.*0[.]63")
  expect_error(quietly(prof_efficiency(x)), class = "mpiprof_error")
})

test_that("counters go to what ran before their instant, even from a later line", {
  x <- read_prv(
    prv_events(0, 10, 50000003, 19), prv_events(1, 10, 1, 1), prv_events(0, 10, 42000050, 700),
    prv_events(0, 10, 50000003, 0, 42000050, 5), prv_events(0, 20, 42000002, 9),
    labels = c("EVENT_TYPE", "7 42000002 (PAPI_L2_DCM) L2D cache misses")
  )
  readings <- model_table(x, "readings")
  expect_identical(as.character(readings$Counter), c("PAPI_TOT_INS", "PAPI_TOT_INS", "PAPI_L2_DCM"))
  expect_identical(readings$Value, c(700, 5, 9))
  expect_identical(readings$State, c(NA, 1L, NA))
})

test_that("what counters counted while tracing was off is left out", {
  counts <- lapply(c(10, 50, 60), function(time) prv_events(0, time, 42000050, time))
  x <- quietly(read_prv("1:0:1:1:1:10:50:14", unlist(counts)))
  expect_identical(model_table(x, "readings")$Value, c(10, 60))
})

test_that("names come from the labels, whole and demangled, or else from the numbers", {
  labels <- c(
    "EVENT_TYPE", "9 50000003 MPI Other", "VALUES", "19 wrong", "900 MPI_Session_init",
    "EVENT_TYPE", "0\t60000019\tUser function", "VALUES", "3 _Z5sol..i [_Z5solvei]", "1 Unresolved"
  )
  visit <- function(type, values) prv_events(0, 1, rbind(type, values, type, 0))
  records <- c(visit(50000003, c(19, 900, 901)), visit(60000019, c(3, 1, 4, 4198400)))
  x <- expect_problem(read_prv(records, prv_events(1, 1, 1, 1), labels = labels), "doubtful")
  expect_identical(x$Routine, c(
    "MPI_Comm_rank", "MPI_Session_init", "MPI_Unknown_901", "solve(int)", "unresolved function",
    "function 4", "function 0x401000"
  ))
})

test_that("sends have no size in a trace without messages", {
  x <- expect_problem(read_copy(halo_lines[!startsWith(halo_lines, "3:")]), "unmatched messages")
  expect_identical(unique(x$Data.Sent[x$Routine == "MPI_Isend"]), NA_real_)
})

test_that("only applications that call MPI have ranks", {
  call <- function(application) sprintf("2:0:%d:1:1:5:50000003:19:50000003:0", application)
  header <- "#Paraver (1/1/01 at 1:01):9:1(3):3:1(1:1),1(1:1):1(1:1)"
  x <- expect_silent(read_copy(c(header, "2:0:1:1:1:5:7:7", call(2))))
  expect_identical(list(x$Rank, metadata(x)$processes), list(0L, 1L))
  x <- expect_problem(read_copy(c(header, call(3), call(1))), "doubtful")
  expect_identical(x$Rank, 0:1)
})

cutter <- "#20260101:CUTTER:ORIGINAL:\"whole.prv\":5:5:105"

test_that("the collectives of a cut trace are lined up", {
  x <- expect_silent(read_paraver("cut-halo-4"))
  parts <- model_table(x, "collectives")
  expect_identical(c(table(parts$Sequence)), c(`1` = 4L, `2` = 4L, `3` = 4L))
  spread <- tapply(x$End[parts$State], parts$Sequence, function(ends) diff(range(ends)))
  expect_lt(max(spread), 0.002)
  # Ranks 0 to 2 were inside a call at the cut. That is neither computing nor a late start.
  spans <- model_table(x, "spans")
  expect_all(spans$Begin == spans$Begin[1] & spans$Begin > 0.017 & spans$End == 0.13)
  expect_identical(summary(x)$findings$Rank, 3L)
})

test_that("collectives that cannot be lined up are not matched", {
  size <- function(...) model_table(read_prv(...), "communicators")$Size
  expect_identical(size(prv_collective(0, 1, 5), prv_collective(1, 2, 5)), 2L)
  expect_identical(size(prv_collective(0, 1, 5), prv_collective(1, 2, 5, call = 8)), NA_integer_)
  broadcasts <- c(prv_collective(0, 1, 5, call = 7), prv_collective(1, 2, 5, call = 7))
  expect_identical(size(cutter, broadcasts), NA_integer_)
})

test_that("an end that the cutter invented is moved back to the thread's last state", {
  records <- c(
    cutter, "1:0:1:2:1:0:30:1", "1:0:1:1:1:10:25:8", prv_events(0, 10, 50000001, 6),
    prv_events(0, 9000, 50000001, 0, 70000001, 0)
  )
  x <- expect_problem(read_prv(records), "doubtful")
  expect_equal(x$Time, 15e-6)
})

test_that("a trace that is cut short anywhere says so, and keeps what came before", {
  whole <- read_sample("halo-4-paraver")
  bytes <- as_bytes(halo_lines)
  line_ends <- which(bytes == as.raw(10))
  for (length in c(line_ends[c(1, 6, 500, length(line_ends) - 1)], 20000:20012)) {
    x <- expect_problem(read_copy(head(bytes, length)), "cut short")
    key <- function(x) paste(x$Rank, x$Routine, x$Start, x$End)[!is.na(x$End)]
    expect_identical(setdiff(key(x), key(whole)), character())
    expect_identical(length(key(x)) > 0, length > line_ends[6])
  }
  expect_identical(nrow(expect_silent(read_copy(head(bytes, -1)))), nrow(whole))
})

test_that("a damaged line costs only itself", {
  junk <- c("2:1:1:9:1:5:7:7", "2:1:1:1:1:5:7", "1:1:1:1:1:9:5:1", "3:1:1:1:1", "c:1:9:3:1", "?")
  x <- expect_problem(read_copy(append(halo_lines, c(junk, "", "# note"), 99)), "corrupt")
  expect_identical(prof_problems(x)$Where, paste("line", 100:105))
  expect_identical(x$Time, read_sample("halo-4-paraver")$Time)
})

test_that("a time that runs backwards and an end without a start are reported", {
  others <- prv_events(1, 1, 1, 1)
  backwards <- c(prv_collective(0, 1, 900), prv_collective(0, 20, 30))
  x <- expect_problem(read_prv(backwards, others), "doubtful")
  expect_identical(prof_problems(x)$Where, "line 5")
  expect_problem(read_prv(prv_events(0, 5, 50000001, 0), others), "open states")
})

test_that("the limits hold", {
  limits <- list(max_line_bytes = 80, max_ranks = 3, max_depth = 1)
  for (name in names(limits)) {
    withr::with_options(
      stats::setNames(limits[name], paste0("mpiprof.", name)),
      expect_error(read_paraver("functions-halo-4"), name, class = "mpiprof_error_limit")
    )
  }
})
