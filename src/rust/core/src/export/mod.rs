//! The per-event work behind plots and exports.

pub mod parquet;
pub mod tiles;
pub mod timeline;
pub mod trace_event;
mod tracks;
mod whole_file;

pub use whole_file::write_whole;
