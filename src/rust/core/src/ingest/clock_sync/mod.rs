//! Clock synchronisation: finds an offset and a drift for each rank's clock.
//!
//! A message arrives after it is sent, and no rank leaves a barrier before all have entered. Each
//! such fact is an *ordering* of two instants on different clocks. If a trace breaks an ordering,
//! its clocks disagree, and every wait that is computed from it is wrong.
//!
//! For example, rank 0 sends at 5.0 s and rank 1 receives at 4.7 s, so rank 1's clock is at least
//! 0.3 s behind. Rank 1 replies at 4.8 s and rank 0 receives at 5.3 s, so it is at most 0.5 s
//! behind. Rank 1's times are shifted by 0.4 s, give or take 0.1 s.
//!
//! A [`Survey`] collects the tightest orderings (`evidence`), from a whole trace or chunk by chunk.
//! If one is broken, `fit` solves them (`graph`) and chooses among the solutions (`bounds`). The
//! resulting [`Alignment`] moves the instants.
//!
//! The problem is described by Becker, Rabenseifner, Wolf and Linford in "Scalable timestamp
//! synchronization for event traces of message-passing applications", Parallel Computing 35 (2009),
//! 595-607. Their controlled logical clock moves single events. This module applies only the linear
//! correction that they start from, and reports what that leaves as the clock's uncertainty.

mod alignment;
mod bounds;
mod collectives;
mod correction;
mod evidence;
mod fit;
mod graph;
mod in_passing;
mod survey;
#[cfg(test)]
mod tests;
mod view;

pub use alignment::{Alignment, Extent};
pub use collectives::{has_collective_calls, parts_in_operations, Member, Part, Pattern};
pub use correction::Correction;
pub use in_passing::{PassingCheck, Visits};
pub use survey::Survey;
