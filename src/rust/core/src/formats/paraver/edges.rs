//! Chooses the span over which a cut trace is measured. Paraver's cutter drops the calls that cross
//! an edge of the cut. So the ranks' records start and stop at different times, although the ranks
//! themselves were running throughout.

use super::survey::{Recorded, Survey};
use std::collections::BTreeMap;

/// The shared span is used only if it is more than this share of the longest rank's. Otherwise one
/// rank that stays in a single call would hide most of the trace.
const LEAST_SHARE: f64 = 0.25;

/// The begin and end of the measured span, in ticks. Each is `None` if the trace has the run's real
/// start or end, or if the ranks share too little.
#[derive(Debug, Clone, Copy, Default)]
pub struct Edges {
    pub begin: Option<i64>,
    pub end: Option<i64>,
}

impl Edges {
    /// The span in which every rank has records.
    pub fn of(survey: &Survey) -> Self {
        let mut ranks: BTreeMap<usize, Recorded> = BTreeMap::new();
        for thread in survey.threads.iter().filter(|thread| survey.is_cut && thread.calls_mpi) {
            ranks.entry(thread.id.task).or_insert(thread.recorded).cover(thread.recorded);
        }
        let begin = ranks.values().map(|rank| rank.from).max().unwrap_or(0);
        let end = ranks.values().map(|rank| rank.until).min().unwrap_or(0);
        let longest = ranks.values().map(|rank| rank.until - rank.from).max().unwrap_or(0);
        if (end - begin) as f64 <= LEAST_SHARE * longest as f64 {
            return Self::default();
        }
        Self {
            begin: (!survey.has_init).then_some(begin),
            end: (!survey.has_finalize).then_some(end),
        }
    }

    pub fn is_shared(self) -> bool {
        self.begin.or(self.end).is_some()
    }

    /// Removes and returns the edges that are not after `time`.
    #[inline(always)]
    pub fn reached(&mut self, time: i64) -> Self {
        Self {
            begin: self.begin.take_if(|at| *at <= time),
            end: self.end.take_if(|at| *at <= time),
        }
    }
}
