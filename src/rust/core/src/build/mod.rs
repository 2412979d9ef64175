//! The one builder behind every trace format.
//!
//! A format decodes records and tells a [`Process`] what happened. The builder pairs states, finds
//! depth and exclusive time, matches messages and numbers collectives.

mod assemble;
mod census;
pub mod clocks;
mod collectives;
mod ends;
mod epochs;
mod facts;
mod gaps;
mod guess;
mod intervals;
mod kinds;
mod lane;
mod matching;
mod merged;
mod open_states;
mod paired;
mod process;
mod silence;
mod stream;
mod watch;

use crate::model::Selection;
pub use assemble::{assemble, Communicator, Outline};
pub use census::Census;
pub use collectives::{Collective, UNLOGGED_COMMUNICATOR};
pub use ends::Envelope;
pub use epochs::Step;
pub use facts::Pause;
pub use guess::Guess;
pub use intervals::{Argument, Arrow, Interval, IntervalStream, Intervals, Part};
pub use kinds::{Description, Kind, KindId, Kinds};
pub use merged::{guess_merged, Feeder};
pub use paired::PairedMessage;
pub use process::{Process, Spot};
pub use stream::{Assembler, Labels, Plan, Sink};

use crate::base::Control;

/// What all processes of one read share.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub kinds: &'a Kinds,
    pub selection: &'a Selection,
    pub control: &'a Control,
}
