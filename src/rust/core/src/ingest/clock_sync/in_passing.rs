//! Checks the clocks during a selective read, on the records that it drops.
//!
//! A part of a trace must get the clocks of the whole. Most traces need no correction, and this
//! check can show that without a pass of its own. It may be suspicious of a sound trace, which then
//! only gets that pass. It serves formats that log no roots, since it leaves rooted collectives out.

use crate::base::table::NA_INT;
use crate::ingest::builder::process::StateRef;
use crate::ingest::Process;
use rustc_hash::FxHashMap;

/// One rank's time in a collective that no member leaves before all have entered.
#[derive(Debug, Clone, Copy)]
struct Visit {
    communicator: i32,
    number: usize,
    entered: f64,
    left: f64,
}

/// The visits of one process that have yet to be checked.
#[derive(Debug, Clone, Default)]
pub struct Visits {
    unchecked: Vec<Visit>,
    /// The number of those without a communicator, which are matched by their order.
    unlogged: usize,
}

impl Process<'_> {
    #[inline]
    pub(crate) fn note_visit(&mut self, state: StateRef, left: f64) {
        let Some(visits) = &mut self.visits else { return };
        let since =
            self.collectives.iter().rev().take_while(|part| {
                part.state.lane != state.lane || part.state.serial >= state.serial
            });
        let logged = since.filter(|part| part.state == state).last();
        visits.unlogged += usize::from(logged.is_none());
        let (communicator, number) = logged.map_or((NA_INT, visits.unlogged), |part| {
            (part.operation.communicator, part.sequence as usize)
        });
        let call = self.lanes[state.lane as usize].watched;
        // A start that is not known, or an order between threads, cannot be vouched for.
        let is_known = call.serial == state.serial && (logged.is_some() || state.lane == 0);
        let entered = if is_known { call.start } else { f64::INFINITY };
        visits.unchecked.push(Visit { communicator, number, entered, left });
    }
}

#[derive(Default)]
pub struct PassingCheck {
    /// By communicator and number: when the last member entered, and when the first left.
    operations: FxHashMap<i32, Vec<(f64, f64)>>,
    pub is_suspicious: bool,
}

impl PassingCheck {
    pub fn take_visits(&mut self, processes: &mut [Process]) {
        let all = processes.iter_mut().filter_map(|process| process.visits.as_mut());
        for visit in all.flat_map(|visits| visits.unchecked.drain(..)) {
            let operations = self.operations.entry(visit.communicator).or_default();
            if operations.len() <= visit.number {
                operations.resize(visit.number + 1, (f64::NEG_INFINITY, f64::INFINITY));
            }
            let (last_in, first_out) = &mut operations[visit.number];
            (*last_in, *first_out) = (last_in.max(visit.entered), first_out.min(visit.left));
            self.is_suspicious |= last_in > first_out;
        }
    }
}
