report <- sample_members("halo-4.mpiP")[[1]]
read_members <- function(members, ...) read.prof(local_members(members), ...)

test_that("a folder's one run is found, however deep it lies and whatever it is called", {
  clutter <- list(job.sh = "mpirun ./app", "src/app.o" = as.raw(0:255), ".git/old" = report)
  for (name in grep("halo", prof_example(), value = TRUE)) {
    for (under in c("result", "a/b/result")) {
      x <- quietly(read_members(c(clutter, sample_members(name, under))))
      expect_same_run(x, quietly(read_sample(name)), label = name)
    }
  }
  expect_identical(nrow(read_members(list("home/.cache/out" = report))), 32L)
})

test_that("a report is found at the end of a long job log", {
  log <- c(as_bytes(rep("step done", 2e4)), report)
  expect_same_run(read_members(list("slurm-7.out" = log)), read_sample("halo-4.mpiP"))
})

test_that("a long job log beside a short one is a second run", {
  logs <- list("slurm-7.out" = report, "slurm-8.out" = c(as_bytes(rep("step done", 2e4)), report))
  expect_error(read_members(logs), "slurm-7.out.*slurm-8.out", class = "mpiprof_error_type")
})

test_that("IPM's banner beside its own log is no second run, but another run's is", {
  for (stem in c("regions-nested-2.ipm.%s", "v0983-regions-2.ipm.%s.xz")) {
    log <- bytes_of(fixture(sprintf(stem, "xml")))
    banner <- lines_of(fixture(sprintf(stem, "txt")))
    an_hour_east <- sub("04(:..:..)", "05\\1", banner)
    for (members in list(list(a = log, b = banner), list(a = an_hour_east, b = log))) {
      expect_same_run(read_members(members), read_copy(log))
    }
    later <- sub("04:..", "04:59", banner)
    for (other in list(later, sub("command *: ", "&./other ", banner), c(banner, later), log)) {
      expect_error(read_members(list(a = log, b = other)), "several runs")
    }
  }
})

test_that("copies of a run are no further runs", {
  copies <- list(
    out = report, out.gz = packed(report, gzfile), out.zip = zip_bytes(list(out = report)),
    "._out" = report, "__MACOSX/out" = report
  )
  expect_identical(nrow(read_members(copies)), 32L)
  expect_identical(nrow(read_members(copies["out.zip"])), 32L)
})

test_that("several runs are listed", {
  members <- c(sample_members("halo-4-otf2", "a"), sample_members("relay-4-otf2", "b"))
  listed <- "a/traces.otf2 \\(OTF2\\), b/traces.otf2"
  expect_error(read_members(members), listed, class = "mpiprof_error_type")
  expect_error(read_copy(zip_bytes(members)), listed, class = "mpiprof_error_type")
  series <- c(sample_members("halo-4.clog2"), list(one = report, two = report))
  expect_error(read_members(series), "halo-4.clog2.*one.*two.*`type`")
  expect_identical(metadata(quietly(read_members(series, type = "clog")))$profiler, "clog2")
  expect_error(read_members(stats::setNames(rep(list(report), 26), letters)), "perhaps more")
})

test_that("a trace wins over the profile of its run, unless `type` says otherwise", {
  layouts <- list(c("run", "run"), c(".", "."), c("trace", "profile"))
  for (under in layouts) {
    members <- c(sample_members("halo-4-paraver", under[1]), sample_members("halo-4-tau", under[2]))
    expect_identical(metadata(read_members(members))$profiler, "paraver")
    expect_identical(metadata(read_members(members, type = "tau"))$profiler, "tau")
    expect_error(read_members(members, type = "mpip"), "looks like", class = "mpiprof_error_type")
  }
})

test_that("a run's own folder is read, whatever lies below it", {
  members <- c(sample_members("halo-4-tau", "."), sample_members("halo-4-tau", "old"))
  expect_same_run(read_members(members), read_sample("halo-4-tau"))
})

test_that("a link that leads in a circle is not followed", {
  skip_on_os("windows")
  folder <- local_members(list("run/out" = report))
  file.symlink(folder, file.path(folder, "run", "up"))
  expect_identical(nrow(read.prof(folder)), 32L)
})

test_that("an error names the file in the folder", {
  expect_error(read_members(list("a/t.prv" = "#Paraver (today")), "a/t.prv, line 1")
})

test_that("what is not read is named, with the way out", {
  binary <- function(text) c(charToRaw(text), raw(200))
  tau_event <- function(endian) c(writeBin(60000L, raw(), endian = endian), raw(44))
  cases <- list(
    list("run.ppk", packed(c(rbind(raw(3), charToRaw("PPK")), raw(40)), gzfile), "paraprof --dump"),
    list("tautrace.0.0.0.trc", tau_event("little"), "TAU's own.*otf2"),
    list("tau.trc", tau_event("big"), "TAU's own"),
    list("events.0.edf", c("12 dynamic_trace_events", "# FunctionId Group"), "TAU's own"),
    list("app.otf", c("1:1", "a:a,b"), "OTF 1.*Score-P"),
    list("app-000000.hpcrun", binary("HPCRUN-profile____04.00b"), "HPCToolkit.*hpcviewer"),
    list("meta.db", binary("HPCTOOLKITmeta"), "HPCToolkit"),
    list("experiment.xml", c("<?xml version=\"1.0\"?>", "<HPCToolkitExperiment>"), "HPCToolkit"),
    list("run.cali", "__rec=node,id=12,attr=10,data=64,parent=3", "Caliper.*cali-query"),
    list("run.slog2", c(as.raw(c(0, 10)), binary("SLOG 2.0.6")), "SLOG-2.*Without that"),
    list("TRACE.mpits", "/run/set-0/TRACE@a.0000000001000000000000.mpit on a named", "mpi2prv"),
    list("run.pcf", sample_members("halo-4-paraver")[[1]], "Read the .prv")
  )
  for (case in cases) {
    members <- stats::setNames(list(as_bytes(case[[2]])), case[[1]])
    folder <- local_members(members)
    for (path in c(folder, file.path(folder, case[[1]]), local_copy(zip_bytes(members)))) {
      expect_error(read.prof(path), case[[3]], class = "mpiprof_error_unsupported")
    }
  }
})
