//! The one account: every second of every thread, in exactly one category.

mod of_profile;
mod of_trace;
mod rank_times;
mod tables;

pub use of_profile::{account_of_profile, mpi_routines_of_profile};
pub use of_trace::account_of_trace;
pub use rank_times::rank_times;

use super::index::call_tree::Activity;
use super::index::trace::ThreadRole;
use crate::model::{Category, WaitKind};

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// Missing where a file has only the total of its ranks.
    pub rank: i32,
    pub thread: i32,
    pub role: ThreadRole,
    /// `NONE` for what is only known as a remainder.
    pub place: u32,
    pub category: Category,
    /// Means something only in the category of waiting.
    pub kind: WaitKind,
    pub time: f64,
}

#[derive(Default)]
pub struct Account {
    /// Those of a thread are adjacent.
    pub entries: Vec<Entry>,
    /// In a trace, for each thread, the part of each segment that is not waiting.
    pub busy: Vec<Vec<f32>>,
}

/// Where time that is not waiting belongs.
pub fn category_of(activity: Activity, is_explained: bool) -> Category {
    match activity {
        Activity::Work => Category::Computing,
        Activity::Mpi if is_explained => Category::Transfer,
        Activity::Mpi => Category::Unsplit,
        Activity::Polling => Category::Polling,
        Activity::MpiIo | Activity::Io => Category::Io,
        Activity::ThreadBarrier | Activity::ThreadRuntime => Category::ThreadOverhead,
        Activity::Idle => Category::IdleThreads,
        Activity::DeviceWait => Category::Device,
        Activity::Profiler => Category::Profiler,
        Activity::Unrecorded => Category::Unrecorded,
    }
}
