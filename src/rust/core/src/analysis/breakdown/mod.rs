//! The account: it puts every second of every thread into exactly one category.
//!
//! It covers the measured span, from the end of `MPI_Init` to the start of `MPI_Finalize`. The
//! place of a second mostly decides its category. Only MPI calls and thread barriers are divided
//! further. For example, a thread of a trace runs for 10 s:
//!
//! | the thread | category | seconds |
//! |---|---|---|
//! | runs `solve` | computing | 6 |
//! | is in `MPI_Recv` until the send starts | waiting (late sender) | 2.5 |
//! | is in that `MPI_Recv` afterwards | transfer | 0.5 |
//! | is in an `MPI_Wait` whose request is not logged | unsplit MPI | 1 |
//!
//! Time is called transfer only if all that its call may have waited for is known. A profile does
//! not know that, so its MPI time is unsplit, apart from the waits that it states.

mod of_profile;
mod of_trace;
mod tables;

pub use of_profile::account_of_profile;
pub use of_trace::account_of_trace;

use super::index::call_tree::Activity;
use super::index::places::{PlaceId, Places};
use super::index::trace::ThreadRole;
use crate::model::{Category, WaitKind};

/// The seconds that one thread spent in one place and category.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// The rank is missing where a file has only the total of its ranks.
    pub rank: i32,
    pub thread: i32,
    pub role: ThreadRole,
    /// Time that is only known as the remainder of a total has no place.
    pub place: Option<PlaceId>,
    pub category: Category,
    /// The kind of wait, where the category is waiting.
    pub kind: Option<WaitKind>,
    pub time: f64,
}

impl Entry {
    /// Whether the time is *useful* in POP's sense for MPI: the rank's own work, in which it needs
    /// no other rank. That is computing, and what a main thread leaves to its team or to a device.
    pub fn is_useful(&self) -> bool {
        self.category == Category::Computing
            || self.category == Category::Device
            || self.is_lost_to_threads()
    }

    pub fn is_lost_to_threads(&self) -> bool {
        matches!(self.category, Category::IdleThreads | Category::ThreadOverhead)
            || self.kind == Some(WaitKind::ThreadBarrier)
    }

    /// Whether the thread was in an MPI call, or only napped between two polls.
    pub fn is_mpi(&self, places: Places) -> bool {
        match self.category {
            Category::Io => self.place.is_some_and(|place| places.activity(place).is_mpi()),
            Category::Profiler | Category::Unrecorded | Category::NoCore => false,
            _ => !self.is_useful(),
        }
    }
}

#[derive(Default)]
pub struct Account {
    /// The entries of one thread are adjacent.
    pub entries: Vec<Entry>,
    /// For each thread of a trace, the seconds of each segment that are not waiting.
    pub busy: Vec<Vec<f32>>,
    /// The category of those seconds.
    pub categories: Vec<Vec<Category>>,
}

/// The category of time that is not waiting. A call `is_explained` if all its dependencies are
/// known.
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
        Activity::NoCore => Category::NoCore,
        Activity::Profiler => Category::Profiler,
        Activity::Unrecorded | Activity::Outside => Category::Unrecorded,
    }
}
