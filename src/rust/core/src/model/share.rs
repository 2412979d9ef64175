//! How the ranks of a trace are dealt out among several workers.

/// Consecutive ranks, which stay together.
pub struct RankBlock {
    /// From 0, without gaps.
    pub number: usize,
    pub first_rank: i32,
}

impl RankBlock {
    /// Ranks 0 to 15 have a block each, and every doubling after that has eight. So the blocks stay
    /// few, although a stream does not say beforehand how many ranks it has. An unknown rank goes
    /// with rank 0.
    pub fn of(rank: i32) -> Self {
        let rank = rank.max(0);
        let shift = rank.max(8).ilog2() - 3;
        Self {
            number: 8 * shift as usize + (rank >> shift) as usize,
            first_rank: rank >> shift << shift,
        }
    }
}

/// The blocks of ranks that one worker takes. They are dealt out in turn.
#[derive(Debug, Clone, Copy)]
pub struct RankShare {
    /// From 0.
    pub worker: usize,
    pub workers: usize,
}

impl RankShare {
    pub fn worker_of(self, rank: i32) -> usize {
        RankBlock::of(rank).number % self.workers.max(1)
    }

    pub fn has(self, rank: i32) -> bool {
        self.worker_of(rank) == self.worker
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_consecutive_and_few() {
        let blocks = [0, 15, 16, 17, 18, 31, 32, 16383].map(RankBlock::of);
        assert_eq!(blocks.each_ref().map(|block| block.number), [0, 15, 16, 16, 17, 23, 24, 95]);
        assert_eq!(blocks.map(|block| block.first_rank), [0, 15, 16, 16, 18, 30, 32, 15360]);
    }
}
