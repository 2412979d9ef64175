//! Records a rank's sends and receives, which are the two ends of messages.
//!
//! MPI matches receives in the order in which they are posted, not completed. So `MPI_Irecv`
//! reserves an entry in the list of receives, and the record in the later `MPI_Wait` fills it in.

use super::process::StateRef;
use crate::base::table::{NA, NA_INT};
use crate::ingest::matching::unrecorded_calls::MessageRoutine;
use crate::ingest::{EventPosition, Process};
use crate::model::mpi::Role;
use rustc_hash::FxHashSet;

/// What a message record says. Anything that it does not say is missing.
#[derive(Debug, Clone, Copy)]
pub struct Envelope {
    /// A world rank.
    pub peer: i32,
    pub tag: i32,
    pub bytes: f64,
    /// The sender's and the receiver's number for the communicator.
    pub communicator: (i32, i32),
}

impl Envelope {
    pub const UNKNOWN: Self =
        Self { peer: NA_INT, tag: NA_INT, bytes: NA, communicator: (NA_INT, NA_INT) };
}

/// The messages of one sender, receiver, tag and communicator. Within a channel, MPI matches sends
/// and receives in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Channel {
    pub sender: i32,
    pub receiver: i32,
    pub tag: i32,
    pub communicator: (i32, i32),
}

/// A send or a receive. It has no time if it was cancelled, or posted and never completed.
#[derive(Debug, Clone, Copy)]
pub struct End {
    pub envelope: Envelope,
    pub time: f64,
    pub begun_in: StateRef,
    pub completed_in: StateRef,
}

impl End {
    #[inline]
    pub fn happened(&self) -> bool {
        !self.time.is_nan()
    }

    pub fn channel_of_send(&self, rank: i32) -> Channel {
        let Envelope { peer, tag, communicator, .. } = self.envelope;
        Channel { sender: rank, receiver: peer, tag, communicator }
    }

    pub fn channel_of_receive(&self, rank: i32) -> Channel {
        let Envelope { peer, tag, communicator, .. } = self.envelope;
        Channel { sender: peer, receiver: rank, tag, communicator }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Request {
    Send(usize),
    Receive(usize),
    Collective(usize),
}

impl Process<'_> {
    /// Like `here`, for a tracer that logs the send of `MPI_Start` just after that call has ended.
    /// `last_left` is the end of the rank's last such call.
    pub fn here_or_just_started(
        &mut self,
        lane: usize,
        time: f64,
        last_left: Option<EventPosition>,
    ) -> EventPosition {
        let here = self.here(lane, time);
        let follows = |left: &EventPosition| {
            left.role == Role::Start && left.state.serial == self.lanes[lane].last_serial()
        };
        let Some(left) = last_left.filter(follows) else { return here };
        self.unrecorded.with_record |= MessageRoutine::STARTING;
        EventPosition { time, ..left }
    }

    #[inline(always)]
    pub fn send(&mut self, at: EventPosition, envelope: Envelope, request: Option<u64>) {
        let blocks = request.is_none() && matches!(at.role, Role::BlockingSend | Role::SendReceive);
        let completed_in = if blocks { at.state } else { StateRef::NONE };
        if let Some(request) = request {
            self.requests.insert(request, Request::Send(self.sends.len()));
        }
        self.sends_to_self += usize::from(envelope.peer == self.rank);
        self.lanes[at.state.lane as usize].add_bytes(at.state.serial, envelope.bytes);
        self.sends.push(End { envelope, time: at.time, begun_in: at.state, completed_in });
    }

    pub fn complete_send(&mut self, at: EventPosition, request: u64) {
        if let Some(Request::Send(index)) = self.requests.remove(&request) {
            self.sends[index].completed_in = at.state;
        }
    }

    /// Reserves the entry of a posted receive, which its completion fills in.
    #[inline(always)]
    fn reserve_receive(&mut self, at: EventPosition, envelope: Envelope) -> usize {
        let end = End { envelope, time: NA, begun_in: at.state, completed_in: StateRef::NONE };
        self.pending_receives += 1;
        self.receives.push(end);
        self.receives.len() - 1
    }

    pub fn post_receive(&mut self, at: EventPosition, request: u64) {
        let index = self.reserve_receive(at, Envelope::UNKNOWN);
        self.requests.insert(request, Request::Receive(index));
    }

    #[inline(always)]
    fn complete_receive(&mut self, index: usize, at: EventPosition, envelope: Envelope) {
        let end = &mut self.receives[index];
        *end = End { envelope, time: at.time, begun_in: end.begun_in, completed_in: at.state };
        self.pending_receives -= 1;
        self.unrecorded.with_record |= MessageRoutine::PENDING.bit();
    }

    #[inline(always)]
    pub fn receive(&mut self, at: EventPosition, envelope: Envelope, request: Option<u64>) {
        let end = |begun_in| End { envelope, time: at.time, begun_in, completed_in: at.state };
        match request.and_then(|request| self.requests.remove(&request)) {
            Some(Request::Receive(index)) => self.complete_receive(index, at, envelope),
            _ if matches!(at.role, Role::BlockingReceive | Role::SendReceive) => {
                self.receives.push(end(at.state))
            }
            _ => {
                self.unrecorded.with_record |= MessageRoutine::POSTING;
                self.receives.push(end(StateRef::NONE))
            }
        }
    }

    /// Records a matched probe (`MPI_Mprobe`). It takes its message out of MPI's queue, so it
    /// counts as posting the receive.
    pub fn match_probe(&mut self, at: EventPosition, envelope: Envelope, message: u64) {
        let index = self.reserve_receive(at, envelope);
        self.probed.insert(message, index);
    }

    pub fn post_probed(&mut self, message: u64, request: u64) {
        if let Some(index) = self.probed.remove(&message) {
            self.requests.insert(request, Request::Receive(index));
        }
    }

    pub fn receive_probed(&mut self, at: EventPosition, message: u64, bytes: f64) {
        if let Some(index) = self.probed.remove(&message) {
            self.complete_receive(index, at, Envelope { bytes, ..self.receives[index].envelope });
        }
    }

    pub fn complete_probed(&mut self, at: EventPosition, request: u64, bytes: f64) {
        if let Some(Request::Receive(index)) = self.requests.remove(&request) {
            self.complete_receive(index, at, Envelope { bytes, ..self.receives[index].envelope });
        }
    }

    /// Withdraws a request that was cancelled, or whose peer turned out to be `MPI_PROC_NULL`.
    pub fn cancel(&mut self, request: u64) {
        match self.requests.remove(&request) {
            Some(Request::Send(index)) => {
                let send = &mut self.sends[index];
                send.time = NA;
                self.lanes[send.begun_in.lane as usize]
                    .add_bytes(send.begun_in.serial, -send.envelope.bytes);
            }
            Some(Request::Receive(index)) => {
                self.receives[index].begun_in = StateRef::NONE;
                self.pending_receives -= 1;
            }
            _ => {}
        }
    }

    /// Says that records of a thread are missing at this point, so that any number of its messages
    /// may be missing too.
    #[cold]
    pub fn mark_lost_records(&mut self, lane: usize) {
        let serial = self.lanes[lane].last_serial().wrapping_add(1);
        let state = StateRef { lane: lane as u32, serial };
        if self.unrecorded.calls.last().is_none_or(|last| last.state != state) {
            self.unrecorded.add(MessageRoutine::LOST_RECORDS, state, NA);
        }
    }

    pub(crate) fn leave_ends_unpaired(&mut self) {
        self.unpaired_sends = vec![true; self.sends.len()];
        self.unpaired_receives = self.receives.iter().map(End::happened).collect();
    }

    /// Notes the posted receives whose request has been used again, so that they cannot complete,
    /// and withdraws them.
    pub(crate) fn give_up_replaced_receives(&mut self) {
        let pending: FxHashSet<usize> = self.pending_receive_positions().collect();
        if pending.len() >= self.pending_receives {
            return;
        }
        for (index, end) in self.receives.iter_mut().enumerate() {
            if !end.happened() && end.begun_in.exists() && !pending.contains(&index) {
                let posted_in = std::mem::replace(&mut end.begun_in, StateRef::NONE);
                self.unrecorded.add(MessageRoutine::PENDING, posted_in, NA);
                self.pending_receives -= 1;
            }
        }
    }

    /// Notes the receives that were posted and never completed. Each may still have taken a
    /// message.
    pub(crate) fn give_up_receives(&mut self) {
        if std::mem::take(&mut self.pending_receives) > 0 {
            for end in self.receives.iter().filter(|end| !end.happened() && end.begun_in.exists()) {
                self.unrecorded.add(MessageRoutine::PENDING, end.begun_in, NA);
            }
        }
    }
}
