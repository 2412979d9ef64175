# The model's tables. Rust declares them, in src/rust/core/src/model.

cache <- new.env(parent = emptyenv())

# Every table, without rows: those that a run `always` has, and those it has only `if_recorded`.
declared_tables <- function() {
  rlang::env_cache(cache, "tables", native(.Call(wrap__declared_tables, native_settings())))
}

# A table, or one of its columns. NULL if the file cannot tell; a name that is not declared is a
# bug.
fact <- function(model, table, column = NULL) {
  declared <- do.call(c, unname(declared_tables()))[[table]]
  stopifnot(!is.null(declared), column %in% names(declared))
  if (is.null(column)) model$facts[[table]] else model$facts[[table]][[column]]
}

# Gives `facts` the declared tables and columns. An absent column becomes NA. An absent table gets
# no rows if a run `always` has it, and otherwise stays absent, which means "the file cannot tell".
complete_facts <- function(facts) {
  declared <- declared_tables()
  all <- c(declared$always, declared$if_recorded)
  complete <- function(name) {
    given <- facts[[name]]
    table <- all[[name]]
    if (is.null(given)) {
      return(table)
    }
    absent <- take_rows(table[setdiff(names(table), names(given))], NA_integer_)
    do.call(new_table, c(given, absent))[names(table)]
  }
  wanted <- union(names(declared$always), intersect(names(facts), names(all)))
  lapply(stats::setNames(nm = wanted), complete)
}

# The `paths` and `costs` of a frame with the standard columns: a call tree of depth one.
flat_costs <- function(rows) {
  path <- group_ids(rows$Routine, rows$Group)
  list(
    paths = first_rows(unclass(rows)[c("Routine", "Group")], path),
    costs = new_table(
      Path = path, Rank = rows$Rank, Calls = rows$Calls, Time = rows$Time,
      Data.Sent = rows$Data.Sent
    )
  )
}

# The model as Rust takes it. A trace's states are the columns of `x`.
native_model <- function(x, model) c(if (has_states(model)) list(states = x), model$facts)

has_states <- function(model) !is.null(fact(model, "spans"))

# Whether a profile has times by rank, and not only their means.
has_rank_times <- function(model) {
  !is.null(fact(model, "ranks")) && !anyNA(fact(model, "ranks", "Rank"))
}

# The ranks that the rows cover.
rank_count <- function(x, model) {
  listed <- c(
    nrow(fact(model, "spans")), if (has_rank_times(model)) nrow(fact(model, "ranks")),
    length(model$metadata[["ranks"]])
  )
  count <- c(listed[listed > 0], model$metadata$processes)[1]
  if (is.na(count) && !anyNA(x$Rank)) length(unique(x$Rank)) else count
}

# The tables of the analyses in Rust that `names` lists. `...` are their options.
analyse <- function(x, model, names, ...) {
  # See shared-analyses.R.
  if (all(names %in% model$analysed$names) && length(c(...)) == 0) {
    return(model$analysed$tables)
  }
  study(x, model, names, ...)
}

study <- function(x, model, names, ...) {
  hosts <- model$metadata[["hosts"]]
  hosts <- if (is.character(hosts) && identical(length(hosts), model$metadata$processes)) hosts
  options <- list(ranks = as.double(rank_count(x, model)), hosts = hosts, ...)
  native(.Call(wrap__analyse_model, native_model(x, model), names, options, native_settings()))
}
