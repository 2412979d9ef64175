//! What each call needed of other threads: messages, collective operations, one-sided epochs and
//! thread teams, as edges between states. Waits, the critical path, causes and the replay walk it.

mod collectives;
mod coverage;
mod draft;
mod held_members;
mod held_sends;
mod messages;
mod remainder;
mod threads;
mod unlogged;

pub use coverage::Coverage;
pub use draft::{Basis, Dependency, Gate, GateId, GroupId, Meeting};
pub use remainder::Remainder;

use crate::analysis::index::call_tree::CallTree;
use crate::analysis::index::teams::Teams;
use crate::analysis::index::trace::Trace;
use crate::base::statistics::ordered_by;
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use crate::model::{Id, StateId};
use draft::Draft;

pub struct Graph {
    /// These are ordered by the waiting state.
    pub dependencies: Vec<Dependency>,
    pub gates: Vec<Gate>,
    /// The calls of all gates, one gate after another.
    pub members: Vec<StateId>,
    /// For each state, what its time is apart from the waits that were found.
    pub remainders: Vec<Remainder>,
    pub coverage: Coverage,
}

impl Graph {
    pub fn of(
        trace: &Trace,
        tree: &CallTree,
        teams: &Teams,
        has_functions: bool,
        control: &Control,
    ) -> Result<Self> {
        let mut draft = Draft::new(trace, tree, has_functions);
        messages::add(&mut draft, control)?;
        collectives::add_logged(&mut draft, control)?;
        unlogged::add(&mut draft, control)?;
        held_sends::add(&mut draft, control)?;
        add_rma_syncs(&mut draft);
        threads::add(&mut draft, teams);
        let remainders = remainder::of_states(&mut draft);
        let dependencies =
            ordered_by(&draft.dependencies, trace.states.len(), |dependency| dependency.waiting);
        Ok(Self {
            dependencies,
            gates: draft.gates,
            members: draft.members,
            remainders,
            coverage: draft.coverage,
        })
    }

    pub fn members_of(&self, gate: GateId) -> &[StateId] {
        let members = &self.gates[gate].members;
        &self.members[members.start as usize..members.end as usize]
    }

    /// The barrier or like operation that a dependency is part of.
    #[inline]
    pub fn meeting_of(&self, dependency: &Dependency) -> Option<Meeting> {
        self.gates[dependency.gate?].meeting
    }

    /// Gives the dependencies of each call that has any.
    pub fn by_call(&self) -> impl Iterator<Item = &[Dependency]> {
        self.dependencies.chunk_by(|a, b| a.waiting == b.waiting)
    }
}

fn add_rma_syncs(draft: &mut Draft) {
    let (rma_syncs, states) = (&draft.trace.model.rma_syncs, &draft.trace.states);
    for rma_sync in (0..rma_syncs.len()).map(|row| rma_syncs.row(row)) {
        let Some((waiting, awaited)) =
            StateId::from_link(rma_sync.waiting).zip(StateId::from_link(rma_sync.awaited))
        else {
            continue;
        };
        let dependency = draft.dependency(rma_sync.kind, waiting, awaited);
        let until = if rma_sync.awaits_end { states.end[awaited] } else { dependency.until };
        draft.add(Dependency { until, awaits_end: rma_sync.awaits_end, ..dependency });
        draft.marks[waiting].is_linked = true;
    }
}
