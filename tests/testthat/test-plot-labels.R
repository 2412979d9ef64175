test_that("values get a unit that suits them", {
  expect_equal(
    label_values(c(0, 2.5e-6, 0.0123, 90, 600, 18000, -0.5, NA), "seconds"),
    c("0 s", "2.5 \u00b5s", "12.3 ms", "90 s", "10 min", "5 h", "-500 ms", "not recorded")
  )
  expect_equal(label_values(c(1023, 1536, 2^32), "bytes"), c("1,023 B", "1.5 KiB", "4 GiB"))
  expect_equal(label_values(c(999999, 3120040), "count"), c("999,999", "3.12 M"))
})

test_that("breaks are round in their own unit, and whole for counts", {
  expect_equal(unit_breaks(c(0, 5.2 * 2^20), "bytes"), 0:5 * 2^20)
  expect_equal(unit_breaks(c(0, 5.2 * 3600), "seconds"), 0:5 * 3600)
  expect_equal(label_ticks(c(20000, 20000.5), "seconds"), c("20,000.0 s", "20,000.5 s"))
  expect_equal(unit_breaks(c(0, 2.2), "count"), 0:2)
  expect_equal(rank_breaks(1), 0)
  expect_equal(rank_breaks(1024, 4), c(0, 256, 512, 768))
})

test_that("ticks have no more digits than tell them apart, wherever the clock starts", {
  ticks <- function(limits) label_ticks(unit_breaks(limits, "seconds"), "seconds")
  expect_equal(ticks(c(1.633167e-5, 19.86776)), c("0 s", "5 s", "10 s", "15 s"))
  expect_equal(ticks(1.7e9 + c(0, 0.0021)), sprintf("1,700,000,000.%04d s", 0:4 * 5))
})

test_that("a site is named by its function rather than by an address", {
  sites <- data.frame(
    Routine = "MPI_Send", File = c("0x7ffff6ed14b1", "0x40a2", "src/a.c"), Line = c(NA, NA, 4),
    Function = c("LAMMPS_NS::Neighbor::check_distance()", NA, "f")
  )
  expect_equal(
    site_labels(sites), paste0("MPI_Send, ", c(sites$Function[1], "0x40a2", "a.c:4"))
  )
})

test_that("a path gets as many callers as tell it from the others", {
  expect_equal(
    path_labels(c("main > a > sum", "main > b > sum", "main > a", "main > a > sum")),
    c("a > sum", "b > sum", "a", "a > sum")
  )
})

test_that("long names lose their least telling parts, and stay distinct", {
  expect_equal(
    routine_labels(c(
      "std::vector<T>::at(int)",
      "void mesh::Grid<std::pair<int, long> >::refine(double, int (*)(void)) const",
      "void mesh::Grid<float>::refine(std::vector<int> const&)",
      "int main(int, char **) C [{main.c} {10,1}-{90,1}]",
      "outer::inner::detail::impl::Solver::run",
      strrep("ab", 50)
    )),
    c(
      "std::vector<T>::at(int)", "void mesh::Grid::refine", "void mesh::Grid::refine #1",
      "int main(int, char **)", "Solver::run", "ababababababa...ababababababab"
    )
  )
})

fills <- function(plot) {
  colours <- drawn(plot, "GeomRect")$fill
  stats::setNames(colours, plot$data$Routine)[!duplicated(plot$data$Routine)]
}

test_that("a routine keeps its colour from plot to plot, and an MPI call from run to run", {
  x <- read_sample("halo-4-otf2")
  bars <- fills(autoplot(x, "routines", top = 50, span = "all"))
  expect_equal(anyDuplicated(bars), 0)
  zoomed <- autoplot(x, ranks = 3, from = max(x$End) - 0.1)
  for (plot in list(zoomed, autoplot(x, "activity"), autoplot(x, "ranks", metric = "calls"))) {
    own <- fills(plot)
    named <- setdiff(names(own), "other")
    expect_gt(length(named), 3)
    expect_equal(own[named], bars[named])
  }
  common <- c("MPI_Allreduce", "MPI_Waitall", "MPI_Isend")
  expect_equal(fills(autoplot(read_sample("halo-4.mpiP"), "routines"))[common], bars[common])
})

test_that("`colours` overrides the palette", {
  x <- read_sample("halo-4.mpiP")
  own <- fills(autoplot(x, top = 1, colours = c(MPI_Allreduce = "red", other = "blue")))
  expect_equal(own, c(MPI_Allreduce = "red", other = "blue"))
  for (bad in list("red", c(MPI_Send = "reddish"), c(MPI_Send = NA), list(MPI_Send = "red"))) {
    expect_error(autoplot(x, colours = bad), "`colours`", class = "mpiprof_error_argument")
  }
})

test_that("when colours run out, routines fold into one other, even one of that name", {
  routines <- c("other", paste0("f", 1:39))
  x <- written_trace(planted_states(0, routines, 100 * 0:39, 100 * 0:39 + 40:1))
  plot <- autoplot(x, "ranks", metric = "time", top = 100)
  expect_equal(sum(plot$data$Time), sum(1:40))
  expect_equal(anyDuplicated(fills(plot)), 0)
  expect_equal(as.character(plot$data$Routine), c(paste0("f", 1:19), "other"))
})

test_that("a path's label is short wherever its callers differ, and has both sides of a gap", {
  wrappers <- strrep(" > a_long_wrapper@kernel.f90:215", 6)
  deep <- paste0("main > ", c("pack", "unpack"), wrappers, " > f")
  expect_equal(path_labels(deep), c("pack > ... > f", "unpack > ... > f"))
  long <- paste0(strrep("x", 60), 1:2, " > ", strrep("y", 60))
  expect_equal(nchar(path_labels(long, 40)), c(40, 40))
  expect_equal(path_labels("(between MPI_Alltoallv and MPI_Allreduce)"), "Alltoallv to Allreduce")
})

test_that("names that differ only in their place in the source keep it", {
  expect_equal(
    routine_labels(paste0("!$omp implicit barrier @", c("x", "y"), "_solve.f:406")),
    paste0("barrier @", c("x", "y"), "_solve.f:406")
  )
  expect_equal(
    routine_labels(sprintf("Loop: solve [{/home/src/cg.c} {%d,3}-{90,3}]", c(12, 40))),
    c("Loop: solve @cg.c:12", "Loop: solve @cg.c:40")
  )
})

test_that("an axis says whether its sums are over ranks or over threads", {
  axis <- function(x) autoplot(x, "routines")$scales$get_scales("x")$name
  expect_match(axis(read_sample("halo-4.clog2")), "summed over ranks")
  expect_match(axis(read.prof(fixture("faults/idle-threads"))), "summed over threads")
})
