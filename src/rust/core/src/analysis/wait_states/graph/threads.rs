//! The edges within a team of threads: its fork and its barriers.

use super::draft::{Dependency, Draft};
use crate::analysis::index::teams::Teams;
use crate::model::routine::RegionRole;
use crate::model::WaitKind;
use rustc_hash::FxHashMap;

pub fn add(draft: &mut Draft, teams: &Teams) {
    let (trace, states) = (draft.trace, &draft.trace.states);
    let mut idle_since: Vec<f64> = trace.threads.iter().map(|thread| thread.begin).collect();
    let mut groups = FxHashMap::default();
    for team in &teams.0 {
        let master = team[0] as usize;
        let group = *groups.entry(states.rank[master]).or_insert_with(|| draft.new_group());
        let fork = draft.gate([team[0]], group, f64::INFINITY);
        for &region in team {
            let (region, idle_since) = (region as usize, &mut idle_since[trace.thread_of(region)]);
            let dependency =
                Dependency { gate: fork, ..draft.dependency(WaitKind::IdleThread, region, master) };
            // A worker can log its start just before the master does.
            let (since, until) = (
                if region == master { dependency.since } else { idle_since.min(dependency.since) },
                dependency.until.min(dependency.since),
            );
            draft.add(Dependency { since, until, ..dependency });
            *idle_since = states.end[region];
        }
        add_barriers(draft, team, group);
    }
}

/// The k-th barrier of each thread in the region is one.
fn add_barriers(draft: &mut Draft, team: &[u32], group: u32) {
    let (trace, states) = (draft.trace, &draft.trace.states);
    let barriers_in = |&region: &u32| -> Vec<u32> {
        let last_row = trace.threads[trace.thread_of(region)].rows.end as u32;
        let inside = (region + 1..last_row)
            .take_while(|&state| states.depth[state as usize] > states.depth[region as usize]);
        inside
            .filter(|&state| trace.region_role(state as usize) == RegionRole::ThreadBarrier)
            .collect()
    };
    let barriers: Vec<Vec<u32>> = team.iter().map(barriers_in).collect();
    if barriers.iter().any(|own| own.len() != barriers[0].len()) {
        return;
    }
    for k in 0..barriers[0].len() {
        let members = || barriers.iter().map(|own| own[k] as usize);
        let Some(last) = members().max_by(|&a, &b| states.start[a].total_cmp(&states.start[b]))
        else {
            return;
        };
        let earliest_exit = members().map(|state| states.end[state]).fold(f64::INFINITY, f64::min);
        members().for_each(|state| draft.marks[state].is_linked = true);
        let gate = draft.gate(members().map(|state| state as u32), group, earliest_exit);
        members().for_each(|state| {
            draft.add(Dependency { gate, ..draft.dependency(WaitKind::ThreadBarrier, state, last) })
        });
    }
}
