//! The kinds of wait.

use super::column::{labelled, Cell, Stored};
use crate::base::table::{Column, Values, NA_INT};
use std::borrow::Cow;

labelled! {
    /// The first six are Scalasca's classic wait states.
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
        /// A wait in a call that creates or frees a communicator or a window.
        Creation = "wait at creation",
        CollectiveIo = "wait at collective I/O",
        LatePost = "late post",
        EarlyWait = "early wait",
        LockContention = "lock contention",
        ThreadBarrier = "wait at thread barrier",
        /// An OpenMP worker is idle between two parallel regions.
        IdleThread = "idle thread",
        /// A send or a receive was seen to go on only once its partner had made a call. The classic
        /// kinds leave this out.
        LatePartner = "late partner",
        /// The same for a member of a collective operation, such as one that relays for another.
        LateMember = "late member",
    }
}

impl WaitKind {
    pub fn is_of_threads(self) -> bool {
        matches!(self, Self::ThreadBarrier | Self::IdleThread)
    }
}

/// A column of kinds has a missing value for time that is no wait.
impl Cell for Option<WaitKind> {
    const MISSING: Self = None;

    fn into_column(values: Values<Self>) -> Column {
        Column::texts(values.iter().map(|kind| kind.map(WaitKind::label)))
    }

    fn load(stored: Stored<'_>) -> Option<Cow<'_, [Self]>> {
        let Stored::Texts(codes, labels) = stored else { return None };
        let kind = |code: i32| match code {
            NA_INT => Some(None),
            _ => WaitKind::labelled(labels.get(code as usize)?).map(Some),
        };
        codes.into_iter().map(kind).collect()
    }
}
