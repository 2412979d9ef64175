test_that("quantities get the unit that suits them", {
  expect_identical(
    format_bytes(c(0, 1023, 1024, 1536, 5 * 2^30, NA)),
    c("0 B", "1023 B", "1 KiB", "1.5 KiB", "5 GiB", "NA")
  )
  expect_identical(
    format_seconds(c(2.5e-6, 0.00099999, 0.0204, 0.594, 12.34, 7200)),
    c("2.5 us", "1 ms", "20.4 ms", "0.59 s", "12.3 s", "2 h")
  )
})

test_that("ranks are listed as ranges, and counted when they are scattered", {
  expect_identical(format_ranks(c(5, 0:2)), "ranks 0-2 and 5")
  expect_identical(format_ranks(100000), "rank 100000")
  expect_identical(format_ranks(seq(0, 4094, 2)), "2,048 ranks (0, 2, 4, ...)")
})

test_that("starts print apart on a clock that begins far from 0", {
  starts <- 1.7e9 + c(0, 0.0025, 0.005)
  states <- planted_states(c(0, 0, 0, 1), "step", c(starts, 0), c(starts, 0) + 1e-3)
  printed <- utils::capture.output(print(written_trace(states), n = 3))
  expect_length(grep(" 1700000000[.]00(00|25|50)", printed), 3)
})
