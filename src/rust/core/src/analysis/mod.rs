//! Analyses of the model. They know no file format.
//!
//! ```text
//! results -> study -> diagnosis -> causes, replay, iterations -> account -> waits -> graph
//!                                                             -> segments -> call_tree -> trace
//! ```

mod breakdown;
mod diagnosis;
mod index;
mod iterations;
mod profile;
mod results;
mod study;
#[cfg(test)]
mod tests;
pub mod timeline_overlay;
mod totals;
mod wait_states;

pub use index::call_tree::{Activity, CallTree};
pub use results::{Analysis, Options};
pub use study::Study;
pub use totals::{chunk_contexts, Totals};
pub use wait_states::critical_path::CriticalSegment;
pub use wait_states::graph::Coverage;
pub use wait_states::replay::Prediction;
pub use wait_states::waits::{Wait, Waits};
