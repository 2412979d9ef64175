//! Notices the calls that should have logged a message and logged nothing.
//!
//! Such a call either had `MPI_PROC_NULL` as its peer, or is one for which the tracer logs no
//! messages. If any call of the same routine does log a message, it is the former.

use crate::ingest::builder::process::StateRef;

/// A routine that sends or receives, as a position in `CALLS`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MessageRoutine(u8);

/// A set of such routines, with a bit for each.
pub type RoutineSet = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Send,
    Receive,
}

/// More messages than any channel has.
pub const MANY: u64 = 1 << 32;

/// Each routine's name, and how many messages one call can send and receive.
const CALLS: [(&str, u64, u64); 20] = [
    ("", MANY, MANY),
    ("", 0, 1),
    ("MPI_Mrecv", 0, 1),
    ("MPI_Recv", 0, 1),
    ("MPI_Sendrecv", 1, 1),
    ("MPI_Sendrecv_replace", 1, 1),
    ("MPI_Irecv", 0, 1),
    ("MPI_Imrecv", 0, 1),
    ("MPI_Start", 1, 1),
    ("MPI_Startall", MANY, MANY),
    ("MPI_Isendrecv", 1, 1),
    ("MPI_Isendrecv_replace", 1, 1),
    ("MPI_Send", 1, 0),
    ("MPI_Ssend", 1, 0),
    ("MPI_Bsend", 1, 0),
    ("MPI_Rsend", 1, 0),
    ("MPI_Isend", 1, 0),
    ("MPI_Issend", 1, 0),
    ("MPI_Ibsend", 1, 0),
    ("MPI_Irsend", 1, 0),
];

impl MessageRoutine {
    /// Stands for a time whose records were lost, in which anything may have been called.
    pub const LOST_RECORDS: Self = Self(0);
    /// Stands for a receive that was posted, and whose completion was never logged.
    pub const PENDING: Self = Self(1);
    const MATCHED_RECEIVE: Self = Self(2);
    /// The routines from `MPI_Irecv` to `MPI_Startall`, whose receives a tracer may log in a later
    /// call.
    pub const POSTING: RoutineSet = 0b1111 << 6;
    pub const STARTING: RoutineSet = 0b11 << 8;

    pub fn named(name: &str) -> Option<Self> {
        (2..CALLS.len() as u8).map(Self).find(|routine| routine.name() == name)
    }

    pub fn all_of(set: RoutineSet) -> impl Iterator<Item = Self> {
        (0..CALLS.len() as u8).map(Self).filter(move |routine| set & routine.bit() != 0)
    }

    pub fn name(self) -> &'static str {
        CALLS[usize::from(self.0)].0
    }

    #[inline(always)]
    pub fn bit(self) -> RoutineSet {
        1 << self.0
    }

    pub fn most_messages(self, direction: Direction) -> u64 {
        let (_, sends, receives) = CALLS[usize::from(self.0)];
        [sends, receives][direction as usize]
    }

    /// Whether the call's message has arrived when the call ends.
    pub fn completes_receive(self) -> bool {
        (2..6).contains(&self.0)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct UnrecordedCall {
    pub routine: MessageRoutine,
    pub state: StateRef,
    /// The call that posted the receive: this call itself, or the probe that matched its message.
    pub posted_in: StateRef,
    pub end: f64,
}

/// The calls of one process that logged no message.
#[derive(Debug, Clone, Default)]
pub struct CallsWithoutRecords {
    pub calls: Vec<UnrecordedCall>,
    /// For each routine, how many such calls a stream has dropped from `calls`.
    forgotten: [u64; CALLS.len()],
    /// The routines among `calls`.
    pub without_record: RoutineSet,
    /// The routines that are known to log their messages.
    pub with_record: RoutineSet,
    /// The last matched probe, until a receive takes it.
    probe: Option<StateRef>,
}

impl CallsWithoutRecords {
    #[inline(always)]
    pub fn note(&mut self, routine: MessageRoutine, has_logged: bool, state: StateRef, end: f64) {
        if has_logged {
            self.with_record |= routine.bit();
        } else if self.with_record & routine.bit() == 0 {
            self.add(routine, state, end);
        }
    }

    /// The routines whose messages are missing, as far as this process alone can tell.
    pub fn lacking(&self) -> RoutineSet {
        self.without_record & (!self.with_record | MessageRoutine::PENDING.bit())
    }

    /// Only counts the others. That is enough to tell which channels are in doubt.
    pub fn keep_one_call_of_each_routine(&mut self) {
        let mut seen = 0;
        self.calls.retain(|call| {
            let is_first = seen & call.routine.bit() == 0;
            seen |= call.routine.bit();
            self.forgotten[usize::from(call.routine.0)] += u64::from(!is_first);
            is_first
        });
    }

    /// How many messages the forgotten calls of these routines can have carried.
    pub fn most_forgotten_messages(&self, routines: RoutineSet, direction: Direction) -> u64 {
        let of = |routine: MessageRoutine| {
            self.forgotten[usize::from(routine.0)].saturating_mul(routine.most_messages(direction))
        };
        MessageRoutine::all_of(routines).map(of).fold(0, u64::saturating_add)
    }

    pub fn note_probe(&mut self, state: StateRef) {
        self.probe = Some(state);
    }

    #[cold]
    pub fn add(&mut self, routine: MessageRoutine, state: StateRef, end: f64) {
        let mut posted_in = state;
        if routine == MessageRoutine::MATCHED_RECEIVE {
            let probe = self.probe.take().filter(|probe| probe.lane == state.lane);
            let earlier = self.calls.last_mut().filter(|call| call.routine == routine);
            // After several probes in a row it is unknown which receive belongs to which.
            if let (None, Some(earlier)) = (probe, earlier) {
                earlier.posted_in = StateRef::NONE;
            }
            posted_in = probe.unwrap_or(StateRef::NONE);
        }
        self.without_record |= routine.bit();
        self.calls.push(UnrecordedCall { routine, state, posted_in, end });
    }
}
