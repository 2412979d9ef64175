//! Bounds how far one rank's clock can be ahead of another's, before the clocks are aligned.
//!
//! No rank leaves a barrier before all have entered. If the receiver enters one at 10 s on its
//! clock and the sender leaves it at 12 s on its own, the sender's clock is at most 2 s ahead. A
//! receive that ends at 15 s then cannot belong to a send after 17 s.

use crate::ingest::builder::watch::Watch;
use crate::ingest::{EventPosition, Process};

const MOST_KEPT: usize = 64;
/// Seconds by which two clocks may drift apart in a second.
const MOST_DRIFT: f64 = 1e-4;

/// An even sample of a rank's synchronising collectives on one communicator. Members that made
/// equally many keep the same ones, whatever the selection.
#[derive(Debug, Clone, Default)]
pub struct SynchronisingCollectives {
    count: u64,
    /// One operation in `2^thinning` is kept.
    thinning: u32,
    /// When the rank entered and left each sampled operation.
    kept: Vec<Visit>,
}

#[derive(Debug, Clone, Copy)]
struct Visit {
    entered: f64,
    left: f64,
}

/// At `time` on the receiver's clock, the sender's clock was at most `lead` seconds ahead.
struct Bound {
    time: f64,
    lead: f64,
}

impl Process<'_> {
    /// Call it at the end of a collective on an intracommunicator, so that the builder can compare
    /// the members' clocks.
    #[inline]
    pub fn leave_collective(&mut self, at: EventPosition, communicator: i32) {
        let call = self.watched(at).filter(|call| call.watch == Watch::SynchronisingCollective);
        let Some(call) = call.filter(|_| at.state.lane == 0) else { return };
        let synchronising = self.synchronising.entry(communicator).or_default();
        if synchronising.count.trailing_zeros() >= synchronising.thinning {
            if synchronising.kept.len() == MOST_KEPT {
                synchronising.kept = synchronising.kept.iter().copied().step_by(2).collect();
                synchronising.thinning += 1;
            }
            synchronising.kept.push(Visit { entered: call.start, left: at.time });
        }
        synchronising.count += 1;
    }
}

/// The bounds from each sampled collective that two ranks share.
pub struct ClockLead(Vec<Bound>);

impl ClockLead {
    pub fn of(sender: &Process, receiver: &Process) -> Self {
        let shared = receiver.synchronising.iter().filter_map(|(id, receiving)| {
            let sending =
                sender.synchronising.get(id).filter(|sending| sending.count == receiving.count)?;
            Some((*id, receiving, sending))
        });
        let lead = |(receiving, sending): (&Visit, &Visit)| Bound {
            time: receiving.entered,
            lead: sending.left - receiving.entered,
        };
        let most = shared.max_by_key(|(id, receiving, _)| (receiving.count, *id));
        Self(most.map_or(Vec::new(), |(_, receiving, sending)| {
            receiving.kept.iter().zip(&sending.kept).map(lead).collect()
        }))
    }

    /// The latest that the sender's clock can have shown when the receiver's showed `time`.
    pub fn latest(&self, time: f64) -> f64 {
        let bound = |bound: &Bound| bound.lead + MOST_DRIFT * (time - bound.time).abs();
        time + self.0.iter().map(bound).fold(f64::INFINITY, f64::min)
    }
}
