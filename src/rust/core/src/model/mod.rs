//! What every reader fills and every analysis reads.
//!
//! Each table is declared once, in `profile` or `trace`, with the columns that refer to other
//! rows. Conversion to and from R, and selection, follow from those declarations.

mod account;
mod chunk;
mod clocks;
pub mod column;
pub mod exclusive;
mod focus;
mod ids;
pub mod mpi;
pub mod names;
pub mod path_text;
mod profile;
pub mod routine;
mod run;
pub mod schema;
mod select;
mod selection;
mod share;
mod stored;
mod timeline;
mod trace;
mod tree;
mod wait;

pub use crate::base::id::Id;
pub use account::*;
pub use chunk::{Chunk, ChunkContext, LinkedMessage, NO_ID};
pub use clocks::*;
pub use focus::{keep_paths, keep_stretches, Stretches};
pub use ids::*;
pub use profile::*;
pub use run::{Model, Run};
pub use select::{select, Part};
pub use selection::Selection;
pub use share::{RankBlock, RankShare};
pub use timeline::{Lane, Timeline};
pub use trace::*;
pub use tree::TreeBuilder;
pub use wait::WaitKind;
