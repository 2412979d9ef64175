//! Readers and analyses for MPI profiles and traces.
//!
//! Data flows one way:
//!
//! ```text
//! source -> formats/* -> (trace builder) -> Run -> analysis/*
//! ```
//!
//! A format knows its bytes and the model. An analysis knows the model and never a format.

#![forbid(unsafe_code)]

pub mod analysis;
mod binary;
mod control;
mod detect;
mod error;
mod formats;
mod id_map;
mod mpe;
pub mod mpi;
mod problems;
mod read;
mod room;
mod run;
pub mod show;
mod source;
pub mod table;
mod text;
mod trace;

pub use control::{Control, Limits};
pub use detect::Format;
pub use error::{Error, ErrorKind, Place, Result};
pub use problems::Problems;
pub use read::{read, read_lines, Request};
pub use room::no_room;
pub use run::Run;
pub use source::Input;
pub use trace::exclusive::exclusive_times;
pub use trace::Selection;
