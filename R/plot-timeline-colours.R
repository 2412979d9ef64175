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

edge_class <- "Starting or finished"

finding_colours <- c(
  cause = "#003F8A", elsewhere = "#A6CDEC", Waiting = "#F0883C", "Other MPI" = "#8A8A8A",
  "Outside MPI" = "#E2E2E2", stats::setNames("#BFE0B8", edge_class)
)

# Few colours, of which only the cause and the waits are strong.
finding_colouring <- function(x, finding) {
  routines <- quiet_analysis(prof_routines(x))
  # A finding names the function around an OpenMP loop, whose time is that of the path's last state.
  in_routine <- routines$Routine %in% c(finding$Routine, sub(".* > ", "", finding$Path))
  is_named <- any(in_routine)
  has_rank <- !is.na(finding$Rank)
  is_mpi <- routines$Group == "MPI"
  usual <- ifelse(is_mpi, "Other MPI", "Outside MPI")
  usual[routine_roles(routines$Routine)$Outside] <- edge_class
  usual[in_routine] <- if (has_rank) "elsewhere" else "cause"
  on_rank <- replace(usual, if (is_named) in_routine else !is_mpi, "cause")

  routine <- match(x$Routine, routines$Routine)
  class <- match(usual, names(finding_colours))[routine]
  rows <- if (has_rank) which(x$Rank == finding$Rank)
  class[rows] <- match(on_rank, names(finding_colours))[routine[rows]]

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
    notes = if (all(routines$Group != "user")) "Blank stretches are outside MPI.",
    fold = function(classes, times, ...) {
      # Ranks never leave MPI_Init quite together, which is not worth a colour.
      at_edge <- classes == edge_class
      if (sum(times[at_edge]) < 0.01 * sum(times)) classes[at_edge] <- "Other MPI"
      factor(classes, intersect(names(palette), classes))
    },
    scale = function(classes) {
      guide <- ggplot2::guide_legend(order = 1, nrow = if (sum(nchar(classes)) > 68) 2 else 1)
      ggplot2::scale_fill_manual(NULL, values = palette, limits = classes, guide = guide)
    }
  )
}

# That row of summary()'s findings. Without a `number` it is the first, or NULL unless the trace
# has one and can tell its waits.
finding_to_show <- function(x, number) {
  diagnosis <- quiet_analysis(summary(x))
  findings <- diagnosis$findings
  if (is.null(number)) {
    findings <- take_rows(findings, !is_start_of_mpi(findings$Routine))
    return(if (nrow(findings) > 0 && !is.null(diagnosis$efficiency)) take_rows(findings, 1))
  }
  if (!is_number(number) || !number %in% seq_len(nrow(findings))) {
    abort_argument("finding", paste("a whole number from 0 to", nrow(findings)))
  }
  take_rows(findings, number)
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

# Plots leave these calls out, so a finding about them cannot be shown.
is_start_of_mpi <- function(routines) routines %in% c("MPI_Init", "MPI_Init_thread", "MPI_Finalize")
