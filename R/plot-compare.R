#' Plot a comparison
#'
#' Draws a bar for the change in each routine, site or call path. With repeated runs, a line shows
#' the change's 95% interval, and a change within the noise is grey.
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

interval_note <- "Lines are 95% intervals. A grey change is within the noise."

plot_compare <- function(x, top) {
  check_count(top)
  require_columns(x, c("Routine", "Before", "After", "Change"), "prof_compare")
  metadata <- attr(x, "Metadata")
  by <- if (!is.null(x$Line)) "call site" else if (!is.null(x$Path)) "call path" else "routine"
  unknown <- unknown_note(x$Routine, x$Change, metrics$time)
  titles <- ggplot2::labs(
    title = paste("Change in time by", by),
    subtitle = paste(c(
      sprintf("%s per process in all", label_change(sum(x$Change, na.rm = TRUE))),
      caption_of(utils::head(metadata$explanation, 1), width = 95)
    ), collapse = "\n"),
    caption = caption_of(if (!all(is.na(x[["Low"]]))) interval_note, notes_of(x), unknown)
  )
  rows <- list2DF(as.list(x))[order(-abs(x$Change), na.last = NA), ]
  if (nrow(rows) == 0) {
    return(empty_plot(rows, "Nothing to compare") + titles)
  }
  rows$Label <- if (by == "call site") site_labels(rows) else shorten_routines(rows$Routine, 36)
  named <- seq_len(min(top, nrow(rows)))
  if (by == "call path") rows$Label[named] <- path_labels(rows$Path[named], least_callers = 1)
  rows[setdiff(c("Low", "High"), names(rows))] <- NA_real_
  bars <- fold_rows(rows, c("Before", "After", "Change"), top)
  fill <- replace(ifelse(bars$Change > 0, "#D55E00", "#0072B2"), is_within_noise(bars), "grey70")
  label_at <- pmax(bars$Change, bars$High, 0, na.rm = TRUE)
  ggplot2::ggplot(bars, ggplot2::aes(.data$Change, .data$Label)) +
    ggplot2::geom_col(width = bar_width(bars), orientation = "y", fill = fill) +
    interval_lines(bars) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    value_labels(label_change(bars$Change), mapping = ggplot2::aes(x = !!label_at)) +
    unit_scale(
      ggplot2::scale_x_continuous, "After minus before, per process (left is faster)", "seconds",
      expand = ggplot2::expansion(c(0.04, 0.2))
    ) +
    ggplot2::labs(y = NULL) +
    ggplot2::coord_cartesian(clip = "off") +
    titles +
    theme_prof(grid = "x")
}

interval_lines <- function(bars) {
  known <- bars[!is.na(bars$Low), ]
  if (nrow(known) > 0) {
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$Low, xmax = .data$High), data = known, colour = ink
    )
  }
}
