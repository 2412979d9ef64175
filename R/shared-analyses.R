# A plot or a report calls several analyses. On a private copy of the run they share one check of
# its columns, and one study in Rust.

checked_copy <- function(x) {
  model <- model_of(x)
  model$analysed <- list(names = character())
  attr(x, "mpiprof") <- model
  x
}

# A checked copy that holds the tables of these analyses.
with_analyses <- function(x, names) {
  model <- model_of(x)
  names <- unique(names)
  model$analysed <- list(names = names, tables = analyse(x, model, names))
  attr(x, "mpiprof") <- model
  x
}
