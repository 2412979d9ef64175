skip_if_not_installed("jsonlite")

exported <- function(x, extension = ".json") {
  file <- withr::local_tempfile(fileext = extension)
  prof_export(x, file)
  jsonlite::fromJSON(paste(readLines(file, encoding = "UTF-8"), collapse = "\n"))
}

phase <- function(json, ph) json$traceEvents[json$traceEvents$ph == ph, ]

track_of <- function(events, json) {
  names <- phase(json, "M")
  names <- names[names$name == "thread_name", ]
  names$args$name[match(events$tid, names$tid)]
}

# Perfetto ties each end of a flow to the innermost slice at its instant, which is the last one
# written if that has no length.
anchors <- function(json, ph) json$traceEvents[which(json$traceEvents$ph == ph) - 1, ]

test_that("each state is a slice, in microseconds, on a named rank and thread", {
  x <- read_sample("halo-4-otf2")
  json <- exported(x)
  slices <- phase(json, "X")
  expect_equal(list(slices$name, slices$pid), list(x$Routine, x$Rank))
  expect_equal(track_of(slices, json), paste("Thread", x$Thread))
  expect_equal(slices$cat, as.character(x$Group))
  expect_lt(max(abs(slices$ts - x$Start * 1e6), abs(slices$ts + slices$dur - x$End * 1e6)), 6e-4)
  names <- phase(json, "M")
  expect_equal(names$args$name[names$name == "process_name"], paste("Rank", 0:3))
  expect_equal(names$args$name[names$name == "thread_name"], rep("Thread 0", 4))
})

test_that("each message is a flow whose ends lie in slices", {
  x <- read.prof(fixture("threads-2.clog2.xz"))
  json <- exported(x)
  messages <- prof_tables(x)$messages
  origin <- json$otherData$origin_seconds
  sends <- phase(json, "s")
  receives <- phase(json, "f")
  expect_equal(list(sends$id, receives$id), list(1:6, 1:6))
  expect_equal(list(sends$pid, receives$pid), list(messages$From, messages$To))
  expect_equal(track_of(sends, json), paste("Thread", x$Thread[messages$Sent.In]))
  expect_equal(track_of(receives, json), paste("Thread", x$Thread[messages$Received.In]))
  expect_lt(max(abs(sends$ts - (messages$Sent - origin) * 1e6)), 6e-4)
  expect_lt(max(abs(receives$ts - (messages$Received - origin) * 1e6)), 6e-4)
  expect_equal(sends$args$bytes, messages$Bytes)
})

test_that("an arrow holds on to instants, so a receive that began first cannot turn it round", {
  json <- exported(read_sample("halo-4-otf2"))
  place <- function(events) as.list(events[c("pid", "tid", "ts")])
  for (end in list(c("s", "send"), c("f", "receive"))) {
    held <- anchors(json, end[1])
    expect_equal(paste(held$ph, held$name), rep(paste("i", end[2]), 80))
    expect_equal(place(held), place(phase(json, end[1])))
  }
})

test_that("a message that arrived before it was sent keeps its arrow and its times", {
  file <- local_otf2("export-backward-message")
  json <- exported(quietly(read.prof(file, align = FALSE)))
  expect_equal(c(phase(json, "s")$pid, phase(json, "f")$pid), 0:1)
  expect_equal(phase(json, "f")$ts, phase(json, "s")$ts)
  expect_equal(anchors(json, "f")$name, "received before it was sent")
  instants <- totals_by(phase(json, "i")$ts, phase(json, "i")$name)
  expect_equal(instants[["send"]] - instants[["receive"]], 1002)
})

test_that("no thread has an ID that a viewer takes for another's", {
  slices <- phase(exported(read.prof(local_otf2("export-thread-zero"))), "X")
  tracks <- unique(slices[c("pid", "tid")])
  expect_equal(nrow(slices), 9)
  expect_equal(tracks$pid, c(0, 1, 1))
  expect_equal(anyDuplicated(c(0, 1, tracks$tid)), 0)
})

test_that("crossing, unended and unstarted states and loose messages are all kept", {
  x <- written_trace(
    planted_states(c(0, 0, 1, 1), c("a", "b", "open", "late"), c(0, 1, 2, NA), c(2, 3, NA, 1)),
    data.frame(From = 0, To = 1, Sent = c(4, 5), Received = c(6, NA))
  )
  json <- exported(x)
  expect_equal(track_of(phase(json, "X"), json), c("Thread 0", "Thread 0 (overlap 1)"))
  expect_equal(phase(json, "X")$dur, c(2e6, 2e6))
  expect_equal(as.list(phase(json, "B")[c("name", "ts")]), list(name = "open", ts = 2e6))
  instants <- phase(json, "i")
  expect_equal(
    totals_by(instants$ts, instants$name),
    c(late = 1e6, receive = 6e6, send = 4e6, "unmatched send" = 5e6)
  )
  expect_equal(nrow(phase(json, "s")), 1)
})

test_that("solo events are instants", {
  json <- exported(read.prof(fixture("solo-2.clog2.xz")))
  expect_equal(
    c(table(phase(json, "i")$name))[c("tick", "checkpoint", "event 5002")],
    c(tick = 10, checkpoint = 1, "event 5002" = 2)
  )
})

test_that("any name survives, compressed or not", {
  names <- c("say \"%s\"", "a\\b", "caf\u00e9 <T>")
  x <- written_trace(planted_states(0, names, 0:2, 1:3))
  expect_equal(phase(exported(x), "X")$name, names)
  expect_equal(phase(exported(x, ".json.gz"), "X")$name, names)
  file <- prof_export(x, withr::local_tempfile(fileext = ".gz"))
  expect_equal(readBin(file, "raw", 2), as.raw(c(0x1f, 0x8b)))
})

test_that("a trace without states is valid JSON", {
  x <- quietly(read.prof(fixture("aborted-conversion.slog.xz")))
  expect_length(exported(x)$traceEvents, 0)
})

test_that("a refused export harms no file and leaves none", {
  folder <- withr::local_tempdir()
  file <- file.path(folder, "out.json")
  writeLines("old", file)
  x <- read_sample("halo-4.clog2")
  expect_error(prof_export(read_sample("halo-4.mpiP"), file), class = "mpiprof_error_missing")
  expect_error(prof_export(x, folder), class = "mpiprof_error_io")
  expect_error(prof_export(x, file.path(folder, "no", "out.json")), class = "mpiprof_error_io")
  # This one fails only when the finished file is moved into place.
  too_long <- file.path(folder, strrep("n", 300))
  expect_error(prof_export(x, too_long), "Cannot write", class = "mpiprof_error_io")
  Sys.chmod(file, "444")
  expect_error(prof_export(x, file), "read-only", class = "mpiprof_error_io")
  expect_equal(readLines(file), "old")
  expect_equal(list.files(folder, all.files = TRUE, no.. = TRUE), "out.json")
})

test_that("an existing file keeps its permissions, and a link stays a link", {
  skip_on_os("windows")
  paths <- file.path(withr::local_tempdir(), c("out.json", "link.json"))
  writeLines("old", paths[1])
  Sys.chmod(paths[1], "600")
  file.symlink(paths[1], paths[2])
  prof_export(read_sample("halo-4.clog2"), paths[2])
  expect_equal(Sys.readlink(paths[2]), paths[1])
  expect_equal(format(file.mode(paths[1])), "600")
  expect_equal(nrow(phase(jsonlite::fromJSON(paths[1]), "s")), 80)
})
