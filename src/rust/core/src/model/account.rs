//! The categories among which every second of every thread is divided.

use super::column::{labelled, Col, Ints, Reals, Texts};
use super::schema::table;
use super::wait::WaitKind;

labelled! {
    pub enum Category {
        Computing = "computing",
        /// A thread waited for another, and the kind of wait is known.
        Waiting = "waiting",
        /// A call that is held up for longer than the kinds of wait cover.
        OtherWaiting = "other waiting",
        /// What is left of MPI calls whose dependencies are all known.
        Transfer = "transfer",
        Polling = "polling",
        Io = "I/O",
        IdleThreads = "idle threads",
        ThreadOverhead = "thread overhead",
        Device = "waiting for a device",
        NoCore = "waiting for a core",
        Profiler = "profiler",
        Unrecorded = "not recorded",
        Unfinished = "unfinished call",
        /// MPI time of which the file cannot tell how much is waiting and how much is transfer.
        Unsplit = "unsplit MPI",
    }
}

table! {
    /// The account of a run. It is stored only by a profile that was summed from a trace.
    Shares of Share = "shares" {
        rank: Ints<'a> = "Rank" as Rank,
        thread: Ints<'a> = "Thread",
        /// The path is missing for time outside any state.
        path: Ints<'a> = "Path" as Link(Path),
        /// The name of a computation outside any state, as in `Model::burst_delays`.
        burst: Texts<'a> = "Burst",
        category: Col<'a, Category> = "Category",
        /// The kind of wait, where the category is waiting.
        kind: Col<'a, Option<WaitKind>> = "Kind",
        time: Reals<'a> = "Time",
    }
}
