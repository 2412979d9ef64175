# Rank 1 is 3 s late out of `setup`. Then come ten steps, in which rank 2 is slow in `solve`.
phased <- function(solve = c(1, 1, 2, 1), steps = 10) {
  ends <- 4 + (max(solve) + 0.001) * seq_len(steps)
  step <- function(number) {
    start <- if (number == 1) c(1, 4, 1, 1) else rep(ends[number - 1], 4)
    rbind(
      calls(0:3, "step", start, ends[number]), calls(0:3, "solve", start, start + solve),
      calls(0:3, "MPI_Barrier", start + solve, ends[number])
    )
  }
  trace_of(
    calls(0:3, "main", -2, max(ends) + 1), calls(0:3, "MPI_Init", -1, 0),
    calls(0:3, "setup", 0, c(1, 4, 1, 1)), do.call(rbind, lapply(seq_len(steps), step)),
    calls(0:3, "MPI_Finalize", max(ends), max(ends) + 0.5)
  )
}

test_that("a region keeps what runs under it, by name or by call path", {
  x <- phased()
  part <- prof_filter(x, region = "step")
  expect_setequal(part$Routine, c("step", "solve", "MPI_Barrier"))
  expect_identical(range(part$Depth), 0:1)
  expect_equal(sum(part$Time), with(x[x$Routine == "step", ], sum(End - Start)))
  expect_equal(prof_filter(x, region = "main > step"), part, ignore_attr = TRUE)
  expect_identical(
    summary(part)$findings[1, c("Routine", "Rank")], data.frame("solve", 2L), ignore_attr = TRUE
  )
  expect_output(print(part), "region 'step'")
  solve <- prof_efficiency(prof_filter(x, region = "solve"))
  expect_equal(c(solve$Time, solve$Load.Balance, solve$Communication), c(20, 5 / 8, 1))
})

test_that("iterations keep their own time and waits, also if they are apart", {
  for (kept in list(3:6, c(2, 4, 6, 9))) {
    part <- prof_filter(phased(), iterations = kept)
    expect_equal(quietly(prof_efficiency(part))$Time, 4 * 2.001)
    expect_equal(sum(part$Time), 4 * 4 * 2.001)
    expect_equal(sum(quietly(prof_waits(part))$Time), 4 * 3)
    expect_only_finding(part, Routine = "solve", Rank = 2L, gain = 4)
  }
})

test_that("a wait whose cause lies outside the part is said to be that", {
  found <- summary(prof_filter(phased(rep(1, 4), 4), region = "step"))$findings
  expect_identical(found$Routine, NA_character_)
  expect_match(found$Message, "lose 9 s in MPI_Barrier .* cause outside this part")
})

test_that("a phase is a region, and a profile's region has the trace's efficiency", {
  loop <- prof_filter(phased(), region = "main loop")
  expect_setequal(loop$Routine, c("main", "step", "solve", "MPI_Barrier"))
  path <- prof_example("halo-4-otf2")
  parts <- lapply(list(read.prof(path), read_totals(path)), prof_filter, region = "halo")
  factors <- lapply(
    parts, function(part) unlist(quietly(prof_efficiency(part))[c("Time", "Parallel")])
  )
  expect_equal(factors[[1]], factors[[2]])
  cube <- prof_filter(prof_example("halo-4.cubex"), region = "halo")
  expect_all(startsWith(cube$Path, "halo"))
  expect_identical(summary(cube)$findings$Rank[1], 3L)
})

test_that("a filter that leaves nothing says so", {
  x <- phased()
  expect_error(prof_filter(x, region = "slove"), "no routine, call path or phase .* 'solve'")
  expect_error(prof_filter(x, iterations = 11), "from 1 to 10")
  expect_error(prof_filter(read_sample("halo-4.fpmpi"), region = "main"), "call paths")
  expect_warning(prof_filter(x, from = 100), "leaves nothing")
})

test_that("the POP model agrees with BSC's tools and with the public profiles", {
  read <- function(...) quietly(read.prof(matching_paths(corpus_path(...))[1]))
  paths <- matching_paths(corpus_path("paraver", "public", sprintf("epoch-%d.prv*", 2^(0:3))))
  ours <- quietly(prof_scaling(paths, span = "all"))
  theirs <- read.csv(
    corpus_path("paraver", "public", "epoch-modelfactors.csv"), sep = ";", nrows = 10
  )
  columns <- c(
    "Parallel", "Load.Balance", "Communication", "Serialisation", "Transfer", "Computation",
    "Global", "IPC", "Instructions", "Frequency"
  )
  expect_within(c(t(ours[columns])), unlist(theirs[2:5]) / 100, 0.01)
  expect_identical(nrow(quietly(prof_iterations(paths[3]))), 10L)
  by_path <- quietly(prof_efficiency(read("cube", "public", "mapflow-counters-40*"), by = "path"))
  expect_within(
    by_path$Parallel[match(c("initia_", "ns3d_"), by_path$Routine)], c(0.31, 0.928), 0.001
  )
  same_cores <- list(
    read("*", "public", "fdtd-hybrid-profile-4*"), read("*", "public", "fdtd-profile-8*")
  )
  expect_match(metadata(quietly(prof_scaling(same_cores)))$verdict[1], "All runs use 8 cores")
})
