//! Everything that one rank logged. This is what the formats talk to.

use super::facts::Facts;
use super::lane::{Lane, NO_STATE};
use super::{Guess, KindId, PairedMessage, Setup};
use crate::base::table::{NA, NA_INT};
use crate::base::Result;
use crate::model::mpi::Role;
use rustc_hash::FxHashMap;

/// One state of a process.
#[derive(Debug, Clone, Copy)]
pub struct StateRef {
    pub lane: u32,
    pub serial: u32,
}

impl StateRef {
    pub const NONE: Self = Self { lane: 0, serial: NO_STATE };
}

/// When something was logged, and in which call.
#[derive(Debug, Clone, Copy)]
pub struct Spot {
    pub time: f64,
    pub(super) state: StateRef,
    pub(super) role: Role,
}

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

/// A send or a receive. Without a time it was cancelled, or posted and never completed.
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
}

#[derive(Debug, Clone, Copy)]
pub struct Collective {
    pub communicator: i32,
    /// A world rank.
    pub root: i32,
    pub bytes_sent: f64,
    pub bytes_received: f64,
}

#[derive(Debug)]
pub struct Participation {
    pub state: StateRef,
    pub sequence: f64,
    pub operation: Collective,
}

#[derive(Debug, Clone, Copy)]
enum Request {
    Send(usize),
    Receive(usize),
}

pub struct Process<'a> {
    pub(super) rank: i32,
    pub(super) setup: Setup<'a>,
    pub(super) lanes: Vec<Lane>,
    /// In the order in which they were begun, which is the order in which MPI matches them.
    pub(super) sends: Vec<End>,
    pub(super) receives: Vec<End>,
    pub(super) sends_to_self: usize,
    pub(super) collectives: Vec<Participation>,
    /// How many collectives the rank took part in, by communicator.
    pub(super) collective_counts: FxHashMap<i32, f64>,
    pub(super) paired: Vec<PairedMessage>,
    pub(super) facts: Facts,
    requests: FxHashMap<u64, Request>,
    lane_of_thread: FxHashMap<i32, usize>,
    expected_states: usize,
}

impl<'a> Process<'a> {
    pub fn new(rank: i32, setup: Setup<'a>) -> Self {
        Self {
            rank,
            setup,
            lanes: Vec::new(),
            sends: Vec::new(),
            receives: Vec::new(),
            sends_to_self: 0,
            collectives: Vec::new(),
            collective_counts: FxHashMap::default(),
            paired: Vec::new(),
            facts: Facts::default(),
            requests: FxHashMap::default(),
            lane_of_thread: FxHashMap::default(),
            expected_states: 0,
        }
    }

    /// Whether no thread has logged anything.
    pub fn is_empty(&self) -> bool {
        self.lanes.iter().all(|lane| lane.activity.first > lane.activity.last)
    }

    /// The number by which the other methods know a thread, which is added if it is new.
    #[inline(always)]
    pub fn lane(&mut self, thread: i32) -> usize {
        match self.lanes.first() {
            Some(first) if first.thread == thread => 0,
            _ => self.other_lane(thread),
        }
    }

    #[inline]
    pub(super) fn lane_of(&self, thread: i32) -> Option<usize> {
        match self.lanes.first() {
            Some(first) if first.thread == thread => Some(0),
            _ => self.lane_of_thread.get(&thread).copied(),
        }
    }

    #[inline(never)]
    fn other_lane(&mut self, thread: i32) -> usize {
        *self.lane_of_thread.entry(thread).or_insert_with(|| {
            let mut lane = Lane::new(self.rank, thread, self.setup);
            lane.states.reserve(std::mem::take(&mut self.expected_states));
            self.lanes.push(lane);
            self.lanes.len() - 1
        })
    }

    /// Makes room for about this many messages, and states of the next new thread, which spares
    /// copying them as they grow.
    pub fn expect(&mut self, Guess { states, messages }: Guess) {
        if !self.setup.selection.is_partial() {
            self.expected_states = states;
            let _ = self.sends.try_reserve_exact(messages);
            let _ = self.receives.try_reserve_exact(messages);
        }
    }

    /// Notes that the thread was alive at this time.
    #[inline]
    pub fn touch(&mut self, lane: usize, time: f64) {
        self.lanes[lane].touch(time);
    }

    /// For formats in which `MPI_Init` is no state.
    pub fn mark_init_end(&mut self, lane: usize, time: f64) {
        self.touch(lane, time);
        self.lanes[lane].activity.init_end = time;
    }

    pub fn mark_finalize_start(&mut self, lane: usize, time: f64) {
        self.touch(lane, time);
        self.lanes[lane].activity.finalize_start = time;
    }

    #[inline(always)]
    pub fn enter(&mut self, lane: usize, kind: KindId, time: f64) -> Result<Spot> {
        let kind = self.setup.kinds.get(kind);
        let serial = self.lanes[lane].enter(kind, time, self.setup)?;
        Ok(Spot { time, state: StateRef { lane: lane as u32, serial }, role: kind.role })
    }

    #[inline(always)]
    pub fn leave(&mut self, lane: usize, kind: KindId, time: f64) -> Result<Spot> {
        let kind = self.setup.kinds.get(kind);
        let serial = self.lanes[lane].leave(kind, time, self.setup)?;
        Ok(Spot { time, state: StateRef { lane: lane as u32, serial }, role: kind.role })
    }

    /// The innermost open MPI call, or else the innermost open state.
    #[inline(always)]
    pub fn here(&mut self, lane: usize, time: f64) -> Spot {
        self.touch(lane, time);
        let open = self.lanes[lane].open.innermost();
        let (serial, role) =
            open.map_or((NO_STATE, Role::Other), |o| o.call.unwrap_or((o.serial, Role::Other)));
        Spot { time, state: StateRef { lane: lane as u32, serial }, role }
    }

    /// Like `here`, for a logger that writes the send of `MPI_Start` just after the call.
    pub fn here_or_just_started(
        &mut self,
        lane: usize,
        time: f64,
        last_left: Option<Spot>,
    ) -> Spot {
        let here = self.here(lane, time);
        let follows = |left: &Spot| {
            left.role == Role::Start && left.state.serial == self.lanes[lane].last_serial()
        };
        last_left.filter(follows).map_or(here, |left| Spot { time, ..left })
    }

    #[inline(always)]
    pub fn send(&mut self, at: Spot, envelope: Envelope, request: Option<u64>) {
        let blocks = request.is_none() && matches!(at.role, Role::BlockingSend | Role::SendReceive);
        let completed_in = if blocks { at.state } else { StateRef::NONE };
        if let Some(request) = request {
            self.requests.insert(request, Request::Send(self.sends.len()));
        }
        self.sends_to_self += usize::from(envelope.peer == self.rank);
        self.lanes[at.state.lane as usize].add_bytes(at.state.serial, envelope.bytes);
        self.sends.push(End { envelope, time: at.time, begun_in: at.state, completed_in });
    }

    pub fn complete_send(&mut self, at: Spot, request: u64) {
        if let Some(Request::Send(index)) = self.requests.remove(&request) {
            self.sends[index].completed_in = at.state;
        }
    }

    /// Keeps the receive's place in the order until it completes.
    pub fn post_receive(&mut self, at: Spot, request: u64) {
        self.requests.insert(request, Request::Receive(self.receives.len()));
        let end = End {
            envelope: Envelope::UNKNOWN,
            time: NA,
            begun_in: at.state,
            completed_in: StateRef::NONE,
        };
        self.receives.push(end);
    }

    #[inline(always)]
    pub fn receive(&mut self, at: Spot, envelope: Envelope, request: Option<u64>) {
        let end = |begun_in| End { envelope, time: at.time, begun_in, completed_in: at.state };
        match request.and_then(|request| self.requests.remove(&request)) {
            Some(Request::Receive(index)) => {
                self.receives[index] = end(self.receives[index].begun_in)
            }
            _ if matches!(at.role, Role::BlockingReceive | Role::SendReceive) => {
                self.receives.push(end(at.state))
            }
            _ => self.receives.push(end(StateRef::NONE)),
        }
    }

    pub fn cancel(&mut self, request: u64) {
        if let Some(Request::Send(index)) = self.requests.remove(&request) {
            let send = &mut self.sends[index];
            send.time = NA;
            self.lanes[send.begun_in.lane as usize]
                .add_bytes(send.begun_in.serial, -send.envelope.bytes);
        }
    }

    /// Members call collectives in one order, so the k-th of each on a communicator is one operation.
    pub fn collective(&mut self, at: Spot, operation: Collective) {
        let count = self.collective_counts.entry(operation.communicator).or_default();
        *count += 1.0;
        self.collectives.push(Participation { state: at.state, sequence: *count, operation });
    }

    /// Forgets what belonged to states that the selection has dropped.
    pub(super) fn forget_dropped(&mut self) {
        let is_kept =
            |state: StateRef| self.lanes[state.lane as usize].index_of(state.serial).is_some();
        self.collectives.retain(|collective| is_kept(collective.state));
        self.facts.annotations.retain(|annotation| is_kept(annotation.state));
        self.facts.callers.retain(|&(state, _)| is_kept(state));
        if self.setup.selection.is_partial() {
            self.forget_paired();
        }
    }

    /// How many records are held that the selection may let go.
    pub(super) fn held(&self) -> usize {
        let Facts { annotations, callers, .. } = &self.facts;
        let messages = self.sends.len() + self.receives.len() + self.paired.len();
        messages + self.collectives.len() + annotations.len() + callers.len()
    }
}

impl Spot {
    pub fn is_in_collective(&self) -> bool {
        self.role.is_collective()
    }
}
