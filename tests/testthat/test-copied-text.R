utf16 <- function(lines, order) {
  text <- paste0("\ufeff", paste0(lines, "\r\n", collapse = ""))
  iconv(text, "UTF-8", order, toRaw = TRUE)[[1]]
}

in_job_log <- function(lines) {
  c("Job 4711 started", "step 1: 0.5 s", lines, strrep("-", 74), "3 files written", "real 0m1.2s")
}

# The time of day, a second later on each line, across midnight at a month's end.
stamps <- function(lines, format) {
  format(as.POSIXct("2026-01-31 23:59:50", tz = "UTC") + seq_along(lines), format)
}

copies <- list(
  crlf = function(lines) as_bytes(lines, "\r\n"),
  cr = function(lines) as_bytes(lines, "\r"),
  byte_order_mark = function(lines) c(as.raw(c(0xef, 0xbb, 0xbf)), as_bytes(lines)),
  utf16_little = function(lines) utf16(lines, "UTF-16LE"),
  utf16_big = function(lines) utf16(lines, "UTF-16BE"),
  one_space_for_tab = function(lines) gsub("\t", " ", lines),
  eight_spaces_for_tab = function(lines) gsub("\t", strrep(" ", 8), lines),
  no_break_spaces = function(lines) gsub(" ", "\u00a0", lines),
  trailing_blanks = function(lines) paste0(lines, " \t "),
  trimmed = trimws,
  indented = function(lines) paste0("    ", lines),
  extra_blank_lines = function(lines) c("", rbind(lines, ""), ""),
  no_blank_lines = function(lines) lines[nzchar(lines)],
  no_final_newline = function(lines) head(as_bytes(lines), -1),
  job_log = in_job_log,
  srun_label = function(lines) paste0(" 0: ", lines),
  mpiexec_label = function(lines) paste0("[0] ", lines),
  open_mpi_label = function(lines) paste0("[1,0]<stdout>:", lines),
  cray_label = function(lines) paste0("nid001004 0: ", lines),
  labelled_job_log = function(lines) paste0("0: ", in_job_log(lines)),
  quoted = function(lines) trimws(paste(">", lines), "right"),
  quoted_twice = function(lines) c("On Monday you wrote:", paste("> >", lines), "", "Thanks"),
  coloured = function(lines) paste0("\033[1;32m", lines, "\033[0m\033[K"),
  commented = function(lines) paste("#", lines),
  cat_numbers = function(lines) sprintf("%6d\t%s", seq_along(lines), lines),
  grep_numbers = function(lines) paste0(seq_along(lines), ":", lines),
  plain_numbers = function(lines) paste(seq_along(lines), lines),
  iso_stamps = function(lines) paste(stamps(lines, "%Y-%m-%dT%H:%M:%S.000Z"), lines),
  syslog_stamps = function(lines) paste(stamps(lines, "%b %e %H:%M:%S"), lines),
  stamps_and_labels = function(lines) {
    c(rbind(paste(stamps(lines, "[%H:%M:%S]"), "0:", lines), "[12:00:00] 1: 1 2 3 4"))
  },
  other_ranks_between = function(lines) c(rbind(paste0(" 0: ", lines), "12: 1 2 3 4"))
)

for (change in names(copies)) {
  test_that(paste("a copy gives the same result:", change), {
    samples <- text_samples()
    for (layout in names(samples)) {
      lines <- lines_of(samples[[layout]])
      x <- expect_silent(read_copy(copies[[change]](lines), "profile.0.0.0"))
      expect_same_run(x, read_copy(lines, "profile.0.0.0"), label = layout)
    }
  })
}

for (change in names(copies)) {
  test_that(paste("so does a copy of IPM's or Cube's text:", change), {
    for (name in c("regions-nested-2.ipm.xml", "regions-nested-2.ipm.txt", "invented-2.cube")) {
      copy <- copies[[change]](lines_of(fixture(name)))
      expect_same_run(expect_silent(read_copy(copy)), read.prof(fixture(name)), label = name)
    }
  })
}

test_that("so does a Paraver trace whose three files were saved or quoted anew", {
  paths <- list.files(prof_example("halo-4-paraver"), full.names = TRUE)
  files <- stats::setNames(lapply(paths, lines_of), basename(paths))
  clean <- read_sample("halo-4-paraver")
  saved <- c("crlf", "byte_order_mark", "utf16_little", "utf16_big", "extra_blank_lines")
  pasted <- c("indented", "quoted", "cat_numbers", "grep_numbers", "iso_stamps")
  for (change in c(saved, "cr", pasted)) {
    folder <- local_members(lapply(files, copies[[change]]))
    expect_same_run(expect_silent(read.prof(folder)), clean, label = change)
  }
})

test_that("a Cube 3 report in UTF-16 is found under Scalasca's name for it", {
  path <- fixture("invented-2.cube")
  x <- read.prof(local_members(list(summary.cube = copies$utf16_little(lines_of(path)))))
  expect_identical(content_of(x)$frame, content_of(read.prof(path))$frame)
})

test_that("Latin-1 and UTF-8 give the same text", {
  for (path in text_samples()[c("mpip", "fpmpi", "tau")]) {
    utf8 <- as_bytes(gsub("workload", "r\u00e9seau", lines_of(path)))
    x <- expect_silent(read_copy(iconv(list(utf8), "UTF-8", "latin1", toRaw = TRUE)[[1]]))
    expect_match(metadata(x)$command, "r\u00e9seau")
    expect_same_run(x, read_copy(utf8))
  }
})

test_that("the locale does not matter", {
  paths <- c(text_samples(), fixture("names-2-tau"))
  usual <- lapply(paths, read.prof)
  withr::local_locale(c(LC_CTYPE = "C", LC_COLLATE = "C"))
  withr::local_options(OutDec = ",")
  for (i in seq_along(paths)) {
    expect_same_run(expect_silent(read.prof(paths[[i]])), usual[[i]])
  }
})

test_that("decimal commas are refused with that reason", {
  for (path in c(text_samples()[1:4], fixture("names-2-tau/profile.0.0.0.xz"))) {
    commas <- gsub("([0-9])[.]([0-9])", "\\1,\\2", lines_of(path))
    expect_error(read_copy(commas), "decimal comma", class = "mpiprof_error_unsupported")
  }
})

test_that("format strings and NUL bytes cannot hurt R", {
  expect_error(read_copy("%s%s%s%n", "%s%s%s{x}"), "%s%s%s{x}", fixed = TRUE)
  expect_error(read_copy(as.raw(c(65, 0, 66))), class = "mpiprof_error_type")
  for (path in text_samples()[c("mpip", "fpmpi", "tau")]) {
    lines <- gsub("workload", "%s%s\001%s{x}", lines_of(path))
    bytes <- as_bytes(append(lines, "%s%s%s \001 {stop()}", length(lines) - 6))
    x <- expect_problem(read_copy(replace(bytes, bytes == 1, as.raw(0))), "skipped")
    expect_match(metadata(x)$command, "%s%s.*%s[{]x[}]")
    expect_match(prof_problems(x)$Message[1], "%s%s%s", fixed = TRUE)
    expect_output(print(x), "MPI_")
  }
})

test_that("a report that was quoted in a mail gives the clean one's result", {
  x <- expect_silent(read.prof(fixture("quoted-report.txt")))
  expect_identical(total_of(x, "MPI_Allreduce", "Calls"), 200)
  expect_equal(total_of(x, "MPI_Allreduce", "Time"), 8)
})
