//! Readers and analyses for MPI profiles and traces.
//!
//! ```text
//! read -> formats -> ingest -> model <- analysis <- diagnosis <- results
//!                 -> io                          <- export
//! ```
//!
//! Every folder uses `base`, and nothing points back up. A format knows its bytes and the model.
//! An analysis knows the model and never a format.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod base;
pub mod diagnosis;
pub mod export;
mod formats;
mod ingest;
mod io;
pub mod model;
#[cfg(test)]
mod planted;
mod read;
pub mod results;

pub use formats::{Format, FORMATS};
pub use io::Input;
pub use read::{read, read_in_parts, read_lines, workers, Request};

pub use formats::cost_frame;
