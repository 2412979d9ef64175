test_that("ggplot2 is loaded for the first plot and no sooner", {
  printed <- in_new_r(quote({
    library(mpiprof)
    x <- read.prof(prof_example("halo-4-otf2"))
    invisible(capture.output(x, summary(x), prof_waits(x)))
    cat(isNamespaceLoaded("ggplot2"), inherits(autoplot(x), "ggplot"), fill = TRUE)
  }))
  expect_identical(printed, "FALSE TRUE")
})

test_that("autoplot() is ggplot2's own and finds its methods, in any order of loading", {
  for (packages in list(c("mpiprof", "ggplot2"), c("ggplot2", "mpiprof"), character())) {
    printed <- in_new_r(bquote({
      for (package in .(packages)) library(package, character.only = TRUE)
      x <- mpiprof::read.prof(mpiprof::prof_example("halo-4.mpiP"))
      is_same <- function() identical(mpiprof::autoplot, ggplot2::autoplot)
      cat(inherits(ggplot2::autoplot(x), "ggplot"), is_same(), fill = TRUE)
    }))
    expect_identical(printed, "TRUE TRUE")
  }
})
