//! What every other folder uses: errors, problems, cancellation, memory and small containers.

mod control;
mod error;
pub mod fingerprint;
pub mod id;
pub mod id_map;
pub mod memory;
pub mod pipe;
pub mod problems;
pub mod statistics;
pub mod table;

pub use control::{Control, Limits};
pub use error::{Error, ErrorKind, FilePosition, Result};
