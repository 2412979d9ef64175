//! The names of threading runtimes, of devices' runtimes and of file I/O.

use super::{identifier, is_among};
use crate::model::routine::RegionRole::{self, *};

/// What a routine is, as far as its name alone tells.
pub fn region_role_of(name: &str) -> RegionRole {
    let function = identifier(name);
    openmp_region(name)
        .or_else(|| threading_call(function))
        .or_else(|| device_call(function))
        .or_else(|| is_file_io(function).then_some(Io))
        .or_else(|| is_idle(name).then_some(IdleThread))
        .unwrap_or(Unstated)
}

/// The regions that OPARI2, OMPT tools and TAU make of OpenMP's constructs.
fn openmp_region(name: &str) -> Option<RegionRole> {
    let construct = match name.split_once("[OpenMP") {
        // `parallelfor (barrier enter/exit) [OpenMP location: ...]`
        Some((head, _)) => head.rsplit('(').next()?,
        None => {
            let starts = ["!$omp ", "OpenMP_", "OpenMP "];
            let rest = starts.iter().find_map(|start| name.strip_prefix(start))?;
            // What follows is the user's function or file.
            let user_part = if name.starts_with("OpenMP_") { " :@[" } else { ":@[" };
            rest.split(|c| user_part.contains(c)).next()?
        }
    };
    let construct = construct.to_ascii_lowercase().replace('_', " ");
    // The first that fits decides.
    const WORDS: &[(&[&str], RegionRole)] = &[
        (&["thread worker", "idle"], IdleThread),
        (&["thread type"], Unstated),
        (&["barrier"], ThreadBarrier),
        (&["target"], DeviceWait),
        (
            &["fork/join", "create", "taskwait", "taskgroup", "taskyield", "sync region"],
            ThreadRuntime,
        ),
        (&["parallel", "implicit task"], Parallel),
        (&["sblock", "begin/end", "body"], Worksharing),
        (&["critical", "atomic", "lock", "mutex", "flush", "ordered", "wait"], ThreadRuntime),
        (&["for", "do", "loop", "section", "single", "mas", "task", "work"], Worksharing),
    ];
    let fits = |words: &[&str]| words.iter().any(|word| construct.contains(word));
    WORDS.iter().find(|(words, _)| fits(words)).map(|&(_, region_role)| region_role)
}

/// The functions of OpenMP's runtimes and of POSIX threads, and those that compilers outline.
fn threading_call(function: &str) -> Option<RegionRole> {
    let starts = |starts: &[&str]| starts.iter().any(|start| function.starts_with(start));
    let has = |parts: &[&str]| parts.iter().any(|part| function.contains(part));
    if has(&["._omp_fn.", ".omp_outlined"]) {
        return Some(Parallel);
    }
    if starts(&["GOMP_target", "__tgt_target", "omp_target_memcpy"]) {
        return Some(if has(&["nowait", "async"]) { Device } else { DeviceWait });
    }
    let is_lock = starts(&["omp_"]) && function.ends_with("_lock");
    let of_posix = ["pthread_mutex_", "pthread_cond_", "pthread_spin_", "pthread_rwlock_"];
    if is_lock || starts(&of_posix) || is_among(function, "pthread_create pthread_join") {
        return Some(ThreadRuntime);
    }
    if !starts(&["GOMP_", "gomp_", "__kmp_", "__kmpc_", "kmp_flag", "pthread_barrier_wait"]) {
        return None;
    }
    // Where only the runtime is timed, the program's own code runs inside these calls.
    Some(match function {
        "GOMP_parallel_end" | "GOMP_loop_end" | "GOMP_sections_end" => ThreadBarrier,
        "GOMP_parallel_start" => ThreadRuntime,
        "__kmpc_fork_call" | "__kmp_invoke_microtask" => Parallel,
        "GOMP_task" | "GOMP_taskloop" | "__kmp_invoke_task" => Worksharing,
        "gomp_thread_start" | "__kmp_launch_thread" | "__kmp_fork_barrier" => IdleThread,
        _ if starts(&["GOMP_parallel"]) => Parallel,
        _ if has(&["barrier"]) => ThreadBarrier,
        _ => ThreadRuntime,
    })
}

/// The host's side of CUDA, HIP, Level Zero, OpenCL and OpenACC.
fn device_call(function: &str) -> Option<RegionRole> {
    let after = |start| {
        function
            .strip_prefix(start)
            .filter(|call| call.starts_with(|c: char| c.is_ascii_uppercase()))
    };
    let blocks = if let Some(call) = ["cuda", "cu", "hip", "ze"].into_iter().find_map(after) {
        // Freeing memory waits for all that the device was given.
        let frees = is_among(call.split('_').next()?, "Free MemFree");
        call.contains("Synchronize")
            || frees
            || (call.starts_with("Memcpy") && !call.contains("Async"))
    } else if let Some(call) = after("cl") {
        let verbs = "Build Compile Create Enqueue Finish Flush Get Link Release Retain Set Wait";
        verbs.split(' ').find(|verb| call.starts_with(verb))?;
        // Programs mostly ask reads and maps to block; where they do not, these take no time.
        ["Finish", "Wait", "EnqueueRead", "EnqueueMap"].iter().any(|verb| call.starts_with(verb))
    } else {
        let call = ["acc_", "!$acc ", "GOACC_", "openacc_"]
            .iter()
            .find_map(|start| function.strip_prefix(start))?;
        let constructs = "compute data download enqueue enter exit implicit init kernels launch \
            parallel shutdown update upload wait";
        let construct = call.split(['_', ' ']).next().filter(|word| is_among(word, constructs))?;
        // A user's `acc_update_forces` is not the runtime's.
        let is_plain = !function.starts_with("acc_")
            || call == construct
            || is_among(
                call,
                "wait_all launch_kernel data_enter data_exit update_device update_self",
            );
        is_plain.then_some(construct == "wait")?
    };
    Some(if blocks { DeviceWait } else { Device })
}

fn is_file_io(function: &str) -> bool {
    const OF_C: &str = "aio_read aio_suspend aio_write close creat fclose fdatasync fdopen fflush
        fgetc fgets fopen fprintf fputc fputs fread freopen fscanf fseek fseeko fstat fsync ftell
        ftruncate fwrite lio_listio lseek lstat open openat pread preadv printf puts pwrite pwritev
        read readv rewind stat sync unlink vfprintf write writev";
    const OF_LIBRARIES: &str = "H5Dread H5Dwrite H5Fclose H5Fcreate H5Fflush H5Fopen";
    const STARTS: [&str; 6] = [
        "_gfortran_st_",
        "_gfortran_transfer_",
        "for_write_",
        "for_read_",
        "nc_put_var",
        "nc_get_var",
    ];
    let inner = ["__GI___libc_", "__GI___", "__libc_", "_IO_"];
    let call = inner.iter().find_map(|start| function.strip_prefix(start)).unwrap_or(function);
    is_among(call.strip_suffix("64").unwrap_or(call), OF_C)
        || is_among(function, OF_LIBRARIES)
        || STARTS.iter().any(|start| function.starts_with(start))
}

/// Profilers' regions for having nothing to do, and the threads that MPI libraries park.
fn is_idle(name: &str) -> bool {
    const HELPERS: &str = "async_thread listen_thread progress_engine ucs_async_thread_func
        opal_progress_thread_engine ips_ptl_pollintr";
    // A program's own function could have one of these names, but would hardly start a thread.
    match name.strip_prefix("[PTHREAD] ") {
        Some(start) => is_among(identifier(start), HELPERS),
        None => matches!(name, "COMPUTE IDLE" | "Idle threads"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(region_role: RegionRole, names: &[&str]) {
        names.iter().for_each(|name| assert_eq!(region_role_of(name), region_role, "{name}"));
    }

    #[test]
    fn openmp_is_known_under_each_tool() {
        check(Parallel, &["!$omp parallel @barrier.c:3", "OpenMP_Implicit_Task", "f._omp_fn.0"]);
        check(Parallel, &["parallel (parallel begin/end) [OpenMP location: file:a.c <1, 2>]"]);
        check(Worksharing, &["!$omp do @a.f:1", "!$omp critical sblock @a.c:1"]);
        check(Worksharing, &["OpenMP_Work_Loop wait_for_lock [{a.c} {1, 0}]"]);
        check(ThreadBarrier, &["!$omp implicit barrier @a.c:9", "barrier enter/exit [OpenMP]"]);
        check(ThreadBarrier, &["OpenMP_Sync_Region_Barrier f", "GOMP_barrier", "__kmpc_barrier"]);
        check(
            ThreadRuntime,
            &["!$omp critical @a.c:1", "!$omp create task @a.c:1", "omp_set_lock"],
        );
        check(ThreadRuntime, &["parallel fork/join [OpenMP]", "pthread_join"]);
        check(IdleThread, &["OpenMP_Thread_Type_ompt_thread_worker", "[PTHREAD] progress_engine"]);
        check(Unstated, &["OpenMP_Thread_Type_ompt_thread_initial", "compute OpenMP region"]);
    }

    #[test]
    fn only_blocking_calls_wait_for_a_device() {
        check(DeviceWait, &["cuStreamSynchronize", "cuMemcpyDtoH_v2", "hipMemcpy", "clFinish"]);
        check(DeviceWait, &["cudaError_t cudaDeviceSynchronize(void) C", "acc_wait@a.f90:3"]);
        check(DeviceWait, &["!$omp target @a.c:1", "__tgt_target_kernel"]);
        check(Device, &["cuMemcpyHtoDAsync_v2", "cudaLaunchKernel", "acc_compute@a.f90:3"]);
        check(Unstated, &["cut", "clSolve", "hippo", "acc_update_forces", "zero", ""]);
    }

    #[test]
    fn io_is_the_librarys_and_not_a_method() {
        check(Io, &["fwrite", "write()", "pread64", "int fsync(int) C", "_gfortran_st_write"]);
        check(Unstated, &["Mesh::write(int)", "write_output", "read mesh", "MPI_File_write"]);
    }
}
