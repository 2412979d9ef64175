//! Records a rank's part in collective operations.
//!
//! MPI demands that all members of a communicator call its collectives in the same order. So each
//! rank numbers its collectives per communicator, and the calls with one number are one operation:
//! rank 0's third collective on the world belongs with rank 1's third.

use super::ends::Request;
use super::process::StateRef;
use super::watch::Watch;
use crate::base::table::{NA, NA_INT};
use crate::ingest::{EventPosition, KindId, Process};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

/// The made-up communicator of non-blocking collectives whose calls were logged without any record
/// of the operation. A format's own made-up communicators have lower numbers.
pub const UNLOGGED_COMMUNICATOR: i32 = -2;

#[derive(Debug, Clone, Copy)]
pub struct Collective {
    pub communicator: i32,
    /// A world rank.
    pub root: i32,
    pub bytes_sent: f64,
    pub bytes_received: f64,
}

impl Collective {
    /// A collective of which only the communicator is known.
    pub fn on(communicator: i32) -> Self {
        Self { communicator, root: NA_INT, bytes_sent: NA, bytes_received: NA }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Participation {
    pub state: StateRef,
    pub completed_in: StateRef,
    /// The operation's number on its communicator, from 1. It is missing for a non-blocking
    /// collective that has not completed, since only the completion names the communicator.
    pub sequence: f64,
    pub operation: Collective,
}

/// Follows the non-blocking collectives of a tracer that does not log their completion. If one is
/// outstanding, a wait that logs no message is taken to complete it.
#[derive(Debug, Clone, Default)]
pub struct Unlogged {
    /// A hash of the names of the starting calls that logged nothing, in order. Ranks with equal
    /// hashes made the same calls.
    pub signature: u64,
    /// Each starting call with the call that completed it.
    pub completions: Vec<(StateRef, StateRef)>,
    outstanding: Vec<StateRef>,
    waits_seen: usize,
    /// Whether a test, or a wait with a record of its own, may have completed the outstanding ones.
    may_be_done: bool,
    logs_completions: bool,
}

impl Unlogged {
    #[inline(always)]
    pub fn note_completing(&mut self, watch: Watch, has_logged: bool, state: StateRef) {
        if !self.outstanding.is_empty() {
            self.complete(watch, has_logged, state);
        }
    }

    #[cold]
    fn complete(&mut self, watch: Watch, has_logged: bool, state: StateRef) {
        if watch == Watch::Test || has_logged {
            self.may_be_done |= watch != Watch::Wait;
            return;
        }
        self.waits_seen += 1;
        // With several outstanding collectives, it is unknown which `MPI_Wait` completes which.
        let is_certain =
            self.waits_seen == 1 && (watch == Watch::WaitAll || self.outstanding.len() == 1);
        if is_certain {
            let on_this_thread = self.outstanding.iter().filter(|start| start.lane == state.lane);
            self.completions.extend(on_this_thread.map(|&start| (start, state)));
        }
        if watch == Watch::WaitAll || self.waits_seen >= self.outstanding.len() {
            self.start_afresh();
        }
    }

    fn start_afresh(&mut self) {
        self.outstanding.clear();
        (self.waits_seen, self.may_be_done) = (0, false);
    }
}

impl Process<'_> {
    /// Records that the call at this position takes part in a blocking collective.
    pub fn collective(&mut self, at: EventPosition, operation: Collective) {
        // Score-P before 8.4 logs it on the parent, which would put that communicator out of step.
        if self.watched(at).is_none_or(|call| call.watch != Watch::CreateGroup) {
            self.take_part(at.state, operation);
        }
    }

    fn take_part(&mut self, state: StateRef, operation: Collective) {
        let count = self.collective_counts.entry(operation.communicator).or_default();
        *count += 1.0;
        let (sequence, completed_in) = (*count, StateRef::NONE);
        self.collectives.push(Participation { state, completed_in, sequence, operation });
    }

    /// The kind of the call at this position, if that call starts a non-blocking collective.
    #[inline]
    pub fn starter_at(&self, at: EventPosition) -> Option<KindId> {
        self.watched(at)
            .filter(|call| call.watch == Watch::NonblockingCollective)
            .map(|call| call.kind)
    }

    /// Says that the format logs the start and the completion of non-blocking collectives, so that
    /// the builder need not infer them. Call it before the starting call ends.
    pub fn expect_logged_completions(&mut self) {
        self.unlogged.logs_completions = true;
    }

    /// Records the start of a non-blocking collective, which fixes its position in the
    /// communicator's order. A format that uses this must call `finish` after the last record.
    pub fn start_collective(&mut self, at: EventPosition, request: u64) {
        self.requests.insert(request, Request::Collective(self.collectives.len()));
        let (completed_in, operation) = (StateRef::NONE, Collective::on(NA_INT));
        self.collectives.push(Participation {
            state: at.state,
            completed_in,
            sequence: NA,
            operation,
        });
    }

    pub fn complete_collective(&mut self, at: EventPosition, operation: Collective, request: u64) {
        if let Some(Request::Collective(index)) = self.requests.remove(&request) {
            let started = &mut self.collectives[index];
            let completed_in = if at.state == started.state { StateRef::NONE } else { at.state };
            *started = Participation { completed_in, sequence: 0.0, operation, ..*started };
        }
    }

    #[cold]
    pub(crate) fn note_started(&mut self, kind: KindId, has_logged: bool, state: StateRef) {
        if self.unlogged.logs_completions {
            return;
        }
        if self.unlogged.may_be_done {
            self.unlogged.start_afresh();
        }
        self.unlogged.outstanding.push(state);
        if !has_logged {
            let mut hasher = FxHasher::default();
            (self.unlogged.signature, self.setup.kinds.name(kind)).hash(&mut hasher);
            self.unlogged.signature = hasher.finish();
            self.take_part(state, Collective::on(UNLOGGED_COMMUNICATOR));
        }
    }

    /// Numbers the collectives in the order of their start, up to the first that is still pending.
    pub(crate) fn number_collectives(&mut self, is_intercommunicator: impl Fn(i32) -> bool) {
        let unnumbered = self.collectives[self.numbered..].iter_mut();
        for part in unnumbered.take_while(|part| !part.sequence.is_nan()) {
            let count = self.last_numbers.entry(part.operation.communicator).or_default();
            *count += 1.0;
            part.sequence = *count;
            self.numbered += 1;
        }
        let is_root = |part: &&Participation| {
            part.operation.root == self.rank && is_intercommunicator(part.operation.communicator)
        };
        let instance = |part: &Participation| (part.operation.communicator, part.sequence as u64);
        self.intercommunicator_roots =
            self.collectives[..self.numbered].iter().filter(is_root).map(instance).collect();
    }
}
