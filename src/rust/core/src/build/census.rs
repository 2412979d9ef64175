//! Lets a selective read shed each rank's messages before the other ranks are read. An end can go
//! only if its partner is unwanted too, so a first pass counts the ends of each channel.

use super::process::End;
use super::{Process, Selection};
use crate::base::table::NA_INT;
use rustc_hash::FxHashMap;

/// Sender, receiver, tag and communicator.
type Channel = (i32, i32, i32, (i32, i32));

/// Positions among a channel's sends, or among its receives.
#[derive(Debug, Default, Clone, Copy)]
struct Tally {
    count: usize,
    /// All before this one are before the window.
    first_timely: usize,
    /// All from this one on are after the window.
    first_late: usize,
}

impl Tally {
    fn note(&mut self, time: f64, selection: &Selection) {
        self.first_timely += usize::from(self.first_timely == self.count && time < selection.from);
        self.count += 1;
        if time <= selection.to {
            self.first_late = self.count;
        }
    }
}

#[derive(Default)]
pub struct Census {
    sends: FxHashMap<Channel, Tally>,
    receives: FxHashMap<Channel, Tally>,
}

fn channel_of_send(rank: i32, end: &End) -> Channel {
    (rank, end.envelope.peer, end.envelope.tag, end.envelope.communicator)
}

fn channel_of_receive(rank: i32, end: &End) -> Channel {
    (end.envelope.peer, rank, end.envelope.tag, end.envelope.communicator)
}

impl Census {
    /// That of one process, which has all its records.
    pub fn of(process: &Process) -> Self {
        let tally = |ends: &[End], channel: fn(i32, &End) -> Channel| {
            let mut tallies: FxHashMap<Channel, Tally> = FxHashMap::default();
            for end in ends.iter().filter(|end| end.happened()) {
                let tally = tallies.entry(channel(process.rank, end)).or_default();
                tally.note(end.time, process.setup.selection);
            }
            tallies
        };
        Self {
            sends: tally(&process.sends, channel_of_send),
            receives: tally(&process.receives, channel_of_receive),
        }
    }

    /// Joins those of different processes.
    pub fn join(parts: Vec<Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.sends.extend(part.sends);
            all.receives.extend(part.receives);
        }
        all
    }

    /// Drops what the selection cannot need from a process that has all its records. Both ends of
    /// a message go or stay, so the rest still find their partners.
    pub fn drop_unwanted(&self, process: &mut Process) {
        let (rank, selection) = (process.rank, process.setup.selection);
        let thin = |ends: &mut Vec<End>, channel: fn(i32, &End) -> Channel| {
            let mut seen: FxHashMap<Channel, usize> = FxHashMap::default();
            let mut is_wanted = |end: &End| {
                let channel = channel(rank, end);
                let count = seen.entry(channel).or_default();
                *count += 1;
                self.wants(channel, *count - 1, selection)
            };
            ends.retain(|end| end.happened() && is_wanted(end));
            ends.shrink_to_fit();
        };
        thin(&mut process.sends, channel_of_send);
        thin(&mut process.receives, channel_of_receive);
        process.forget_dropped();
        process.collectives.shrink_to_fit();
    }

    /// Unmatched ends are always wanted, since they are reported for the whole file.
    fn wants(&self, channel: Channel, position: usize, selection: &Selection) -> bool {
        let Some((sends, receives)) = self.sends.get(&channel).zip(self.receives.get(&channel))
        else {
            return true;
        };
        let (from, to, ..) = channel;
        let is_matched =
            from != NA_INT && to != NA_INT && position < sends.count.min(receives.count);
        let timely = sends.first_timely.min(receives.first_timely)
            ..sends.first_late.max(receives.first_late);
        !is_matched || (timely.contains(&position) && selection.has_either(from, to))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::table::NA;
    use crate::base::Control;
    use crate::build::{Envelope, Kinds, Setup};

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
        let census = Census::join(processes.iter().map(Census::of).collect());
        processes.iter_mut().for_each(|process| census.drop_unwanted(process));
        processes.map(|own| own.sends.iter().chain(&own.receives).map(|end| end.time).collect())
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
