//! Everything that one rank has logged. A format gives its records to a [`Process`], whose methods
//! are spread over this folder by the kind of record.

use super::collectives::{Participation, Unlogged};
use super::ends::{End, Request};
use super::epochs::Epochs;
use super::lane::{Lane, NO_STATE};
use super::other_records::OtherRecords;
use super::watch::{Watch, Watched};
use crate::base::table::NA_INT;
use crate::base::Result;
use crate::ingest::chunks::Carry;
use crate::ingest::clock_sync::Visits;
use crate::ingest::matching::lost_records::SynchronisingCollectives;
use crate::ingest::matching::unrecorded_calls::CallsWithoutRecords;
use crate::ingest::{KindId, PairedMessage, Setup, SizeEstimate};
use crate::model::mpi::Role;
use rustc_hash::FxHashMap;

/// Names one state of a process, by its lane and its serial number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct StateRef {
    pub lane: u32,
    pub serial: u32,
}

impl StateRef {
    pub const NONE: Self = Self { lane: 0, serial: NO_STATE };

    pub fn exists(&self) -> bool {
        self.serial != NO_STATE
    }
}

/// When a record was logged, and in which call.
#[derive(Debug, Clone, Copy)]
pub struct EventPosition {
    pub time: f64,
    pub(crate) state: StateRef,
    pub(crate) role: Role,
}

#[derive(Clone)]
pub struct Process<'a> {
    pub(crate) rank: i32,
    pub(crate) setup: Setup<'a>,
    pub(crate) lanes: Vec<Lane>,
    /// The sends and receives, in the order in which they were begun. MPI matches them in that
    /// order.
    pub(crate) sends: Vec<End>,
    pub(crate) receives: Vec<End>,
    /// For each send and receive, whether it must stay unpaired because records were lost. They are
    /// empty in a sound trace.
    pub(crate) unpaired_sends: Vec<bool>,
    pub(crate) unpaired_receives: Vec<bool>,
    pub(crate) unrecorded: CallsWithoutRecords,
    /// A sample of the synchronising collectives on each communicator, to compare clocks by.
    pub(crate) synchronising: FxHashMap<i32, SynchronisingCollectives>,
    /// This is set where a selective read checks the clocks in passing.
    pub(crate) visits: Option<Visits>,
    pub(crate) sends_to_self: usize,
    /// How many sends to this process a stream has let go of without a receive.
    pub(crate) released_sends: usize,
    pub(crate) collectives: Vec<Participation>,
    /// How many collectives the rank took part in, by communicator.
    pub(crate) collective_counts: FxHashMap<i32, f64>,
    /// The communicator and number of each operation on an intercommunicator whose root is this
    /// rank. The other members of its group do not log the root.
    pub(crate) intercommunicator_roots: Vec<(i32, u64)>,
    pub(crate) unlogged: Unlogged,
    pub(crate) epochs: Epochs,
    pub(crate) paired: Vec<PairedMessage>,
    pub(crate) other_records: OtherRecords,
    pub(crate) requests: FxHashMap<u64, Request>,
    /// The receive of each message that a probe has matched.
    pub(crate) probed: FxHashMap<u64, usize>,
    pub(crate) pending_receives: usize,
    pub(crate) has_open_requests: bool,
    pub(crate) has_lost_main_thread: bool,
    /// How many of `collectives` have their final numbers, and the last such number on each
    /// communicator.
    pub(crate) numbered: usize,
    pub(crate) last_numbers: FxHashMap<i32, f64>,
    pub(crate) carry: Carry,
    lane_of_thread: FxHashMap<i32, usize>,
    expected_states: usize,
    held_when_tidied: usize,
}

impl<'a> Process<'a> {
    pub fn new(rank: i32, setup: Setup<'a>) -> Self {
        Self {
            rank,
            setup,
            lanes: Vec::new(),
            sends: Vec::new(),
            receives: Vec::new(),
            unpaired_sends: Vec::new(),
            unpaired_receives: Vec::new(),
            unrecorded: CallsWithoutRecords::default(),
            synchronising: FxHashMap::default(),
            visits: None,
            sends_to_self: 0,
            released_sends: 0,
            collectives: Vec::new(),
            collective_counts: FxHashMap::default(),
            intercommunicator_roots: Vec::new(),
            unlogged: Unlogged::default(),
            epochs: Epochs::default(),
            paired: Vec::new(),
            other_records: OtherRecords::default(),
            requests: FxHashMap::default(),
            probed: FxHashMap::default(),
            pending_receives: 0,
            has_open_requests: false,
            has_lost_main_thread: false,
            numbered: 0,
            last_numbers: FxHashMap::default(),
            carry: Carry::before_any_cut(),
            lane_of_thread: FxHashMap::default(),
            expected_states: 0,
            held_when_tidied: 0,
        }
    }

    /// Whether no thread has logged anything.
    pub fn is_empty(&self) -> bool {
        self.lanes.iter().all(|lane| lane.activity.first > lane.activity.last)
    }

    /// Whether it is a rank of the world, and has a thread.
    pub(crate) fn has_world_records(&self) -> bool {
        self.rank != NA_INT && !self.lanes.is_empty()
    }

    /// The lane of a thread, by which the other methods know it. A new thread gets a new lane.
    #[inline(always)]
    pub fn lane(&mut self, thread: i32) -> usize {
        match self.lanes.first() {
            Some(first) if first.thread == thread => 0,
            _ => self.other_lane(thread),
        }
    }

    #[inline]
    pub(crate) fn lane_of(&self, thread: i32) -> Option<usize> {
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

    /// Reserves memory for about this many messages, and for the states of the next new thread.
    /// That spares copying them as they grow.
    pub fn reserve(&mut self, SizeEstimate { states, messages }: SizeEstimate) {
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

    /// Marks the end of `MPI_Init`, for formats in which that call is no state.
    pub fn mark_init_end(&mut self, lane: usize, time: f64) {
        self.touch(lane, time);
        self.lanes[lane].activity.init_end = time;
    }

    pub fn mark_finalize_start(&mut self, lane: usize, time: f64) {
        self.touch(lane, time);
        self.lanes[lane].activity.finalize_start = time;
    }

    #[inline(always)]
    pub fn enter(&mut self, lane: usize, kind: KindId, time: f64) -> Result<EventPosition> {
        let kind = self.setup.kinds.get(kind);
        let serial = self.lanes[lane].enter(kind, time, self.setup)?;
        if kind.watch != Watch::Nothing {
            self.lanes[lane].watched =
                Watched { serial, start: time, kind: kind.id, watch: kind.watch };
        }
        Ok(EventPosition { time, state: StateRef { lane: lane as u32, serial }, role: kind.role })
    }

    #[inline(always)]
    pub fn leave(&mut self, lane: usize, kind: KindId, time: f64) -> Result<EventPosition> {
        let kind = self.setup.kinds.get(kind);
        let serial = self.lanes[lane].leave(kind, time, self.setup)?;
        let state = StateRef { lane: lane as u32, serial };
        self.note_end(kind, state, time);
        Ok(EventPosition { time, state, role: kind.role })
    }

    /// The position of a record at this time: in the innermost open MPI call, or else in the
    /// innermost open state. From now on that state counts as having a record.
    #[inline(always)]
    pub fn here(&mut self, lane: usize, time: f64) -> EventPosition {
        self.touch(lane, time);
        let open = self.lanes[lane].open.innermost();
        let (serial, role) =
            open.map_or((NO_STATE, Role::Other), |o| o.call.unwrap_or((o.serial, Role::Other)));
        self.lanes[lane].last_logged_in = serial;
        EventPosition { time, state: StateRef { lane: lane as u32, serial }, role }
    }

    /// The call at a position, if it is watched and no other watched call has begun since.
    #[inline]
    pub(crate) fn watched(&self, at: EventPosition) -> Option<Watched> {
        let call = self.lanes[at.state.lane as usize].watched;
        (call.serial == at.state.serial && call.watch != Watch::Nothing).then_some(call)
    }

    /// Says that this thread runs the program. If it has no records, they were lost, and the rank
    /// is not measured by another thread instead.
    pub fn require_thread(&mut self, thread: i32) {
        let is_alive = |lane: usize| self.lanes[lane].activity.first.is_finite();
        self.has_lost_main_thread = !self.lane_of(thread).is_some_and(is_alive);
    }

    /// Settles the requests that are still open. A format that has requests calls it after the last
    /// record.
    pub fn finish(&mut self, is_intercommunicator: impl Fn(i32) -> bool) {
        self.give_up_receives();
        self.collectives.retain(|part| !part.sequence.is_nan());
        self.number_collectives(is_intercommunicator);
        self.collective_counts.clone_from(&self.last_numbers);
        self.has_open_requests = !self.requests.is_empty();
        (self.requests, self.probed) = Default::default();
    }

    /// Forgets what belonged to states that the selection has dropped.
    pub(crate) fn forget_dropped(&mut self) {
        let is_kept =
            |state: StateRef| self.lanes[state.lane as usize].index_of(state.serial).is_some();
        self.collectives.retain(|collective| is_kept(collective.state));
        self.other_records.annotations.retain(|annotation| is_kept(annotation.state));
        self.unlogged.completions.retain(|&(start, _)| is_kept(start));
        self.other_records.callers.retain(|&(state, _)| is_kept(state));
        if self.setup.selection.is_partial() {
            self.forget_paired();
        }
    }

    /// Drops records outside the selection now and then, which bounds the memory of a selective
    /// read. It is for a format that pairs its own messages, and is cheap to call often.
    pub fn tidy(&mut self) {
        if self.setup.selection.is_partial() && self.held() > 2 * self.held_when_tidied + 1024 {
            self.forget_dropped();
            self.held_when_tidied = self.held();
        }
    }

    /// How many records it holds, beside states, that a selection or a chunk could drop.
    pub(crate) fn held(&self) -> usize {
        let OtherRecords { annotations, callers, .. } = &self.other_records;
        let messages = self.sends.len() + self.receives.len() + self.paired.len();
        messages + self.collectives.len() + annotations.len() + callers.len()
    }
}

impl EventPosition {
    pub fn completes_requests(&self) -> bool {
        matches!(self.role, Role::Wait | Role::Test)
    }
}
