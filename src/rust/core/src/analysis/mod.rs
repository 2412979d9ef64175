//! The analyses of a run. They read the model, and know no file format.
//!
//! | folder | computes |
//! |---|---|
//! | `index` | the threads, call paths and segments, which the other folders share |
//! | `profile` | sums by routine, call path, call site and peer |
//! | `wait_states` | who waited for whom, the critical path, delay costs and the replay |
//! | `breakdown` | the account, which puts every second into one category |
//! | `iterations` | the iterations of the main loop |
//! | `totals` | a profile that is summed from the chunks of a streamed trace |
//!
//! A [`Study`] computes each of these once, when it is first needed. `results` makes tables of them.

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
