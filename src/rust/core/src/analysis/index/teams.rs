//! The OpenMP teams: which threads ran each parallel region together.

use super::trace::{Thread, ThreadRole, Trace};
use crate::model::routine::RegionRole;
use crate::model::StateId;

/// A team is one run of a parallel region. It lists the region's state on each of its threads, and
/// the master's comes first.
pub struct Teams(pub Vec<Vec<StateId>>);

impl Teams {
    /// A worker's region joins the team of the master's region that has its name and overlaps it.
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
            let mut of_rank: Vec<Vec<StateId>> =
                regions(trace, master).map(|state| vec![state]).collect();
            let (start, end, routine) =
                (trace.states.start, trace.states.end, trace.states.routine);
            for worker in workers {
                let mut next = 0;
                for state in regions(trace, worker) {
                    let is_over = |team: &&Vec<StateId>| end[team[0]] <= start[state];
                    next += of_rank[next..].iter().take_while(is_over).count();
                    let Some(team) = of_rank.get_mut(next) else { break };
                    if start[team[0]] <= end[state] && routine[team[0]] == routine[state] {
                        team.push(state);
                        next += 1;
                    }
                }
            }
            teams.extend(of_rank.into_iter().filter(|team| team.len() > 1));
        }
        Self(teams)
    }
}

/// The thread's outermost parallel regions, without those whose start or end is unknown.
fn regions<'t>(trace: &'t Trace, thread: &Thread) -> impl Iterator<Item = StateId> + 't {
    let (start, end, mut free_from) = (trace.states.start, trace.states.end, f64::NEG_INFINITY);
    thread.states().filter(move |&state| {
        let is_region = trace.region_role(state) == RegionRole::Parallel
            && start[state] >= free_from
            && end[state] >= start[state];
        if is_region {
            free_from = end[state];
        }
        is_region
    })
}
