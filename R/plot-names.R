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

# Drops the least telling parts first, and stops as soon as a name fits.
shorten_routines <- function(names, width) {
  cuts <- c(
    source_place = " *(C +)?\\[\\{.*$",
    openmp_place = " @[^ ]+:[0-9]+$",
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

# The last name of each path, after as many of its callers as tell it from the other paths.
path_labels <- function(paths, width = 28, least_callers = 0, most_callers = 3) {
  distinct <- unique(paths)
  names <- lapply(strsplit(distinct, " > ", fixed = TRUE), utils::tail, most_callers + 1)
  ending <- function(own, n) paste(shorten_routines(utils::tail(own, n), width), collapse = " > ")
  labels <- vapply(names, ending, "", least_callers + 1)
  for (n in 1 + seq_len(most_callers)) {
    shared <- labels %in% labels[duplicated(labels)]
    labels[shared] <- vapply(names[shared], ending, "", n)
  }
  make.unique(labels, sep = " #")[match(paths, distinct)]
}
