//! A folder for each format, and their registry. `mpe` holds what CLOG, CLOG2 and SLOG share.

mod clog;
mod clog2;
pub mod cost_frame;
mod cube;
mod date;
mod format;
mod fpmpi;
mod ipm;
mod mpe;
mod mpip;
mod otf2;
mod paraver;
mod record;
pub mod refusals;
pub mod registry;
mod slog;
mod tau;

pub use format::{Format, Job, Reader};
pub use registry::FORMATS;
