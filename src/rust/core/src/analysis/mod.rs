//! The measurements of a run. They read the model, and know no file format.
//!
//! | folder | computes |
//! |---|---|
//! | `index` | the threads, call paths and segments, which the other folders share |
//! | `profile` | sums by routine, call path, call site and peer |
//! | `wait_states` | who waited for whom, the critical path, delay costs and the replay |
//! | `breakdown` | the account, which puts every second into one category |
//! | `efficiency` | POP's factors |
//! | `iterations` | the iterations of the main loop |
//! | `workload` | the work by thread, place and iteration, with the run's phases and roles |
//! | `totals` | a profile that is summed from the chunks of a streamed trace |
//!
//! A [`Study`] computes each of these once, when it is first needed.

pub(crate) mod breakdown;
pub(crate) mod efficiency;
pub(crate) mod index;
pub(crate) mod iterations;
pub(crate) mod profile;
mod study;
#[cfg(test)]
pub(crate) mod tests;
pub mod timeline_overlay;
mod totals;
pub(crate) mod wait_states;
pub(crate) mod workload;

pub use efficiency::Grouping;
pub use index::call_tree::{Activity, CallTree};
pub use study::Study;
pub use totals::{chunk_contexts, Totals};
pub use wait_states::critical_path::CriticalSegment;
pub use wait_states::graph::Coverage;
pub use wait_states::waits::{Wait, Waits};
pub use workload::prediction::Prediction;
