# Each value in the largest of `units` that it reaches, with three significant digits.
format_in_units <- function(x, units, zero) {
  unit <- pmax(findInterval(abs(x) * 1.0005, units), 1)
  digits <- trimws(formatC(x / units[unit], digits = 3, format = "fg", decimal.mark = "."))
  text <- paste(digits, names(units)[unit], recycle0 = TRUE)
  text[x %in% 0] <- paste(0, zero)
  text[is.na(x)] <- "NA"
  text
}

# Tenths of a second read better as 0.59 s than as 590 ms.
format_seconds <- function(x) {
  text <- format_in_units(x, c(ns = 1e-9, us = 1e-6, ms = 1e-3, s = 1, h = 3600), "s")
  tenths <- which(abs(x) >= 0.1 & abs(x) < 1)
  text[tenths] <- sprintf("%.2f s", x[tenths])
  text
}

format_bytes <- function(x) {
  format_in_units(x, c(B = 1, KiB = 2^10, MiB = 2^20, GiB = 2^30, TiB = 2^40), "B")
}

format_count <- function(x) {
  trimws(formatC(as.double(x), format = "f", digits = 0, big.mark = ",", decimal.mark = "."))
}

format_percent <- function(x) sprintf("%.0f%%", 100 * x)

counted <- function(n, noun, plural = paste0(noun, "s")) {
  paste(format_count(n), if (isTRUE(n == 1)) noun else plural)
}

join_words <- function(words) {
  last <- length(words)
  if (last < 2) words else paste(toString(words[-last]), "and", words[last])
}

# "0-2" and "5", for numbers in ascending order.
runs_of <- function(numbers) {
  starts <- c(TRUE, diff(numbers) != 1)
  first <- as.integer(numbers[starts])
  last <- as.integer(numbers[c(starts[-1], TRUE)])
  ifelse(first == last, as.character(first), paste0(first, "-", last))
}

# "0-2,5", or NULL for no ranks.
list_ranks <- function(ranks) {
  if (length(ranks) > 0) paste(runs_of(sort(unique(ranks))), collapse = ",")
}

# "rank 3", "ranks 0-2 and 5", or for many scattered ones "2,048 ranks (0, 2, 4, ...)".
format_ranks <- function(ranks, most = 4) {
  ranks <- sort(unique(ranks))
  if (length(ranks) == 0) {
    return("no rank")
  }
  runs <- runs_of(ranks)
  if (length(runs) > most) {
    return(
      paste0(counted(length(ranks), "rank"), " (", toString(runs[seq_len(most - 1)]), ", ...)")
    )
  }
  paste(if (length(ranks) == 1) "rank" else "ranks", join_words(runs))
}

shorten <- function(text, width) {
  long <- which(nchar(text) > width)
  text[long] <- paste0(substr(text[long], 1, width - 3), "...")
  text
}
