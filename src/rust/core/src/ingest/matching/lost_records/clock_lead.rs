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
    kept: Vec<(f64, f64)>,
}

impl Process<'_> {
    /// Call it at the end of a collective on an intracommunicator, so that the builder can compare
    /// the members' clocks.
    #[inline]
    pub fn meet(&mut self, at: EventPosition, communicator: i32) {
        let call = self.watched(at).filter(|call| call.watch == Watch::Meeting);
        let Some(call) = call.filter(|_| at.state.lane == 0) else { return };
        let meetings = self.meetings.entry(communicator).or_default();
        if meetings.count.trailing_zeros() >= meetings.thinning {
            if meetings.kept.len() == MOST_KEPT {
                meetings.kept = meetings.kept.iter().copied().step_by(2).collect();
                meetings.thinning += 1;
            }
            meetings.kept.push((call.start, at.time));
        }
        meetings.count += 1;
    }
}

/// The bounds from each sampled collective that two ranks share.
pub struct ClockLead(Vec<(f64, f64)>);

impl ClockLead {
    pub fn of(sender: &Process, receiver: &Process) -> Self {
        let shared = receiver.meetings.iter().filter_map(|(id, own)| {
            let theirs = sender.meetings.get(id).filter(|theirs| theirs.count == own.count)?;
            Some((*id, own, theirs))
        });
        let lead = |(own, theirs): (&(f64, f64), &(f64, f64))| (own.0, theirs.1 - own.0);
        let most = shared.max_by_key(|(id, own, _)| (own.count, *id));
        Self(most.map_or(Vec::new(), |(_, own, theirs)| {
            own.kept.iter().zip(&theirs.kept).map(lead).collect()
        }))
    }

    /// The latest that the sender's clock can have shown when the receiver's showed `time`.
    pub fn latest(&self, time: f64) -> f64 {
        let bound = |&(met, lead): &(f64, f64)| lead + MOST_DRIFT * (time - met).abs();
        time + self.0.iter().map(bound).fold(f64::INFINITY, f64::min)
    }
}
