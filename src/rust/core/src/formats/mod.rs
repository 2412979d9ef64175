//! A folder for each format, and their registry. `mpe` holds what CLOG, CLOG2 and SLOG share.

mod clog;
mod clog2;
mod format;
mod fpmpi;
mod mpe;
mod mpip;
mod otf2;
mod paraver;
pub mod refusals;
pub mod registry;
mod slog;
mod tau;

pub use format::{Format, Job, Reader};
pub use registry::FORMATS;
