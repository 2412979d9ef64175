//! One module per file format. None depends on another.

pub mod clog;
pub mod clog2;
pub mod fpmpi;
pub mod mpip;
pub mod otf2;
pub mod slog;
pub mod tau;
