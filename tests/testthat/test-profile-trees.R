tree_of <- function(x, ...) quietly(prof_tree(x, ...))

# A column of the tree, by path.
by_path <- function(tree, column) setNames(tree[[column]], tree$Path)

on_path <- function(path, own, ...) timer(path, own, ..., group = "TAU_CALLPATH")

test_that("a tree adds up to the routines of the main frame", {
  for (name in c("callpath-depth2-2-tau", "callsite-latesender-2-tau", "cxx-2.mpiP")) {
    x <- read.prof(fixture(name))
    tree <- tree_of(x)
    totals <- rowsum(x$Time, x$Routine)
    in_tree <- rowsum(tree$Time, tree$Routine, na.rm = TRUE)
    expect_equal(in_tree[rownames(totals), ], totals[, 1], label = name)
    expect_equal(sum(tree$Inclusive[is.na(tree$Parent)]), sum(x$Time), label = name)
  }
})

test_that("TAU's pairs of caller and callee are joined, as far as the file tells", {
  timers <- c(
    timer(c("main", "a", "b", "c"), c(1, 2, 7, 5), calls = c(1, 1, 2, 1)),
    on_path(c("b => c", "a => b", "main => b", "main => a"), c(5, 3, 4, 2))
  )
  tree <- tree_of(read.prof(local_tau(profile.0.0.0 = timers)))
  times <- by_path(tree, "Time")
  expect_mapequal(times[!is.na(tree$Calls)], c(
    main = 1, `main > a` = 2, `main > a > b` = 3, `main > b` = 4, `main > ... > b > c` = 5
  ))
  expect_match(metadata(tree)$notes, "TAU_CALLPATH_DEPTH", all = FALSE)
})

test_that("a recursive function counts once", {
  timers <- c(
    timer(c("main", "f"), c(1, 6), calls = c(1, 4)),
    on_path(c("main => f", "f => f"), c(2, 4), calls = c(1, 3))
  )
  tree <- tree_of(read.prof(local_tau(profile.0.0.0 = timers)))
  expect_equal(by_path(tree, "Inclusive"), c(main = 7, `main > f` = 6, `main > f > f` = 4))
  expect_identical(tree$Calls, c(1, 1, 3))
})

test_that("samples are their timer's callees, with their files and lines", {
  tree <- tree_of(read.prof(fixture("samples-tau")), by = "rank")
  forces <- tree[tree$Path == ".TAU application > update_forces", ]
  expect_equal(
    as.list(forces[c("Rank", "Time", "File", "Line")]),
    list(Rank = 0:1, Time = c(7, 7), File = rep("app.c", 2), Line = rep(20L, 2)),
    ignore_attr = TRUE
  )
})

test_that("unwound samples have their callers", {
  frames <- c(
    "main", "[CONTEXT] main", "[UNWIND] a.c.3 [@] step [{a.c} {9}]",
    "[UNWIND] a.c.9 [@] dot [{a.c} {20}]", "[SAMPLE] dot [{a.c} {20}]"
  )
  hit <- timer(paste(frames, collapse = " => "), 2, group = "TAU_SAMPLE|TAU_CALLPATH")
  tree <- tree_of(read.prof(local_tau(profile.0.0.0 = c(timer("main", 3), hit))))
  expect_equal(by_path(tree, "Inclusive"), c(main = 3, `main > step` = 2, `main > step > dot` = 2))
})

test_that("TAU's counters follow the paths", {
  timers <- function(own) c(timer(c("main", "f"), own), on_path("main => f", own[2]))
  folder <- local_tau(`MULTI__TIME/profile.0.0.0` = timers(c(1, 2)))
  counted <- file.path(folder, "MULTI__PAPI_TOT_INS", "profile.0.0.0")
  write_tau(timers(c(30, 50)), counted, "PAPI_TOT_INS")
  tree <- tree_of(read.prof(folder))
  expect_equal(by_path(tree, "PAPI_TOT_INS"), c(main = 3e7, `main > f` = 5e7))
})

test_that("devices, helper threads, OpenMP and I/O are told from the program's work", {
  main <- c(
    timer("MPI_Init()", 1, group = "MPI", subroutines = 1), timer("pthread_create", 0.1),
    timer("save", 1, group = "TAU_IO"), timer("barrier enter/exit [OpenMP]", 1)
  )
  stream <- "<metadata><name>CUDA Context</name><value>1</value></metadata>"
  tree <- tree_of(read.prof(local_tau(
    profile.0.0.0 = main, profile.0.0.1 = timer("[PTHREAD] addr=<0x1>", 3),
    profile.0.0.2 = timer("[PTHREAD] addr=<0x2>", 3),
    profile.0.0.3 = structure(timer("kernel", 1), metadata = stream)
  )))
  expected <- c(
    save = "I/O", `barrier enter/exit [OpenMP]` = "OpenMP", kernel = "device",
    `[PTHREAD] addr=<0x1>` = "idle", `[PTHREAD] addr=<0x2>` = "user"
  )
  expect_identical(by_path(tree, "Paradigm")[names(expected)], expected)
})

test_that("mpiP's stack frames are callers without a cost", {
  tree <- tree_of(read.prof(fixture("fortran-2.mpiP")))
  expect_mapequal(by_path(tree, "Calls"), c(
    MAIN__ = NA, `MAIN__ > MPI_Allreduce` = 2, `MAIN__ > comms::shift` = NA,
    `MAIN__ > comms::shift > MPI_Sendrecv` = 10
  ))
  expect_identical(by_path(tree, "File")[["MAIN__ > comms::shift"]], "ring.f90")
})
