# The section "recording": what the recorder costs a program, and how fast its files are read.

print_recording <- function(settings) {
  Sys.setenv(OMPI_ALLOW_RUN_AS_ROOT = 1, OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = 1)
  program <- tempfile("calls")
  source <- file.path(Sys.getenv("MPIPROF_BENCH"), "calls.c")
  processx::run("mpicc", c("-O2", "-Wall", "-Werror", "-o", program, source))
  count <- sprintf("%.0f", 1e6 * settings$scale)
  rows <- list(
    call_row("A failed poll", c(program, "poll", count), 150, settings),
    call_row("A barrier of one rank", c(program, "barrier", count), 300, settings),
    call_row("A ping-pong message", c(program, "ping-pong", count), NA, settings),
    call_row("The same, under EZTrace", c(program, "ping-pong", count), NA, settings, eztrace),
    lammps_row(settings)
  )
  print_table("Recording", rows, paste(
    "Two ranks run with and without the recorder, in turns. A loop of a million calls gives the",
    "time of one. Memory is what a rank's peak grows by, and the files are those of both ranks."
  ))
  print_recording_read(c(program, "ping-pong", count), settings)
}

# The words that go between the launcher and the program, for a recording into `folder`.
own_recorder <- function(folder) c(mpiprof::prof_recorder(), "-o", folder)
eztrace <- function(folder) c("eztrace", "-t", "openmpi", "-o", folder)

launch <- function(words) processx::run("mpirun", c("-n", "2", words), wd = tempdir())$stdout

# The medians of the numbers that follow `lead` in the output, without and with the recorder.
in_turns <- function(command, lead, settings, recorder = own_recorder) {
  figures <- function(words) {
    lines <- strsplit(launch(words), "\n")[[1]]
    words <- strsplit(substring(lines[startsWith(lines, lead)], nchar(lead) + 1), " ")[[1]]
    suppressWarnings(as.double(words[1:2]))
  }
  runs <- replicate(settings$repeats, {
    folder <- tempfile("recording")
    dir.create(folder)
    both <- c(figures(command), figures(c(recorder(folder), command)), bytes_at(folder))
    unlink(folder, recursive = TRUE)
    both
  })
  medians <- as.list(apply(runs, 1, stats::median))
  stats::setNames(medians, c("plain", "plain_kilobytes", "recorded", "kilobytes", "bytes"))
}

call_row <- function(label, command, limit, settings, recorder = own_recorder) {
  message("Measuring ", label)
  found <- in_turns(command, "Measured ", settings, recorder)
  as_nanoseconds <- function(x) as_number(x, " ns")
  c(
    Work = label, Plain = as_nanoseconds(found$plain), Recorded = as_nanoseconds(found$recorded),
    Added = against(found$recorded - found$plain, limit, as_nanoseconds),
    Memory = as_megabytes(1024 * (found$kilobytes - found$plain_kilobytes)),
    Files = as_megabytes(found$bytes)
  )
}

lammps_row <- function(settings) {
  message("Measuring LAMMPS")
  input <- file.path(Sys.getenv("MPIPROF_BENCH"), "../tests/recording/programs/uneven.lammps")
  found <- in_turns(c("lmp", "-log", "none", "-in", input), "Loop time of ", settings)
  c(
    Work = "LAMMPS", Plain = as_seconds(found$plain), Recorded = as_seconds(found$recorded),
    Added = against(100 * (found$recorded / found$plain - 1), 3, function(x) as_number(x, "%")),
    Memory = "-", Files = as_megabytes(found$bytes)
  )
}

print_recording_read <- function(command, settings) {
  read_row <- function(label, recorder) {
    folder <- tempfile("recording")
    dir.create(folder)
    on.exit(unlink(folder, recursive = TRUE))
    launch(c(recorder(folder), command))
    read <- measure_read(paste("the read of", label), list(path = folder), settings)
    c(
      Input = label, Rows = as_count(read$rows), "`read.prof()`" = as_seconds(read$seconds),
      "Rows a second" = as_number(read$rows / read$seconds)
    )
  }
  print_table(
    "Reading a recording",
    list(read_row("Our recording", own_recorder), read_row("EZTrace's OTF2", eztrace)),
    "Both are of the same ping-pong."
  )
}
