//! Groups the ranks' collective calls into the operations that they made together.

use super::trace::Trace;
use crate::base::table::NA_INT;
use crate::base::{Control, Result};
use rustc_hash::FxHashMap;

/// Operations that follow each other are kept side by side in runs of this many. Hashing each on
/// its own would miss the cache for every call of a long trace.
const RUN: u64 = 16;

#[derive(Clone, Copy, Default)]
pub struct Operation {
    pub members: i32,
    /// Whether all members called the same routine, at a known time.
    pub is_consistent: bool,
    routine: i32,
    latest_start: f64,
    last: u32,
    root: Option<u32>,
}

impl Operation {
    /// The state of the member that came last.
    pub fn last(&self) -> usize {
        self.last as usize
    }

    pub fn root(&self) -> Option<usize> {
        self.root.map(|root| root as usize)
    }
}

pub struct Operations {
    all: Vec<Operation>,
    of_member: Vec<usize>,
}

impl Operations {
    /// Each member is a row of the collectives, and its state.
    pub fn gather(
        trace: &Trace,
        members: impl Iterator<Item = (usize, usize)>,
        control: &Control,
    ) -> Result<Self> {
        let (states, collectives) = (&trace.states, &trace.model.collectives);
        let (mut all, mut of_member) = (Vec::new(), Vec::with_capacity(collectives.state.len()));
        let mut runs: FxHashMap<(i32, u64), usize> = FxHashMap::default();
        for (row, state) in members {
            control.check()?;
            let sequence = collectives.sequence[row] as u64;
            let run =
                *runs.entry((collectives.communicator[row], sequence / RUN)).or_insert_with(|| {
                    all.extend([Operation::default(); RUN as usize]);
                    all.len() - RUN as usize
                });
            let position = run + (sequence % RUN) as usize;
            of_member.push(position);

            let operation = &mut all[position];
            let (routine, start) = (states.routine[state], states.start[state]);
            let is_first = operation.members == 0;
            operation.members += 1;
            operation.is_consistent = !start.is_nan()
                && (is_first || (operation.is_consistent && routine == operation.routine));
            operation.routine = routine;
            if is_first || start > operation.latest_start {
                (operation.last, operation.latest_start) = (state as u32, start);
            }
            if collectives.root[row] != NA_INT && collectives.root[row] == states.rank[state] {
                operation.root = Some(state as u32);
            }
        }
        Ok(Self { all, of_member })
    }

    /// Each member's operation, in the order in which they were gathered.
    pub fn by_member(&self) -> impl Iterator<Item = &Operation> {
        self.of_member.iter().map(|&position| &self.all[position])
    }
}
