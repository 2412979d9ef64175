test_that("every type draws, or says what the file lacks, for every format", {
  local_null_device()
  has <- list(
    "halo-4.mpiP" = c("routines", "ranks", "sites", "efficiency"),
    "halo-4.fpmpi" = c("routines", "sizes", "efficiency"),
    "halo-4-tau" = c("routines", "ranks", "matrix", "tree"),
    "halo-4.slog" = c("timeline", "matrix", "activity", "waits", "tree", "causes", "iterations")
  )
  for (name in names(has)) {
    x <- read_sample(name)
    for (type in has[[name]]) {
      expect_silent(plot <- quietly(plot(x, type)))
      expect_match(plot$labels$subtitle, paste0(name, ", 4 processes"), fixed = TRUE)
    }
  }
  x <- read_sample("halo-4.fpmpi")
  for (type in c("timeline", "ranks", "sites", "activity", "waits", "causes", "iterations")) {
    expect_error(autoplot(x, type), class = "mpiprof_error_missing")
  }
  expect_error(autoplot(x, "ranks", metric = "calls"), class = "mpiprof_error_missing")
})

test_that("wrong arguments are named", {
  x <- read_sample("halo-4.mpiP")
  expect_error(autoplot(x, "pie"), "`type`", class = "mpiprof_error_argument")
  expect_error(autoplot(x, colors = "red"), "`colors`", class = "mpiprof_error_argument")
  expect_error(autoplot(x, "sites", 3), "unnamed", class = "mpiprof_error_argument")
  expect_error(autoplot(x, metric = "sync"), "fpMPI", class = "mpiprof_error_missing")
  x$Time <- x$Time * 1000
  expect_error(autoplot(x), class = "mpiprof_error_modified")
})

test_that("routine bars are the totals, and other holds the rest", {
  x <- read_sample("halo-4.mpiP")
  totals <- sort(totals_by(x$Time, x$Routine), decreasing = TRUE)
  plot <- autoplot(x, top = 2)
  expect_equal(drawn(plot, "GeomCol")$xmax, unname(c(totals[1:2], sum(totals[-1:-2]))))
  others <- sprintf("other (%d)", length(totals) - 2)
  expect_equal(rev(axis_labels(plot, "y")), c(names(totals)[1:2], others))

  bytes <- autoplot(x, metric = "bytes")
  expect_equal(drawn(bytes, "GeomCol")$xmax[1], 204800)
  expect_equal(drawn(bytes, "GeomText")$label[1], " 200 KiB")
  expect_equal(sum(drawn(autoplot(x, metric = "calls"), "GeomCol")$xmax), sum(x$Calls))
})

test_that("fpMPI's means are plotted as totals", {
  x <- read_sample("halo-4.fpmpi")
  bars <- function(...) drawn(quietly(autoplot(x, ...)), "GeomCol")$xmax
  expect_equal(sum(bars(metric = "sync")), 4 * sum(x$SyncTime))
  expect_equal(bars(metric = "bytes")[1], 204800)
})

test_that("bytes that were not measured are never drawn as none", {
  x <- read_sample("halo-4.slog")
  expect_error(quietly(autoplot(x, "routines", metric = "bytes")), class = "mpiprof_error_missing")
  expect_error(autoplot(x, "matrix", metric = "bytes"), class = "mpiprof_error_missing")
  expect_equal(sum(quietly(autoplot(x, "matrix"))$data$Messages), 80)
})

test_that("site bars name the place", {
  x <- read_sample("halo-4.mpiP")
  sites <- prof_sites(x)
  plot <- autoplot(x, "sites")
  expect_equal(drawn(plot, "GeomCol")$xmax, sort(sites$Time, decreasing = TRUE))
  expect_match(rev(axis_labels(plot, "y"))[1], "^MPI_Allreduce, workload.c:[0-9]+$")
})

test_that("rank bars stack MPI time on application time", {
  x <- read_sample("halo-4.mpiP")
  ranks <- prof_ranks(x)
  plot <- autoplot(x, "ranks")
  bars <- drawn(plot, "GeomRect")
  expect_equal((bars$xmin + bars$xmax) / 2, rep(0:3, each = 2))
  expect_equal(bars$ymax, c(rbind(ranks$Useful.Time, ranks$Time)))
  expect_equal(axis_labels(plot, "x"), c("0", "1", "2", "3"))
  expect_equal(axis_labels(autoplot(x, "ranks", ranks = c(3, 1)), "x"), c("1", "3"))
})

test_that("rank bars by routine reach each rank's total", {
  x <- read_sample("halo-4.mpiP")
  for (metric in list(c("time", "Time"), c("calls", "Calls"), c("bytes", "Data.Sent"))) {
    bars <- drawn(autoplot(x, "ranks", metric = metric[1], top = 1), "GeomRect")
    tops <- c(tapply(bars$ymax, round((bars$xmin + bars$xmax) / 2), max))
    expect_equal(tops, totals_by(x[[metric[2]]], x$Rank))
  }
})

test_that("one slow rank among many still shows", {
  x <- written_trace(planted_states(0:299, "step", 0, replace(rep(1, 300), 78, 9)))
  plot <- autoplot(x, "ranks", metric = "time")
  expect_equal(plot$data$Time, replace(rep(1, 150), 39, 5))
  expect_equal(max(drawn(plot, "GeomStep")$y), 9)
  expect_match(caption(plot), "mean of up to 2 ranks")
})

test_that("the matrix has senders down and receivers across, in blocks if they are many", {
  send <- function(ranks) {
    written_trace(
      planted_states(seq_len(ranks) - 1, "step", 0, 9),
      data.frame(From = c(0, 0, 1), To = c(2, 2, 3), Sent = 1:3, Received = 4:6)
    )
  }
  plot <- quietly(autoplot(send(4), "matrix"))
  cells <- drawn(plot, "GeomRect")
  expect_equal(plot$data$Bytes, c(128, 64))
  expect_equal((cells$xmin + cells$xmax) / 2, 2:3)
  expect_equal(-(cells$ymin + cells$ymax) / 2, 0:1)

  plot <- quietly(autoplot(send(200), "matrix", metric = "messages"))
  expect_equal(unlist(plot$data[c("From", "To", "Messages")]), c(From = 0, To = 2, Messages = 3))
  expect_match(caption(plot), "2 by 2 ranks")
})

test_that("size bars are the bins", {
  x <- read_sample("halo-4-otf2")
  expect_equal(drawn(autoplot(x, "sizes"), "GeomCol")$xmax, prof_sizes(x)$Messages)
  expect_equal(sum(drawn(autoplot(x, "sizes", metric = "bytes"), "GeomCol")$xmax), 204800)
  expect_equal(
    size_labels(c(0, 1025, 2^22 + 1), c(0, 2048, Inf)), c("0 B", "> 1 KiB to 2 KiB", "> 4 MiB")
  )
})

test_that("activity is in seconds, on an axis that counts ranks", {
  x <- written_trace(planted_states(0:2, c("step", "step", "RECV"), 0, c(4, 4, 1)))
  plot <- autoplot(x, "activity", bins = 2)
  bars <- drawn(plot, "GeomRect")
  expect_equal(list(bars$xmin, bars$ymin, bars$ymax), list(c(0, 0, 2), c(0, 4, 0), c(4, 5, 4)))
  expect_equal(rev(axis_labels(plot, "y"))[1], "2.5")
})

test_that("wait bars add up to the waits, however they are grouped", {
  x <- read_sample("latesender-4-otf2")
  waits <- prof_waits(x)
  for (by in c("place", "rank", "cause")) {
    plot <- autoplot(x, "waits", by = by, top = 1)
    expect_equal(totals_by(plot$data$Time, plot$data$Kind), totals_by(waits$Time, waits$Kind))
  }
  causes <- sort(totals_by(waits$Time, waits$Cause), decreasing = TRUE)
  expect_equal(rev(axis_labels(plot, "y"))[1], paste("rank", names(causes)[1]))
  expect_equal(sort(drawn(plot, "GeomText")$x), sort(c(causes[[1]], sum(causes[-1]))))
})

test_that("an efficiency that is unknown has no bar", {
  x <- read_sample("halo-4.mpiP")
  figures <- prof_efficiency(x)[c("Parallel", "Load.Balance", "Communication")]
  expect_equal(drawn(autoplot(x, "efficiency"), "GeomCol")$xmax, unname(unlist(figures)))

  x <- read_sample("halo-4.fpmpi")
  efficiency <- quietly(prof_efficiency(x))
  expect_warning(plot <- autoplot(x, "efficiency"), class = "mpiprof_warning")
  expect_equal(drawn(plot, "GeomCol")$xmax, efficiency$Parallel)
  expect_equal(drawn(plot, "GeomText")$label[2], " not recorded")
  expect_match(caption(plot), attr(efficiency, "Metadata")$notes[1], fixed = TRUE)
})

test_that("a trace without states gives an empty plot that says so", {
  x <- quietly(read.prof(fixture("aborted-conversion.slog.xz")))
  for (type in c("timeline", "routines", "activity")) {
    expect_match(drawn(quietly(autoplot(x, type)), "GeomText")$label, "^No")
  }
})

amdahl <- lapply(sprintf("amdahl-%d.mpiP", c(1, 2, 4, 8)), read_sample)

test_that("a comparison's bars add up to the whole change", {
  local_null_device()
  for (by in c("routine", "site")) {
    changes <- quietly(prof_compare(amdahl[[2]], amdahl[[3]], by = by))
    bars <- drawn(plot(changes, top = 1), "GeomCol")
    expect_equal(bars$xmin + bars$xmax, c(changes$Change[1], sum(changes$Change[-1])))
  }
  expect_error(autoplot(changes["Routine"]), class = "mpiprof_error_modified")
})

test_that("speed-up is drawn against the ideal", {
  local_null_device()
  scaling <- prof_scaling(amdahl[-1])
  expect_true("Load.Balance" %in% plot(scaling)$data$Factor)
  plot <- plot(scaling, "speedup")
  expect_equal(10^drawn(plot, "GeomPoint")$y, scaling$Time[1] / scaling$Time)
  expect_equal(10^drawn(plot, "GeomLine")$y, c(1, 2, 4))
  expect_equal(axis_labels(plot, "x"), c("2", "4", "8"))
  expect_equal(drawn(autoplot(scaling, "time"), "GeomLine")$y, scaling$Time[1] / c(1, 2, 4))

  weak <- autoplot(quietly(prof_scaling(amdahl[-1], "weak")), "efficiency")
  expect_equal(drawn(weak, "GeomPoint")$y, scaling$Time[1] / scaling$Time)
  expect_equal(drawn(weak, "GeomLine")$y, c(1, 1, 1))
})
