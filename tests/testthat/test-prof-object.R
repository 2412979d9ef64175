test_that("every format gives the standard columns and Metadata", {
  types <- c(
    Routine = "character", Calls = "numeric", Time = "numeric", Data.Sent = "numeric",
    Rank = "integer", Group = "factor"
  )
  for (name in grep("halo", prof_example(), value = TRUE)) {
    x <- expect_silent(read_sample(name))
    expect_identical(class(x), c("prof", "data.frame"))
    expect_identical(vapply(x, class, "")[names(types)], types)
    expect_identical(
      vapply(attr(x, "Metadata")[1:6], typeof, ""),
      c(
        date = "character", processes = "integer", time = "double", profiler = "character",
        file = "character", basis = "character"
      )
    )
    expect_identical(read_sample(name, type = toupper(attr(x, "Metadata")$profiler)), x)
    text <- capture.output(print(x))
    expect_lte(length(text), 20)
    expect_lte(max(nchar(text)), 80)
  }
  expect_output(print(read_sample("halo-4.fpmpi")), "means per process")
})

test_that("a prof goes straight into ggplot()", {
  x <- read_sample("halo-4.mpiP", type = "mpip")
  bars <- ggplot2::layer_data(ggplot2::ggplot(x, ggplot2::aes(Time, Routine)) + ggplot2::geom_col())
  expect_equal(sum(bars$xmax - bars$xmin), sum(x$Time))
})

test_that("subsets are ordinary data frames with the Metadata", {
  x <- read_sample("halo-4.clog2")
  parts <- list(x[1:3, ], x[1:2], head(x), subset(x, Rank == 0), rbind(x, x), as.data.frame(x))
  skip_if_not_installed("dplyr")
  parts <- c(parts, list(
    dplyr::filter(x, Rank == 0), dplyr::arrange(x, Time), dplyr::select(x, "Time"),
    dplyr::mutate(x, Time = Time / 2), dplyr::mutate(x, Half = Time / 2, .keep = "none")
  ))
  for (part in parts) {
    expect_identical(class(part), "data.frame")
    expect_identical(attr(part, "Metadata"), attr(x, "Metadata"))
    expect_null(attr(part, "mpiprof"))
    expect_error(prof_routines(part), "prof_filter", class = "mpiprof_error_argument")
  }
})

test_that("mutate() that adds a column leaves a prof", {
  skip_if_not_installed("dplyr")
  x <- read_sample("halo-4-otf2")
  wider <- dplyr::mutate(dplyr::mutate(x, Half = Time / 2, .before = 1), Half = 2 * Half)
  expect_identical(wider$Half, x$Time)
  expect_identical(format(summary(wider)), format(summary(x)))
})

test_that("analyses refuse edited columns but take added ones", {
  x <- read_sample("halo-4.clog2")
  edited <- function(name, value) `[[<-`(x, name, value = value)
  edits <- list(
    Time = replace(x$Time, 200, 1), Routine = replace(x$Routine, 5, "mine"), Rank = rev(x$Rank),
    Start = NULL, Group = factor(x$Group, labels = c("profiler", "MPI"))
  )
  for (name in names(edits)) {
    expect_error(prof_ranks(edited(name, edits[[name]])), name, class = "mpiprof_error_modified")
  }
  added <- edited("Mine", seq_len(nrow(x)))
  expect_identical(prof_ranks(added), prof_ranks(x))
  expect_identical(prof_filter(added, ranks = 1)$Mine, which(x$Rank == 1))
})

through_text <- function(x) {
  path <- withr::local_tempfile()
  saveRDS(x, path, ascii = TRUE)
  readRDS(path)
}

nudged <- function(x, share) {
  row <- which.max(x$Time)
  x$Time[row] <- x$Time[row] * (1 + share)
  x
}

test_that("an object saved as text opens, and an edit of it is still refused", {
  for (name in grep("halo", prof_example(), value = TRUE)) {
    x <- read_sample(name)
    saved <- through_text(through_text(x))
    expect_equal(quietly(prof_routines(saved)), quietly(prof_routines(x)))
    expect_equal(summary(saved)$findings, summary(x)$findings)
    for (edited in list(nudged(x, 1e-10), nudged(saved, 1e-10), through_text(nudged(x, 1e-10)))) {
      expect_error(prof_routines(edited), "Time", class = "mpiprof_error_modified")
    }
  }
  x <- read_sample("halo-4.clog2")
  part <- through_text(prof_filter(through_text(x), from = 0.1))
  expect_equal(prof_routines(part), prof_routines(prof_filter(x, from = 0.1)))
})

test_that("an object of layout 1 that was saved as text opens, and says what it cannot check", {
  objects <- readRDS(fixture("layout-1.rds"))
  for (x in objects) {
    saved <- through_text(x)
    expect_equal(quietly(prof_routines(saved)), quietly(prof_routines(x)))
    if (!identical(saved$Time, x$Time)) expect_warning(model_of(saved), "saved as text")
    edits <- list(saved, saved, saved)
    edits[[1]]$Time[1] <- 0.1 + 0.2
    edits[[2]]$Time <- NULL
    edits[[3]]$Routine[1] <- "mine"
    for (edited in edits) expect_error(prof_routines(edited), class = "mpiprof_error_modified")
    # An edit that leaves only numbers of few digits cannot be told from rounding.
    saved$Calls[1] <- 1234
    expect_warning(model_of(saved), "either edited or saved as text.*Calls")
  }
})

test_that("an object of layout 2 opens in silence after saving as text, and refuses an edit", {
  for (x in c(readRDS(fixture("layout-2.rds")), readRDS(fixture("layout-2-more.rds")))) {
    saved <- through_text(x)
    expect_silent(model_of(saved))
    expect_equal(quietly(prof_routines(saved)), quietly(prof_routines(x)))
    expect_error(prof_routines(nudged(saved, 1e-10)), "Time", class = "mpiprof_error_modified")
  }
})

test_that("objects saved with each layout open whole", {
  for (layout in 1:2) {
    saved <- readRDS(fixture(paste0("layout-", layout, ".rds")))
    expect_length(saved, 7)
    for (x in saved) {
      routines <- quietly(prof_routines(x))
      expect_equal(routines$Calls[routines$Routine == "MPI_Isend"], 80)
      expect_gt(length(prof_tables(x)), 4)
      expect_gt(nrow(summary(x)$findings), 0)
    }
    expect_equal(sum(prof_messages(saved$otf2)$Bytes), 204800)
    expect_identical(nrow(prof_sites(saved$mpip)), 8L)
  }
  attr(x, "mpiprof")$layout <- model_layout + 1L
  expect_error(prof_routines(x), "newer mpiprof")
})

test_that("results do not depend on the threads, and forked children can use them", {
  diagnose <- function(name) summary(read_sample(name))
  names <- c("halo-4.clog2", "halo-4-otf2", "halo-4-tau")
  usual <- lapply(names, diagnose)
  expect_identical(withr::with_options(list(mpiprof.threads = 1), lapply(names, diagnose)), usual)
  skip_on_os("windows")
  expect_identical(parallel::mclapply(names, diagnose, mc.cores = 2), usual)
})

test_that("parse.prof() takes lines or bytes, and a user's own method gets the lines", {
  path <- prof_example("halo-4.clog")
  bytes <- structure(readBin(path, "raw", file.size(path)), class = "clog")
  expect_identical(parse.prof(bytes)$End, read.prof(path)$End)
  expect_error(parse.prof("text"), "Profiler type is not found.", fixed = TRUE)

  file <- withr::local_tempfile(
    lines = c("Routine,Calls,Time,Note", "MPI_Send,3,0.5,a", "solve,1,2,b")
  )
  expect_error(read.prof(file, type = "mine"), "Profiler type is not found.", fixed = TRUE)
  assign(
    "parse.prof.mine",
    function(x, scale, ...) transform(read.csv(text = unclass(x)), Time = Time * scale)
  )
  x <- read.prof(file, type = "mine", scale = 2)
  expect_s3_class(x, "prof")
  expect_identical(as.character(x$Group), c("MPI", "user"))
  expect_identical(x$Note, c("a", "b"))
  expect_equal(prof_routines(x)$Time, c(4, 1))
  expect_error(prof_efficiency(x), class = "mpiprof_error_missing")
})

test_that("the Metadata of a user's own method is converted or refused", {
  file <- withr::local_tempfile(lines = "anything")
  assign("parse.prof.own", function(x, ...) {
    rows <- data.frame(Routine = "MPI_Recv", Calls = 1, Time = 1, Rank = 3, Data.Sent = 8)
    structure(rows, Metadata = list(...))
  })
  x <- read.prof(file, "own", processes = factor("16"), time = as.difftime(2, units = "mins"))
  expect_identical(attr(x, "Metadata")[c("processes", "time")], list(processes = 16L, time = 120))
  expect_identical(prof_routines(x)$Data.Sent, 0)
  expect_error(read.prof(file, "own", processes = 3), "above every Rank")
  expect_error(read.prof(file, "own", time = "long"), "one number")
})
