//! The correction of one clock: an offset, and a drift in seconds per second.

use super::evidence::{Ordering, ROUNDING};

#[derive(Debug, Clone, Copy, Default)]
pub struct Correction {
    pub rank: i32,
    /// The seconds added at `origin`.
    pub offset: f64,
    pub origin: f64,
    pub drift: f64,
    /// How far off the offset may be.
    pub error: f64,
    /// By how many seconds the clock's orderings are still broken, apart from wrongly paired
    /// messages.
    pub residual: f64,
}

impl Correction {
    #[inline]
    pub fn at(&self, time: f64) -> f64 {
        self.offset + self.drift * (time - self.origin)
    }

    pub fn moves(&self) -> bool {
        self.offset != 0.0 || self.drift != 0.0
    }
}

/// By how many seconds an ordering is broken on the corrected clocks. It is negative if the
/// ordering holds.
pub fn violation(ordering: &Ordering, sender: &Correction, receiver: &Correction) -> f64 {
    let Ordering { earlier, later } = *ordering;
    (earlier - later) + (sender.at(earlier) - receiver.at(later))
}

/// The rounding error of an ordering's times.
pub fn margin(ordering: &Ordering) -> f64 {
    ROUNDING + 4.0 * f64::EPSILON * ordering.earlier.abs().max(ordering.later.abs())
}
