# What runs inside each measuring process.

# Evaluates `setup` once and `action` `repeats` times, both among `values`.
run_task <- function(action, setup, values, repeats, threads) {
  options(mpiprof.threads = threads)
  # Loads the package's code, which belongs to R's own memory.
  mpiprof::read.prof(mpiprof::prof_example("halo-4.mpiP"))
  scope <- list2env(values, parent = globalenv())
  eval(setup, scope)
  first <- first_call(action, scope)
  later <- vapply(seq_len(repeats - 1), function(i) later_call(action, scope), 0)
  first$seconds <- stats::median(c(first$seconds, later))
  first
}

# Only the first call shows the peak, as later ones reuse memory that the allocator has kept.
first_call <- function(action, scope) {
  heap <- heap_bytes()
  reset_peak()
  own <- status_bytes("VmRSS")
  start <- Sys.time()
  result <- eval(action, scope)
  seconds <- seconds_of(result, start)
  peak <- status_bytes("VmHWM") - own
  c(list(seconds = seconds, own = own, peak = peak, size = heap_bytes() - heap), describe(result))
}

later_call <- function(action, scope) {
  gc()
  start <- Sys.time()
  result <- eval(action, scope)
  seconds_of(result, start)
}

# An action that starts another program can return the time that the program measured itself.
seconds_of <- function(result, start) {
  as.double(if (inherits(result, "difftime")) result else Sys.time() - start, units = "secs")
}

describe <- function(result) {
  if (!inherits(result, "prof")) {
    return(list())
  }
  list(
    rows = nrow(result),
    format = attr(result, "Metadata")$profiler,
    problems = mpiprof::prof_problems(result)$Message
  )
}

# Unlike object.size(), this counts a vector once however many parts of the result share it.
heap_bytes <- function() sum(gc()[, "used"] * c(Ncells = 56, Vcells = 8))

reset_peak <- function() {
  if (file.exists("/proc/self/clear_refs")) cat("5", file = "/proc/self/clear_refs")
}

# NA on systems other than Linux.
status_bytes <- function(field) {
  if (!file.exists("/proc/self/status")) {
    return(NA_real_)
  }
  line <- grep(paste0("^", field, ":"), readLines("/proc/self/status"), value = TRUE)
  1024 * as.double(gsub("[^0-9]", "", line))
}
