//! Delay costs: traces each second of waiting back to the call path and thread that caused it.
//!
//! A wait is a symptom. Its causes lie in the interval since its two threads were last in step:
//!
//! - A *delay* is a place in which the late thread spent more time than the waiting thread.
//! - An *inner wait* is one of the late thread's own waits, which passes an earlier delay on.
//!
//! The wait is divided among these in proportion to their lengths. A delay's part is its
//! *short-term cost*. An inner wait's part is divided again among the causes of that wait, and
//! becomes their *long-term cost*. All costs together equal all waiting.
//!
//! For example, three ranks start together and each computes for 1 s, except that rank 0 spends
//! another 4 s in `refine`. Rank 0 then sends to rank 1, which computes for 1 s more in `pack` and
//! sends to rank 2.
//!
//! | wait | length | causes | cost |
//! |---|---|---|---|
//! | rank 1 for rank 0 | 4 s | `refine` 4 s | `refine` on rank 0: 4 s short-term |
//! | rank 2 for rank 1 | 5 s | `pack` 1 s | `pack` on rank 1: 1 s short-term |
//! | | | rank 1's wait 4 s | `refine` on rank 0: 4 s long-term |
//!
//! So `refine` costs 8 s. That is waiting summed over ranks, and not what a fix would gain.
//!
//! `sync_points` finds the intervals, `lineage` the inner waits, and `compare` the delays. The
//! method is Scalasca's (version 2.6, `src/scout/DelayOps.cpp` and `SynchpointHandler.cpp`).

mod compare;
mod lineage;
mod spent;
mod sync_points;

pub use lineage::Lineage;

use super::waits::{Wait, Waits};
use crate::analysis::breakdown::Account;
use crate::analysis::index::places::{PlaceId, Places};
use crate::analysis::index::segments::Segments;
use crate::analysis::index::trace::{ThreadId, Trace};
use crate::analysis::profile::stated::RankDelay;
use crate::base::{Control, Result};
use compare::Comparer;
use lineage::Ordered;
use rustc_hash::FxHashMap;
use spent::Spent;
use std::ops::Range;

/// The waits are compared in parallel, in batches of this many.
const BATCH: usize = 1 << 15;

/// The causes of one wait.
#[derive(Debug, Clone)]
struct Blame {
    /// The late thread.
    thread: ThreadId,
    /// The positions of the inner waits in `Waits::list`.
    inner: Range<u32>,
    /// The positions of the delays in `DelayCosts::delays`.
    delays: Range<u32>,
    /// The seconds of the inner waits and the delays together.
    whole: f64,
}

/// A place in which the late thread spent `time` seconds more than the waiting thread.
#[derive(Debug, Clone, Copy)]
struct Delay {
    place: PlaceId,
    time: f32,
}

/// The waiting that one thread caused in one place.
#[derive(Debug, Clone, Copy)]
pub struct DelayCost {
    pub place: PlaceId,
    pub thread: ThreadId,
    pub short_term: f64,
    pub long_term: f64,
}

impl DelayCost {
    pub fn time(&self) -> f64 {
        self.short_term + self.long_term
    }

    pub fn of_rank(self, trace: &Trace) -> RankDelay {
        let Self { place, thread, short_term, long_term } = self;
        RankDelay { place, rank: trace.threads[thread].rank, short_term, long_term }
    }
}

pub struct DelayCosts {
    /// The causes of each wait.
    blames: Vec<Blame>,
    delays: Vec<Delay>,
    /// All waits, ordered so that each comes after its inner waits.
    order: Vec<Ordered>,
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
        let mut waited_before = Vec::with_capacity(waits.list.len() + 1);
        waited_before.push(0.0);
        for (position, wait) in waits.list.iter().enumerate() {
            waited_before.push(waited_before[position] + wait.time);
        }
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
            let mut comparer = Comparer::new(trace, places, &spent);
            let blame = |wait: usize| {
                let inner = inner[wait].clone();
                let inner_time =
                    waited_before[inner.end as usize] - waited_before[inner.start as usize];
                Blame { inner, ..comparer.blame(&waits.list[wait], &intervals[wait], inner_time) }
            };
            Ok((batch.map(blame).collect::<Vec<_>>(), comparer.delays))
        })?;
        let blames = Vec::with_capacity(waits.list.len());
        let delays = Vec::with_capacity(parts.iter().map(|(_, delays)| delays.len()).sum());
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

    fn delays_of(&self, blame: &Blame) -> &[Delay] {
        &self.delays[blame.delays.start as usize..blame.delays.end as usize]
    }

    /// Gives the costs, costliest first. `charge` says how many seconds of a wait to explain.
    ///
    /// The waits are visited from last to first. Each hands a rate to its inner waits: the later
    /// waiting that each second of them is to blame for. The inner waits are a range of one
    /// thread's waits, so the rate is only noted where the range starts and ends, and each thread
    /// keeps a running sum. That makes the pass linear.
    pub fn costs(&self, waits: &Waits, charge: impl Fn(&Wait) -> f64) -> Vec<DelayCost> {
        let mut added_at = vec![0.0; waits.list.len()];
        let mut removed_after = vec![0.0; waits.list.len()];
        let mut rates = vec![0f64; self.threads];
        let mut costs: FxHashMap<(PlaceId, ThreadId), DelayCost> = FxHashMap::default();
        for &Ordered { wait, thread } in self.order.iter().rev() {
            rates[thread] += added_at[wait];
            let charged = charge(&waits.list[wait]);
            let carried = rates[thread].max(0.0) * waits.list[wait].time;
            rates[thread] -= removed_after[wait];
            let blame = &self.blames[wait];
            for &Delay { place, time } in self.delays_of(blame) {
                let thread = blame.thread;
                let none = DelayCost { place, thread, short_term: 0.0, long_term: 0.0 };
                let cost = costs.entry((place, thread)).or_insert(none);
                let share = f64::from(time) / blame.whole;
                cost.short_term += charged * share;
                cost.long_term += carried * share;
            }
            if !blame.inner.is_empty() {
                let rate = (charged + carried) / blame.whole;
                added_at[blame.inner.end as usize - 1] += rate;
                removed_after[blame.inner.start as usize] += rate;
            }
        }
        let mut costs: Vec<DelayCost> =
            costs.into_values().filter(|cost| cost.time() > 0.0).collect();
        costs.sort_unstable_by(|a, b| {
            b.time().total_cmp(&a.time()).then((a.place, a.thread).cmp(&(b.place, b.thread)))
        });
        costs
    }
}
