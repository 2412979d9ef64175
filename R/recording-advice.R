# How to record what a file lacks, with the profiler that wrote it if that can.

recording_advice <- list(
  trace = c(
    tau = "Set TAU_TRACE=1 and TAU_TRACE_FORMAT=otf2 to record one.",
    cube = "Set SCOREP_ENABLE_TRACING=true to record one.",
    other = "prof_record() records one, and so do Score-P and Extrae."
  ),
  calls = c(
    clog = "Link MPE's MPI wrappers, with -mpilog.",
    clog2 = "Link MPE's MPI wrappers, with -mpe=mpilog.",
    slog = "Link MPE's MPI wrappers, with -mpilog.",
    tau = "Run it under tau_exec -T mpi, or build it with an MPI configuration of TAU.",
    cube = "Build it with scorep --mpp=mpi.",
    otf2 = "Switch on the tracer's MPI support: scorep --mpp=mpi, or eztrace -t openmpi.",
    paraver = "Preload Extrae's libmpitrace, and enable <mpi> in its settings.",
    other = "Check that the profiler's library is linked before MPI's."
  ),
  dependencies = c(
    clog = "CLOG does not log all that these calls waited for. prof_record() does.",
    clog2 = "CLOG2 does not log all that these calls waited for. prof_record() does.",
    slog = "SLOG does not log all that these calls waited for. prof_record() does.",
    other = paste(
      "The tracer logs these calls, but not the messages or partners that they waited for.",
      "prof_record() logs them."
    )
  ),
  ranks = c(
    mpip = "mpiP does, unless it is run with -c.",
    ipm = "IPM's XML log does.",
    other = "mpiP, IPM's XML log, TAU, Score-P and all traces do."
  ),
  sites = c(
    mpip = "mpiP does, unless it is run with -d or -k 0.",
    tau = "Set TAU_CALLPATH=1.",
    cube = "Build it with Score-P's compiler instrumentation.",
    otf2 = "Score-P does, with its compiler instrumentation.",
    paraver = "Enable <callers> in Extrae's settings, and keep the .pcf file.",
    other = "mpiP does, as do Score-P and TAU with call paths."
  ),
  peers = c(
    tau = "Set TAU_COMM_MATRIX=1.",
    fpmpi = "fpMPI does when it collects destinations and data volume.",
    ipm = "IPM's XML log does, with IPM_LOG=full.",
    cube = "A trace does: set SCOREP_ENABLE_TRACING=true.",
    other = "Traces do, and so do IPM, fpMPI and TAU with TAU_COMM_MATRIX=1."
  ),
  sizes = c(
    ipm = "IPM's XML log does, with IPM_LOG=full.",
    cube = "A trace does: set SCOREP_ENABLE_TRACING=true.",
    other = "CLOG, CLOG2, OTF2, Paraver, IPM and fpMPI do; mpiP gives means."
  )
)

how_to_record <- function(model, what) {
  if (what == "trace" && is_streamed(model)) {
    return("Read the file, or a window of it, without detail = \"totals\".")
  }
  if (what == "trace" && states_waits(model)) {
    return("Read the one that this report was made from.")
  }
  # The reader's own note then says why the calls are missing.
  if (what == "calls" && any(reader_remarks(model, "span")$Serious)) {
    return(NULL)
  }
  advice <- recording_advice[[what]]
  advice[[intersect(c(model$metadata$profiler, "other"), names(advice))[1]]]
}

a_trace <- function(model) if (is_streamed(model)) "the trace's states" else "a trace"
