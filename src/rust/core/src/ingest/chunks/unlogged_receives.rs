//! Lets go of the messages whose receives the tracer does not log, as EZTrace does not for
//! `MPI_Irecv`. Held until their partners come, they would be held to the end.
//!
//! A send is released, unmatched, if its receiver has receives without records, has gone on past
//! the send, and has logged no receive on that channel. That is a guess. If such a receive comes
//! after all, the [`Plan`] holds that channel's sends in a second pass.

use super::Plan;
use crate::ingest::builder::ends::{Channel, End};
use crate::ingest::matching::unrecorded_calls::{Direction, MessageRoutine};
use crate::ingest::Process;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

const WORDS: usize = 16;

/// A set of channels in a fixed space, as a bit for each hash. So it may seem to have a channel
/// that was never put in, and then that channel's sends are held without need.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ChannelSet([u64; WORDS]);

impl ChannelSet {
    pub const ALL: Self = Self([u64::MAX; WORDS]);

    fn word_and_bit(channel: Channel) -> (usize, u64) {
        let hash = FxBuildHasher.hash_one(channel);
        ((hash / 64) as usize % WORDS, 1 << (hash % 64))
    }

    pub fn insert(&mut self, channel: Channel) {
        let (word, bit) = Self::word_and_bit(channel);
        self.0[word] |= bit;
    }

    pub fn may_have(&self, channel: Channel) -> bool {
        let (word, bit) = Self::word_and_bit(channel);
        self.0[word] & bit != 0
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn has_several(&self) -> bool {
        self.0.iter().map(|word| word.count_ones()).sum::<u32>() > 1
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(own, other)| own & other != 0)
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }
}

/// What a process remembers of the channels that lead to it.
#[derive(Debug, Clone, Default)]
pub struct Incoming {
    pub(super) with_receives: ChannelSet,
    pub(super) with_released_sends: ChannelSet,
}

pub fn note_receives(process: &mut Process) {
    for receive in process.receives.iter().filter(|receive| receive.happened()) {
        process.carry.incoming.with_receives.insert(receive.channel_of_receive(process.rank));
    }
}

/// Whether a send that has found no receive is taken to have none.
pub fn is_released(send: &End, channel: Channel, receiver: &Process, plan: &Plan) -> bool {
    let is_held = |channels: &ChannelSet| channels.may_have(channel);
    send.time < receiver.carry.cut
        && !is_held(&receiver.carry.incoming.with_receives)
        && !plan.held_incoming.get(&receiver.rank).is_some_and(is_held)
        && MessageRoutine::all_of(receiver.unrecorded.lacking())
            .any(|routine| routine.most_messages(Direction::Receive) > 0)
}

pub fn note_release(channel: Channel, receiver: &mut Process) {
    receiver.carry.incoming.with_released_sends.insert(channel);
    receiver.released_sends += 1;
}
