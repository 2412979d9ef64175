//! What a slow rank's functions are compared with, to tell which of them holds its excess.
//!
//! That is the median of its peers. But a trace without functions has only the stretches between MPI
//! calls, and ranks with other neighbours make other calls. For example, the first rank of a pipeline
//! computes between two sends what the others compute between a receive and a send. So peers that have
//! the same stretches as the slow rank are preferred.

use crate::analysis::workload::RankId;
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::sheet::{Column, Grid, Sheet};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The usual seconds of each column of the sheet.
pub struct Levels {
    pub by_bin: Vec<Vec<f64>>,
    /// Their sums over the bins that are judged.
    pub sums: Vec<f64>,
}

impl Levels {
    pub fn of(sheet: &Sheet, level: impl Fn(&Grid) -> Vec<f64>, bins: &Range<usize>) -> Self {
        let by_bin = Vec::from_iter(sheet.columns.iter().map(|column| level(&column.seconds)));
        Self { sums: by_bin.iter().map(|own| own[bins.clone()].iter().sum()).collect(), by_bin }
    }

    /// The seconds by which a rank exceeds them in each column.
    pub fn excess(&self, sheet: &Sheet, rank: RankId, bins: &Range<usize>) -> Vec<f64> {
        let columns = sheet.columns.iter().zip(&self.sums);
        columns.map(|(own, usual)| (own.seconds.sum(rank, bins) - usual).max(0.0)).collect()
    }
}

/// For each column, whether a rank runs it in most iterations. It is empty if there are functions.
type Stretches = Vec<bool>;

pub struct Baselines<'e> {
    evidence: &'e Evidence<'e>,
    peers: &'e [RankId],
    bins: &'e Range<usize>,
    known: FxHashMap<Stretches, Levels>,
}

impl<'e> Baselines<'e> {
    pub fn new(evidence: &'e Evidence, peers: &'e [RankId], bins: &'e Range<usize>) -> Self {
        Self { evidence, peers, bins, known: FxHashMap::default() }
    }

    pub fn of(&mut self, rank: RankId) -> &Levels {
        let Self { evidence, peers, bins, .. } = *self;
        let (sheet, has_functions) = (&evidence.sheet, evidence.has_functions());
        let stretches = |rank: RankId| -> Stretches {
            let is_run = |column: &Column| 2.0 * column.calls.sum(rank, bins) >= bins.len() as f64;
            sheet.columns.iter().filter(|_| !has_functions).map(is_run).collect()
        };
        self.known.entry(stretches(rank)).or_insert_with_key(|own| {
            let alike =
                Vec::from_iter(peers.iter().copied().filter(|&peer| stretches(peer) == *own));
            let chosen = if alike.is_empty() { peers } else { &alike };
            Levels::of(sheet, |seconds| seconds.medians(chosen), bins)
        })
    }
}
