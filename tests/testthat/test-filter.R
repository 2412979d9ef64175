late_pair <- function() {
  trace_of(
    calls(0:1, "main", 0, 10), calls(0, "MPI_Send", 6, 7, to = 1),
    calls(1, "MPI_Recv", 2, 8, from = 0)
  )
}

test_that("states are clipped, and exclusive times worked out again", {
  part <- prof_filter(late_pair(), ranks = 1, from = 1, to = 6.5)
  expect_equal(part$Start, c(1, 2))
  expect_equal(part$Time, c(1, 4.5))
  expect_identical(part$Parent, c(NA, 1L))
  expect_identical(
    attr(part, "Metadata")[c("processes", "ranks", "from", "to")],
    list(processes = 2L, ranks = 1L, from = 1, to = 6.5)
  )
})

test_that("a message that crosses the edge keeps both ends", {
  messages <- prof_messages(prof_filter(late_pair(), ranks = 1, from = 7.5))
  expect_equal(c(messages$Sent, messages$Received), c(6, 8))
  expect_identical(nrow(prof_messages(prof_filter(late_pair(), to = 5))), 0L)
})

test_that("clipping invents no wait, and analyses refuse what needs the ranks left out", {
  x <- read_sample("halo-4-otf2")
  whole <- prof_waits(x)
  part <- quietly(prof_waits(prof_filter(x, from = 0.2, to = 0.31)))
  expect_gt(nrow(part), 5)
  is_real <- function(i) {
    own <- whole[whole$Rank == part$Rank[i] & whole$Kind == part$Kind[i], ]
    any(own$Start <= part$Start[i] & own$Start + own$Time >= part$Start[i] + part$Time[i] - 1e-12)
  }
  expect_all(vapply(seq_len(nrow(part)), is_real, NA))
  for (analysis in list(prof_waits, prof_critical_path, prof_efficiency)) {
    expect_error(
      analysis(prof_filter(x, ranks = 0:1)), "only ranks 0-1", class = "mpiprof_error_missing"
    )
  }
  expect_false(summary(prof_filter(x, ranks = 3))$healthy)
})

test_that("reading a part equals filtering the whole, and filters combine", {
  for (name in c("halo-4.clog", "halo-4.clog2", "halo-4.slog", "halo-4-otf2")) {
    part <- read_sample(name, ranks = c(3, 1), from = 0.15, to = 0.25)
    expect_identical(part, prof_filter(read_sample(name), c(1, 3), 0.15, 0.25))
    twice <- prof_filter(prof_filter(read_sample(name), 1:3, to = 0.25), c(1, 3), 0.15, 9)
    expect_identical(twice, part)
  }
})

test_that("an empty window keeps the columns and can be analysed", {
  x <- read_sample("halo-4.clog2")
  expect_warning(empty <- prof_filter(x, from = 100), "leaves nothing", class = "mpiprof_warning")
  expect_identical(lapply(empty, class), lapply(x, class))
  for (analysis in list(
    prof_routines, prof_matrix, prof_sizes, prof_activity, prof_waits, prof_critical_path
  )) {
    result <- quietly(analysis(empty))
    expect_identical(nrow(result), 0L)
    expect_identical(lapply(result, class), lapply(quietly(analysis(x)), class))
  }
  expect_false(summary(empty)$healthy)
})

test_that("profiles can be filtered by rank only, if they have ranks", {
  x <- read_sample("halo-4.mpiP")
  expect_identical(prof_ranks(prof_filter(x, 2:3))$Rank, 2:3)
  expect_equal(prof_routines(prof_filter(x, 2:3))$Calls[1], 20)
  expect_error(prof_filter(x, from = 0.1), class = "mpiprof_error_missing")
  expect_error(read_sample("halo-4.fpmpi", ranks = 0), class = "mpiprof_error_missing")
  expect_error(prof_filter(x, ranks = 4), "ranks 0-3", class = "mpiprof_error_argument")
  expect_error(prof_filter(late_pair(), from = 2, to = 1), class = "mpiprof_error_argument")
})

test_that("a window that ends inside a call gives no path, and says which waits it lacks", {
  part <- prof_filter(late_pair(), to = 5)
  expect_error(prof_critical_path(part), "window", class = "mpiprof_error_missing")
  expect_warning(prof_waits(part), "window's end cuts off")
  expect_equal(quietly(prof_critical_path(prof_filter(late_pair(), from = 3)))$Start[1], 3)
})

test_that("a message counts in the window and for the rank that sent it", {
  count <- function(...) sum(prof_matrix(prof_filter(late_pair(), ...))$Messages)
  expect_identical(c(count(to = 6.5), count(from = 6.5)), c(1, 0))
  expect_equal(sum(prof_sizes(read_sample("halo-4-otf2", ranks = 0))$Bytes), 51200)
})

test_that("rows that mpiP has only in total are not replaced by zeros", {
  lines <- readLines(prof_example("halo-4.mpiP"))
  hidden <- grep("^Waitall +[0-9]+ +[01] ", lines)
  x <- quietly(parse.prof(structure(lines[-hidden], class = "mpip")))
  expect_equal(sum(prof_filter(x, 0:3)$Calls), 248)
  expect_warning(part <- prof_filter(x, 1:3), "only in total")
  expect_all(is.na(quietly(prof_routines(part))$Min))
})
