# Shares a Parquet export among the workers of a cluster. The Rust module `workers` explains the
# steps.

# Returns what write_share() does, for each worker.
write_on_cluster <- function(task, cluster) {
  check_workers(cluster, c(task$draft, task$source$path))
  # Whatever fails here is tried again on the whole trace, which gives the error if there is one.
  written <- if (!is.null(task$source)) {
    tryCatch(write_own_ranks(task, cluster), mpiprof_error = function(error) NULL)
  }
  if (is.null(written)) on_each_worker(cluster, write_share, task) else written
}

write_own_ranks <- function(task, cluster) {
  task$mail <- join_path(task$draft, "mail")
  on.exit(unlink(task$mail, recursive = TRUE, expand = FALSE))
  dir.create(task$mail, showWarnings = FALSE)
  written <- on_each_worker(cluster, write_share, task)
  do_clocks_disagree <- any(unlist(on_each_worker(cluster, write_messages, task)))
  if (do_clocks_disagree && fit_clocks(length(cluster), task)) {
    written <- on_each_worker(cluster, write_share, task)
    on_each_worker(cluster, write_messages, task)
  }
  each <- function(name) lapply(written, `[[`, name)
  extents <- do.call(rbind, each("extent"))
  written[[1]]$metadata$time <- max(extents[, 2]) - min(extents[, 1])
  written[[1]]$problems <- unique(do.call(rbind, each("problems")))
  written
}

write_messages <- function(worker, workers, task) {
  target <- share_target(worker, workers, task)
  native(.Call(wrap__own_messages_to_parquet, target, task$settings), writing = task$file)
}

fit_clocks <- function(workers, task) {
  target <- share_target(1, workers, task)
  native(.Call(wrap__fit_workers_clocks, target, task$settings), writing = task$file)
}

on_each_worker <- function(cluster, step, task) {
  answers <- parallel::clusterApply(
    cluster, seq_along(cluster), try_step, step, length(cluster), task
  )
  for (answer in answers) if (inherits(answer, "error")) stop(answer)
  answers
}

# `parallel` would hand back only the text of an error.
try_step <- function(worker, step, ...) tryCatch(step(worker, ...), error = identity)

check_workers <- function(cluster, paths) {
  on_workers <- function(call) unlist(parallel::clusterCall(cluster, eval, call))
  version <- unname(getNamespaceVersion("mpiprof"))
  is_ready <- on_workers(bquote(
    requireNamespace("mpiprof", quietly = TRUE) && getNamespaceVersion("mpiprof") == .(version)
  ))
  if (length(is_ready) == 0 || !all(is_ready)) {
    abort_argument("cluster", paste("a cluster whose workers can all load mpiprof", version))
  }
  if (!all(on_workers(bquote(file.exists(.(paths)))))) {
    abort_argument("cluster", "a cluster whose workers all reach `x` and `file` by those paths")
  }
}
