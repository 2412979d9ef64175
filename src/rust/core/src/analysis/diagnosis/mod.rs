//! The facts behind the findings of a trace. R decides which to report, and words them.

mod culprits;
mod hub;
mod rise;
mod rounds;
mod slowdown;
mod spots;
mod suspect;
mod tables;
mod trend;
mod uneven;

pub use hub::Hub;
pub use uneven::{most_delaying, most_uneven};

use super::breakdown::Account;
use super::iterations::Iterations;
use super::wait_states::delay_costs::DelayCosts;
use super::wait_states::replay::{Change, Recording, Replay, Visits};
use super::wait_states::waits::{Wait, Waits};
use crate::analysis::index::places::PlaceId;
use crate::analysis::index::trace::ThreadId;
use crate::base::table::{Table, NA};

pub struct Evidence<'a> {
    pub recording: Recording<'a>,
    pub waits: &'a Waits,
    pub account: &'a Account,
    pub causes: &'a DelayCosts,
    pub iterations: &'a Iterations,
    /// By main thread and iteration.
    pub useful_times: &'a [Vec<f64>],
    pub replay: &'a Replay,
    /// A rank that only hands out work.
    pub master: Option<i32>,
    /// By how many seconds the clocks may disagree.
    pub doubt: f64,
}

impl Evidence<'_> {
    /// The part of a wait that is a loss, lies in the span, and can be blamed on somebody.
    #[inline]
    fn charge(&self, wait: &Wait) -> f64 {
        let thread = &self.recording.trace.threads[self.recording.trace.thread_of(wait.state)];
        let is_doubtful = wait.time <= self.doubt && wait.cause_rank != thread.rank;
        if is_doubtful || Some(thread.rank) == self.master {
            return 0.0;
        }
        wait.time.min(thread.overlap(wait.start, wait.end))
    }

    fn is_master(&self, thread: ThreadId) -> bool {
        Some(self.recording.trace.threads[thread].rank) == self.master
    }

    /// Whether at least half of the ranks count the same iterations.
    fn shares_iterations(&self) -> bool {
        2 * self.iterations.followers <= self.recording.trace.mains.len()
    }

    fn gain(&self, change: &Change) -> f64 {
        (self.recording.trace.run_time() - self.replay.run(self.recording, change)).max(0.0)
    }

    /// That of spreading `places` evenly, if the ranks' spans differ by `least_share` of the run.
    /// Nobody is seen to wait for such work, so it is no culprit.
    pub fn gain_of_finishing_together(&self, places: &[PlaceId], least_share: f64) -> f64 {
        let Recording { trace, segments, places: all, .. } = self.recording;
        let spans =
            trace.mains.iter().map(|&main| trace.threads[main].end - trace.threads[main].begin);
        if places.is_empty()
            || spans.sum::<f64>() / trace.mains.len() as f64
                > (1.0 - least_share) * trace.run_time()
        {
            return NA;
        }
        let mut change = Change::default();
        for visits in Visits::of_sets(&[places], all.len(), segments, &self.account.busy) {
            change.spread(self.recording, self.iterations, visits);
        }
        self.gain(&change)
    }

    /// Causes that cost less than `least_cost` seconds are left out.
    pub fn tables(&self, least_cost: f64) -> Vec<(&'static str, Table)> {
        let waiting: f64 = self.waits.list.iter().map(|wait| wait.time).sum();
        let costs = if waiting >= least_cost / 10.0 {
            self.causes.costs(self.waits, |wait| self.charge(wait))
        } else {
            Vec::new()
        };
        let mut found = culprits::find(self, &costs, least_cost);
        found.extend(slowdown::find(self, self.useful_times, least_cost));
        let mut tables = tables::of_culprits(self, &found);
        tables.push(("knock_on", tables::knock_on(self, &costs)));
        tables
    }
}
