//! Turns the records of any trace format into the model's states, messages and collectives.
//!
//! A format only decodes records and tells a [`Process`] what happened. The rest is here:
//!
//! - `builder` pairs starts with ends, finds depth and exclusive time, and writes the tables.
//! - `matching` pairs sends with receives, also where the tracer has lost some.
//! - [`clock_sync`] finds and corrects clocks that disagree.
//! - `chunks` hands a trace over in parts, so that it need not be held whole.

mod builder;
mod chunks;
pub mod clock_sync;
mod matching;

use crate::model::Selection;
pub use builder::assemble::{assemble, Communicator, TraceInfo};
pub use builder::collectives::{Collective, UNLOGGED_COMMUNICATOR};
pub use builder::ends::Envelope;
pub use builder::epochs::RmaStep;
pub use builder::intervals::{Argument, Arrow, Interval, IntervalStream, Intervals, Part, Point};
pub use builder::kinds::{Description, Kind, KindId, Kinds};
pub use builder::merged::{estimate_merged, Feeder};
pub use builder::other_records::Pause;
pub use builder::paired::PairedMessage;
pub use builder::process::{EventPosition, Process};
pub use builder::size_estimate::SizeEstimate;
pub use chunks::{Assembler, Ownership, Plan, Sink};
pub use matching::channel_counts::ChannelCounts;

use crate::base::Control;

/// What all processes of one read share.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub kinds: &'a Kinds,
    pub selection: &'a Selection,
    pub control: &'a Control,
}
