//! What each call needed of other threads: messages, collective operations, one-sided epochs and
//! thread teams, as edges between states. Waits, the critical path, causes and the replay walk it.

mod collectives;
mod coverage;
mod draft;
mod messages;
mod threads;
mod unlogged;

pub use coverage::Coverage;
pub use draft::{Dependency, Gate, GateId, GroupId, Meeting};

use crate::analysis::index::call::Call;
use crate::analysis::index::call_tree::CallTree;
use crate::analysis::index::teams::Teams;
use crate::analysis::index::trace::Trace;
use crate::base::statistics::ordered_by;
use crate::base::{Control, Result};
use crate::model::routine::RegionRole;
use crate::model::schema::Rows;
use crate::model::{Id, StateId};
use draft::Draft;

pub struct Graph {
    /// These are ordered by the waiting state.
    pub dependencies: Vec<Dependency>,
    pub gates: Vec<Gate>,
    /// The calls of all gates, one gate after another.
    pub members: Vec<StateId>,
    /// For each state, whether all that it may have waited for is known.
    pub is_explained: Vec<bool>,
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
        add_rma_syncs(&mut draft);
        threads::add(&mut draft, teams);
        let is_explained = explained_states(&mut draft);
        let dependencies =
            ordered_by(&draft.dependencies, trace.states.len(), |dependency| dependency.waiting);
        Ok(Self {
            dependencies,
            gates: draft.gates,
            members: draft.members,
            is_explained,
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

/// Decides for each state whether all that it may have waited for is known.
fn explained_states(draft: &mut Draft) -> Vec<bool> {
    let (trace, tree) = (draft.trace, draft.tree);
    let mut is_explained = vec![true; trace.states.len()];
    for thread in &trace.threads {
        let mut has_loose_requests = draft.ranks_with_loose_requests.contains(&thread.rank);
        for state in thread.states() {
            let (call, marks) = (tree.call(state), draft.marks[state]);
            let is_sure = marks.is_linked && !marks.has_unknown_partner;
            is_explained[state] = match call {
                Call::None if trace.region_role(state) == RegionRole::ThreadBarrier => {
                    marks.is_linked
                }
                Call::None | Call::Local | Call::Request { .. } | Call::BufferedSend | Call::Io => {
                    true
                }
                Call::Untracked | Call::CollectiveStart(_) => {
                    has_loose_requests |= !is_sure;
                    true
                }
                Call::Wait => !marks.has_unknown_partner && !has_loose_requests,
                _ => is_sure,
            };
            if !marks.is_linked {
                draft.coverage.note_unlinked(call, marks.has_unknown_partner);
            }
        }
    }
    is_explained
}
