//! The dependencies within an OpenMP team: workers wait for the master to fork, and all threads
//! wait for each other at barriers.

use super::draft::{Dependency, Draft, GroupId, Meeting};
use crate::analysis::index::teams::Teams;
use crate::model::routine::RegionRole;
use crate::model::{Id, StateId, WaitKind};
use rustc_hash::FxHashMap;

pub fn add(draft: &mut Draft, teams: &Teams) {
    let (trace, states) = (draft.trace, &draft.trace.states);
    let mut idle_since: Vec<f64> = trace.threads.iter().map(|thread| thread.begin).collect();
    let mut groups = FxHashMap::default();
    for team in &teams.0 {
        let master = team[0];
        let group = *groups.entry(states.rank[master]).or_insert_with(|| draft.new_group());
        let gate =
            Some(draft.gate([master], Some(Meeting { group, earliest_exit: f64::INFINITY })));
        for &region in team {
            let idle_since = &mut idle_since[trace.thread_of(region)];
            let fork = draft.dependency(WaitKind::IdleThread, region, master);
            let since = if region == master { fork.since } else { idle_since.min(fork.since) };
            // A worker can log its start just before the master does.
            let until = fork.until.min(fork.since);
            draft.add(Dependency { gate, since, until, ..fork });
            *idle_since = states.end[region];
        }
        add_barriers(draft, team, group);
    }
}

/// The k-th barrier that each thread enters within the region is the same barrier.
fn add_barriers(draft: &mut Draft, team: &[StateId], group: GroupId) {
    let (trace, states) = (draft.trace, &draft.trace.states);
    let barriers_in = |&region: &StateId| -> Vec<StateId> {
        let last_row = trace.threads[trace.thread_of(region)].rows.end;
        StateId::range(region.index() + 1..last_row)
            .take_while(|&state| states.depth[state] > states.depth[region])
            .filter(|&state| trace.region_role(state) == RegionRole::ThreadBarrier)
            .collect()
    };
    let barriers: Vec<Vec<StateId>> = team.iter().map(barriers_in).collect();
    if barriers.iter().any(|of_thread| of_thread.len() != barriers[0].len()) {
        return;
    }
    for k in 0..barriers[0].len() {
        let members = || barriers.iter().map(|of_thread| of_thread[k]);
        let Some(last) = members().max_by(|&a, &b| states.start[a].total_cmp(&states.start[b]))
        else {
            return;
        };
        let earliest_exit = members().map(|state| states.end[state]).fold(f64::INFINITY, f64::min);
        members().for_each(|state| draft.marks[state].is_linked = true);
        let gate = Some(draft.gate(members(), Some(Meeting { group, earliest_exit })));
        members().for_each(|state| {
            draft.add(Dependency { gate, ..draft.dependency(WaitKind::ThreadBarrier, state, last) })
        });
    }
}
