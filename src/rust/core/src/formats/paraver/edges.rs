//! The segment of a cut trace that is measured. A cutter drops the calls that cross an edge, so
//! the ranks' records start and stop at different times, though none of the ranks did.

use super::survey::Survey;
use std::collections::BTreeMap;

/// One rank that is in a single call for most of the trace should not cost all the rest.
const LEAST_SHARE: f64 = 0.25;

/// Each is `None` where the trace has the run's own edge, or where every rank keeps its own.
#[derive(Debug, Clone, Copy, Default)]
pub struct Edges {
    pub begin: Option<i64>,
    pub end: Option<i64>,
}

impl Edges {
    /// The segment of which every rank has records.
    pub fn of(survey: &Survey) -> Self {
        let mut ranks: BTreeMap<usize, (i64, i64)> = BTreeMap::new();
        for thread in survey.threads.iter().filter(|thread| survey.is_cut && thread.calls_mpi) {
            let (from, until) = ranks.entry(thread.id.task).or_insert(thread.known);
            (*from, *until) = (thread.known.0.min(*from), thread.known.1.max(*until));
        }
        let begin = ranks.values().map(|known| known.0).max().unwrap_or(0);
        let end = ranks.values().map(|known| known.1).min().unwrap_or(0);
        let longest = ranks.values().map(|(from, until)| until - from).max().unwrap_or(0);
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

    /// Takes out those that are not after `time`.
    #[inline(always)]
    pub fn reached(&mut self, time: i64) -> Self {
        Self {
            begin: self.begin.take_if(|at| *at <= time),
            end: self.end.take_if(|at| *at <= time),
        }
    }
}
