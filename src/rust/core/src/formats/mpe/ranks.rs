//! Finds the number of processes of a file that states it nowhere.

use std::collections::BTreeMap;

const MOST_LOST_RANKS: usize = 1024;

/// How many records name each rank.
#[derive(Default)]
pub struct RankCounts(BTreeMap<i32, u64>);

impl RankCounts {
    pub fn add(&mut self, rank: i32) {
        *self.0.entry(rank).or_default() += 1;
    }

    pub fn append(&mut self, other: Self) {
        other.0.into_iter().for_each(|(rank, count)| *self.0.entry(rank).or_default() += count);
    }

    /// One more than the highest real rank. A process logs two records before any event, so a rank
    /// with fewer is damage. So is one far beyond the number of ranks that have records.
    pub fn processes(&self) -> u64 {
        let is_real = |(&rank, &count): &(&i32, &u64)| {
            rank == 0 || (count > 1 && (rank as usize) < 2 * self.0.len() + MOST_LOST_RANKS)
        };
        self.0.iter().rfind(is_real).map_or(0, |(&rank, _)| rank as u64 + 1)
    }
}
