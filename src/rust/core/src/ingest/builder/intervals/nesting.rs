//! Finds each state's depth and parent from the times alone.

use super::{Stored, Thread, MARGIN};
use crate::base::Result;
use crate::ingest::builder::lane::NO_STATE;
use crate::ingest::builder::process::StateRef;
use crate::ingest::{EventPosition, Process};
use crate::model::mpi::Role;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The states that are still running at the start of the last state that was nested.
#[derive(Default)]
pub struct Nesting {
    running: BinaryHeap<Reverse<Time>>,
    /// The end and serial number of each possible parent, innermost last.
    enclosing: Vec<(f64, u32)>,
}

impl Thread {
    /// Gives the process the states that start by `until`. A state's depth is the number of earlier
    /// states that are still running when it starts.
    pub(super) fn nest(&mut self, process: &mut Process, lane: usize, until: f64) -> Result<()> {
        let setup = process.setup;
        let start =
            |state: &Stored| if state.start.is_nan() { f64::NEG_INFINITY } else { state.start };
        let end = |state: &Stored| if state.end.is_nan() { f64::INFINITY } else { state.end };
        self.states.sort_by(|a, b| {
            start(a)
                .total_cmp(&start(b))
                .then_with(|| end(b).total_cmp(&end(a)))
                .then(b.order.cmp(&a.order))
        });
        let ready = self.states.partition_point(|state| start(state) <= until);
        process.lanes[lane].states.reserve(ready);
        let Nesting { running, enclosing } = &mut self.nesting;
        for state in &self.states[..ready] {
            setup.control.check()?;
            let is_over = |end: f64| end <= start(state) + MARGIN;
            while running.peek().is_some_and(|&Reverse(Time(end))| is_over(end)) {
                running.pop();
            }
            while enclosing.last().is_some_and(|&(end, _)| is_over(end)) {
                enclosing.pop();
            }
            let parent = enclosing.last().map_or(NO_STATE, |&(_, serial)| serial);
            let kind = setup.kinds.get(state.kind);
            let serial = process.lanes[lane].push(
                kind,
                (state.start, state.end),
                running.len(),
                parent,
                setup,
            )?;
            running.push(Reverse(Time(end(state))));
            enclosing.push((end(state), serial));
            let at = EventPosition {
                time: state.start,
                state: StateRef { lane: lane as u32, serial },
                role: Role::Other,
            };
            if !self.arguments.is_empty() {
                for argument in self.arguments.remove(&state.order).into_iter().flatten() {
                    process.annotate(at, &argument.label, argument.value, None);
                }
            }
        }
        self.states = self.states.split_off(ready);
        Ok(())
    }
}

#[derive(PartialEq)]
struct Time(f64);

impl Eq for Time {}

impl Ord for Time {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Time {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}
