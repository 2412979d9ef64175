skewed_sample <- function(...) read.prof(prof_example("halo-4.clog"), ...)

test_that("a clock that is ahead is put back, from collectives alone", {
  x <- read.prof(local_otf2("clock-skew"))
  expect_equal(attr(x, "Metadata")$clock_offsets, c(0, -0.3, 0, 0), tolerance = 1e-4)
  waits <- prof_waits(x)
  waits <- waits[waits$Time > 1e-4, ]
  expect_setequal(waits$Cause, 3L)
  expect_equal(by_rank(waits$Time, waits$Rank), c(1, 1, 1), tolerance = 1e-3)
  expect_match(toString(attr(prof_efficiency(x), "Metadata")$notes), "rank 1 was shifted by 300 ms")
})

test_that("every instant of a rank moves by its offset, and causality then holds", {
  x <- skewed_sample()
  raw <- skewed_sample(align = FALSE)
  offsets <- attr(x, "Metadata")$clock_offsets
  expect_identical(attr(raw, "Metadata")$clock_offsets, rep(0, 4))
  expect_identical(x$Start, raw$Start + offsets[raw$Rank + 1])
  expect_identical(x$End, raw$End + offsets[raw$Rank + 1])
  expect_identical(x$Time, raw$Time)
  by_channel <- function(x) {
    messages <- prof_messages(x)
    messages[order(messages$From, messages$To, messages$Tag, messages$Sent), ]
  }
  before <- by_channel(raw)
  after <- by_channel(x)
  expect_identical(after$Sent, before$Sent + offsets[before$From + 1])
  expect_identical(after$Received, before$Received + offsets[before$To + 1])
  expect_all(after$Received >= after$Sent)
  leaves_early <- function(x) {
    calls <- x[x$Routine %in% c("MPI_Barrier", "MPI_Allreduce"), ]
    number <- sequence(tabulate(calls$Rank + 1))
    any(tapply(calls$End, number, min) < tapply(calls$Start, number, max))
  }
  expect_true(leaves_early(raw))
  expect_false(leaves_early(x))
})

test_that("a sound trace keeps its times to the bit", {
  path <- prof_example("halo-4.clog2")
  expect_identical(read.prof(path), read.prof(path, align = FALSE))
})

test_that("a selective read has the clocks of the whole run", {
  x <- skewed_sample()
  edges <- stats::quantile(x$Start[x$Rank == 3], c(0.3, 0.6), names = FALSE) + 5e-4
  for (ranks in list(NULL, 3, 0:1)) {
    expect_identical(
      skewed_sample(ranks = ranks, from = edges[1], to = edges[2]),
      prof_filter(x, ranks = ranks, from = edges[1], to = edges[2])
    )
  }
})

test_that("a window has the clocks of the whole run, also where only the rest shows their skew", {
  # Rank 1's clock is 0.1 s ahead. That breaks causality only in step 10, where nobody waits.
  step <- seq_len(4000)
  slack <- ifelse(step == 10, 0.01, 0.3)
  shapes <- list(
    messages = rbind(
      calls(1, "MPI_Send", step + 0.1, step + 0.2, to = 0),
      calls(0, "MPI_Recv", step - 0.1, step + slack, from = 1)
    ),
    barriers = rbind(
      calls(1, "MPI_Barrier", step + 0.1, step + slack + 0.1),
      calls(0, "MPI_Barrier", step, step + slack)
    )
  )
  for (states in shapes) {
    whole <- trace_of(states)
    expect_gt(abs(diff(attr(whole, "Metadata")$clock_offsets)), 0.08)
    expect_identical(
      trace_of(states, from = 2000, to = 2010), prof_filter(whole, from = 2000, to = 2010)
    )
  }
})

test_that("`align` is checked", {
  expect_error(skewed_sample(align = NA), "`align` must be TRUE or FALSE", class = "mpiprof_error")
})

test_that("clocks that only collectives show to disagree are named where they are not aligned", {
  path <- local_otf2("clock-skew")
  expect_warning(
    prof_waits(read.prof(path, align = FALSE)),
    "The clocks disagree: .* collective operations ended up to 0.20 s too early.*align = TRUE"
  )
  expect_no_match(toString(summary(read.prof(path))$notes), "The clocks disagree")
})
