//! Sums of values that may be missing.

use crate::base::table::{NA, NA_INT};

/// The sum of those that are known; missing if neither is.
#[inline]
pub fn add_known(sum: f64, value: f64) -> f64 {
    match (sum.is_nan(), value.is_nan()) {
        (true, _) => value,
        (_, true) => sum,
        _ => sum + value,
    }
}

/// How a time is spread over the ranks.
#[derive(Debug, Clone, Copy)]
pub struct Spread {
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    pub max_rank: i32,
}

impl Spread {
    /// `times` are by rank, ascending. Of all `ranks`, those that are not listed count as 0.
    pub fn of(times: impl Iterator<Item = (i32, f64)>, ranks: f64) -> Self {
        let unknown = Self { sum: NA, min: NA, max: NA, max_rank: NA_INT };
        let (mut spread, mut listed, mut is_known) = (unknown, 0.0, true);
        for (rank, time) in times {
            is_known &= rank != NA_INT && !time.is_nan();
            listed += 1.0;
            spread.sum = add_known(spread.sum, time);
            spread.min = spread.min.min(time);
            if spread.max.is_nan() || time > spread.max {
                (spread.max, spread.max_rank) = (time, rank);
            }
        }
        if listed < ranks {
            spread.min = 0.0;
        }
        if is_known {
            spread
        } else {
            Self { sum: spread.sum, ..unknown }
        }
    }
}
