nested <- written_trace(
  planted_states(c(0, 0, 0, 2), c("step", "solve", "SEND", "RECV"), c(0, 1, 2, 1), c(8, 5, 3, 4)),
  data.frame(From = 0, To = 2, Sent = 2.5, Received = 3.5)
)

test_that("states lie on their rank's lane, inset in their parents", {
  plot <- autoplot(nested)
  boxes <- drawn(plot, "GeomRect")
  expect_equal(boxes$xmin, c(0, 1, 2, 1))
  expect_equal(boxes$xmax, c(8, 5, 3, 4))
  expect_equal(-(boxes$ymin + boxes$ymax) / 2, c(0, 0, 0, 2))
  expect_all(diff(abs(boxes$ymax - boxes$ymin)[1:3]) < 0)
  expect_equal(axis_labels(plot, "y"), c("0", "1", "2"))
  expect_equal(caption(plot), "")
})

test_that("a message is an arrow from its send to its receive", {
  arrow <- drawn(autoplot(nested), "GeomSegment")
  expect_equal(c(arrow$x, arrow$xend, -arrow$y, -arrow$yend), c(2.5, 3.5, 0, 2))

  alone <- autoplot(nested, ranks = 2)
  expect_null(drawn(alone, "GeomSegment"))
  expect_match(caption(alone), "1 message with ranks not shown")
  expect_equal(axis_labels(alone, "y"), "2")
})

test_that("a deep zoom clips states, keeps the arrow's slope and tells its ticks apart", {
  plot <- autoplot(nested, from = 2.75, to = 2.75001)
  expect_equal(unique(plot$data$Start), 2.75)
  expect_equal(unique(plot$data$End), 2.75001)
  arrow <- drawn(plot, "GeomSegment")
  expect_equal(-c(arrow$y, arrow$yend), (c(arrow$x, arrow$xend) - 2.5) * 2)
  expect_lt(arrow$xend - arrow$x, 1e-4)
  expect_all(c("2.750000 s", "2.750010 s") %in% axis_labels(plot, "x"))
})

test_that("too many messages are counted instead of drawn", {
  x <- read_sample("halo-4.clog2")
  expect_equal(nrow(drawn(autoplot(x), "GeomSegment")), 80)
  plot <- autoplot(x, max_messages = 79)
  expect_null(drawn(plot, "GeomSegment"))
  expect_match(caption(plot), "Too many to draw: 80 messages")
})

test_that("a reduced timeline keeps every routine's time on every rank", {
  x <- read_sample("halo-4-otf2")
  plot <- autoplot(x, resolution = 20, top = 50, span = "all")
  cells <- plot$data
  expect_match(caption(plot), paste(nrow(x), "states reduced"))
  is_rare <- stats::ave(x$Time, x$Routine, FUN = sum) < sum(x$Time) / 1000
  expect_equal(
    totals_by(cells$Time, paste(cells$Rank, cells$Routine)),
    totals_by(x$Time, paste(x$Rank, ifelse(is_rare, "other", x$Routine)))
  )
  boxes <- drawn(plot, "GeomRect")
  widths <- boxes$xmax - boxes$xmin - seam * diff(range(x$Start, x$End)) / 20
  expect_equal(widths * abs(boxes$ymax - boxes$ymin) / 0.84, cells$Time)
})

test_that("short calls get their share of a cell", {
  starts <- 0:99
  sends <- planted_states(0, "SEND", starts + 0.5, starts + 0.6)
  x <- written_trace(rbind(planted_states(0, "step", 0, 100), sends))
  cells <- autoplot(x, from = 20, to = 60, resolution = 10)$data
  expect_equal(totals_by(cells$Share, cells$Routine), c(MPI_Send = 0.1, step = 0.9))
  expect_equal(c(cells$Start, cells$End), c(20, 20, 60, 60))
})

test_that("a state too short to see is a tick, and is not widened", {
  plot <- autoplot(written_trace(planted_states(0, "SEND", c(0, 50), c(1e-3, 100))))
  expect_equal(drawn(plot, "GeomLinerange")$x, 0)
  expect_equal(drawn(plot, "GeomRect")$xmax, c(1e-3, 100))
})

test_that("many ranks share bands, and the last band may be thinner", {
  x <- written_trace(planted_states(0:129, "step", 0, c(rep(1, 129), 2)))
  plot <- autoplot(x)
  expect_match(caption(plot), "by 3 lanes")
  expect_equal(sum(plot$data$Time), 131)
  last <- plot$data[plot$data$Rank == 129, ]
  expect_equal(c(last$End, last$Low, last$High), c(2, 128.5, 129.5))
  expect_equal(autoplot(x, ranks = 128:129)$data$End, c(1, 2))
})

test_that("a state that never ended shows, and one without a start is counted", {
  states <- planted_states(c(0, 1, 1), c("step", "RECV", "late"), c(0, 1, NA), c(5, NA, 2))
  plot <- autoplot(written_trace(states))
  pale <- drawn(plot, "GeomRect")
  expect_equal(c(pale$xmin, pale$xmax, -(pale$ymin + pale$ymax) / 2), c(1, 5, 1))
  expect_match(caption(plot), "1 state with no recorded end.*1 state with no recorded start")
})

test_that("threads have their own lanes", {
  x <- read.prof(fixture("threads-2.clog2.xz"))
  plot <- autoplot(x)
  lanes <- unique(paste0(x$Rank, ":", x$Thread))
  expect_equal(axis_labels(plot, "y"), lanes)
  arrows <- drawn(plot, "GeomSegment")
  expect_equal(c(table(lanes[1 - arrows$y])), c("0:1" = 3, "0:2" = 3))
})

test_that("waits and the critical path are marked where the analyses put them", {
  x <- read_sample("relay-4-otf2")
  waits <- prof_waits(x)
  marks <- drawn(autoplot(x, waits = TRUE, max_messages = 0), "GeomSegment")
  expect_equal(marks$x, waits$Start)
  expect_equal(marks$xend - marks$x, waits$Time)
  expect_equal(round(-marks$y), waits$Rank)

  path <- prof_critical_path(x)
  marks <- drawn(autoplot(x, critical_path = TRUE, max_messages = 0), "GeomSegment")
  expect_equal(list(marks$x, marks$xend, -marks$y), list(path$Start, path$End, path$Rank))
})

test_that("reduced marks are as strong as the time they cover", {
  x <- read_sample("relay-4-otf2")
  plot <- autoplot(x, waits = TRUE, max_messages = 0, resolution = 3)
  marks <- drawn(plot, "GeomSegment")
  expect_equal(sum((marks$xend - marks$x) * marks$alpha), sum(prof_waits(x)$Time))
  expect_match(caption(plot), "Waiting: the line is as strong")
})

test_that("a view that cannot be drawn is refused", {
  refused <- function(message, ...) {
    expect_error(autoplot(nested, ...), message, class = "mpiprof_error_argument")
  }
  refused("before `to`", from = 2, to = 2)
  refused("overlap the trace", from = 9)
  refused("none of `ranks`", ranks = 3)
  refused("`from`", from = "1")
  refused("`resolution`", resolution = 0)
  expect_error(autoplot(read_sample("halo-4.mpiP"), "timeline"), class = "mpiprof_error_missing")
})
