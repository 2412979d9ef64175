# Ten steps between a long MPI_Init and MPI_Finalize. One rank is slow in `solve`.
late_rank <- function(ranks, late, with_functions = TRUE) {
  all <- seq_len(ranks) - 1
  work <- replace(rep(0.1, ranks), late + 1, 0.4)
  steps <- lapply(10 + 0.401 * 0:9, function(start) work_then_barrier(work, start))
  states <- do.call(rbind, steps)
  states$routine[states$routine == "work"] <- "solve"
  trace_of(
    calls(all, "MPI_Init", 0, 10), states[with_functions | states$routine != "solve", ],
    calls(all, "MPI_Finalize", max(states$end), 16)
  )
}

four <- late_rank(4, 2)

x_range <- function(plot) ggplot2::ggplot_build(plot)$layout$panel_params[[1]]$x.range

legend_of <- function(plot) ggplot2::ggplot_build(plot)$plot$scales$get_scales("fill")$get_limits()

test_that("start-up and shutdown are left out, named, and can be asked for", {
  for (type in c("timeline", "activity")) {
    plot <- autoplot(four, type)
    expect_equal(range(plot$data$Start, plot$data$End), c(10, 14.01))
    expect_match(caption(plot), "10 s of start-up and 1.99 s of shutdown. Add span = \"all\"")
    expect_equal(range(autoplot(four, type, span = "all")$data[c("Start", "End")]), c(0, 16))
  }
  expect_equal(x_range(autoplot(four, from = 1)), c(1, 14.01))
  expect_equal(x_range(autoplot(four, to = 5)), c(0, 5))

  for (view in list(list("routines"), list("ranks", metric = "time"), list("tree"))) {
    draw <- function(...) do.call(autoplot, c(list(four), view, ...))
    expect_equal(sum(draw()$data$Time), 4 * 4.01)
    expect_match(caption(draw()), "48 s in MPI_Init and MPI_Finalize")
    expect_equal(sum(draw(span = "all")$data$Time), 4 * 16)
  }
  expect_error(autoplot(four, span = "some"), "`span`", class = "mpiprof_error_argument")
})

test_that("the default timeline tells the cause from the waits and the rest", {
  plot <- autoplot(four)
  expect_match(plot$labels$subtitle, "solve")
  cause <- plot$data[plot$data$Fill == "solve on rank 2", ]
  expect_equal(c(unique(cause$Rank), sum(cause$Time)), c(2, 4))
  waits <- drawn(plot, "GeomRect", 2)
  expect_equal(sum(waits$xmax - waits$xmin), 3 * 3)
  expect_setequal(round(-(waits$ymin + waits$ymax) / 2), c(0, 1, 3))

  cells <- autoplot(four, resolution = 7)$data
  expect_equal(
    c(tapply(cells$Time, droplevels(cells$Fill), sum))[1:4],
    c("solve on rank 2" = 4, "solve elsewhere" = 3, Waiting = 9, "Other MPI" = 0.04)
  )
})

test_that("a wait by polling covers its polls", {
  x <- read.prof(fixture("faults/polling"))
  cells <- autoplot(x, resolution = 5)$data
  expect_equal(sum(cells$Time[cells$Fill == "Waiting"]), sum(quietly(prof_waits(x))$Time))
  expect_gt(sum(cells$Time[cells$Fill == "Waiting"]), 2.7)
})

test_that("a finding can be asked for in any view, or switched off", {
  expect_true("Waiting" %in% legend_of(autoplot(four, from = 11, to = 12, finding = 1)))
  expect_true("MPI_Barrier" %in% legend_of(autoplot(four, finding = 0)))
  for (bad in list(9, -1, "1")) {
    expect_error(autoplot(four, finding = bad), "`finding`", class = "mpiprof_error_argument")
  }
})

test_that("without functions, the guilty rank's lane has the colour of the cause", {
  plot <- autoplot(late_rank(4, 2, with_functions = FALSE))
  expect_equal(mean(-drawn(plot, "GeomPolygon")$y), 2)
  expect_equal(legend_of(plot)[1], "Computing on rank 2")
})

test_that("among hundreds of ranks the one that all wait for has a thick, labelled lane", {
  plot <- autoplot(late_rank(300, 77))
  cause <- plot$data[plot$data$Fill == "solve on rank 77", ]
  expect_equal(c(unique(cause$Rank), unique(cause$Lanes), sum(cause$Time)), c(77, 1, 4))
  expect_gt(max(cause$High - cause$Low) / max(plot$data$High), 1 / 30)
  expect_true("77" %in% axis_labels(plot, "y"))
  expect_equal(sum(plot$data$Time), 300 * 4.01)
})

test_that("samples lead a sampled profile, and idle threads are left out", {
  x <- read.prof(fixture("samples-tau"))
  plot <- quietly(autoplot(x))
  expect_match(rev(axis_labels(plot, "y"))[1], "update_forces")
  expect_none(grepl("progress_engine", axis_labels(plot, "y")))

  rows <- data.frame(Routine = c("work", "idle"), Paradigm = c("user", "idle"), Time = 1:2)
  measured <- measured_rows(rows, metrics$time, "measured")
  expect_equal(measured$rows$Routine, "work")
  expect_match(measured$note, "2 s of idle threads")
})

test_that("causes are bars of the waiting that they caused", {
  plot <- autoplot(four, "causes")
  expect_equal(rev(axis_labels(plot, "y"))[1], "solve, rank 2")
  expect_equal(sum(plot$data$Time), 9)
  expect_equal(rev(axis_labels(autoplot(four, "causes", by = "rank"), "y"))[1], "rank 2")
})

test_that("an iteration's bar is its computing, its imbalance and the rest", {
  bars <- autoplot(four, "iterations", marker = "solve")$data
  fifth <- bars[bars$First == 5, ]
  expect_equal(fifth$Time, c(0.175, 0.225, 0.001))
  expect_equal(unique(autoplot(four, "iterations", metric = "rank")$data$Lane), 2)
})

test_that("the tree shows the costliest paths below their callers, and skips long chains", {
  names <- c("main", "a", "b", "c", "slow", "quick", "tiny")
  x <- written_trace(planted_states(0, names, c(0:4, 70, 91) / 10, c(100, 64:61, 90, 92) / 10))
  plot <- autoplot(x, "tree", top = 2)
  expect_equal(rev(axis_labels(plot, "y")), c("main", "   ... > c", "      slow", "   quick"))
  expect_equal(rev(sort(drawn(plot, "GeomText")$x)), c(10, 5.9, 5.7, 2))
})

test_that("the efficiency plot has the factors that a trace adds", {
  plot <- autoplot(read_sample("relay-4-otf2"), "efficiency")
  efficiency <- prof_efficiency(read_sample("relay-4-otf2"))
  expect_equal(plot$data$Metric[4:5], c("Serialisation", "Transfer"))
  expect_equal(plot$data$Efficiency[4:5], c(efficiency$Serialisation, efficiency$Transfer))
})

test_that("every kind of wait gets a colour of its own", {
  palette <- wait_palette(c("late sender", paste("kind", 1:12)))
  expect_equal(c(anyDuplicated(palette), sum(is.na(palette)), length(palette)), c(0, 0, 13))
})

test_that("ranks that have finished are not drawn as busy in MPI", {
  x <- trace_of(
    calls(0:1, "MPI_Init", 0, 1), calls(0:1, "work", 1, c(3, 9)),
    calls(0:1, "MPI_Finalize", c(3, 9), 10)
  )
  states <- autoplot(x)$data
  expect_equal(sum(states$Time[states$Fill == "Starting or finished"]), 6)
  expect_false("Starting or finished" %in% legend_of(autoplot(four)))
})

test_that("a plot or a report checks the columns once, and studies the run once", {
  x <- read_sample("halo-4-otf2")
  counts <- c(checks = 0, studies = 0)
  count <- function(name) counts[[name]] <<- counts[[name]] + 1
  package <- asNamespace("mpiprof")
  suppressMessages({
    trace("changed_columns", function() count("checks"), print = FALSE, where = package)
    trace("study", function() count("studies"), print = FALSE, where = package)
  })
  withr::defer(suppressMessages(untrace(c("changed_columns", "study"), where = package)))
  views <- c(
    as.list(c("timeline", "routines", "sites", "ranks", "tree", "waits", "causes", "iterations")),
    list(list(waits = TRUE, critical_path = TRUE), list("ranks", metric = "time"))
  )
  for (view in views) do.call(autoplot, c(list(x), view))
  prof_report(x, withr::local_tempfile())
  expect_equal(unname(counts), rep(length(views) + 1, 2))
})
