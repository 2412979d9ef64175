//! Counts the sends and receives of each channel.
//!
//! Unequal counts show where the tracer may have left out records. The counts also let a selective
//! read drop each rank's unwanted messages before the other ranks are read. An end can be dropped
//! only if its partner is dropped too, and the counts tell that: if a channel's first 40 sends and
//! first 38 receives lie before the window, both ranks drop their first 38.

use super::unrecorded_calls::{Direction, MessageRoutine, RoutineSet};
use crate::base::table::NA_INT;
use crate::ingest::builder::ends::{Channel, End};
use crate::ingest::{Process, Selection};
use rustc_hash::FxHashMap;

/// A summary of a channel's sends, or of its receives.
#[derive(Debug, Default, Clone, Copy)]
struct Tally {
    count: usize,
    /// The ends before this position all lie before the window.
    first_in_window: usize,
    /// The ends from this position on all lie after the window.
    first_late: usize,
    /// The size of every end, as bits, unless the sizes differ.
    bytes: Option<u64>,
}

impl Tally {
    fn note(&mut self, end: &End, selection: &Selection) {
        let (time, bytes) = (end.time, end.envelope.bytes.to_bits());
        self.bytes = (self.count == 0 || self.bytes == Some(bytes)).then_some(bytes);
        self.first_in_window +=
            usize::from(self.first_in_window == self.count && time < selection.from);
        self.count += 1;
        if time <= selection.to {
            self.first_late = self.count;
        }
    }
}

#[derive(Default)]
pub struct ChannelCounts {
    sends: FxHashMap<Channel, Tally>,
    receives: FxHashMap<Channel, Tally>,
    /// For each rank, the routines that it called without a record. `with_record` are those that
    /// log their messages on any rank.
    without_record: FxHashMap<i32, RoutineSet>,
    with_record: RoutineSet,
}

impl ChannelCounts {
    /// The counts of one process, which must have all its records.
    pub fn of(process: &Process) -> Self {
        let tally = |ends: &[End], channel: fn(&End, i32) -> Channel| {
            let mut tallies: FxHashMap<Channel, Tally> = FxHashMap::default();
            for end in ends.iter().filter(|end| end.happened()) {
                let tally = tallies.entry(channel(end, process.rank)).or_default();
                tally.note(end, process.setup.selection);
            }
            tallies
        };
        Self {
            sends: tally(&process.sends, End::channel_of_send),
            receives: tally(&process.receives, End::channel_of_receive),
            without_record: [(process.rank, process.unrecorded.without_record)]
                .into_iter()
                .collect(),
            with_record: process.unrecorded.with_record,
        }
    }

    /// Joins the counts of different processes.
    pub fn join(parts: Vec<Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.sends.extend(part.sends);
            all.receives.extend(part.receives);
            all.without_record.extend(part.without_record);
            all.with_record |= part.with_record;
        }
        all
    }

    fn may_omit(&self, rank: i32, direction: Direction) -> bool {
        let without_record = self.without_record.get(&rank).unwrap_or(&0)
            & (!self.with_record | MessageRoutine::PENDING.bit());
        without_record != 0
            && MessageRoutine::all_of(without_record).any(|call| call.most_messages(direction) > 0)
    }

    /// Whether pairing a channel's ends in order could be wrong.
    fn is_ambiguous(&self, channel: Channel, sends: &Tally, receives: &Tally) -> bool {
        let hides_sends = || self.may_omit(channel.sender, Direction::Send);
        let hides_receives = || self.may_omit(channel.receiver, Direction::Receive);
        let sizes_differ = sends.bytes.is_none() || sends.bytes != receives.bytes;
        match sends.count.cmp(&receives.count) {
            std::cmp::Ordering::Equal => hides_sends() && hides_receives(),
            std::cmp::Ordering::Less => sizes_differ || hides_sends(),
            std::cmp::Ordering::Greater => sizes_differ || hides_receives(),
        }
    }

    pub(crate) fn ambiguous_channels(&self) -> impl Iterator<Item = Channel> + '_ {
        let is_ambiguous = |(&channel, sends): (&Channel, &Tally)| {
            let receives = self.receives.get(&channel).copied().unwrap_or_default();
            self.is_ambiguous(channel, sends, &receives).then_some(channel)
        };
        self.sends.iter().filter_map(is_ambiguous)
    }

    /// For each rank, how many sends and how many receives it lacks, going by what its peers
    /// logged.
    pub(crate) fn surplus(&self) -> FxHashMap<i32, [u64; 2]> {
        let mut surplus: FxHashMap<i32, [u64; 2]> = FxHashMap::default();
        let beyond = |tally: &Tally, other: Option<&Tally>| {
            tally.count.saturating_sub(other.map_or(0, |other| other.count)) as u64
        };
        for (channel, receives) in &self.receives {
            surplus.entry(channel.sender).or_default()[0] +=
                beyond(receives, self.sends.get(channel));
        }
        for (channel, sends) in &self.sends {
            surplus.entry(channel.receiver).or_default()[1] +=
                beyond(sends, self.receives.get(channel));
        }
        surplus
    }

    /// Drops what the selection cannot need from a process that has all its records. Both ends of
    /// a message go or stay, so the rest still find their partners.
    pub fn drop_unwanted(&self, process: &mut Process) {
        let (rank, selection) = (process.rank, process.setup.selection);
        let thin = |ends: &mut Vec<End>, channel: fn(&End, i32) -> Channel| {
            let mut seen: FxHashMap<Channel, usize> = FxHashMap::default();
            let mut is_wanted = |end: &End| {
                let channel = channel(end, rank);
                let count = seen.entry(channel).or_default();
                *count += 1;
                self.wants(channel, *count - 1, selection)
            };
            ends.retain(|end| end.happened() && is_wanted(end));
            // The ends are copied. Shrunk in place, they would split a block of memory that the
            // next rank could use whole.
            *ends = ends.to_vec();
        };
        thin(&mut process.sends, End::channel_of_send);
        thin(&mut process.receives, End::channel_of_receive);
        process.forget_dropped();
        process.collectives = process.collectives.to_vec();
    }

    /// Whether the selection needs a channel's end at this position. Unmatched ends are always
    /// needed, since they are reported for the whole file. So are the ends of an ambiguous channel.
    fn wants(&self, channel: Channel, position: usize, selection: &Selection) -> bool {
        let Some((sends, receives)) = self.sends.get(&channel).zip(self.receives.get(&channel))
        else {
            return true;
        };
        let Channel { sender: from, receiver: to, .. } = channel;
        let is_matched =
            from != NA_INT && to != NA_INT && position < sends.count.min(receives.count);
        let in_window = sends.first_in_window.min(receives.first_in_window)
            ..sends.first_late.max(receives.first_late);
        !is_matched
            || (in_window.contains(&position) && selection.has_either(from, to))
            || self.is_ambiguous(channel, sends, receives)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::table::NA;
    use crate::base::Control;
    use crate::ingest::{Envelope, Kinds, Setup};

    /// The times that are left of rank 0's sends and of rank 1's receives.
    fn left(selection: Selection, sent: &[f64], received: &[f64]) -> [Vec<f64>; 2] {
        let (kinds, control) = (Kinds::default(), Control::default());
        let setup = Setup { kinds: &kinds, selection: &selection, control: &control };
        let mut processes = [(0, sent), (1, received)].map(|(rank, times)| {
            let mut process = Process::new(rank, setup);
            let lane = process.lane(0);
            let envelope = Envelope { peer: 1 - rank, ..Envelope::UNKNOWN };
            for &time in times {
                let at = process.here(lane, time);
                [Process::send, Process::receive][rank as usize](&mut process, at, envelope, None);
            }
            process
        });
        let channel_counts = ChannelCounts::join(processes.iter().map(ChannelCounts::of).collect());
        processes.iter_mut().for_each(|process| channel_counts.drop_unwanted(process));
        processes.map(|process| {
            process.sends.iter().chain(&process.receives).map(|end| end.time).collect()
        })
    }

    #[test]
    fn cancelled_sends_do_not_count_and_a_clock_may_step_back() {
        let (sent, received) = ([1.0, NA, 25.0, 2.0, 26.0], [3.0, 27.0, 4.0, 28.0]);
        assert_eq!(
            left(Selection::new(None, 10.0, 20.0), &sent, &received),
            [vec![25.0, 2.0], vec![27.0, 4.0]]
        );
    }

    #[test]
    fn only_messages_that_touch_the_window_and_unmatched_ones_stay() {
        let (sent, received) = ([1.0, 2.0, 3.0, 11.0, 21.0, 23.0], [1.5, 10.0, 30.0, 31.0, 32.0]);
        assert_eq!(
            left(Selection::new(None, 10.0, 20.0), &sent, &received),
            [vec![2.0, 3.0, 11.0, 23.0], vec![10.0, 30.0, 31.0]]
        );
        assert_eq!(
            left(Selection::new(Some(vec![2]), 10.0, 20.0), &sent, &received),
            [vec![23.0], vec![]]
        );
    }
}
