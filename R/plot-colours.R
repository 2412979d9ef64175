# Okabe and Ito's colours, and more that stay furthest from them in simulated colour blindness.

common_colours <- c(
  MPI_Send = "#0072B2", MPI_Isend = "#56B4E9", MPI_Recv = "#D55E00", MPI_Irecv = "#F0E442",
  MPI_Sendrecv = "#5588EE", MPI_Wait = "#772200", MPI_Waitall = "#E69F00",
  MPI_Barrier = "#995577", MPI_Allreduce = "#CC79A7", MPI_Bcast = "#443399",
  MPI_Reduce = "#009E73", MPI_Alltoall = "#AA4400", MPI_Init = "#666644",
  MPI_Init_thread = "#666644", MPI_Finalize = "#004455"
)
spare_colours <- c("#AAEEAA", "#66EEFF", "#88BB77", "#EECC77", "#CCAACC")
# Lent to other routines when the run has no use for them, the most distinct first.
lending_order <- c(
  "MPI_Reduce", "MPI_Bcast", "MPI_Irecv", "MPI_Alltoall", "MPI_Sendrecv", "MPI_Waitall", "MPI_Send"
)
other_colour <- "#BBBBBB"

# Colours by routine. They depend on the whole run, and so not on the plot or its zoom.
routine_palette <- function(x, colours = NULL) {
  check_colours(colours)
  routines <- setdiff(routines_by_weight(x), other_label)
  common <- common_colours[names(common_colours) %in% routines]
  free <- c(spare_colours, setdiff(c(common_colours[lending_order], common_colours), common))
  rest <- utils::head(setdiff(routines, names(common)), length(free))
  palette <- c(common, rlang::set_names(free[seq_along(rest)], rest))
  palette[other_label] <- other_colour
  c(colours, palette[!names(palette) %in% names(colours)])
}

# A routine weighs its largest share of the time, the calls or the bytes. Time counts most.
routines_by_weight <- function(x) {
  totals <- quiet_analysis(prof_routines(x))
  share <- function(values) values / sum(values, na.rm = TRUE)
  weight <- pmax(
    share(totals$Time), share(totals$Calls) / 10, share(totals$Data.Sent) / 10,
    na.rm = TRUE
  )
  unique(totals$Routine[order(-weight)])
}

quiet_analysis <- function(result) {
  suppressWarnings(suppressMessages(result, "mpiprof_note"), "mpiprof_warning")
}

check_colours <- function(colours) {
  valid <- is.null(colours) || (
    is.character(colours) && rlang::is_dictionaryish(colours) && !anyNA(colours) &&
      !is.null(tryCatch(grDevices::col2rgb(colours), error = function(error) NULL))
  )
  if (!valid) {
    abort_mpiprof(
      "`colours` must be colours named by routine, such as `c(MPI_Send = \"red\")`.", "argument"
    )
  }
}

colour_of <- function(routines, palette) {
  unname(palette[match(routines, names(palette), nomatch = match(other_label, names(palette)))])
}

# A factor of the `top` largest routines that have a colour, largest first, and then "other".
fold_routines <- function(routines, values, palette, top, least_share = 0.001) {
  totals <- vapply(split(values, routines), sum, numeric(1), na.rm = TRUE)
  totals <- totals[totals >= least_share * sum(totals)]
  named <- setdiff(intersect(names(totals)[order(-totals)], names(palette)), other_label)
  named <- utils::head(named, top)
  routines[!routines %in% named] <- other_label
  factor(routines, c(named, intersect(other_label, routines)))
}

routine_fill <- function(routines, palette) {
  ggplot2::scale_fill_manual(
    "Routine",
    values = colour_of(routines, palette), limits = routines, labels = routine_labels(routines),
    guide = ggplot2::guide_legend(order = 1, ncol = ceiling(max(1, length(routines)) / 20))
  )
}
