# Lints all R code with the settings in .lintr. Run from the repository's root.
options(lintr.linter_file = normalizePath(".lintr"))

r_files <- function(folder, pattern = "[.](R|Rmd)$") {
  list.files(folder, pattern, recursive = TRUE, full.names = TRUE)
}

# `shared` are files whose definitions the folder's code may use.
lint_folder <- function(folder, shared = character()) {
  definitions <- attach(NULL, name = "shared definitions")
  on.exit(detach("shared definitions"))
  for (file in shared) sys.source(file, definitions)
  unlist(lapply(r_files(folder), lintr::lint), recursive = FALSE)
}

lints <- c(
  lint_folder("R"),
  lint_folder("vignettes"),
  lint_folder("scripts"),
  lint_folder("bench", shared = r_files("bench/R"))
)
library(testthat)
library(mpiprof)
lints <- c(lints, lint_folder("tests", shared = r_files("tests", "^helper.*[.]R$")))

for (found in lints) print(found)
cat(length(lints), "lints\n")
quit(status = length(lints) > 0)
