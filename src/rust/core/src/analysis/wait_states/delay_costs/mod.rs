//! Delay costs, after Scalasca: a wait is due to whatever the late thread did more of than the
//! waiting one since the two last met, and to the late thread's own waits in that time.

mod lineage;
mod points;
mod spent;

pub use lineage::Lineage;

use super::waits::{Wait, Waits};
use crate::analysis::breakdown::Account;
use crate::analysis::index::places::Places;
use crate::analysis::index::segments::Segments;
use crate::analysis::index::trace::{Trace, NONE};
use crate::base::statistics::Tally;
use crate::base::{Control, Result};
use points::{Intervals, Point};
use rustc_hash::FxHashMap;
use spent::Spent;
use std::ops::Range;

/// Delays that add up to less than this share of a wait do not explain the rest of it.
const LEAST_EXPLAINED: f64 = 0.5;
const BATCH: usize = 1 << 15;

/// What one wait is due to.
#[derive(Debug, Clone, Default)]
struct Blame {
    /// The late thread.
    thread: u32,
    /// The positions of its own waits, and of its delays.
    inner: Range<u32>,
    delays: Range<u32>,
    /// The sum of both.
    whole: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct DelayCost {
    pub place: u32,
    /// A position among the trace's threads.
    pub thread: usize,
    pub short_term: f64,
    pub long_term: f64,
}

impl DelayCost {
    pub fn time(&self) -> f64 {
        self.short_term + self.long_term
    }
}

pub struct DelayCosts {
    /// By wait.
    blames: Vec<Blame>,
    /// Places and the seconds by which they were longer.
    delays: Vec<(u32, f32)>,
    /// Each wait with its thread. A wait comes after those that it is due to.
    order: Vec<(u32, u32)>,
    threads: usize,
}

impl DelayCosts {
    pub fn of(
        trace: &Trace,
        places: Places,
        segments: &Segments,
        (waits, Lineage { intervals, order, inner }): (&Waits, Lineage),
        account: &Account,
        control: &Control,
    ) -> Result<Self> {
        let mut waited = Vec::with_capacity(waits.list.len() + 1);
        waited.push(0.0);
        waits.list.iter().for_each(|wait| waited.push(waited[waited.len() - 1] + wait.time));
        let spent: Vec<Spent> = segments
            .timelines
            .iter()
            .zip(&account.busy)
            .map(|(timeline, busy)| Spent::new(timeline, busy))
            .collect();

        let batches = (0..waits.list.len())
            .step_by(BATCH)
            .map(|first| first..waits.list.len().min(first + BATCH));
        let parts = control.map(batches.collect(), |batch| {
            let mut comparer = Comparer {
                trace,
                places,
                spent: &spent,
                tally: Tally::new(places.len()),
                hints: [0; 2],
                delays: Vec::new(),
            };
            let blame = |wait: usize| {
                let inner_time =
                    waited[inner[wait].end as usize] - waited[inner[wait].start as usize];
                Blame {
                    inner: inner[wait].clone(),
                    ..comparer.blame(&waits.list[wait], &intervals[wait], inner_time)
                }
            };
            Ok((batch.map(blame).collect::<Vec<_>>(), comparer.delays))
        })?;
        let blames = Vec::with_capacity(waits.list.len());
        let delays = Vec::with_capacity(parts.iter().map(|part| part.1.len()).sum());
        let mut causes = Self { blames, delays, order, threads: trace.threads.len() };
        for (blames, delays) in parts {
            let first = causes.delays.len() as u32;
            let moved = |blame: Blame| Blame {
                delays: blame.delays.start + first..blame.delays.end + first,
                ..blame
            };
            causes.blames.extend(blames.into_iter().map(moved));
            causes.delays.extend(delays);
        }
        Ok(causes)
    }

    fn delays_of(&self, blame: &Blame) -> &[(u32, f32)] {
        &self.delays[blame.delays.start as usize..blame.delays.end as usize]
    }

    /// Costliest first. `charge` is the part of each wait that is to be explained.
    pub fn costs(&self, waits: &Waits, charge: impl Fn(&Wait) -> f64) -> Vec<DelayCost> {
        // What each second of a wait is to blame for, as steps from one wait to the one before.
        let (mut steps, mut rates) = (vec![0.0; waits.list.len()], vec![0f64; self.threads]);
        let mut ends = vec![0.0; waits.list.len()];
        let mut costs: FxHashMap<(u32, u32), (f64, f64)> = FxHashMap::default();
        for &(wait, thread) in self.order.iter().rev() {
            let (wait, rate) = (wait as usize, &mut rates[thread as usize]);
            *rate += steps[wait];
            let (own, carried) = (charge(&waits.list[wait]), rate.max(0.0) * waits.list[wait].time);
            *rate -= ends[wait];
            let blame = &self.blames[wait];
            for &(place, delay) in self.delays_of(blame) {
                let (cost, share) = (
                    costs.entry((place, blame.thread)).or_default(),
                    f64::from(delay) / blame.whole,
                );
                *cost = (cost.0 + own * share, cost.1 + carried * share);
            }
            if !blame.inner.is_empty() {
                steps[blame.inner.end as usize - 1] += (own + carried) / blame.whole;
                ends[blame.inner.start as usize] += (own + carried) / blame.whole;
            }
        }
        let cost = |((place, thread), (short_term, long_term)): ((u32, u32), _)| DelayCost {
            place,
            thread: thread as usize,
            short_term,
            long_term,
        };
        let mut costs: Vec<DelayCost> =
            costs.into_iter().map(cost).filter(|cost| cost.time() > 0.0).collect();
        costs.sort_unstable_by(|a, b| {
            b.time().total_cmp(&a.time()).then((a.place, a.thread).cmp(&(b.place, b.thread)))
        });
        costs
    }

    /// For each wait, the share that is due to some places: directly, and in all.
    pub fn shares(&self, waits: &Waits, is_chosen: impl Fn(u32) -> bool) -> Vec<(f32, f32)> {
        let mut shares = vec![(0.0, 0.0); waits.list.len()];
        // The chosen time in a thread's waits before each of them, and with it.
        let (mut totals, mut running) =
            (vec![(0.0, 0.0); waits.list.len()], vec![0.0; self.threads]);
        for &(wait, thread) in &self.order {
            let (wait, running) = (wait as usize, &mut running[thread as usize]);
            let blame @ Blame { inner, whole, .. } = &self.blames[wait];
            let chosen = self.delays_of(blame).iter().filter(|(place, _)| is_chosen(*place));
            let direct: f64 = chosen.map(|(_, delay)| f64::from(*delay)).sum();
            let passed_on = if inner.is_empty() {
                0.0
            } else {
                totals[inner.end as usize - 1].1 - totals[inner.start as usize].0
            };
            let share = (direct + passed_on) / whole;
            shares[wait] = ((direct / whole) as f32, share as f32);
            totals[wait] = (*running, *running + share * waits.list[wait].time);
            *running = totals[wait].1;
        }
        shares
    }
}

struct Comparer<'a> {
    trace: &'a Trace<'a>,
    places: Places<'a>,
    spent: &'a [Spent<'a>],
    tally: Tally,
    /// Where the last search ended, on the waiting and on the late side.
    hints: [usize; 2],
    delays: Vec<(u32, f32)>,
}

impl Comparer<'_> {
    fn blame(&mut self, wait: &Wait, intervals: &Intervals, inner_time: f64) -> Blame {
        let (trace, first, waiter) =
            (self.trace, self.delays.len() as u32, self.trace.thread_of(wait.state));
        let (mut thread, mut whole) =
            (trace.main_of(wait.cause_rank).unwrap_or(waiter), inner_time);
        if wait.awaited != NONE {
            thread = trace.thread_of(wait.awaited);
            self.add(
                1,
                thread,
                intervals.late_from,
                trace.states.start[wait.awaited as usize].max(wait.end),
            );
            self.add(0, waiter, intervals.waiter_from, wait.start);
            let kept = self.net_share_of_gaps();
            self.tally.drain(|place, delay| {
                let delay = if self.places.is_burst(place) { delay * kept } else { delay };
                if delay as f32 > 0.0 {
                    self.delays.push((place, delay as f32));
                    whole += f64::from(delay as f32);
                }
            });
        }
        if whole < LEAST_EXPLAINED * wait.time {
            let rest = ((wait.time - whole) as f32).max(f32::MIN_POSITIVE);
            self.delays.push((self.places.unexplained(), rest));
            whole += f64::from(rest);
        }
        Blame { thread: thread as u32, inner: 0..0, delays: first..self.delays.len() as u32, whole }
    }

    /// Ranks may do the same work between different calls, so what the waiting thread did more of in
    /// one gap offsets what the late one did in another.
    fn net_share_of_gaps(&self) -> f64 {
        let gaps = self.tally.iter().filter(|(place, _)| self.places.is_burst(*place));
        let (more, net) =
            gaps.fold((0.0, 0.0), |sums, (_, delay)| (sums.0 + delay.max(0.0), sums.1 + delay));
        if net > 0.0 {
            net / more
        } else {
            0.0
        }
    }

    fn add(&mut self, side: usize, thread: usize, from: Point, until: f64) {
        let (spent, sign, mut first) = (&self.spent[thread], [-1.0, 1.0][side], 0);
        let last = spent.timeline.count_before(until, self.hints[side]);
        if from.state != NONE {
            first = spent.timeline.count_before(self.trace.exit(from.state), last);
            self.tally
                .add(self.places.tree.of_state[from.state as usize], sign * f64::from(from.tail));
        }
        spent.add(first..last, sign, &mut self.tally);
        self.hints[side] = last;
    }
}
