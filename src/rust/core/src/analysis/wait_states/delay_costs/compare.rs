//! Compares the two threads of a wait over its interval, to find what the late one did more of.

use super::spent::Spent;
use super::sync_points::{Intervals, SyncPoint};
use super::{Blame, Delay};
use crate::analysis::index::places::{PlaceId, Places};
use crate::analysis::index::trace::{ThreadId, Trace};
use crate::analysis::wait_states::waits::Wait;
use crate::base::statistics::Tally;

/// Delays and inner waits that add up to less than this share of a wait do not explain all of it.
/// The rest goes to the place `(unexplained)`.
const LEAST_EXPLAINED: f64 = 0.5;

#[derive(Clone, Copy)]
enum Side {
    Waiting,
    Late,
}

pub struct Comparer<'a> {
    trace: &'a Trace<'a>,
    places: Places<'a>,
    spent: &'a [Spent<'a>],
    /// The late thread's time in each place, less the waiting thread's.
    difference: Tally<PlaceId>,
    /// The segment at which the last search ended, for each side.
    hints: [usize; 2],
    /// The delays of all waits so far.
    pub delays: Vec<Delay>,
}

impl<'a> Comparer<'a> {
    pub fn new(trace: &'a Trace, places: Places<'a>, spent: &'a [Spent<'a>]) -> Self {
        let difference = Tally::new(places.len());
        Self { trace, places, spent, difference, hints: [0; 2], delays: Vec::new() }
    }

    /// `inner_time` is the sum of the wait's inner waits. The caller fills in their positions.
    pub fn blame(&mut self, wait: &Wait, intervals: &Intervals, inner_time: f64) -> Blame {
        let (trace, first) = (self.trace, self.delays.len() as u32);
        let waiter = trace.thread_of(wait.state);
        let (thread, mut whole) = (wait.late_thread(trace).unwrap_or(waiter), inner_time);
        if let Some(awaited) = wait.awaited {
            let arrival = trace.states.start[awaited].max(wait.end);
            self.add(Side::Late, thread, intervals.late_from, arrival);
            self.add(Side::Waiting, waiter, intervals.waiter_from, wait.start);
            let kept = self.net_share_of_bursts();
            self.difference.drain(|place, time| {
                let time = (if self.places.is_burst(place) { time * kept } else { time }) as f32;
                if time > 0.0 {
                    self.delays.push(Delay { place, time });
                    whole += f64::from(time);
                }
            });
        }
        if whole < LEAST_EXPLAINED * wait.time {
            let time = ((wait.time - whole) as f32).max(f32::MIN_POSITIVE);
            self.delays.push(Delay { place: self.places.unexplained(), time });
            whole += f64::from(time);
        }
        Blame { thread, inner: 0..0, delays: first..self.delays.len() as u32, whole }
    }

    /// The share of the late thread's longer bursts that is left once its shorter bursts are taken
    /// off. Ranks may do the same work between different calls, so bursts offset each other.
    fn net_share_of_bursts(&self) -> f64 {
        let bursts = self.difference.iter().filter(|(place, _)| self.places.is_burst(*place));
        let (longer, net) = bursts
            .fold((0.0, 0.0), |(longer, net), (_, time)| (longer + time.max(0.0), net + time));
        if net > 0.0 {
            net / longer
        } else {
            0.0
        }
    }

    /// Adds one thread's time from a synchronisation point until an instant.
    fn add(&mut self, side: Side, thread: ThreadId, from: SyncPoint, until: f64) {
        let sign = match side {
            Side::Waiting => -1.0,
            Side::Late => 1.0,
        };
        let (spent, mut first) = (&self.spent[thread], 0);
        let last = spent.timeline.count_before(until, self.hints[side as usize]);
        if let Some(state) = from.state {
            first = spent.timeline.count_before(self.trace.exit(state), last);
            let place = self.places.tree.of_state[state].into();
            self.difference.add(place, sign * f64::from(from.tail));
        }
        spent.add(first..last, sign, &mut self.difference);
        self.hints[side as usize] = last;
    }
}
