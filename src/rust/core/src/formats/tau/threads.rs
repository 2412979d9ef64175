//! What each thread of a rank is there for.

use super::profile::{Profile, ROOT};
use super::samples;
use crate::model::mpi::Role;
use crate::model::names::region_role_of;
use crate::model::routine::RegionRole;

const STARTED: &str = "[PTHREAD]";
/// Metadata that TAU gives only to the threads that it makes up for a device.
const DEVICE_KEYS: [&str; 4] = ["CUDA Context", "CUDA Stream", "ROCM_GPU_ID", "ROCM_QUEUE_ID"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The main thread, or another of the program's own.
    Program,
    /// It works in OpenMP's parallel regions, and has nothing to do between them.
    Worker,
    /// A library started it, and it only waits for something to happen.
    Helper,
    Device,
}

/// For the threads of one rank, lowest first.
pub fn purposes(rank: &[&Profile]) -> Vec<Purpose> {
    let main = rank.first().filter(|main| main.thread.thread == 0 && rank.len() > 1);
    let started_by_mpi = main.map_or(0.0, |main| threads_started_in_init(main));
    let is_sampled = main.is_some_and(|main| samples::of(main).next().is_some());
    let purpose = |profile: &&Profile| {
        let timers = || profile.plain().filter(|timer| &*timer.name != ROOT);
        let is_openmp =
            |name| matches!(region_role_of(name), RegionRole::Parallel | RegionRole::Worksharing);
        if profile.thread.thread <= 0 || profile.lost_functions {
            Purpose::Program
        } else if timers().any(|timer| is_openmp(&timer.name)) {
            Purpose::Worker
        } else if profile.calls_mpi() {
            Purpose::Program
        } else if DEVICE_KEYS.iter().any(|key| profile.metadata(key).is_some()) {
            Purpose::Device
        } else if is_helper(profile, started_by_mpi, is_sampled) {
            Purpose::Helper
        } else {
            Purpose::Program
        }
    };
    rank.iter().map(purpose).collect()
}

/// Threads are numbered as they start, so these are the first after the main thread.
fn threads_started_in_init(main: &Profile) -> f64 {
    let is_init = |name| Role::of(name) == Role::Init;
    let in_init: f64 = main.plain().filter(|f| is_init(&f.name)).map(|f| f.subroutines).sum();
    let started: f64 = main.plain().filter(|f| &*f.name == "pthread_create").map(|f| f.calls).sum();
    in_init.min(started)
}

/// It stays in the function that it started in, and something else shows that this is no work.
fn is_helper(profile: &Profile, started_by_mpi: f64, is_sampled: bool) -> bool {
    let is_own = |name: &str| name != ROOT && region_role_of(name) != RegionRole::ThreadRuntime;
    let mut timers = profile.plain().filter(|timer| is_own(&timer.name));
    let (Some(start), None) = (timers.next(), timers.next()) else { return false };
    let is_known =
        region_role_of(&format!("{STARTED} {}", start.name.trim_start_matches(STARTED).trim()));
    let is_of_mpi =
        start.name.starts_with(STARTED) && f64::from(profile.thread.thread) <= started_by_mpi;
    let never_ran = is_sampled && samples::of(profile).next().is_none();
    start.calls == 1.0 && (is_known == RegionRole::IdleThread || is_of_mpi || never_ran)
}
