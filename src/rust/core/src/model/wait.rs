//! The kinds of wait.

use super::column::labelled;

labelled! {
    /// In order of precedence: a call that has waits of two kinds is charged the first.
    pub enum WaitKind {
        LateSender = "late sender",
        LateReceiver = "late receiver",
        Barrier = "wait at barrier",
        AllToAll = "wait at NxN",
        LateBroadcast = "late broadcast",
        EarlyReduce = "early reduce",
        EarlyScan = "early scan",
        Neighbours = "wait for neighbours",
        Fence = "wait at fence",
        /// In a call that creates or frees a communicator or a window.
        Creation = "wait at creation",
        CollectiveIo = "wait at collective I/O",
        LatePost = "late post",
        EarlyWait = "early wait",
        LockContention = "lock contention",
        ThreadBarrier = "wait at thread barrier",
        /// A worker between two parallel regions.
        IdleThread = "idle thread",
    }
}
