//! The costs of a run over its call tree: as a profile states them, or summed from a trace's states.

use super::trace::Trace;
use crate::base::table::{Group, NA_INT};
use crate::base::{Control, Result};
use crate::model::column::Field;
use crate::model::schema::{index, link, Rows};
use crate::model::{Cost, Costs, Paths};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub struct Ledger<'a> {
    pub paths: Cow<'a, Paths<'a>>,
    pub costs: Cow<'a, Costs<'a>>,
    /// In a trace, the position of each state's path.
    pub path_of_state: Vec<u32>,
}

impl<'a> Ledger<'a> {
    pub fn of(trace: &Trace<'a>, control: &Control) -> Result<Self> {
        let model = trace.model;
        if !model.is_trace() {
            let (paths, costs) = (Cow::Borrowed(&model.paths), Cow::Borrowed(&model.costs));
            return Ok(Self { paths, costs, path_of_state: Vec::new() });
        }
        let (paths, path_of_state) = paths_of_states(trace, control)?;
        let costs = costs_of_states(trace, &path_of_state, paths.len(), control)?;
        Ok(Self { paths: Cow::Owned(paths), costs: Cow::Owned(costs), path_of_state })
    }

    /// The position of a cost's path.
    #[inline]
    pub fn path(&self, cost: usize) -> usize {
        self.costs.path[cost] as usize - 1
    }

    /// The code of a cost's routine among the paths' names.
    #[inline]
    pub fn routine(&self, cost: usize) -> i32 {
        self.paths.routine.codes[self.path(cost)]
    }

    #[inline]
    pub fn group(&self, cost: usize) -> Group {
        self.paths.group[self.path(cost)]
    }

    pub fn names(&self) -> &[String] {
        self.paths.routine.names.as_slice()
    }
}

fn paths_of_states<'a>(trace: &Trace, control: &Control) -> Result<(Paths<'a>, Vec<u32>)> {
    let states = &trace.states;
    let mut paths = Paths::default();
    paths.routine.names = trace.model.states.routine.names.clone();
    let mut known: FxHashMap<(i32, i32, Group), u32> = FxHashMap::default();
    // Most routines have the caller that they had last time, which spares the hashing.
    let mut latest = vec![((0, 0, Group::User), 0); states.names.len()];
    let mut of_state: Vec<u32> = Vec::with_capacity(states.len());
    for (state, &routine) in states.routine.iter().enumerate() {
        control.check()?;
        // After a step of the clock, a caller can be sorted behind its callee.
        let caller = index(states.parent[state]).and_then(|parent| of_state.get(parent));
        let key = (caller.map_or(NA_INT, |&path| path as i32 + 1), routine, states.group[state]);
        let latest = &mut latest[routine as usize];
        if latest.0 != key {
            let path = *known.entry(key).or_insert_with(|| {
                paths.parent.push(key.0);
                paths.routine.codes.push(routine);
                paths.group.push(key.2);
                paths.len() as u32 - 1
            });
            *latest = (key, path);
        }
        of_state.push(latest.1);
    }
    Ok((paths, of_state))
}

/// A state whose time is unknown has a row of its own, so that the others' sum stays known.
fn costs_of_states<'a>(
    trace: &Trace,
    path_of_state: &[u32],
    paths: usize,
    control: &Control,
) -> Result<Costs<'a>> {
    let (times, bytes) = (&*trace.model.states.time, &*trace.model.states.bytes);
    let mut rows: Vec<Cost> = Vec::new();
    let mut row_of_path = vec![usize::MAX; paths];
    for lane in &trace.states.lanes {
        control.check()?;
        let first = rows.len();
        for state in lane.rows.clone() {
            let (path, is_timed) = (path_of_state[state] as usize, !times[state].is_nan());
            let mut row = row_of_path[path];
            if !is_timed || !(first..rows.len()).contains(&row) {
                row = rows.len();
                let (rank, thread) = (lane.rank, lane.thread);
                let empty = Cost { calls: 0.0, time: 0.0, bytes: 0.0, ..Cost::default() };
                rows.push(Cost { path: link(path), rank, thread, ..empty });
                if is_timed {
                    row_of_path[path] = row;
                }
            }
            let cost = &mut rows[row];
            cost.calls += 1.0;
            cost.time += times[state];
            cost.bytes += bytes[state];
        }
    }
    Ok(rows.into_iter().collect())
}
