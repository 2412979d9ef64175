//! Turns a run into files and into the data behind plots. What grows with the events is done here,
//! not in R.

pub mod parquet;
pub mod tiles;
pub mod timeline;
pub mod trace_event;
mod tracks;
mod whole_file;

pub use whole_file::write_whole;
