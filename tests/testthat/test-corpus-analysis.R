read_recorded <- function(format, name, ...) {
  quietly(read.prof(corpus_path(format, "recorded", name), ...))
}

test_that("mpiP's reports hold the planted efficiencies", {
  efficiency <- function(name) prof_efficiency(read_recorded("mpip", paste0(name, "-4.mpiP")))
  expect_within(efficiency("halo")$Load.Balance, 0.5, 0.05)
  expect_within(efficiency("subcomm")$Load.Balance, 0.75, 0.05)
  expect_within(efficiency("relay")$Load.Balance, 1, 0.05)
  expect_within(efficiency("relay")$Parallel, 0.25, 0.05)
})

test_that("a sub-communicator has one matrix under every profiler that translates its ranks", {
  runs <- c(
    clog2 = "subcomm-4.clog2", otf2 = "subcomm-4", fpmpi = "subcomm-4.fpmpi",
    tau = "matrix-subcomm-4"
  )
  for (format in names(runs)) {
    pairs <- expect_silent(prof_matrix(read_recorded(format, runs[[format]])))
    expect_equal(with(pairs, paste(From, To, Bytes)), paste(0:3, c(2, 3, 0, 1), 20480))
  }
  expect_warning(prof_matrix(read_recorded("clog", "subcomm-4.clog")), "doubtful")
  expect_warning(prof_matrix(read_recorded("slog", "subcomm-4.slog")), "doubtful")
})

test_that("the IDs of one place are merged", {
  expect_identical(nrow(prof_sites(read_recorded("mpip", "aslr-4.mpiP"))), 13L)
  expect_identical(nrow(prof_sites(read_recorded("mpip", "duplicate-sites-4.mpiP"))), 8L)
  sites <- prof_sites(read.prof(corpus_path("mpip", "public", "pbdprof-svd.mpip")))
  expect_identical(sites$Ranks, rep(2L, 3))
  expect_equal(sum(prof_sites(read_recorded("mpip", "opt-t10-4.mpiP"))$Calls), 248)
  expect_equal(sum(prof_routines(read_recorded("mpip", "opt-t10-4.mpiP"))$Calls), 248)
})

test_that("missing evidence is not health", {
  said <- function(format, name) {
    diagnosis <- summary(read_recorded(format, name))
    expect_false(diagnosis$healthy)
    paste(format(diagnosis, width = 1000), collapse = " ")
  }
  expect_match(said("clog2", "useronly-2.clog2"), "does not record any MPI calls")
  expect_match(said("otf2", "eztrace-halo-4"), "no matching receive")
  expect_match(said("clog2", "crashed-rank0.clog2"), "never ended")
})

test_that("waits agree with those worked out from the expected states", {
  for (format in c("clog", "clog2", "slog")) {
    states <- function(run, name) {
      all <- read.delim(corpus_path(format, "expected", paste0(run, "-4.states.tsv")))
      split(all[toupper(sub("MPI_", "", all$name)) == name, ], ~rank)
    }
    waited <- function(run, kind, rank) {
      waits <- quietly(prof_waits(read_recorded(format, paste0(run, "-4.", format), align = FALSE)))
      sum(waits$Time[waits$Kind == kind & waits$Rank == rank])
    }
    receive <- states("latesender", "RECV")$`3`
    late <- pmin(states("latesender", "SEND")$`2`$start, receive$end) - receive$start
    expect_within(waited("latesender", "late sender", 3), sum(pmax(late, 0)), 1e-7)

    send <- states("latereceiver", "SSEND")$`0`
    posted <- states("latereceiver", "RECV")$`1`$start
    late <- (posted - send$start)[posted > send$start & posted < send$end]
    expect_within(waited("latereceiver", "late receiver", 0), sum(late), 1e-7)

    members <- states("halo", "ALLREDUCE")
    last <- do.call(pmax, lapply(members, function(member) member$start))
    late <- pmin(last, members$`1`$end) - members$`1`$start
    expect_within(waited("halo", "wait at NxN", 1), if (format == "clog2") sum(late) else 0, 1e-7)
  }
})

test_that("every analysis of every file answers, or says what is missing", {
  formats <- c("mpip", "fpmpi", "tau", "clog", "clog2", "slog", "otf2", "cube", "ipm", "paraver")
  paths <- Sys.glob(corpus_path(rep(formats, each = 2), c("recorded", "public"), "*"))
  analyses <- list(
    prof_sites, prof_ranks, prof_matrix, prof_sizes, prof_activity, prof_efficiency, prof_waits,
    prof_critical_path, prof_routines, prof_tree, prof_causes, prof_iterations, prof_predict,
    function(x) prof_compare(x, x)
  )
  for (path in paths[!grepl("SOURCES|aborted|[.](pcf|row|csv)$", paths)]) {
    x <- quietly(read.prof(path))
    answer <- function(analysis) {
      tryCatch(quietly(analysis(x)), mpiprof_error_missing = function(e) data.frame())
    }
    expect_all(vapply(lapply(analyses, answer), is.data.frame, NA), info = path)
    diagnosis <- summary(x)
    expect_none(grepl("\\b(NA|NaN|Inf)\\b", format(diagnosis)), info = path)
    # These files have no wall-clock time.
    if (!grepl("initthread-2.fpmpi|value-types|v0983-terse-regions-2.txt", path)) {
      expect_all(diagnosis$account$Time > 0, info = path)
    }
    ranks <- answer(prof_ranks)
    if (nrow(ranks) > 0 && !anyNA(ranks$Time) && !any(x[["Thread"]] > 0)) {
      expect_equal(sum(diagnosis$account$Time), sum(ranks$Time), info = path)
    }
  }
})
