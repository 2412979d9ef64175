//! Analyses of the model. They know no file format.
//!
//! ```text
//! results -> study -> diagnosis -> causes, replay, iterations -> account -> waits -> graph
//!                                                             -> stretches -> call_tree -> trace
//! ```

mod account;
mod activity;
mod call;
mod call_tree;
mod causes;
mod critical_path;
mod diagnosis;
mod graph;
mod iterations;
mod ledger;
mod places;
mod replay;
mod results;
mod routine_facts;
mod routines;
mod sites;
pub mod sketch;
mod stated;
mod stretches;
mod study;
mod sums;
mod teams;
#[cfg(test)]
mod tests;
mod totals;
mod trace;
mod traffic;
mod tree;
mod waits;

pub use call_tree::{Activity, CallTree};
pub use critical_path::Leg;
pub use graph::Gaps;
pub use replay::Prediction;
pub use results::{Analysis, Options};
pub use study::Study;
pub use totals::{reaches, Totals};
pub use waits::{Wait, Waits};
