//! Brings the ranks' clocks into agreement.
//!
//! A message arrives after it is sent, and nobody leaves a barrier before all have entered. A
//! [`Survey`] collects such orderings, from a whole trace or chunk by chunk, and keeps the
//! tightest between each two ranks. If any is broken, they are solved for an offset and a drift.

mod alignment;
mod bounds;
mod collectives;
mod correction;
mod evidence;
mod fit;
mod graph;
mod survey;
#[cfg(test)]
mod tests;
mod view;

pub use alignment::Alignment;
pub use survey::Survey;
