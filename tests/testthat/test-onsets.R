# What a finding says about when a fault is there, and on which ranks.

slow_on_2 <- function(factor, steps = 80) {
  loop_of(function(rank, step) if (rank == 2) factor(step) else 1, steps)
}

test_that("the words fit an excess that pauses, worsens or stops", {
  expect_when <- function(factor, words) {
    expect_match(summary(slow_on_2(factor))$findings$Message, words, fixed = TRUE)
  }
  expect_when(function(step) 1 + 3 * (step > 50), "rank 2 from iteration 51 of 80.")
  expect_when(
    function(step) 1 + 3 * (step %in% c(11:35, 56:80)), "rank 2 in some of iterations 11 to 80 of"
  )
  expect_when(function(step) if (step > 60) 6 else 1.5, "rank 2 mostly from iteration 61 of 80.")
  expect_when(
    function(step) 1 + 9 * (step %% 5 == 0 && step <= 40),
    "every 5 iterations, in iterations 5 to 40 of 80."
  )
  expect_when(function(step) 1 + 9 * (step %% 5 == 0), "every 5 iterations, from iteration 5 of")
})

test_that("an onset within a second loop is not put at that loop's start", {
  withr::local_seed(1)
  x <- rounds_of(steps = 100, function(rank, step) {
    seconds <- stats::runif(1, 1, 1.05) + (rank == 1 && step > 75)
    in_turn(rank, stats::setNames(seconds, if (step <= 40) "relax" else "solve"))
  })
  expect_only_finding(x, Routine = "solve", Rank = 1L, Iteration = 76L)
})

test_that("a rank that is slow for a shorter while is named too", {
  x <- loop_of(function(rank, step) 1 + 2 * (rank == if (step <= 42) 1 else 3), 60)
  expect_only_finding(x, Where = "ranks 1 and 3", Iteration = 1L, gain = 120)
})

test_that("a slowdown is found though it starts early, but not after one short round", {
  withr::local_seed(1)
  from <- function(onset) {
    loop_of(function(rank, step) stats::runif(1, 1, 1.02) + 2 * (step >= onset), 100)
  }
  expect_only_finding(from(5), Kind = "slowdown", Iteration = 5L, gain = 96 * 2)
  expect_true(summary(from(2))$healthy)
})

test_that("a slowdown names all the functions that have grown", {
  x <- rounds_of(steps = 40, function(rank, step) {
    in_turn(rank, c(a = 3, b = 2, c = 1) * if (step > 20) c(2, 2, 1) else 1)
  })
  found <- expect_only_finding(x, Kind = "slowdown", Routine = "a", gain = 20 * 5)
  expect_match(found$Message, "^a and b slow down .* takes 10 s an iteration instead of 5 s")
})

test_that("a function that joins the loop slows it down, and another loop does not", {
  with_later <- function(later) {
    rounds_of(steps = 60, function(rank, step) {
      in_turn(rank, if (step > 30) later else c(a = 1, b = 1))
    })
  }
  found <- expect_only_finding(
    with_later(c(a = 1, b = 1, check = 2)), Routine = "check", Iteration = 31L, gain = 30 * 2
  )
  expect_match(found$Message, "^check sets in on ranks 0-3 from iteration 31")
  expect_true(summary(with_later(c(c = 2, d = 2)))$healthy)
})
