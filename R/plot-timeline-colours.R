# The two ways to colour a timeline. A colouring has a `palette`, and gives each state a `class`,
# its position there. The one for a finding also has the `waits`, and the `culprit` rank.

routine_colouring <- function(x, top, colours) {
  palette <- routine_palette(x, colours)
  routines <- names(palette)
  list(
    palette = palette,
    # Routines without a colour are told apart no further, which bounds the number of cells.
    class = match(x$Routine, routines, nomatch = match(other_label, routines)),
    inset = 0.3,
    # A single state shows however short it is, so none is too rare to name.
    fold = function(classes, times, is_reduced) {
      fold_routines(classes, times, palette, top, least_share = if (is_reduced) 0.001 else 0)
    },
    scale = function(classes) routine_fill(classes, palette)
  )
}

finding_colours <- c(
  cause = "#003F8A", elsewhere = "#A6CDEC", Waiting = "#F0883C", "Other MPI" = "#8A8A8A",
  Computing = "#E2E2E2"
)

# Few colours, of which only the cause and the waits are strong.
finding_colouring <- function(x, finding) {
  # A finding names the function around an OpenMP loop, whose time is that of the path's last state.
  in_routine <- x$Routine %in% c(finding$Routine, sub(".* > ", "", finding$Path))
  is_named <- any(in_routine)
  has_rank <- !is.na(finding$Rank)
  on_rank <- if (has_rank) x$Rank %in% finding$Rank else is_named
  is_mpi <- x$Group == "MPI"
  position <- function(name) match(name, names(finding_colours))
  class <- ifelse(is_mpi, position("Other MPI"), position("Computing"))
  class[in_routine] <- position("elsewhere")
  class[on_rank & (if (is_named) in_routine else !is_mpi)] <- position("cause")

  what <- if (is_named) shorten_routines(finding$Routine, 22) else "Computing"
  palette <- finding_colours
  names(palette)[1:2] <- paste0(
    what, c(if (has_rank) paste(" on rank", finding$Rank) else " (the finding)", " elsewhere")
  )
  list(
    palette = palette, class = class, inset = 0.08, waits = quiet_analysis(prof_waits(x)),
    culprit = finding$Rank[has_rank],
    # In a trace of MPI calls alone, the computing is the gaps between them.
    backdrop = if (has_rank && !is_named) names(palette)[1],
    notes = if (all(x$Group != "user")) "Blank stretches are outside MPI.",
    fold = function(classes, ...) factor(classes, intersect(names(palette), classes)),
    scale = function(classes) {
      ggplot2::scale_fill_manual(
        NULL, values = palette, limits = classes, guide = ggplot2::guide_legend(order = 1, nrow = 1)
      )
    }
  )
}

# The row of summary()'s findings that is to be shown, or NULL. The first is shown `by_default`,
# if the trace has one and can tell its waits.
finding_to_show <- function(x, finding, by_default) {
  if (is.null(finding)) {
    diagnosis <- if (by_default) quiet_analysis(summary(x))
    has_one <- NROW(diagnosis$findings) > 0 && !is.null(diagnosis$efficiency)
    return(if (has_one) take_rows(diagnosis$findings, 1))
  }
  findings <- if (!is_number(finding) || finding != 0) quiet_analysis(summary(x))$findings
  if (!is_number(finding) || !finding %in% 0:NROW(findings)) {
    abort_argument("finding", paste("a whole number from 0 to", nrow(findings)))
  }
  if (finding > 0) take_rows(findings, finding)
}

finding_titles <- function(x, finding) {
  words <- shorten(paste0(capitalise(finding$Kind), ": ", finding$Message), 360)
  list(
    ggplot2::labs(subtitle = paste0(run_subtitle(x), "\n", caption_of(words, width = 95))),
    ggplot2::theme(legend.position = "bottom")
  )
}

# Under the states: the lane of the rank that is to blame, in the colour of the cause.
culprit_backdrop <- function(view, colouring) {
  lane <- take_rows(view$lanes, view$lanes$Is.Culprit)
  if (nrow(lane) == 0 || is.null(colouring$backdrop)) {
    return(NULL)
  }
  corners <- data.frame(
    Time = rep(c(view$from, view$to), each = 2), Fill = colouring$backdrop,
    Y = lane$Y + c(-1, 1, 1, -1) * view$half_lane * lane$Height
  )
  list(layers = ggplot2::geom_polygon(
    ggplot2::aes(.data$Time, .data$Y, fill = .data$Fill), corners, show.legend = FALSE
  ))
}
