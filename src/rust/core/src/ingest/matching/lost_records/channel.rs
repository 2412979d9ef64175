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
use crate::ingest::matching::silent_calls::{Direction, Silent};
use crate::ingest::Process;
use std::ops::Range;

/// The sender or the receiver of a channel, with the indexes of its ends on that channel.
#[derive(Clone, Copy)]
pub struct Party<'a> {
    pub process: &'a Process<'a>,
    pub ends: &'a [u32],
    pub omissions: &'a Omissions,
}

pub struct Doubtful<'a> {
    pub sender: Party<'a>,
    pub receiver: Party<'a>,
}

/// The ends that certainly belong together. Each is a position among the channel's sends or
/// receives.
#[derive(Default)]
pub struct Verdict {
    /// Each send with its receive.
    pub pairs: Vec<(usize, usize)>,
    /// The sends that a call without a record must have received.
    pub inferred: Vec<(usize, Silent, usize)>,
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
    AllSilent,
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

impl Doubtful<'_> {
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
    fn short_and_long(&self) -> (Party<'_>, Party<'_>) {
        match self.lacks_sends() {
            true => (self.sender, self.receiver),
            false => (self.receiver, self.sender),
        }
    }

    /// Whether there is no reason against pairing the ends in order.
    pub fn is_plain(&self) -> bool {
        let (short, long) = self.short_and_long();
        let (pairs, is_silent) = (short.ends.len(), |party: Party| !party.omissions.is_empty());
        match pairs == long.ends.len() {
            true => !(is_silent(short) && is_silent(long)),
            false => {
                !is_silent(short)
                    && !(0..pairs).any(|i| is_too_large(self.send(i), self.receive(i)))
            }
        }
    }

    /// Finds the certain pairs. `None` means that the ends are to be paired in order.
    pub fn judge(&self) -> Option<Verdict> {
        use {Sizes::*, Surplus::*};
        (!self.is_plain()).then_some(())?;
        let (short, long) = self.short_and_long();
        let lead = ClockLead::of(self.sender.process, self.receiver.process);
        let latest: Vec<f64> =
            (0..self.receiver.ends.len()).map(|i| lead.latest(self.receive(i).time)).collect();
        let between = self.silent_between();
        let pair = |item, place| if self.lacks_sends() { (item, place) } else { (place, item) };
        let solve = |(sizes, surplus): (Sizes, Surplus)| {
            (surplus != AllSilent || short.omissions.cover_surplus).then_some(())?;
            let fits = |item, place| {
                let (send, receive) = pair(item, place);
                sizes.fit(self.send(send), self.receive(receive))
                    && self.send(send).time <= latest[receive]
            };
            let room = |gap: usize| match (&between, surplus) {
                (None, _) | (_, Unexplained) => u64::MAX,
                (_, OpenEnded) if gap == short.ends.len() => u64::MAX,
                (Some(between), _) => short.omissions.most_messages(between[gap].clone()),
            };
            let (short, long) = (short.ends.len(), long.ends.len());
            Some((Conditions { short, long, fits: &fits, room: &room }.certain_places()?, surplus))
        };
        // The assumptions go from the strictest to the loosest. The first that has a solution is
        // used.
        let assumptions = [
            (Equal, AllSilent),
            (Equal, OpenEnded),
            (Within, AllSilent),
            (Within, OpenEnded),
            (Equal, Unexplained),
        ];
        let Some((places, surplus)) = assumptions.into_iter().find_map(solve) else {
            // Nothing fits. That need not mean lost records: a program that logs its messages by
            // hand can store anything as a size.
            let is_harmless = short.omissions.is_empty() || self.is_only_reordered(&latest);
            return (!is_harmless).then(Verdict::default);
        };
        let certain =
            places.iter().enumerate().filter_map(|(item, &place)| Some(pair(item, place?)));
        let mut verdict = Verdict { pairs: certain.collect(), inferred: Vec::new() };
        if let Some(between) = between.filter(|_| !self.lacks_sends() && surplus != Unexplained) {
            let has_tail = surplus == AllSilent && short.omissions.equal_surplus;
            verdict.inferred =
                self.infer(&places, &between[..places.len() + usize::from(has_tail)]);
            verdict
                .inferred
                .retain(|(send, call, _)| self.send(*send).time <= lead.latest(call.end));
        }
        Some(verdict)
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
    fn silent_between(&self) -> Option<Vec<Range<usize>>> {
        let (party, _) = self.short_and_long();
        let calls = &party.omissions.calls;
        let lane = party.omissions.only_lane?;
        let (mut gaps, mut from) = (Vec::with_capacity(party.ends.len() + 1), 0);
        for position in 0..party.ends.len() {
            let end = if self.lacks_sends() { self.send(position) } else { self.receive(position) };
            let state = [end.begun_in, end.completed_in].into_iter().find(StateRef::exists)?;
            (state.lane == lane).then_some(())?;
            let to = from + calls[from..].partition_point(|call| call.state.serial <= state.serial);
            gaps.push(from..to);
            from = to;
        }
        gaps.push(from..calls.len());
        Some(gaps)
    }

    /// Finds the sends that calls without records received. That is certain where as many sends are
    /// skipped between two pairs as the receiver made such calls.
    fn infer(
        &self,
        places: &[Option<usize>],
        between: &[Range<usize>],
    ) -> Vec<(usize, Silent, usize)> {
        let omissions = self.receiver.omissions;
        let left_out = |gap: usize| {
            let first = gap.checked_sub(1).map_or(Some(0), |before| Some(places[before]? + 1))?;
            Some(first..places.get(gap).copied().unwrap_or(Some(self.sender.ends.len()))?)
        };
        let mut inferred = Vec::new();
        for (gap, calls) in between.iter().enumerate() {
            let fills = |sends: &Range<usize>| {
                sends.len() == calls.len()
                    && omissions.most_messages(calls.clone()) == calls.len() as u64
            };
            let sends = left_out(gap).filter(fills).unwrap_or_default();
            let taken = sends.zip(&omissions.calls[calls.clone()]);
            let completed = taken.filter(|(_, call)| call.carrier.completes_receive());
            inferred.extend(completed.map(|(send, &call)| (send, call, gap)));
        }
        inferred
    }
}

impl Party<'_> {
    /// Marks this side's ends on the channel as unpaired, except those at the `paired` positions.
    pub fn mark(
        &self,
        lone: &mut Vec<bool>,
        direction: Direction,
        paired: impl Iterator<Item = usize>,
    ) {
        let ends = [&self.process.sends, &self.process.receives][direction as usize];
        lone.resize(ends.len(), false);
        self.ends.iter().for_each(|&end| lone[end as usize] = true);
        paired.for_each(|position| lone[self.ends[position] as usize] = false);
    }
}
