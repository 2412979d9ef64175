//! What a region is, which neither its name nor its paradigm tells alone.

use super::definitions::Region;
use crate::base::table::NA_INT;
use crate::io::text::integer;
use crate::model::mpi::{is_spelt_like_a_call, Group};
use crate::model::names::{mpi_call, readable, region_role_of};
use crate::model::routine::RegionRole;
use crate::model::Routine;

const OVERHEAD: [&str; 3] = ["TRACE BUFFER FLUSH", "BUFFER FLUSH", "TRACING"];

impl Region {
    /// Old files have it in the description, if at all.
    fn stated_paradigm(&self) -> &str {
        match (&*self.paradigm, &*self.description) {
            ("" | "unknown", "MPI") => "mpi",
            ("" | "unknown", "USR") => "user",
            ("" | "unknown", known @ ("mpi" | "compiler" | "user")) => known,
            ("unknown", _) => "",
            (paradigm, _) => paradigm,
        }
    }

    /// Its name as routines have it, and its group.
    pub fn identify(&self) -> (String, Group) {
        let name = &*self.name;
        if matches!(self.stated_paradigm(), "mpi" | "") {
            if let Some(call) = mpi_call(name).or(is_spelt_like_a_call(name).then(|| name.into())) {
                return (call, Group::Mpi);
            }
        }
        let group = if OVERHEAD.contains(&name) { Group::Profiler } else { Group::User };
        (readable(name).into_owned(), group)
    }

    pub fn routine(&self, name: &str) -> Routine<'static> {
        // For a library's calls the module is a word such as `MPI`.
        let file = self.module.contains(['.', '/']).then(|| self.module.clone());
        let line = self.line.filter(|&line| line > 0).unwrap_or(NA_INT);
        Routine { name: Some(name.to_owned()), region_role: self.region_role(), file, line }
    }

    fn region_role(&self) -> RegionRole {
        let by_name = region_role_of(&self.name);
        match (&*self.paradigm, &*self.role) {
            _ if by_name != RegionRole::Unstated => by_name,
            ("cuda" | "hip" | "opencl" | "openacc", "implicit barrier") => RegionRole::DeviceWait,
            ("cuda" | "hip" | "opencl" | "openacc", _) => RegionRole::Device,
            ("openmp", "parallel") => RegionRole::Parallel,
            ("openmp" | "pthread", "barrier" | "implicit barrier") => RegionRole::ThreadBarrier,
            ("openmp" | "pthread", "wrapper" | "thread create" | "thread wait") => {
                RegionRole::ThreadRuntime
            }
            ("io", _) => RegionRole::Io,
            _ => RegionRole::Unstated,
        }
    }

    /// A frame of a sampled stack, whose visits are not calls.
    pub fn is_sampled(&self) -> bool {
        self.paradigm == "sampling"
    }

    /// One or several visits of a dynamic region, which is its parent.
    pub fn is_instance(&self) -> bool {
        self.name
            .strip_prefix("instance=")
            .is_some_and(|number| integer(number.as_bytes()).is_some())
    }

    /// The artificial caller of all OpenMP tasks.
    pub fn holds_tasks(&self) -> bool {
        self.name == "TASKS" && matches!(&*self.role, "artificial" | "")
    }

    pub fn is_task(&self) -> bool {
        matches!(&*self.role, "task" | "task untied" | "untied task")
    }
}
