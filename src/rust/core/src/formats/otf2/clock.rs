//! Converts a location's raw ticks to the run's seconds.
//!
//! A tracer measures a few times during the run how far each location's clock is from the global
//! one. Between two measurements the offset is interpolated. With offsets of 10 at tick 100 and of
//! 30 at tick 200, tick 150 becomes 150 + 20 = 170.

use super::definitions::Clock;
use crate::io::binary::is_plausible_time;
use std::ops::RangeInclusive;

/// One measurement of a location's clock: at the raw `time`, `ticks` must be added to it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Offset {
    pub time: u64,
    pub ticks: i64,
}

/// Interpolates between the offsets that were measured during the run. Ticks can pass 2^53, so only
/// differences become doubles.
pub struct LocalClock<'a> {
    origin: u64,
    ticks_per_second: f64,
    /// The measurements, in order of time.
    offsets: &'a [Offset],
    /// The raw times for which the line through `base` with `slope` holds. Both ends are included.
    valid: RangeInclusive<u64>,
    base: Offset,
    slope: f64,
}

impl<'a> LocalClock<'a> {
    pub fn new(clock: Clock, offsets: &'a [Offset]) -> Self {
        let valid = if offsets.len() < 2 { 0..=u64::MAX } else { RangeInclusive::new(u64::MAX, 0) };
        let (origin, ticks_per_second) = (clock.offset, clock.ticks_per_second as f64);
        Self { origin, ticks_per_second, offsets, valid, base: Offset::default(), slope: 0.0 }
    }

    #[inline(always)]
    pub fn seconds(&mut self, raw: u64) -> Option<f64> {
        let ticks = self.corrected(raw).wrapping_sub(self.origin) as i64;
        Some(ticks as f64 / self.ticks_per_second).filter(|&seconds| is_plausible_time(seconds))
    }

    #[inline(always)]
    fn corrected(&mut self, raw: u64) -> u64 {
        if raw < *self.valid.start() || raw > *self.valid.end() {
            self.move_to(raw);
        }
        let drift = nearest(self.slope * (raw.wrapping_sub(self.base.time) as i64) as f64);
        raw.wrapping_add_signed(self.base.ticks).wrapping_add_signed(drift)
    }

    #[cold]
    fn move_to(&mut self, raw: u64) {
        let last = self.offsets.len() - 1;
        let later = self.offsets.partition_point(|offset| offset.time < raw).clamp(1, last);
        let (before, after) = (self.offsets[later - 1], self.offsets[later]);
        self.valid = RangeInclusive::new(
            if later == 1 { 0 } else { before.time + 1 },
            if later == last { u64::MAX } else { after.time },
        );
        self.base = before;
        self.slope =
            after.ticks.wrapping_sub(before.ticks) as f64 / (after.time - before.time) as f64;
    }
}

/// Rounds ties to even. On x86-64 `round_ties_even` is a call into the C library.
#[inline(always)]
fn nearest(value: f64) -> i64 {
    /// Adding this leaves the rounded value in the low bits.
    const SHIFT: f64 = (3u64 << 51) as f64;
    if value.abs() < (1u64 << 50) as f64 {
        (value + SHIFT).to_bits() as i64 - SHIFT.to_bits() as i64
    } else {
        value.round_ties_even() as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_time_follows_its_own_pair_of_offsets_in_any_order() {
        let global = Clock { ticks_per_second: 10, offset: 30, ..Clock::default() };
        let offsets =
            [(100, 10), (200, 30), (300, -20)].map(|(time, ticks)| Offset { time, ticks });
        let mut clock = LocalClock::new(global, &offsets);
        let seconds = [250, 150, 400, 50, 200, 202].map(|raw| clock.seconds(raw));
        assert_eq!(seconds, [22.5, 14.0, 30.0, 2.0, 20.0, 20.1].map(Some));
        assert_eq!(LocalClock::new(global, &offsets[..1]).seconds(500), Some(47.0));
    }

    #[test]
    fn rounding_is_that_of_the_library() {
        for value in [0.0, 0.5, 1.5, 2.5, 0.49, 1e15 + 0.5, 1.2e15 + 0.5, 4e18, 1e30] {
            assert_eq!(nearest(value), value.round_ties_even() as i64);
            assert_eq!(nearest(-value), (-value).round_ties_even() as i64);
        }
    }
}
