#' Plot a run
#'
#' `autoplot()` returns a ggplot that you can add to or pass to [ggplot2::ggsave()], and `plot()`
#' draws it. The plot's data stay in seconds and bytes: only the labels change unit.
#'
#' # Types
#'
#' | `type` | Shows | Takes |
#' |---|---|---|
#' | `"routines"` | totals from [prof_routines()] | `metric`, `top`, `colours`, `span` |
#' | `"ranks"` | a stacked bar for each rank | `metric`, `ranks`, `top`, `colours`, `span` |
#' | `"sites"` | totals from [prof_sites()] | `metric`, `top`, `colours`, `span` |
#' | `"tree"` | the costliest call paths and their callers, from [prof_tree()] | `top`, `span` |
#' | `"matrix"` | who sends to whom, from [prof_matrix()] | `metric`, `ranks` |
#' | `"sizes"` | message sizes, from [prof_sizes()] | `metric` |
#' | `"activity"` | routines over time, from [prof_activity()] | `bins`, `top`, `colours`, `span` |
#' | `"waits"` | waiting time, from [prof_waits()] | `by`, `top` |
#' | `"causes"` | what made others wait, from [prof_causes()] | `by`, `top` |
#' | `"iterations"` | the main loop, from [prof_iterations()] | `metric`, `marker` |
#' | `"efficiency"` | the factors of [prof_efficiency()] | |
#' | `"timeline"` | a lane for each rank and thread of a trace | see below |
#'
#' A type whose facts the file lacks is an error of class `mpiprof_error_missing`.
#'
#' # Arguments of the types
#'
#' * `metric`: what to measure. The first of each list is the default.
#'   * `"routines"`: `"time"`, `"calls"`, `"bytes"` or `"sync"` (fpMPI's synchronisation time).
#'   * `"ranks"`: `"mpi"` (application against MPI time), or `"time"`, `"calls"` or `"bytes"` by
#'     routine.
#'   * `"sites"`: `"time"`, `"calls"` or `"bytes"`.
#'   * `"matrix"`: `"bytes"` or `"messages"`.
#'   * `"sizes"`: `"messages"` or `"bytes"`.
#'   * `"iterations"`: `"time"` (computing, imbalance and communication) or `"rank"` (the slowest).
#' * `span`: by default, `"measured"`, plots of time leave out what the diagnosis leaves out:
#'   `MPI_Init`, `MPI_Finalize` and idle threads. The caption says how much that is. `"all"` shows
#'   everything.
#' * `marker`: a routine that is called once in each iteration.
#' * `top`: the most routines, sites or bars to name. The rest are added up as "other", and so
#'   are the routines under 0.1% of a stacked plot. The tree shows this many paths, or by default
#'   up to ten, with their callers.
#' * `colours`: colours named by routine, such as `c(MPI_Send = "red", other = "grey90")`.
#' * `ranks`: the ranks to show.
#' * `bins`: the number of time bins.
#' * `by`: a bar of waiting time for each `"place"` (routine and caller), waiting `"rank"` or
#'   `"cause"` (the rank waited for). Of causes, a bar for each call path on each rank (`"both"`),
#'   each `"path"` or each `"rank"`.
#'
#' # Timeline
#'
#' By default the timeline shows the first finding of [summary.prof()]: its cause is dark blue,
#' waiting is orange, a rank in `MPI_Init` or `MPI_Finalize` is green, and all else is grey. Among
#' many lanes, the rank to blame gets a thick one.
#' Each routine has its own colour instead if nothing was found, or if you give `ranks`, `from`,
#' `to`, `top`, `colours`, `waits` or `critical_path`.
#'
#' States are inset in the states that enclose them, and messages are arrows. A state that never
#' ended is pale with a dashed outline, and one that is too short to see is a tick at the top of
#' its lane. The timeline takes `ranks`, `top`, `colours`, `span` and:
#'
#' * `finding`: the number of the finding to show, in any view, or 0 to colour by routine.
#' * `from`, `to`: the seconds to show.
#' * `critical_path`, `waits`: `TRUE` to mark [prof_critical_path()] or [prof_waits()].
#' * `max_messages`: arrows are left out when more than this many (200) are in view.
#' * `resolution`: the number of columns (800) that the picture can tell apart.
#'
#' When a lane has more states in view than `resolution`, or there are more than 128 lanes, the
#' timeline is cut into cells. Each cell is filled in proportion to the exclusive time of the
#' routines in it, so short calls are neither lost nor exaggerated. The caption says when this has
#' happened. Zoom in to see single states.
#'
#' # Colours
#'
#' The palette extends Okabe and Ito's for colour-blind readers. A routine has the same colour in
#' every plot of a run, and the common MPI routines have the same colour in every run. When the
#' colours run out, the least used routines are grey.
#'
#' @param object,x A `prof`, from [read.prof()].
#' @param type The kind of plot. The default is `"timeline"` for a trace and `"routines"` for a
#'   profile. A profile's default also tells the first finding of [summary.prof()]. If that blames
#'   some ranks, and no other argument is given, it is `"ranks"`.
#' @param ... Named arguments of that type.
#' @return A ggplot. `plot()` returns it invisibly.
#' @seealso [autoplot.prof_compare()] and [autoplot.prof_scaling()] for several runs, and
#'   [prof_report()] for a page to explore.
#' @examples
#' profile <- read.prof(prof_example("halo-4.mpiP"))
#' autoplot(profile, "ranks", metric = "bytes") + ggplot2::labs(title = "Halo exchange")
#'
#' trace <- read.prof(prof_example("relay-4-otf2"))
#' plot(trace)
#' plot(trace, from = min(prof_waits(trace)$Start), critical_path = TRUE, waits = TRUE)
#' @rawNamespace S3method(ggplot2::autoplot, prof)
autoplot.prof <- function(object, type = NULL, ...) {
  object <- checked_copy(object)
  if (is.null(type) && !is_trace(object) && ...length() == 0) {
    return(suppressMessages(plot_profile_finding(object), classes = "mpiprof_note"))
  }
  if (is.null(type)) {
    type <- if (is_trace(object)) "timeline" else "routines"
  }
  views <- list(
    routines = plot_routines, timeline = plot_timeline, ranks = plot_ranks, sites = plot_sites,
    matrix = plot_matrix, sizes = plot_sizes, activity = plot_activity, waits = plot_waits,
    efficiency = plot_efficiency, tree = plot_tree, causes = plot_causes,
    iterations = plot_iterations
  )
  check_choice(type, names(views))
  draw_view(views[[type]], object, list(...), sprintf("The \"%s\" plot", type))
}

#' @rdname autoplot.prof
#' @export
plot.prof <- function(x, type = NULL, ...) {
  show_plot(autoplot(x, type = type, ...))
}

#' The generic `autoplot()`
#'
#' This is [ggplot2::autoplot()] itself. ggplot2 is loaded when it is first used.
#'
#' @name autoplot
#' @keywords internal
#' @export autoplot
NULL

#' @importFrom rlang .data
NULL

draw_view <- function(view, x, arguments, title) {
  known <- names(formals(view))[-1]
  unknown <- setdiff(rlang::names2(arguments), known)
  if (length(unknown) > 0) {
    fault <- if (nzchar(unknown[1])) sprintf("argument `%s`", unknown[1]) else "unnamed arguments"
    takes <- if (length(known) > 0) paste0("`", known, "`", collapse = ", ") else "none"
    abort_mpiprof(sprintf("%s has no %s. It takes %s.", title, fault, takes), "argument")
  }
  # The analyses' notes go in the caption instead.
  suppressMessages(do.call(view, c(list(quote(x)), arguments)), classes = "mpiprof_note")
}

show_plot <- function(plot) {
  print(plot)
  invisible(plot)
}
