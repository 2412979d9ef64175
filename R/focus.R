# The parts of a run that prof_filter() keeps for `region` and `iterations`. The core's module
# `model::focus` then cuts the model.

select_focus <- function(x, region, iterations) {
  if (!is.null(iterations)) x <- select_iterations(x, iterations)
  if (!is.null(region)) x <- select_region(x, region)
  x
}

focus_model <- function(x, model, wanted) {
  native(.Call(wrap__focus_model, native_model(x, model), wanted, native_settings()))
}

# `stretches` has `Rank`, `Start` and `End`. `left_out` marks the states to drop all the same.
select_stretches <- function(x, model, stretches, focus, left_out = logical(nrow(x))) {
  wanted <- c(stretches[c("Rank", "Start", "End")], list(marked = which(left_out)))
  part <- trace_part(x, model, focus_model(x, model, wanted))
  new_part(part, model, focus)
}

# The start and end of each iteration and phase, on each rank.
stretches_of <- function(x, model) analyse(x, model, "stretches")$stretches

select_iterations <- function(x, iterations) {
  model <- stored_model(x)
  need_trace(model, "iterations")
  need_all_ranks(model, "finding the iterations")
  stretches <- stretches_of(x, model)
  count <- max(stretches$Iteration, 0, na.rm = TRUE)
  if (count == 0) {
    abort_missing(model, "a loop that can be recognised", "Give `from` and `to`, or a `region`.")
  }
  if (max(iterations) > count) {
    abort_argument("iterations", paste("from 1 to", count, "since the run has so many"))
  }
  kept <- take_rows(stretches, stretches$Iteration %in% iterations)
  earlier <- model$metadata[["iterations"]]
  select_stretches(
    x, model, kept, list(iterations = if (is.null(earlier)) iterations else earlier[iterations])
  )
}

# Which rows end the call path `region`, or are the routine. `parents` are the rows of the callers.
ends_path <- function(routines, parents, region) {
  if (region %in% routines) {
    return(routines == region)
  }
  rows <- seq_along(routines)
  for (name in rev(strsplit(region, " > ", fixed = TRUE)[[1]])) {
    fits <- !is.na(rows) & routines[rows] == name
    rows <- ifelse(fits, parents[rows], NA)
  }
  fits
}

select_region <- function(x, region) {
  model <- stored_model(x)
  if (!has_states(model)) {
    return(select_profile_region(x, model, region))
  }
  rows <- which(ends_path(x$Routine, x$Parent, region))
  if (length(rows) == 0) {
    stretches <- if (has_all_ranks(model)) stretches_of(x, model)
    if (!region %in% stretches$Phase) {
      abort_no_region(region, x$Routine[x$Group == "user"], stretches$Phase)
    }
    return(
      select_stretches(
        x, model, take_rows(stretches, stretches$Phase %in% region), list(region = region)
      )
    )
  }
  # A state without a start or an end lasts as long as the trace does.
  extent <- trace_extent(x)
  stretches <- new_table(
    Rank = x$Rank[rows], Start = pmax(x$Start[rows], extent[1], na.rm = TRUE),
    End = pmin(x$End[rows], extent[2], na.rm = TRUE)
  )
  select_stretches(x, model, stretches, list(region = region), outer_callers(x$Parent, rows))
}

# The states that call one of `rows`, and are not under one themselves.
outer_callers <- function(parents, rows) {
  is_chosen <- replace(logical(length(parents)), rows, TRUE)
  is_caller <- logical(length(parents))
  while (length(rows <- unique(parents[rows][!is.na(parents[rows])])) > 0) {
    rows <- rows[!is_caller[rows]]
    is_caller[rows] <- TRUE
  }
  # A caller comes before what it calls, so each round settles one more level of a recursion.
  callers <- which(is_caller)
  repeat {
    inner <- callers[!is_chosen[callers] & is_chosen[parents[callers]] %in% TRUE]
    if (length(inner) == 0) break
    is_chosen[inner] <- TRUE
  }
  is_caller & !is_chosen
}

select_profile_region <- function(x, model, region) {
  paths <- fact(model, "paths")
  if (all(is.na(paths$Parent))) {
    abort_missing(model, "call paths, so it has no regions", how_to_record(model, "sites"))
  }
  is_chosen <- ends_path(paths$Routine, paths$Parent, region)
  if (!any(is_chosen)) abort_no_region(region, paths$Routine[paths$Group == "user"])
  if (!has_rank_times(model) || anyNA(fact(model, "costs", "Rank"))) {
    abort_missing(model, "its routines' times by rank", how_to_record(model, "ranks"))
  }
  part <- focus_model(x, model, list(marked = which(is_chosen)))
  model$facts <- part$facts
  new_part(list(frame = part$frame, model = model), model, list(region = region), names(part$frame))
}

abort_no_region <- function(region, routines, phases = NULL) {
  phases <- unique(stats::na.omit(phases))
  names <- c(phases, unique(routines))
  nearest <- utils::head(
    names[order(utils::adist(region, names, partial = TRUE, ignore.case = TRUE))], 3
  )
  abort_mpiprof(c(
    paste0("The run has no routine, call path or phase called '", region, "'."),
    if (length(nearest) > 0) {
      paste0("The nearest names are ", join_words(sQuote(shorten(nearest, 60), FALSE)), ".")
    }
  ), "argument")
}
