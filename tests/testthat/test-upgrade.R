# The objects and the answers in this fixture were both made by the release that had layout 1.
released <- readRDS(fixture("layout-1-answers.rds"))

# A later release may add columns, and word its notes differently.
expect_holds <- function(new, old, label) {
  if (is.data.frame(old)) {
    expect_equal(c(unclass(new))[names(old)], c(unclass(old)), label = label)
  } else if (is.list(old)) {
    expect_identical(names(new), names(old), label = label)
    for (name in names(old)) expect_holds(new[[name]], old[[name]], paste(label, name))
  } else {
    expect_identical(new, old, label = label)
  }
}

test_that("objects of layout 1 give the answers that they gave then", {
  for (name in names(released$objects)) {
    answers <- released$answers[[name]]
    for (analysis in names(answers)) {
      answer <- tryCatch(
        quietly(get(analysis)(released$objects[[name]])),
        mpiprof_error_missing = function(error) NULL
      )
      expect_holds(answer, answers[[analysis]], paste(name, analysis))
    }
  }
})

test_that("objects of layout 1 can be filtered, and an edit of one is still refused", {
  for (name in c("mpip", "tau", "clog2", "otf2")) {
    x <- released$objects[[name]]
    part <- prof_filter(x, ranks = 3)
    expect_equal(sum(quietly(prof_routines(part))$Time), sum(x$Time[x$Rank == 3]))
    x$Time <- NULL
    expect_gt(length(prof_tables(x)), 4)
    expect_error(prof_routines(x), class = "mpiprof_error_modified")
  }
})

test_that("a table or a column that the model does not declare is an error, not a missing fact", {
  model <- stored_model(read_sample("halo-4.mpiP"))
  expect_null(fact(model, "traffic", "Bytes"))
  expect_error(fact(model, "trafic"))
  expect_error(fact(model, "traffic", "Byte"))
})

test_that("the formats, totals and windows that layout 2 added open whole", {
  saved <- readRDS(fixture("layout-2-more.rds"))
  expect_named(saved, c("cube", "ipm", "paraver", "totals", "window"))
  for (x in saved) {
    expect_equal(sum(quietly(prof_tree(x))$Time), sum(x$Time))
    expect_identical(summary(x)$findings$Rank[1], 3L)
  }
})

test_that("objects of layout 3 give the answers that they gave then", {
  saved <- readRDS(fixture("layout-3.rds"))
  expect_named(saved$objects, c("otf2", "cube", "totals", "part", "recording"))
  for (name in names(saved$objects)) {
    x <- saved$objects[[name]]
    expect_holds(quietly(prof_tree(x)), saved$trees[[name]], name)
    expect_identical(summary(x)$findings$Rank[1], saved$ranks[[name]])
  }
})

test_that("a table or a column that an older object lacks reads as missing", {
  x <- readRDS(fixture("layout-2.rds"))$otf2
  older <- x
  attr(older, "mpiprof")$facts$devices <- NULL
  attr(older, "mpiprof")$facts$messages$Tag <- NULL
  attr(older, "mpiprof")$facts$routines$Nature <- NULL
  attr(older, "mpiprof")$facts$abandoned <- data.frame(Rank = 1L)
  expect_identical(fact(stored_model(older), "devices"), declared_tables()$always$devices)
  expect_identical(prof_messages(older)$Tag, rep(NA_integer_, nrow(prof_messages(x))))
  expect_equal(prof_routines(older), prof_routines(x))
})
