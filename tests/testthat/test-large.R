# Inputs that are large enough for threads to share their loading and their copying into R.

with_threads <- function(threads, code) withr::with_options(list(mpiprof.threads = threads), code)

test_that("a report at the end of a long job log reads the same, within the limits", {
  report <- lines_of(prof_example("halo-4.mpiP"))
  path <- local_copy(c(rep(strrep("x", 999), 4190), report))
  for (threads in c(1, 3)) {
    expect_same_run(with_threads(threads, read.prof(path)), read_sample("halo-4.mpiP"))
  }
  withr::local_options(mpiprof.max_line_bytes = 998)
  expect_error(read.prof(path), "max_line_bytes", class = "mpiprof_error_limit")
  withr::local_options(mpiprof.max_line_bytes = NULL, mpiprof.max_text_bytes = file.size(path) - 1)
  expect_error(read.prof(path), "max_text_bytes", class = "mpiprof_error_limit")
})

test_that("a long trace has its planted values for any number of threads", {
  step <- seq_len(10000)
  states <- rbind(
    calls(0, "MPI_Send", step + 0.25, step + 0.5, to = 1, bytes = step),
    calls(1, "MPI_Recv", step, step + 0.75, from = 0, bytes = step)
  )
  x <- with_threads(5, trace_of(states))
  expect_identical(x$Routine, states$routine)
  expect_identical(x$Time, states$end - states$start)
  expect_identical(prof_messages(x)$Bytes, as.double(step))
  expect_identical(quietly(prof_waits(x))$Time, rep(0.25, 10000))
  expect_identical(with_threads(1, trace_of(states)), x)
})

test_that("a long table that threads share reads as one does, with a fault anywhere or none", {
  report <- lines_of(prof_example("halo-4.mpiP"))
  heading <- grep("Callsite Time statistics", report) + 2
  site <- 100 + seq_len(32000)
  rows <- sprintf(
    "%-17s %5d    0 %6d     21.5     20.4     20.2  64.89  95.68",
    ifelse(site %% 7 == 0 & site > 20000, "Scan", "Allreduce"), site, site
  )
  read <- function(rows, threads) {
    x <- with_threads(threads, quietly(read_copy(append(report, rows, heading))))
    c(content_of(x), problems = list(prof_problems(x)$Message))
  }
  whole <- read(rows, 2)
  expect_identical(whole$frame$Calls[seq_along(site)], site)
  expect_identical(whole, read(rows, 1))
  for (at in c(10, 16010:16025, 31000)) {
    repeated <- append(rows, rows[at], at)
    expect_identical(read(repeated, 2)$frame, whole$frame)
  }
  dotted <- append(rows, "...", 31000)
  expect_identical(read(dotted, 2), read(dotted, 1))
})

test_that("the paths of a deep recursion are shortened, so that their size stays linear", {
  deep_cube <- function(depth, name) {
    opening <- sprintf("<cnode id=\"%d\" calleeId=\"0\">", seq_len(depth) - 1)
    anchor <- cube_anchor(
      cube_metric(0, "time"), cube_region(0, name), c(opening, rep("</cnode>", depth))
    )
    members <- c(list(anchor.xml = anchor), cube_values(0, as.list(rep(1, depth))))
    quietly(parse.prof(structure(cubex(members), class = "cube")))
  }
  x <- deep_cube(30000, "f")
  expect_identical(x$Path[c(3, 30000)], c("f > f > f", "(29996 levels) > f > f > f > f"))
  expect_identical(x$Inclusive[1], 30000)
  long <- deep_cube(1000, strrep("n", 500))
  expect_lt(sum(nchar(long$Path)), 1e7)
  expect_identical(quietly(prof_tree(long))$Path, long$Path)
})

test_that("a sparse Cube report of many paths and ranks has only the rows that it states", {
  size <- 50000
  ids <- seq_len(size) - 1
  leaves <- sprintf("<cnode id=\"%d\" calleeId=\"%1$d\"/>", ids[-1])
  anchor <- cube_anchor(
    cube_metric(0, "time"),
    sprintf("<region id=\"%d\"><name>f%1$d</name></region>", ids), cube_node(0, leaves),
    sprintf(paste0(
      "<locationgroup><rank>%d</rank><type>process</type>",
      "<location Id=\"%1$d\"><type>thread</type></location></locationgroup>"
    ), ids)
  )
  rows <- replace(vector("list", size), c(1, size), list(rep(1, size), rep(2, size)))
  members <- c(list(anchor.xml = anchor), cube_values(0, rows))
  x <- quietly(parse.prof(structure(cubex(members), class = "cube")))
  expect_identical(c(tapply(x$Time, x$Routine, sum)), c(f0 = size, f49999 = 2 * size))
})
