//! Iterations that the user names by something that comes once in each.
//!
//! A function starts an iteration. An MPI call ends one, since the computation that leads up to the
//! call belongs with it.

use super::period::FEWEST_ITERATIONS;
use super::rounds::{Loop, Round};
use super::sequences::closed_in_span;
use crate::analysis::index::call_tree::CallTree;
use crate::analysis::index::trace::{Thread, Trace};
use crate::analysis::profile::call_paths::sites_of_states;
use crate::base::table::Group;
use crate::base::{Error, ErrorKind, Result};
use crate::model::schema::Rows;
use crate::model::{Id, SiteId, Sites, StateId};

/// The loop of each main thread, if it has one.
pub fn loops(trace: &Trace, tree: &CallTree, marker: &str) -> Result<Vec<Vec<Loop>>> {
    let is_named = tree.named(marker);
    let of_mains = |is_marker: &dyn Fn(StateId) -> bool| {
        let threads = trace.mains.iter().map(|&main| &trace.threads[main]);
        threads.map(|thread| Vec::from_iter(loop_of(trace, thread, is_marker))).collect()
    };
    if is_named.contains(&true) {
        let is_inside = tree.within(|path| is_named[path]);
        return Ok(of_mains(&|state| {
            let path = tree.of_state[state];
            is_named[path] && !tree.parent(path).is_some_and(|parent| is_inside[parent])
        }));
    }
    let (sites, of_state) = (trace.model.sites.as_ref(), sites_of_states(trace.model));
    let Some(site) = sites.and_then(|sites| rarest_site(sites, &of_state, marker, trace)) else {
        let message = format!(
            "the trace has no routine, call path, call site or caller \"{marker}\". prof_tree() and \
             prof_sites() list them."
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    };
    Ok(of_mains(&|state| of_state[state] == Some(site)))
}

/// `marker` is a site as in `solver.c:81`, or a function. A function may make several calls in each
/// iteration, so the rarest of its sites that repeat stands for it.
fn rarest_site(
    sites: &Sites,
    of_state: &[Option<SiteId>],
    marker: &str,
    trace: &Trace,
) -> Option<SiteId> {
    let mut calls = vec![0; sites.len()];
    of_state.iter().flatten().for_each(|&site| calls[site] += 1);
    let is_named = |site: usize| {
        let source = sites.file.get(site).map(|file| format!("/{file}:{}", sites.line[site]));
        let callers = sites.callers.text(site).split([' ', ',', '(', ')']);
        source.is_some_and(|source| source.ends_with(&format!("/{marker}")))
            || callers.chain(sites.function.get(site)).any(|caller| caller == marker)
    };
    let named = SiteId::all(sites.len()).filter(|&site| calls[site] > 0 && is_named(site.index()));
    named.min_by_key(|&site| (calls[site] < FEWEST_ITERATIONS * trace.mains.len(), calls[site]))
}

fn loop_of(trace: &Trace, thread: &Thread, is_marker: &dyn Fn(StateId) -> bool) -> Option<Loop> {
    let states = &trace.states;
    let calls: Vec<StateId> =
        closed_in_span(trace, thread).filter(|&state| is_marker(state)).collect();
    let (&last, earlier) = calls.split_last()?;
    let starts: Vec<f64> = if states.is_in(last, Group::Mpi) {
        [thread.begin].into_iter().chain(earlier.iter().map(|&state| states.end[state])).collect()
    } else {
        calls.iter().map(|&state| states.start[state]).collect()
    };
    let mut latest = f64::NEG_INFINITY;
    let round = |start: f64| {
        latest = latest.max(start);
        Round { start: latest, ..Round::default() }
    };
    let rounds = starts.into_iter().map(round).collect();
    Some(Loop { rounds, end: latest.max(states.end[last]), ..Loop::default() })
}
