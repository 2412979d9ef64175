# Names short enough for an axis or a legend.

shorten_middle <- function(text, width) {
  text <- gsub("[[:cntrl:]]+", " ", text)
  long <- which(nchar(text) > width)
  head <- (width - 3) %/% 2
  tail <- width - 3 - head
  text[long] <- paste0(
    substr(text[long], 1, head), "...", substring(text[long], nchar(text[long]) - tail + 1)
  )
  text
}

# Names that would look alike keep their place in the source.
shorten_routines <- function(names, width) {
  short <- without_details(names, width)
  is_first <- !duplicated(names)
  is_alike <- short %in% short[is_first][duplicated(short[is_first])]
  place <- "^.*\\[\\{(?:[^{}]*/)?([^{}/]*)\\} \\{([0-9]+).*$"
  rows <- which(is_alike & grepl(place, names, perl = TRUE))
  places <- shorten_middle(sub(place, " @\\1:\\2", names[rows], perl = TRUE), width %/% 2)
  short[rows] <- paste0(without_details(names[rows], width - max(0, nchar(places))), places)
  short
}

# Drops the least telling parts first, and stops as soon as a name fits.
without_details <- function(names, width) {
  cuts <- c(
    source_place = " *(C +)?\\[\\{.*$",
    openmp_sentinel = "^!\\$omp (?=.* @)",
    openmp_adjective = "^implicit (?=barrier @)",
    template_arguments = "(?<=\\w)(?<!operator)(<(?:[^<>]++|(?1))*>)",
    parameters = "(?<=[\\w>])(?<!operator)(\\((?:[^()]++|(?1))*\\))( const)?",
    return_type = "^[\\w:*& ]+ [*&]*(?=\\w+::[^ ]+$)",
    outer_scopes = "^(\\w+::)+(?=\\w+::[^:]+$)"
  )
  names <- shorten_middle(names, 2000)
  for (cut in cuts) {
    long <- which(nchar(names) > width)
    names[long] <- gsub(cut, "", names[long], perl = TRUE)
  }
  shorten_middle(names, width)
}

# Overloads must not look like one routine.
routine_labels <- function(names, width = 30) {
  make.unique(shorten_routines(as.character(names), width), sep = " #")
}

# Such as "MPI_Send, halo.c:41", or the function where the file is unknown or an address.
site_labels <- function(sites) {
  file <- shorten_middle(sub(".*[/\\\\]", "", sites$File), 22)
  line <- ifelse(is.na(sites$Line), "", paste0(":", sites$Line))
  caller <- if (is.null(sites$Function)) NA else shorten_routines(sites$Function, 40)
  is_address <- grepl("^0x[[:xdigit:]]+$", sites$File)
  place <- ifelse(is.na(file) | is_address & !is.na(caller), caller, paste0(file, line))
  place <- ifelse(is.na(place), "", paste0(", ", place))
  labels <- paste0(shorten_routines(sites$Routine, 24), place)
  # One line can be reached by several call paths, which the report tells apart by their IDs.
  shared <- labels %in% labels[duplicated(labels)] & !is.null(sites[["Sites"]])
  labels[shared] <- sprintf("%s (site %s)", labels[shared], sub(",.*", "", sites$Sites[shared]))
  labels
}

# The last name of each path, after its nearest callers, in about `width` characters. Paths
# that would look alike also get the caller that best tells them apart.
path_labels <- function(paths, width = 44, least_callers = 0) {
  distinct <- unique(paths)
  steps <- lapply(strsplit(distinct, " > ", fixed = TRUE), function(names) rev(gap_labels(names)))
  shown <- lapply(steps, utils::head, least_callers + 1)
  for (alike in split(seq_along(shown), match(shown, shown))) {
    if (length(alike) == 1) next
    above <- lapply(steps[alike], utils::tail, -(least_callers + 1))
    shown[alike] <- Map(c, shown[alike], telling_callers(above))
  }
  labels <- vapply(shown, chain_label, "", width)
  make.unique(labels, sep = " #")[match(paths, distinct)]
}

# For each chain of callers, innermost first: the nearest of those that the fewest others have,
# after NA if some are skipped.
telling_callers <- function(chains) {
  names <- unlist(lapply(chains, unique))
  counts <- tabulate(match(names, names))
  lapply(chains, function(chain) {
    best <- which.min(counts[match(chain, names)])
    c(if (isTRUE(best > 1)) NA, chain[best])
  })
}

# `names` are innermost first, with NA for a gap. Short ones leave their room to the others.
chain_label <- function(names, width) {
  named <- which(!is.na(names))
  room <- width - 3 * (length(names) - 1) - 3 * anyNA(names)
  left <- length(named)
  for (at in named[order(nchar(names[named]))]) {
    names[at] <- shorten_routines(names[at], max(room %/% left, 10))
    room <- room - nchar(names[at])
    left <- left - 1
  }
  paste(rev(replace(names, is.na(names), "...")), collapse = " > ")
}

gap_pattern <- "^\\(between (?:MPI_)?(.+) and (?:MPI_)?(.+)\\)$"

# The computing between two calls, as in "Alltoallv to Allreduce".
gap_labels <- function(names) sub(gap_pattern, "\\1 to \\2", names, perl = TRUE)
