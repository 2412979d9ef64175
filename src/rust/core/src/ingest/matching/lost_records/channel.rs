//! Which ends of one doubtful channel belong together.

use super::clock_lead::ClockLead;
use super::embedding::Conditions;
use super::Omissions;
use crate::ingest::builder::ends::End;
use crate::ingest::builder::process::StateRef;
use crate::ingest::matching::silent_calls::{Direction, Silent};
use crate::ingest::Process;
use std::ops::Range;

/// A process, and the positions of its ends on the channel.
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

/// Positions are among the channel's ends.
#[derive(Default)]
pub struct Verdict {
    /// Sends and their receives.
    pub pairs: Vec<(usize, usize)>,
    /// A send, the silent call that received it, and the receive that comes next.
    pub inferred: Vec<(usize, Silent, usize)>,
}

#[derive(Clone, Copy)]
enum Sizes {
    Equal,
    /// Some recorders log the size of the receive's buffer.
    Within,
}

/// What is assumed about the ends that have no partner.
#[derive(Clone, Copy, PartialEq)]
enum Surplus {
    /// Each belongs to a silent call.
    AllSilent,
    /// The last ones may have no partner at all.
    OpenEnded,
    /// The recorder skipped calls without a trace.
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

    /// The party that logged fewer ends, and the other.
    fn short_and_long(&self) -> (Party<'_>, Party<'_>) {
        match self.lacks_sends() {
            true => (self.sender, self.receiver),
            false => (self.receiver, self.sender),
        }
    }

    /// Whether nothing speaks against pairing in order.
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

    /// `None` leaves the ends to be paired in order.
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
        // From the most to the least telling. The first that has a solution is believed.
        let assumptions = [
            (Equal, AllSilent),
            (Equal, OpenEnded),
            (Within, AllSilent),
            (Within, OpenEnded),
            (Equal, Unexplained),
        ];
        let Some((places, surplus)) = assumptions.into_iter().find_map(solve) else {
            // Programs that log by hand store what they like as a size.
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

    /// Receives that are logged as they complete need not be in the order of their sends.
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

    /// The short party's silent calls before each of its ends, and after the last. `None` if they
    /// have no order, as on several threads.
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

    /// Where as many sends are left out as there are silent calls, those calls received them.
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
    /// Marks its ends on the channel as lone, but for those at the `paired` positions.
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
