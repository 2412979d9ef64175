//! Some of a trace, for those who go through it without holding it all.

use crate::model::run::Model;
use crate::model::schema::{index, Rows};
use crate::model::timeline::lanes_of;

/// A small trace of its own, whose links are rows of this chunk.
///
/// Each state and message is owned by exactly one chunk, in which it is finished and all that it
/// depends on is present: its ancestors, the calls at both ends of its messages and the other
/// members of its collective. The rows that are not owned are that context. They may still be open.
/// A row of another table goes with its state; events and readings are in one chunk each.
/// Its spans end where it was cut, and it has all pauses so far.
pub struct Chunk<'a> {
    pub model: Model<'a>,
    /// The size of the world.
    pub processes: Option<i32>,
    /// Each state's number on its thread, from 0, which is the same in every chunk.
    pub serials: Vec<u32>,
    pub owns_state: Vec<bool>,
    pub owns_message: Vec<bool>,
}

impl<'a> Chunk<'a> {
    pub fn whole(model: Model<'a>) -> Self {
        let lanes = lanes_of(&model.states);
        Self {
            processes: None,
            serials: lanes.iter().flat_map(|lane| 0..lane.rows.len() as u32).collect(),
            owns_state: vec![true; model.states.len()],
            owns_message: vec![true; model.messages.len()],
            model,
        }
    }

    /// Names a state among those of its rank: its thread times 2^32, plus its number on the thread.
    pub fn state_id(&self, state: impl Into<Option<usize>>) -> i64 {
        state.into().map_or(NO_ID, |state| {
            let thread = self.model.states.thread[state].max(0);
            (i64::from(thread) << 32) | i64::from(self.serials[state])
        })
    }

    pub fn linked_message(&self, row: usize) -> LinkedMessage {
        let messages = &self.model.messages;
        let call = |links: &[i32]| self.state_id(index(links[row]));
        LinkedMessage {
            sender: messages.from[row],
            receiver: messages.to[row],
            tag: messages.tag[row],
            communicator: messages.communicator[row],
            bytes: messages.bytes[row],
            sent: messages.sent[row],
            received: messages.received[row],
            sent_in: call(&messages.sent_in),
            completed_in: call(&messages.completed_in),
            posted_in: call(&messages.posted_in),
            received_in: call(&messages.received_in),
        }
    }
}

/// The ID of nothing.
pub const NO_ID: i64 = -1;

/// A message that names its calls by [`Chunk::state_id`], and so can leave its chunk.
#[derive(Debug, Clone, Copy)]
pub struct LinkedMessage {
    pub sender: i32,
    pub receiver: i32,
    pub tag: i32,
    pub communicator: i32,
    pub bytes: f64,
    pub sent: f64,
    pub received: f64,
    pub sent_in: i64,
    pub completed_in: i64,
    pub posted_in: i64,
    pub received_in: i64,
}

impl Model<'_> {
    /// What a trace's model has beside the tables that grow with its length.
    pub fn without_long_tables(&self) -> Self {
        Self {
            routines: self.routines.clone(),
            notes: self.notes.clone(),
            traits: self.traits.clone(),
            communicators: self.communicators.clone(),
            devices: self.devices.clone(),
            core_speeds: self.core_speeds.clone(),
            standstills: self.standstills.clone(),
            clocks: self.clocks.clone(),
            spans: self.spans.clone(),
            sites: self.sites.clone(),
            ..Self::default()
        }
    }
}

/// Which other states must be in a state's chunk, beyond its messages and collectives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChunkContext {
    Own,
    /// The polls in a row with it.
    Poll,
    /// The receive that follows.
    Probe,
    PollingProbe,
    /// If it has no record of its operation, all the run's calls that have none either.
    Collective,
    /// All within it, on all threads of its rank.
    Team,
}

impl ChunkContext {
    /// A probe is looked for among this many states before a receive.
    pub const STATES_AFTER_PROBE: usize = 16;

    pub fn probes(self) -> bool {
        matches!(self, Self::Probe | Self::PollingProbe)
    }

    pub fn polls(self) -> bool {
        matches!(self, Self::Poll | Self::PollingProbe)
    }
}
