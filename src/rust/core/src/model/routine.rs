//! What a routine is, beyond its group.

use super::column::labelled;

labelled! {
    pub enum RegionRole {
        /// The name and the group tell.
        Unstated = "unstated",
        /// An OpenMP parallel region. Its own time is the program's work.
        Parallel = "parallel region",
        /// A loop, section, task or the like, whose own time is the program's work too.
        Worksharing = "worksharing",
        /// The barrier of a team of threads, implicit or explicit.
        ThreadBarrier = "thread barrier",
        /// The rest of a threading runtime: locks, forks, joins and scheduling.
        ThreadRuntime = "thread runtime",
        /// A thread that has no work, as profilers show it.
        IdleThread = "idle thread",
        /// A host's call that blocks until a GPU or an offload is done.
        DeviceWait = "device wait",
        /// Any other call to a device's runtime, and what runs on the device.
        Device = "device",
        /// File input or output outside MPI.
        Io = "I/O",
        /// A function of a standard library. Its time counts for the function that calls it.
        Library = "library",
        /// A sleep, or other time in which a thread waits for the system. It counts for its caller.
        Blocked = "blocked",
        /// The thread is ready to run, but another one has its core.
        NoCore = "no core",
    }
}

impl RegionRole {
    /// Whether a finding names the calling function in its place.
    pub fn belongs_to_caller(self) -> bool {
        self.is_threading() || matches!(self, Self::Library | Self::Blocked | Self::NoCore)
    }

    pub fn is_threading(self) -> bool {
        use RegionRole::*;
        matches!(self, Parallel | Worksharing | ThreadBarrier | ThreadRuntime)
    }
}
