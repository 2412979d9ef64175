//! Pairs the ends of one channel from which records may be missing.
//!
//! The side with fewer ends is fitted into the other, in order (`embedding`). A send and a receive
//! can be a pair only if their sizes fit and the receive does not end before the send. Ends of the
//! longer side can be skipped only where the shorter side made calls without records.

use super::clock_lead::ClockLead;
use super::embedding::Conditions;
use super::Omissions;
use crate::ingest::builder::ends::End;
use crate::ingest::builder::process::StateRef;
use crate::ingest::matching::unrecorded_calls::{Direction, UnrecordedCall};
use crate::ingest::Process;
use std::ops::Range;

/// The sender or the receiver of a channel, with the indexes of its ends on that channel.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub process: &'a Process<'a>,
    pub ends: &'a [u32],
    pub omissions: &'a Omissions,
}

pub struct AmbiguousChannel<'a> {
    pub sender: Side<'a>,
    pub receiver: Side<'a>,
}

/// The ends that certainly belong together. Each is a position among the channel's sends or
/// receives.
#[derive(Default)]
pub struct Pairing {
    /// Each send with its receive.
    pub pairs: Vec<(usize, usize)>,
    /// The sends that a call without a record must have received.
    pub inferred: Vec<InferredReceive>,
}

/// A send that was received by a call without a record.
pub struct InferredReceive {
    pub send: usize,
    pub call: UnrecordedCall,
    /// The logged receive that comes after the call.
    pub next_receive: usize,
}

#[derive(Clone, Copy)]
enum Sizes {
    Equal,
    /// A receive may be larger than its send, since some tracers log the size of its buffer.
    Within,
}

/// What is assumed about the ends that have no partner.
#[derive(Clone, Copy, PartialEq)]
enum Surplus {
    /// The partner of each is a call without a record.
    AllUnrecorded,
    /// The same, but the last ones may have no partner at all, as in a run that was cut short.
    OpenEnded,
    /// The tracer skipped whole calls, so a partner can be missing anywhere.
    Unexplained,
}

impl Sizes {
    fn fit(self, send: &End, receive: &End) -> bool {
        let (sent, received) = (send.envelope.bytes, receive.envelope.bytes);
        !(sent > received || (matches!(self, Self::Equal) && sent < received))
    }
}

pub fn is_too_large(send: &End, receive: &End) -> bool {
    !Sizes::Within.fit(send, receive)
}

impl AmbiguousChannel<'_> {
    fn send(&self, position: usize) -> &End {
        &self.sender.process.sends[self.sender.ends[position] as usize]
    }

    fn receive(&self, position: usize) -> &End {
        &self.receiver.process.receives[self.receiver.ends[position] as usize]
    }

    fn lacks_sends(&self) -> bool {
        self.sender.ends.len() < self.receiver.ends.len()
    }

    /// The side that logged fewer ends, and the other side.
    fn short_and_long(&self) -> (Side<'_>, Side<'_>) {
        match self.lacks_sends() {
            true => (self.sender, self.receiver),
            false => (self.receiver, self.sender),
        }
    }

    /// Whether there is no reason against pairing the ends in order.
    pub fn pairs_in_order(&self) -> bool {
        let (short, long) = self.short_and_long();
        let (pairs, has_omissions) = (short.ends.len(), |side: Side| !side.omissions.is_empty());
        match pairs == long.ends.len() {
            true => !(has_omissions(short) && has_omissions(long)),
            false => {
                !has_omissions(short)
                    && !(0..pairs).any(|i| is_too_large(self.send(i), self.receive(i)))
            }
        }
    }

    /// Finds the certain pairs. `None` means that the ends are to be paired in order.
    pub fn certain_pairs(&self) -> Option<Pairing> {
        use {Sizes::*, Surplus::*};
        (!self.pairs_in_order()).then_some(())?;
        let (short, long) = self.short_and_long();
        let lead = ClockLead::of(self.sender.process, self.receiver.process);
        let latest: Vec<f64> =
            (0..self.receiver.ends.len()).map(|i| lead.latest(self.receive(i).time)).collect();
        let between = self.unrecorded_between();
        let pair =
            |item, position| if self.lacks_sends() { (item, position) } else { (position, item) };
        let solve = |(sizes, surplus): (Sizes, Surplus)| {
            (surplus != AllUnrecorded || short.omissions.cover_surplus).then_some(())?;
            let fits = |item, position| {
                let (send, receive) = pair(item, position);
                sizes.fit(self.send(send), self.receive(receive))
                    && self.send(send).time <= latest[receive]
            };
            let most_skipped = |interval: usize| match (&between, surplus) {
                (None, _) | (_, Unexplained) => u64::MAX,
                (_, OpenEnded) if interval == short.ends.len() => u64::MAX,
                (Some(between), _) => short.omissions.most_messages(between[interval].clone()),
            };
            let (short, long) = (short.ends.len(), long.ends.len());
            Some((
                Conditions { short, long, fits: &fits, most_skipped: &most_skipped }
                    .certain_positions()?,
                surplus,
            ))
        };
        // The assumptions go from the strictest to the loosest. The first that has a solution is
        // used.
        let assumptions = [
            (Equal, AllUnrecorded),
            (Equal, OpenEnded),
            (Within, AllUnrecorded),
            (Within, OpenEnded),
            (Equal, Unexplained),
        ];
        let Some((positions, surplus)) = assumptions.into_iter().find_map(solve) else {
            // Nothing fits. That need not mean lost records: a program that logs its messages by
            // hand can store anything as a size.
            let is_harmless = short.omissions.is_empty() || self.is_only_reordered(&latest);
            return (!is_harmless).then(Pairing::default);
        };
        let certain = positions
            .iter()
            .enumerate()
            .filter_map(|(item, &position)| Some(pair(item, position?)));
        let mut pairing = Pairing { pairs: certain.collect(), inferred: Vec::new() };
        if let Some(between) = between.filter(|_| !self.lacks_sends() && surplus != Unexplained) {
            let has_tail = surplus == AllUnrecorded && short.omissions.equal_surplus;
            pairing.inferred =
                self.infer(&positions, &between[..positions.len() + usize::from(has_tail)]);
            pairing.inferred.retain(|InferredReceive { send, call, .. }| {
                self.send(*send).time <= lead.latest(call.end)
            });
        }
        Some(pairing)
    }

    /// Whether the two sides have the same sizes in another order. That happens if a tracer logs
    /// receives as they complete, not as they are posted.
    fn is_only_reordered(&self, latest: &[f64]) -> bool {
        fn sorted<'e>(ends: impl Iterator<Item = &'e End>) -> Vec<u64> {
            let mut sizes: Vec<u64> = ends.map(|end| end.envelope.bytes.to_bits()).collect();
            sizes.sort_unstable();
            sizes
        }
        let sends = || (0..self.sender.ends.len()).map(|i| self.send(i));
        sorted(sends()) == sorted((0..latest.len()).map(|i| self.receive(i)))
            && sends().zip(latest).all(|(send, &latest)| send.time <= latest)
    }

    /// The short side's calls without records that lie before each of its ends, and after the last.
    /// `None` if they have no order, as on several threads.
    fn unrecorded_between(&self) -> Option<Vec<Range<usize>>> {
        let (side, _) = self.short_and_long();
        let calls = &side.omissions.calls;
        let lane = side.omissions.only_lane?;
        let (mut intervals, mut from) = (Vec::with_capacity(side.ends.len() + 1), 0);
        for position in 0..side.ends.len() {
            let end = if self.lacks_sends() { self.send(position) } else { self.receive(position) };
            let state = [end.begun_in, end.completed_in].into_iter().find(StateRef::exists)?;
            (state.lane == lane).then_some(())?;
            let to = from + calls[from..].partition_point(|call| call.state.serial <= state.serial);
            intervals.push(from..to);
            from = to;
        }
        intervals.push(from..calls.len());
        Some(intervals)
    }

    /// Finds the sends that calls without records received. That is certain where as many sends are
    /// skipped between two pairs as the receiver made such calls.
    fn infer(&self, positions: &[Option<usize>], between: &[Range<usize>]) -> Vec<InferredReceive> {
        let omissions = self.receiver.omissions;
        let left_out = |interval: usize| {
            let first =
                interval.checked_sub(1).map_or(Some(0), |before| Some(positions[before]? + 1))?;
            Some(first..positions.get(interval).copied().unwrap_or(Some(self.sender.ends.len()))?)
        };
        let mut inferred = Vec::new();
        for (interval, calls) in between.iter().enumerate() {
            let fills = |sends: &Range<usize>| {
                sends.len() == calls.len()
                    && omissions.most_messages(calls.clone()) == calls.len() as u64
            };
            let sends = left_out(interval).filter(fills).unwrap_or_default();
            let taken = sends.zip(&omissions.calls[calls.clone()]);
            let completed = taken.filter(|(_, call)| call.routine.completes_receive());
            inferred.extend(completed.map(|(send, &call)| InferredReceive {
                send,
                call,
                next_receive: interval,
            }));
        }
        inferred
    }
}

impl Side<'_> {
    /// Marks this side's ends on the channel as unpaired, except those at the `paired` positions.
    pub fn mark(
        &self,
        unpaired: &mut Vec<bool>,
        direction: Direction,
        paired: impl Iterator<Item = usize>,
    ) {
        let ends = [&self.process.sends, &self.process.receives][direction as usize];
        unpaired.resize(ends.len(), false);
        self.ends.iter().for_each(|&end| unpaired[end as usize] = true);
        paired.for_each(|position| unpaired[self.ends[position] as usize] = false);
    }
}
