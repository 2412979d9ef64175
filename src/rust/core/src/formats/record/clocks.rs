//! Puts all ranks on one time axis.
//!
//! Ranks that share a monotonic clock need no correction. Different clocks are lined up by their
//! hosts' wall clocks, at the start and at the end. `ingest::clock_sync` then corrects what is
//! left.

use super::survey::{ClockReading, RankSurvey};
use rustc_hash::FxHashMap;

/// A wall clock that seems to drift by more than this was set during the run.
const LARGEST_DRIFT: f64 = 1e-3;

#[derive(Debug, Clone, Copy, Default)]
pub struct Clock {
    /// A reading of the monotonic clock, and its seconds on the common axis.
    nanoseconds: u64,
    seconds: f64,
    seconds_per_tick: f64,
}

impl Clock {
    #[inline(always)]
    pub fn seconds(&self, nanoseconds: u64) -> f64 {
        self.seconds
            + nanoseconds.wrapping_sub(self.nanoseconds) as i64 as f64 * self.seconds_per_tick
    }

    fn of(readings: &[ClockReading], origin: u64, follows_drift: bool) -> Self {
        let [first, .., last] = match *readings {
            [] => return Self { seconds_per_tick: 1e-9, ..Self::default() },
            [only] => [only, only],
            [first, .., last] => [first, last],
        };
        let passed = |from: u64, to: u64| to.wrapping_sub(from) as i64 as f64;
        let rate = passed(first.wall, last.wall) / passed(first.monotonic, last.monotonic);
        let is_drift = follows_drift && (rate - 1.0).abs() < LARGEST_DRIFT;
        Self {
            nanoseconds: first.monotonic,
            seconds: passed(origin, first.wall) / 1e9,
            seconds_per_tick: if is_drift { rate / 1e9 } else { 1e-9 },
        }
    }

    /// The same clock on an axis whose zero lies `seconds` later.
    pub fn counted_from(self, seconds: f64) -> Self {
        Self { seconds: self.seconds - seconds, ..self }
    }
}

/// The wall clock's nanoseconds at the first reading of any rank.
pub fn origin(surveys: &[RankSurvey]) -> Option<u64> {
    surveys.iter().filter_map(|survey| Some(survey.clocks.first()?.wall)).min()
}

/// A clock for each survey.
pub fn of_ranks(surveys: &[RankSurvey]) -> Vec<Clock> {
    let (origin, mut first_with_clock) = (origin(surveys).unwrap_or(0), FxHashMap::default());
    let sharers: Vec<&RankSurvey> = surveys
        .iter()
        .map(|own| {
            let machine = own.fact("boot").or(own.fact("host"));
            *first_with_clock.entry((machine, own.fact("clock"))).or_insert(own)
        })
        .collect();
    sharers
        .iter()
        .map(|first| Clock::of(&first.clocks, origin, first_with_clock.len() > 1))
        .collect()
}
