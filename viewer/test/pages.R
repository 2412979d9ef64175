# Writes the reports that the browser tests open, into MPIPROF_PAGES.
library(mpiprof)
for (helper in c("helper.R", "helper-planted.R")) source(file.path("tests", "testthat", helper))

write_page <- function(name, x, ...) {
  prof_report(x, file.path(Sys.getenv("MPIPROF_PAGES"), paste0(name, ".html")), ...)
}

# lintr does not see the helpers.
# nolint start: object_usage_linter.
# Ten steps of 1 s: `slow` solves for 0.9 s and sends, and the others solve for 0.3 s and receive.
late_sender <- function(solve = "solve", origin = 0) {
  step <- origin + 0:9
  trace_of(
    calls(0:1, "main", origin - 0.001, origin + 10.001),
    calls(0, solve, step, step + 0.3), calls(0, "MPI_Recv", step + 0.3, step + 0.99, from = 1),
    calls(1, solve, step, step + 0.9), calls(1, "MPI_Send", step + 0.9, step + 0.98, to = 0)
  )
}

# In step i, the rank `slow` keeps the others in a barrier for `delay[i]`.
barriers <- function(ranks, slow, delay) {
  starts <- cumsum(c(0, 1.001 + utils::head(delay, -1)))
  steps <- expand.grid(rank = seq_len(ranks) - 1, step = seq_along(delay))
  start <- starts[steps$step]
  worked <- start + 1 + delay[steps$step] * (steps$rank == slow)
  trace_of(
    calls(steps$rank, "work", start, worked),
    calls(steps$rank, "MPI_Barrier", worked, start + 1.0005 + delay[steps$step])
  )
}

# nolint end

write_page("late", late_sender())
write_page("far", late_sender(origin = 1e7))
hostile <- "</script><img src=x><!--&amp;"
write_page("hostile", late_sender(hostile), title = "</title><b>")
write_page("wide", barriers(4096, 2741, rep(1, 3)))
long <- barriers(2, 1, rep(1, 10000))
write_page("long", long, max_bytes = 450000)
write_page("window", long, max_bytes = 450000, from = 19000, to = 19100)
two_calls <- trace_of(calls(0:1, "MPI_Barrier", 0, 1), calls(0:1, "MPI_Allreduce", 8, 10))
write_page("calls-only", two_calls)
write_page("threads", read.prof(file.path("tests", "testthat", "fixtures", "threads-2.clog2.xz")))
write_page("profile", read_sample("halo-4-tau"))

amdahl <- lapply(paste0("amdahl-", c(1, 2, 4, 8), ".mpiP"), read_sample)
write_page("comparison", quietly(prof_compare(amdahl[[2]], amdahl[[4]])))
write_page("scaling", quietly(prof_scaling(amdahl)))

speeds <- c(1, 1.02, 0.98)
slower <- lapply(speeds, function(speed) stepping(c(0.2, 0.4) * speed, rest = 0.05 * speed))
write_page("regression", quietly(prof_compare(repeats_of(c(0.2, 0.2), speeds), slower)))
utils::untar(file.path("tests", "testthat", "fixtures", "recordings-1.tar.xz"), exdir = tempdir())
write_page("recording", file.path(tempdir(), "ring"))
write_page("deadlock", quietly(read.prof(file.path(tempdir(), "deadlock"))))

for (name in grep("^halo", prof_example(), value = TRUE)) {
  write_page(paste0("format-", name), quietly(read_sample(name)))
}

# Of each format, some files from across the corpus's folders.
corpus <- Sys.getenv("MPIPROF_CORPUS")
for (format in if (nzchar(corpus)) Sys.glob(file.path(corpus, "*", c("recorded", "public")))) {
  files <- list.files(format, full.names = TRUE)
  files <- grep("[.](pcf|row|md|tsv|csv)$|aborted", files, value = TRUE, invert = TRUE)
  for (file in files[unique(round(seq(1, length(files), length.out = 2)))]) {
    name <- paste("format", basename(dirname(format)), make.names(basename(file)), sep = "-")
    write_page(name, quietly(read.prof(file)))
  }
}

for (case in if (nzchar(corpus)) Sys.glob(file.path(corpus, "cases", "recorded", "*"))) {
  x <- quietly(read.prof(case))
  if (nrow(summary(x)$findings) > 0) write_page(paste0("case-", basename(case)), x)
}
