//! Translates OTF2's role and paradigm of a region into the model's `RegionRole`.

use crate::model::names::region_role_of;
use crate::model::routine::RegionRole::{self, *};

const OPENMP: u8 = 3;
const CUDA: u8 = 5;
const PTHREAD: u8 = 7;
const HMPP: u8 = 8;
const OMPSS: u8 = 9;
/// The paradigms of Windows threads, Qt, ACE and TBB.
const OTHER_THREADS: std::ops::RangeInclusive<u8> = 14..=17;
const OPENACC: u8 = 18;
const OPENCL: u8 = 19;
const HIP: u8 = 23;
const OPENMP_TARGET: u8 = 25;

const WRAPPER: u8 = 2;
const LOOP: u8 = 3;
const PARALLEL: u8 = 5;
const BARRIER: u8 = 15;
const IMPLICIT_BARRIER: u8 = 16;
const TASK_WAIT: u8 = 22;
const FILE_IO: u8 = 27;
const FILE_METADATA: u8 = 38;
/// The roles that do a team's work: sections, section, workshare, single, its block and master; the
/// blocks of critical and ordered; tied and untied tasks.
const WORK: [u8; 10] = [6, 7, 8, 9, 10, 11, 13, 19, 20, 34];
/// The roles that are overhead of the runtime: critical, atomic, flush, ordered, the creation of a
/// task, and the creation and joining of a thread.
const RUNTIME: [u8; 7] = [12, 14, 17, 18, 21, 32, 33];

/// The role of a region that is no MPI call.
pub fn region_role(name: &str, role: u8, paradigm: u8) -> RegionRole {
    let is_threading =
        matches!(paradigm, OPENMP | PTHREAD | OMPSS) || OTHER_THREADS.contains(&paradigm);
    let is_device = matches!(paradigm, CUDA | HMPP | OPENACC | OPENCL | HIP | OPENMP_TARGET);
    match role {
        FILE_IO | FILE_METADATA => Io,
        BARRIER | IMPLICIT_BARRIER | TASK_WAIT if is_device => DeviceWait,
        // OTF2's roles do not say whether a call blocks, so its name has to.
        _ if is_device && region_role_of(name) == DeviceWait => DeviceWait,
        _ if is_device && region_role_of(name) == IdleThread => IdleThread,
        _ if is_device => Device,
        _ if !is_threading => Unstated,
        PARALLEL => Parallel,
        // Under OMPT this region spans the whole block, and not only the wait at its end.
        BARRIER if name.contains("taskgroup") => Worksharing,
        BARRIER | IMPLICIT_BARRIER => ThreadBarrier,
        _ if role == LOOP || WORK.contains(&role) => Worksharing,
        _ if role == TASK_WAIT || RUNTIME.contains(&role) => ThreadRuntime,
        WRAPPER if region_role_of(name) == Unstated => ThreadRuntime,
        _ => region_role_of(name),
    }
}
