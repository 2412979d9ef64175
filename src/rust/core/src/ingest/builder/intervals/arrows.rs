//! Finds the calls at the ends of each arrow.

use super::MARGIN;
use crate::ingest::builder::lane::NO_STATE;
use crate::ingest::builder::paired::Finder;
use crate::ingest::builder::process::StateRef;
use crate::ingest::{Envelope, EventPosition, Process};
use crate::model::mpi::Role;

/// One end of an arrow: the rank at the other end, and this end's lane and time.
pub struct ArrowEnd {
    pub peer: i32,
    pub lane: u32,
    pub time: f64,
}

/// The ends of arrows that lie on one rank.
#[derive(Default)]
pub struct ArrowEnds {
    pub sends: Vec<ArrowEnd>,
    pub receives: Vec<ArrowEnd>,
    /// How many arrows go from the rank to itself in the whole file, whatever the selection.
    pub sends_to_self: usize,
}

impl ArrowEnds {
    /// Gives the ends to the process as sends and receives. The process must have its states
    /// already.
    pub fn link(self, process: &mut Process) {
        let mut finders = vec![Finder::default(); process.lanes.len()];
        process.sends.reserve_exact(self.sends.len());
        for ArrowEnd { peer, lane, time } in self.sends {
            let lane = lane as usize;
            let at = call_at(process, lane, time, &mut finders[lane], Role::sends_to_a_peer);
            process.send(at, Envelope { peer, ..Envelope::UNKNOWN }, None);
        }
        process.receives.reserve_exact(self.receives.len());
        for ArrowEnd { peer, lane, time } in self.receives {
            let lane = lane as usize;
            let at = call_at(process, lane, time, &mut finders[lane], Role::completes_receives);
            process.receive(at, Envelope { peer, ..Envelope::UNKNOWN }, None);
        }
        process.sends_to_self = self.sends_to_self;
    }
}

/// The position of the call that is running at `time` and whose role `fits`.
pub fn call_at(
    process: &Process,
    lane: usize,
    time: f64,
    finder: &mut Finder,
    fits: impl Fn(Role) -> bool,
) -> EventPosition {
    let is_running = |role, _, end: f64| fits(role) && (end.is_nan() || end >= time - MARGIN);
    let outside = (StateRef { lane: lane as u32, serial: NO_STATE }, Role::Other);
    let (state, role) = finder.call(process, lane, time + MARGIN, is_running).unwrap_or(outside);
    EventPosition { time, state, role }
}
