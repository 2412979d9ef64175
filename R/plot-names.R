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

# Such as "MPI_Send, halo.c:41", falling back on the function where the file is unknown.
site_labels <- function(sites) {
  file <- shorten_middle(sub(".*[/\\\\]", "", sites$File), 22)
  line <- ifelse(is.na(sites$Line), "", paste0(":", sites$Line))
  caller <- if (is.null(sites$Function)) NA else shorten_routines(sites$Function, 24)
  place <- ifelse(is.na(file), caller, paste0(file, line))
  place <- ifelse(is.na(place), "", paste0(", ", place))
  labels <- paste0(shorten_routines(sites$Routine, 24), place)
  # One line can be reached by several call paths, which the report tells apart by their IDs.
  shared <- labels %in% labels[duplicated(labels)] & !is.null(sites[["Sites"]])
  labels[shared] <- sprintf("%s (site %s)", labels[shared], sub(",.*", "", sites$Sites[shared]))
  labels
}
