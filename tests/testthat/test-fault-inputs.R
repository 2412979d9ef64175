# Small runs that are easy to misjudge. Each archive member is named after what it holds.

inputs <- tempfile()
utils::untar(fixture("faults-2.tar.xz"), exdir = inputs, tar = "internal")
input <- function(name) quietly(read.prof(file.path(inputs, name)))
findings_of <- function(name) quietly(summary(input(name)))$findings
efficiency_of <- function(name) quietly(prof_efficiency(input(name)))
waiting_in <- function(name) sum(quietly(prof_waits(input(name)))$Time)

expect_first <- function(name, ...) {
  expected <- list(...)
  found <- as.list(findings_of(name)[1, names(expected), drop = FALSE])
  expect_equal(found, expected, tolerance = 0.03, label = name)
}

test_that("a member that holds the others in a rooted collective causes waits, not transfer", {
  expect_equal(waiting_in("rooted-collective-blocks"), 10.8, tolerance = 0.01)
  expect_equal(efficiency_of("rooted-collective-blocks")$Transfer, 1, tolerance = 0.01)
  expect_first("rooted-collective-blocks", Gain = 2.7, Pattern = "moving")
  expect_gt(efficiency_of("gather-blocks")$Transfer, 0.95)
  expect_first("gather-blocks", Kind = "waiting in collectives", Pattern = "moving")
  expect_none(findings_of("gather-blocks")$Kind %in% c("stalls", "communication"))
  expect_first("reduce-relays", Ranks = "3")
  expect_match(findings_of("reduce-relays")$Advice[1], "evenly .* would gain 0.(89|90) s")
  for (name in c("scan-reordered", "create-group-on-parent")) {
    expect_equal(waiting_in(name), 9, tolerance = 0.01, label = name)
  }
})

test_that("a send that ends when its receive is posted has waited for it", {
  for (name in c("held-isend", "extrae-small-isend", "unsplit-blamed-on-transfer")) {
    expect_equal(efficiency_of(name)$Transfer, 1, tolerance = 0.01, label = name)
    expect_identical(findings_of(name)$Kind, "serialisation")
  }
})

test_that("calls whose partners are not logged are not called transfer", {
  for (name in c("persistent-collective", "isendrecv")) {
    expect_identical(efficiency_of(name)$Transfer, NA_real_)
    expect_first(name, Kind = "load imbalance", Gain = NA_real_)
  }
  calls <- input("isendrecv")
  expect_all(is.na(calls$Data.Sent[calls$Routine == "MPI_Isendrecv"]))
})

test_that("file I/O, latency and stalls are told from a slow network", {
  expect_first("nonblocking-file-io", Kind = "file I/O", Time = 12)
  expect_first("latency-as-slow-network", Kind = "small messages")
  expect_first("rare-stalls", Kind = "stalls", Gain = 0.12)
  efficiency <- efficiency_of("io-as-serialisation")
  expect_equal(c(efficiency$Serialisation, efficiency$IO), c(1, 0.2), tolerance = 0.01)
})

test_that("roles, hosts and the start-up are told from an imbalance", {
  expect_identical(nrow(findings_of("io-servers")), 0L)
  expect_length(unique(quietly(prof_ranks(input("io-servers")))$Role), 2)
  expect_first("slow-node", Host = "n03", Ranks = "8-11")
  expect_first("slow-init", Kind = "start-up")
  expect_first(
    "io-call-absorbs-imbalance", Kind = "load imbalance", Time = 210, Routine = "advance"
  )
  expect_first("idle-in-finalize", Time = 375)
  expect_first("instrumentation-overhead", Kind = "profiler overhead", Routine = "get_index")
  expect_first("slow-in-all-iterations", Ranks = "1", Pattern = "constant")
})

test_that("a banner's means and extremes give the load balance", {
  expect_equal(efficiency_of("banner-barrier")$Load.Balance, 0.57, tolerance = 0.01)
  expect_first("banner-barrier", Kind = "load imbalance")
  expect_first("banner-uneven-wallclock", Kind = "load imbalance")
})

test_that("threads and devices that wait do not compute", {
  threads <- c("extrae-new-openmp" = 0.32, "ompt-taskgroup" = 1, "threads-without-mpi" = 0.56)
  found <- vapply(names(threads), function(name) efficiency_of(name)$Threads, 0)
  expect_equal(found, threads, tolerance = 0.02)
  expect_first("threads-without-mpi", Kind = "thread imbalance")
  expect_first("extrae-hip", Kind = "waiting for a device", Time = 3.6)
})

test_that("lost lines, a cut .pcf and a trace without events are reported", {
  warns <- function(name, pattern) {
    expect_warning(read.prof(file.path(inputs, name)), pattern, class = "mpiprof_warning")
  }
  warns("ipm-silent-loss", "damaged")
  warns("cut-pcf", "no name for function 5")
  warns("folder-lost-trace", "The profile was read")
  expect_identical(attr(input("folder-lost-trace"), "Metadata")$profiler, "cube")
})

test_that("an IPM log that lost a line or repeats one says so", {
  lines <- readLines(prof_example("halo-4.ipm.xml"))
  read_lines <- function(lines) {
    path <- withr::local_tempfile(fileext = ".xml")
    writeLines(lines, path)
    read.prof(path)
  }
  expect_warning(
    read_lines(lines[-grep("<func .*MPI_Allreduce", lines)[1]]), class = "mpiprof_warning"
  )
  region <- grep("<region ", lines)[1]
  expect_warning(read_lines(append(lines, lines[region], region)), class = "mpiprof_warning")
})
