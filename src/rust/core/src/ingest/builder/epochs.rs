//! Records the epochs and locks of one-sided communication (RMA) on one rank. `assemble::rma_syncs`
//! links them across ranks.

use super::process::StateRef;
use super::watch::Watch;
use crate::base::table::NA;
use crate::ingest::{EventPosition, Process};

/// What a call does to a window. Origins and targets are world ranks. A missing target stands for
/// every rank of the window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RmaStep {
    Post { origin: i32 },
    Start { target: i32 },
    Complete,
    Wait { origin: i32, blocks: bool },
    Lock { target: i32, is_exclusive: bool },
    Unlock { target: i32 },
    Access { target: i32 },
}

#[derive(Debug, Clone, Copy)]
pub struct EpochCall {
    pub step: RmaStep,
    pub window: i32,
    pub state: StateRef,
    pub start: f64,
    /// The time of the record, between the call's `start` and `end`.
    pub time: f64,
    pub end: f64,
}

#[derive(Debug, Clone, Default)]
pub struct Epochs {
    pub calls: Vec<EpochCall>,
    /// How many access epochs and locks are open. Accesses outside them lie between fences, and are
    /// not kept.
    open: usize,
}

impl Epochs {
    pub fn note_end(&mut self, state: StateRef, end: f64) {
        let steps = self.calls.iter_mut().rev().take_while(|call| call.state == state);
        steps.for_each(|call| call.end = end);
    }
}

impl Process<'_> {
    /// Records a step of one-sided communication. Give it before its call ends.
    pub fn epoch_step(&mut self, at: EventPosition, window: i32, step: RmaStep) {
        let Some(call) = self.watched(at) else { return };
        match step {
            RmaStep::Access { .. } if self.epochs.open == 0 => return,
            RmaStep::Lock { .. } => self.epochs.open += 1,
            RmaStep::Unlock { .. } | RmaStep::Complete => {
                self.epochs.open = self.epochs.open.saturating_sub(1)
            }
            _ => {}
        }
        let EventPosition { state, time, .. } = at;
        self.epochs.calls.push(EpochCall { step, window, state, start: call.start, time, end: NA });
    }

    /// Whether the call at this position is `MPI_Win_post`.
    pub fn is_post(&self, at: EventPosition) -> bool {
        self.watched(at).is_some_and(|call| call.watch == Watch::Post)
    }

    /// Whether it is `MPI_Win_start`.
    pub fn is_epoch_start(&self, at: EventPosition) -> bool {
        self.watched(at).is_some_and(|call| call.watch == Watch::StartEpoch)
    }

    /// Records the group of an `MPI_Win_post`, `_start`, `_complete`, `_wait` or `_test`. The call
    /// at this position tells which it is.
    pub fn synchronise_group(
        &mut self,
        at: EventPosition,
        window: i32,
        peers: impl Iterator<Item = i32>,
    ) {
        let Some(watch) = self.watched(at).map(|call| call.watch) else { return };
        if watch == Watch::CompleteEpoch {
            return self.epoch_step(at, window, RmaStep::Complete);
        }
        self.epochs.open += usize::from(watch == Watch::StartEpoch);
        for peer in peers {
            let step = match watch {
                Watch::Post => RmaStep::Post { origin: peer },
                Watch::StartEpoch => RmaStep::Start { target: peer },
                Watch::WaitEpoch => RmaStep::Wait { origin: peer, blocks: true },
                Watch::TestEpoch => RmaStep::Wait { origin: peer, blocks: false },
                _ => return,
            };
            self.epoch_step(at, window, step);
        }
    }
}
