# What a comparison keeps of each run. It is small, so many large files can be given as paths.

# `runs` is the argument `name` of the user's call. The result has an item for each distinct run.
compared_side <- function(runs, name, by, region = NULL) {
  if (is.data.frame(runs)) runs <- list(runs)
  is_run <- function(run) is.data.frame(run) || rlang::is_string(run)
  if (length(runs) == 0 || !is.vector(runs) || !all(vapply(runs, is_run, NA))) {
    abort_argument(name, "a `prof`, a list of them, or the paths of runs or baselines")
  }
  side <- do.call(c, lapply(unname(runs), function(run) {
    if (is_baseline(run)) {
      return(read_baseline(run, by))
    }
    run <- as_run(run)
    list(measure_run(if (is.null(region)) run else prof_filter(run, region = region), by))
  }))
  check_repeats(side, name)
  without_copies(side, name)
}

check_repeats <- function(side, name) {
  processes <- unique(vapply(side, function(run) run$metadata$processes, 1))
  if (length(processes) > 1) {
    abort_mpiprof(c(
      paste0("The runs of `", name, "` must be repeats, but they have"),
      join_words(format_count(processes)), "processes. prof_scaling() compares such runs."
    ), "argument")
  }
  if (length(unique(lapply(side, `[[`, "filter"))) > 1) {
    abort_argument(name, "runs that are filtered alike")
  }
}

# A copy of a run would pass for a repeat with no noise at all.
without_copies <- function(side, name) {
  is_copy <- duplicated(lapply(side, function(run) signif(unname(unlist(run$totals)), 12)))
  if (any(is_copy)) {
    warn_mpiprof(sprintf(
      "In `%s`, '%s' has exactly the times of another run, so it is left out as a copy.",
      name, side[is_copy][[1]]$name
    ))
  }
  side[!is_copy]
}

# All times but the wall-clock `totals$Time` are seconds per process. `sites` and `paths` can be
# large, so a run has them only if `by` asks for them; a "baseline" takes the sites if there are
# any. A table is NULL if the file cannot tell.
measure_run <- function(x, by) {
  x <- checked_copy(x)
  model <- model_of(x)
  run <- digest_run(x, model, "a comparison")
  account <- run$account
  need_mpi_calls(account$logs_mpi, model)
  findings <- quiet_analysis(summary(x))$findings
  useful <- account$ranks$Useful.Time
  incomplete <- reader_remarks(model, "routines")
  list(
    file = model$metadata$file, name = basename(model$metadata$file), metadata = model$metadata,
    filter = paste(describe_filter(model$metadata), collapse = " "),
    is_whole = !is_damaged(model) && !any(findings$Kind %in% c("unfinished call", "deadlock")),
    totals = new_table(
      Time = account$time, Mean.Time = account$mean_time, MPI.Time = account$mean_mpi,
      Useful.Time = account$mean_useful,
      Other.Time = account$mean_time - account$mean_mpi - account$mean_useful,
      Excess.Time = if (length(useful) > 0) max(useful) - mean(useful) else NA_real_
    ),
    efficiency = run$efficiency,
    mpi = routine_table(routine_sums(run$mpi)),
    functions = routine_table(routine_sums(own_code(run$tree))),
    excess = routine_table(uneven_routines(run)), causes = caused_waiting(x, run),
    findings = new_table(
      Kind = findings$Kind, Routine = findings$Routine,
      Time = pmax(findings$Time, 0, na.rm = TRUE) / run$ranks
    ),
    sites = switch(by,
      site = site_times(x, model),
      baseline = tryCatch(site_times(x, model), mpiprof_error_missing = function(error) NULL)
    ),
    paths = if (by == "path") take_rows(run$tree[c("Routine", "Path", "Time")], run$tree$Time > 0),
    root = run$tree$Path[is.na(run$tree$Parent)],
    remarks = rbind(account$remarks, take_rows(incomplete, incomplete$Serious))
  )
}

routine_table <- function(times) {
  times <- times[which(times != 0)]
  new_table(Routine = as.character(names(times)), Time = as.double(times))
}

site_times <- function(x, model) {
  sites <- site_totals(x, model)[c("Routine", "File", "Line", "Function", "Match", "Time")]
  sites$Time <- sites$Time / rank_count(x, model)
  take_rows(sites, !is.na(sites$Time) & !routine_roles(sites$Routine)$Outside)
}

# The waiting that each of the program's own functions caused.
caused_waiting <- function(x, run) {
  causes <- tryCatch(quiet_analysis(prof_causes(x)), mpiprof_error_missing = function(error) NULL)
  if (!is.null(causes)) {
    own <- take_rows(causes, !causes$Routine %in% run$mpi$Routine)
    routine_table(routine_sums(own) / run$ranks)
  }
}
