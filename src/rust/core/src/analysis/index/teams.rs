//! The parallel regions that a rank's threads ran together.

use super::trace::{ThreadRole, Trace};
use crate::model::routine::RegionRole;

/// Each is the state of one parallel region on each of its threads, the master's first.
pub struct Teams(pub Vec<Vec<u32>>);

impl Teams {
    /// A worker's region belongs to the master's region of that name that it overlaps.
    pub fn of(trace: &Trace) -> Self {
        let mut teams = Vec::new();
        for threads in trace.threads.chunk_by(|a, b| a.rank == b.rank) {
            let Some(master) = threads.iter().find(|thread| thread.role == ThreadRole::Main) else {
                continue;
            };
            let mut workers =
                threads.iter().filter(|thread| thread.role == ThreadRole::Worker).peekable();
            if workers.peek().is_none() {
                continue;
            }
            let mut own: Vec<Vec<u32>> =
                regions(trace, master.rows.clone()).map(|state| vec![state as u32]).collect();
            let (start, end, routine) =
                (trace.states.start, trace.states.end, trace.states.routine);
            for worker in workers {
                let mut next = 0;
                for state in regions(trace, worker.rows.clone()) {
                    next += own[next..]
                        .iter()
                        .take_while(|team| end[team[0] as usize] <= start[state])
                        .count();
                    let Some(team) = own.get_mut(next) else { break };
                    if start[team[0] as usize] <= end[state]
                        && routine[team[0] as usize] == routine[state]
                    {
                        team.push(state as u32);
                        next += 1;
                    }
                }
            }
            teams.extend(own.into_iter().filter(|team| team.len() > 1));
        }
        Self(teams)
    }
}

/// The outermost parallel regions that have both ends.
fn regions<'t>(trace: &'t Trace, rows: std::ops::Range<usize>) -> impl Iterator<Item = usize> + 't {
    let (start, end, mut free_from) = (trace.states.start, trace.states.end, f64::NEG_INFINITY);
    rows.filter(move |&state| {
        let is_region = trace.region_role(state) == RegionRole::Parallel
            && start[state] >= free_from
            && end[state] >= start[state];
        if is_region {
            free_from = end[state];
        }
        is_region
    })
}
