# What the readers of traces put into the model. The analyses of it have their own tests.

read_fault <- function(...) read.prof(fixture(file.path("faults", ...)))

# Three ranks with one-sided epochs, locks, a file, counters and a GPU, in whole milliseconds.
read_records <- function() quietly(read.prof(local_otf2("records-3-otf2")))

# The collectives, with the rank and the routine of each call and the size of its communicator.
participations <- function(x) {
  tables <- prof_tables(x)
  rows <- tables$collectives
  communicator <- match(rows$Communicator, tables$communicators$Communicator)
  cbind(rows, x[rows$State, c("Rank", "Routine")],
        tables$communicators[communicator, c("Size", "In.Step")])
}

expect_whole_instances <- function(rows) {
  instance <- paste(rows$Communicator, rows$Sequence)
  testthat::expect_identical(as.integer(table(instance)[instance]), rows$Size)
  expect_all(rows$In.Step)
  testthat::expect_identical(rows$Routine, rows$Routine[match(instance, instance)])
}

test_that("non-blocking collectives are numbered as they start, and know their completion", {
  x <- read_records()
  rows <- participations(x)
  expect_whole_instances(rows)
  own <- rows[rows$Rank == 1 & rows$Communicator == 0, ]
  expect_identical(own$Routine[own$Sequence], c("MPI_Ibarrier", "MPI_Ibcast", "MPI_Allreduce"))
  expect_identical(x$Start[own$Completed.In], c(0.28, 0.26, NA))
  expect_identical(own$Root, c(NA, 2L, NA))
})

test_that("non-blocking collectives that log nothing are matched by their order", {
  x <- read_fault("otf2-decorated-call-names", "tau")
  rows <- participations(x)
  expect_whole_instances(rows)
  expect_identical(rows$Routine, rep("MPI_Ibarrier", 2))
  expect_identical(x$Routine[rows$Completed.In], rep("MPI_Wait", 2))

  calls <- function(name) {
    rows <- participations(read.prof(corpus_path("cases", "recorded", name)))
    bare_columns(rows, c("State", "Completed.In"), order(rows$State))
  }
  expect_identical(calls("iallreduce"), calls("iallreduce-records"))
})

test_that("windows and files have collectives of their own", {
  rows <- participations(read_records())
  rows <- rows[rows$Rank == 0 & rows$Communicator != 0, ]
  expect_setequal(unname(split(rows$Routine, rows$Communicator)), list(
    c("MPI_Win_create", "MPI_Win_fence"),
    c("MPI_File_open", "MPI_File_write_all", "MPI_File_close")
  ))
})

test_that("epochs and locks tie a call to the one that it waits for", {
  x <- read_records()
  rows <- fact_of(x, "handovers")
  call <- function(state) paste(x$Routine[state], x$Rank[state])
  expect_setequal(paste(rows$Kind, call(rows$Waiting), call(rows$Awaited), rows$Awaits.End), c(
    "late post MPI_Win_start 1 MPI_Win_post 0 FALSE",
    "late post MPI_Put 2 MPI_Win_post 0 FALSE",
    "early wait MPI_Win_wait 0 MPI_Win_complete 1 FALSE",
    "early wait MPI_Win_wait 0 MPI_Win_complete 2 FALSE",
    "lock contention MPI_Win_lock 2 MPI_Win_unlock 1 TRUE",
    "lock contention MPI_Win_lock 0 MPI_Win_unlock 1 TRUE"
  ))
})

test_that("on an intercommunicator every rank knows the root and its side", {
  rows <- participations(expect_silent(read_fault("otf2-intercomm-root")))
  expect_whole_instances(rows)
  expect_identical(rows$Root, rep(0L, 4))
  expect_identical(rows$Side, c(0L, 0L, 1L, 1L))
})

test_that("each rank's collectives on MPI_COMM_SELF are its own", {
  rows <- participations(expect_silent(read_fault("otf2-self-collectives")))
  expect_whole_instances(rows)
  expect_true(any(rows$Size == 1))
})

test_that("the calls that make communicators are collectives, and so are the rarer ones", {
  rows <- participations(read.prof(fixture("subcomm-4.clog2.xz")))
  expect_whole_instances(rows)
  expect_identical(sum(rows$Routine == "MPI_Comm_split_type"), 4L)
  for (name in c("other-collectives", "scan-waits", "clock-skew")) {
    x <- quietly(read_fault(name))
    rows <- participations(x)
    expect_whole_instances(rows)
    calls <- x$Group == "MPI" & !x$Routine %in% c("MPI_Init", "MPI_Finalize")
    expect_identical(rows$State, which(calls))
  }
})

test_that("a matched probe posts its receive", {
  x <- expect_silent(read_fault("otf2-matched-probe-records"))
  messages <- prof_tables(x)$messages
  expect_identical(messages$Bytes, c(100, 200, 300))
  expect_equal(messages$Received, c(1.003, 2.004, 3.002), tolerance = 1e-5)
  expect_identical(x$Routine[messages$Posted.In], c("MPI_Mprobe", "MPI_Mprobe", "MPI_Recv"))
  expect_identical(x$Routine[messages$Received.In], c("MPI_Mrecv", "MPI_Wait", "MPI_Recv"))
})

test_that("a receive that logs nothing shifts no later match, and gets its message", {
  x <- expect_silent(read_fault("unlogged-receive-shifts-matches"))
  messages <- prof_tables(x)$messages
  expect_identical(messages$Bytes, c(100, 200, 300))
  expect_equal(messages$Received, c(1.003, 2.002, 3.002), tolerance = 1e-5)
  expect_identical(x$Routine[messages$Posted.In], c("MPI_Mprobe", "MPI_Recv", "MPI_Recv"))
})

test_that("no message is invented where most receives are not logged", {
  x <- quietly(read.prof(corpus_path("apps", "lammps-bal-4-otf2")))
  messages <- prof_messages(x)
  flight <- stats::na.omit(messages$Received - messages$Sent)
  expect_gt(length(flight), 0)
  expect_lt(max(abs(flight)), 0.5)
  expect_identical(sum(!is.na(messages$Received)), 224L)
})

test_that("MPI_PROC_NULL is no peer in OTF2", {
  x <- expect_silent(read_fault("eztrace-proc-null"))
  expect_identical(messages_by_pair(x), c("0>1" = 3L, "1>2" = 3L, "2>3" = 3L))
  expect_identical(sum(x$Data.Sent), 3600)
})

test_that("the reason for unmatched messages names calls that the file has", {
  x <- expect_problem(read_fault("eztrace-wait-reason"), "unmatched messages")
  expect_match(prof_problems(x)$Message, "EZTrace did not log the completion .*MPI_Irecv")
  expect_no_match(prof_problems(x)$Message, "Waitall")
  problems <- prof_problems(quietly(read.prof(fixture("gaps-2.clog2.xz"))))
  expect_match(problems$Message, "MPE logged no message for MPI_Mrecv, MPI_Ibsend", all = FALSE)
})

test_that("probed and polled messages are paired", {
  for (name in c("probe", "polling")) {
    x <- expect_silent(read_fault(name))
    expect_false(anyNA(prof_tables(x)$messages[c("Sent.In", "Posted.In", "Received.In")]))
  }
})

test_that("flushes and stretches without measurement are pauses, and stay among the events", {
  x <- quietly(read_fault("buffer-flush"))
  pauses <- fact_of(x, "pauses")
  expect_equal(list(pauses$Rank, pauses$End - pauses$Start, pauses$Flush), list(2L, 1, TRUE))
  expect_identical(prof_tables(x)$events$Name, "buffer flush")
  pauses <- fact_of(read_records(), "pauses")
  expect_equal(list(pauses$Rank, pauses$End - pauses$Start, pauses$Flush), list(2L, 0.3, FALSE))
})

test_that("a counter's increments go to the innermost state", {
  x <- read_records()
  readings <- fact_of(x, "readings")
  expect_identical(readings$Counter, rep("PAPI_TOT_INS", 3))
  expect_identical(readings$Value, c(500, 20, 300))
  expect_identical(x$Routine[readings$State],
                   c("mesh::solve()", "cuStreamSynchronize", "mesh::solve()"))
})

test_that("regions have their nature and place, and a GPU's stream is no thread", {
  x <- read_records()
  routines <- fact_of(x, "routines")
  row <- match(c("cuStreamSynchronize", "kernel", "save", "guard", "mesh::solve()"), routines$Name)
  expect_identical(routines$Nature[row[1:4]], c("device wait", "device", "I/O", "thread runtime"))
  expect_identical(bare_columns(routines, c("File", "Line"), row[5]),
                   list(File = "mesh.cpp", Line = 81L))
  expect_identical(bare_columns(fact_of(x, "devices"), 1:2), list(Rank = 0L, Thread = 1L))
  natures <- fact_of(read_fault("idle-threads"), "routines")$Nature
  expect_all(c("parallel region", "thread barrier") %in% natures)
})

test_that("neither a worker nor a GPU stands in for a lost main thread", {
  x <- expect_problem(read_fault("lost-main-thread"), "unreadable file")
  expect_identical(fact_of(x, "spans")$Rank, c(0L, 1L, 3L))
  expect_match(fact_of(x, "notes")$Message, "Rank 2 is left out", all = FALSE)
  folder <- local_otf2("records-3-otf2")
  unlink(file.path(folder, "traces", "0.evt"))
  expect_identical(fact_of(quietly(read.prof(folder)), "spans")$Rank, 1:2)
})

test_that("decorated names of calls are MPI", {
  x <- read_fault("otf2-decorated-call-names", "tau")
  expect_identical(unique(x$Routine[x$Group != "MPI"]), ".TAU application")
  measured <- x$Rank == 1 & x$Group == "MPI" & !x$Routine %in% c("MPI_Init", "MPI_Finalize")
  expect_equal(sum(x$Time[measured]), 1.85)
  x <- quietly(read_fault("otf2-decorated-call-names", "fortran"))
  expect_setequal(x$Routine[x$Group != "MPI"], c("Working", "EZTrace finalize"))
})

test_that("EZTrace's non-blocking collectives begin in one call and end in another", {
  x <- quietly(read_fault("otf2-decorated-call-names", "fortran"))
  rows <- participations(x)
  expect_whole_instances(rows)
  expect_setequal(rows$Routine, c("MPI_Barrier", "MPI_Ibarrier", "MPI_Allreduce"))
  expect_identical(x$Routine[rows$Completed.In[rows$Routine == "MPI_Ibarrier"]], rep("MPI_Wait", 8))
})

test_that("a part of a trace with gaps or rare records equals the filtered whole", {
  anchors <- list.files(fixture("faults"), "[.]otf2$", recursive = TRUE, full.names = TRUE)
  expect_gt(length(anchors), 0)
  lapply(c(anchors, local_otf2("records-3-otf2")), expect_parts_equal_filters)
  expect_parts_equal_filters(corpus_path("apps", "lammps-bal-4-otf2"))
})
