#' Plot a comparison
#'
#' Draws a bar for the change in each routine, site or call path.
#'
#' @param object,x The result of [prof_compare()].
#' @param top The most rows to name. The rest are added up as "other".
#' @param ... For `plot()`, passed to `autoplot()`, which takes no more.
#' @return A ggplot. `plot()` returns it invisibly.
#' @examples
#' plot(prof_compare(prof_example("amdahl-2.mpiP"), prof_example("amdahl-8.mpiP")))
#' @rawNamespace S3method(ggplot2::autoplot, prof_compare)
autoplot.prof_compare <- function(object, top = 15, ...) { # nolint: object_name_linter.
  draw_view(plot_compare, object, list(top = top, ...), "The plot of a comparison")
}

#' @rdname autoplot.prof_compare
#' @export
plot.prof_compare <- function(x, ...) {
  show_plot(autoplot(x, ...))
}

plot_compare <- function(x, top) {
  check_count(top)
  require_columns(x, c("Routine", "Before", "After", "Change"), "prof_compare")
  by <- if (!is.null(x$Line)) "call site" else if (!is.null(x$Path)) "call path" else "routine"
  unknown <- unknown_note(x$Routine, x$Change, metrics$time)
  titles <- ggplot2::labs(
    title = paste("Change in time by", by),
    subtitle = with_first_verdict(
      sprintf("%s per process in all", label_change(sum(x$Change, na.rm = TRUE))), x
    ),
    caption = caption_of(notes_of(x), unknown)
  )
  rows <- list2DF(as.list(x))[order(-abs(x$Change), na.last = NA), ]
  if (nrow(rows) == 0) {
    return(empty_plot(rows, "Nothing to compare") + titles)
  }
  rows$Label <- if (by == "call site") site_labels(rows) else shorten_routines(rows$Routine, 36)
  named <- seq_len(min(top, nrow(rows)))
  if (by == "call path") rows$Label[named] <- path_labels(rows$Path[named], least_callers = 1)
  bars <- fold_rows(rows, c("Before", "After", "Change"), top)
  ggplot2::ggplot(bars, ggplot2::aes(.data$Change, .data$Label)) +
    ggplot2::geom_col(
      width = bar_width(bars), orientation = "y",
      fill = ifelse(bars$Change > 0, "#D55E00", "#0072B2")
    ) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    value_labels(label_change(bars$Change), mapping = ggplot2::aes(x = pmax(.data$Change, 0))) +
    unit_scale(
      ggplot2::scale_x_continuous, "After minus before, per process (left is faster)", "seconds",
      expand = ggplot2::expansion(c(0.04, 0.2))
    ) +
    ggplot2::labs(y = NULL) +
    ggplot2::coord_cartesian(clip = "off") +
    titles +
    theme_prof(grid = "x")
}
