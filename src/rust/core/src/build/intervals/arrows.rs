//! Finds the calls at the ends of each arrow.

use super::MARGIN;
use crate::build::lane::NO_STATE;
use crate::build::process::StateRef;
use crate::build::{Envelope, Process, Spot};
use crate::model::mpi::Role;

/// How many neighbouring states are tried for the call at an arrow's end.
const CALL_SEARCH: usize = 4;

/// The peer's rank, and the own thread and time.
type ArrowEnd = (i32, u32, f64);

/// Those on one rank.
#[derive(Default)]
pub struct ArrowEnds {
    pub sends: Vec<ArrowEnd>,
    pub receives: Vec<ArrowEnd>,
    /// Over the whole file, whatever the selection.
    pub sends_to_self: usize,
}

impl ArrowEnds {
    /// The process must have its states already.
    pub fn link(self, process: &mut Process) {
        let mut hints = vec![0; process.lanes.len()];
        process.sends.reserve_exact(self.sends.len());
        for (peer, lane, time) in self.sends {
            let lane = lane as usize;
            let at = call_at(process, lane, time, &mut hints[lane], Role::sends_to_a_peer);
            process.send(at, Envelope { peer, ..Envelope::UNKNOWN }, None);
        }
        process.receives.reserve_exact(self.receives.len());
        for (peer, lane, time) in self.receives {
            let lane = lane as usize;
            let at = call_at(process, lane, time, &mut hints[lane], Role::completes_receives);
            process.receive(at, Envelope { peer, ..Envelope::UNKNOWN }, None);
        }
        process.sends_to_self = self.sends_to_self;
    }
}

/// The call of a fitting role that is going at `time`. Arrows come nearly in time order, so the
/// search starts from `hint`, where the last one ended.
fn call_at(
    process: &Process,
    lane: usize,
    time: f64,
    hint: &mut usize,
    fits: impl Fn(Role) -> bool,
) -> Spot {
    let states = &process.lanes[lane].states;
    let has_started = |start: &f64| start.is_nan() || *start <= time + MARGIN;
    let near = hint.saturating_sub(8)..(*hint + 24).min(states.len());
    let is_near = states.start.get(near.start).is_some_and(has_started)
        && !states.start.get(near.end).is_some_and(has_started);
    let searched = if is_near { near } else { 0..states.len() };
    *hint = searched.start + states.start[searched].partition_point(has_started);
    let role = |index: usize| process.setup.kinds.get(states.kind[index]).role;
    let is_going = |index: usize| states.end[index].is_nan() || states.end[index] >= time - MARGIN;
    let call = (hint.saturating_sub(CALL_SEARCH)..*hint)
        .rfind(|&index| fits(role(index)) && is_going(index));
    let state = StateRef { lane: lane as u32, serial: call.map_or(NO_STATE, |index| index as u32) };
    Spot { time, state, role: call.map_or(Role::Other, role) }
}
