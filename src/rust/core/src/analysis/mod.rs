//! Analyses of the model. They know no file format.

mod activity;
mod critical_path;
mod ledger;
mod measured;
mod operations;
mod rank_times;
mod routines;
mod sites;
mod study;
mod sums;
#[cfg(test)]
mod tests;
mod trace;
mod traffic;
mod waits;

pub use study::{Analysis, Options, Study};

/// `time` within `from` and `to`. Unlike `clamp`, it takes any bounds.
#[inline]
fn limited(time: f64, from: f64, to: f64) -> f64 {
    time.min(to).max(from)
}
