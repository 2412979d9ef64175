# The R side of scripts/run. The paths come through the environment, because R's front end
# takes some arguments for its own.
library(mpiprof)
options(warn = 1)

# A file may lack the facts for one output, which is no reason to withhold the others.
attempt <- function(what, action) {
  tryCatch(action, mpiprof_error_missing = function(error) {
    message("No ", what, ": ", conditionMessage(error))
  })
}

save_plot <- function(x, path) {
  ggplot2::ggsave(path, autoplot(x), width = 10, height = 6, dpi = 120, bg = "white")
  cat("Plot:   ", path, "\n", sep = "")
}

save_report <- function(x, path) {
  prof_report(x, path)
  cat("Report: ", path, "\n", sep = "")
}

record_example <- function() {
  program <- file.path(tempdir(), "ring")
  source <- system.file("examples", "ring.c", package = "mpiprof")
  processx::run("mpicc", c("-O2", "-g", "-o", program, source))
  # Open MPI otherwise refuses two ranks on a machine with one core.
  Sys.setenv(OMPI_MCA_rmaps_base_oversubscribe = 1)
  prof_record(program, launcher = c("mpirun", "-n", "2"))
}

show_run <- function(input, folder) {
  if (input == "") input <- prof_example("halo-4-otf2")
  x <- if (input == "--record") record_example() else read.prof(input)
  print(x)
  cat("\n")
  attempt("diagnosis", print(summary(x)))
  cat("\n")
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  if (!dir.exists(folder)) stop("Cannot create the folder ", folder, ".", call. = FALSE)
  attempt("plot", save_plot(x, file.path(folder, "plot.png")))
  attempt("report", save_report(x, file.path(folder, "report.html")))
}

tryCatch(
  show_run(Sys.getenv("MPIPROF_INPUT"), Sys.getenv("MPIPROF_OUTPUT")),
  mpiprof_error = function(error) {
    message(conditionMessage(error))
    quit(status = 1)
  }
)
