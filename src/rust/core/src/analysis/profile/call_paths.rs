//! The costs of a run over its call tree: as a profile states them, or summed from a trace's
//! states.

use crate::analysis::index::call_tree::CallTree;
use crate::analysis::index::trace::Trace;
use crate::base::table::Group;
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use crate::model::{Cost, CostId, Costs, Id, Model, PathId, SiteId, StateId};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct CallPathProfile<'a> {
    pub tree: &'a CallTree<'a>,
    pub costs: &'a Costs<'a>,
}

impl CallPathProfile<'_> {
    pub fn cost_ids(&self) -> impl DoubleEndedIterator<Item = CostId> + Clone {
        CostId::all(self.costs.len())
    }

    #[inline]
    pub fn path(&self, cost: CostId) -> PathId {
        PathId::new(self.costs.path[cost] as usize - 1)
    }

    /// The code of a cost's routine among the paths' names.
    #[inline]
    pub fn routine(&self, cost: CostId) -> i32 {
        self.tree.paths.routine.codes[self.path(cost)]
    }

    #[inline]
    pub fn group(&self, cost: CostId) -> Group {
        self.tree.paths.group[self.path(cost)]
    }

    pub fn names(&self) -> &[String] {
        self.tree.paths.routine.names.as_slice()
    }
}

/// The site from which each state was called. The list is empty if the trace records no sites.
pub fn sites_of_states(model: &Model) -> Vec<Option<SiteId>> {
    let callers = &model.callers;
    let mut sites = vec![None; if callers.state.is_empty() { 0 } else { model.states.rank.len() }];
    for (&state, &site) in callers.state.iter().zip(callers.site.iter()) {
        if let Some(state) = StateId::from_link(state) {
            sites[state] = SiteId::from_link(site);
        }
    }
    sites
}

/// A state whose time is unknown has a row of its own, so that the others' sum stays known.
pub fn costs_of<'a>(trace: &Trace<'a>, tree: &CallTree, control: &Control) -> Result<Costs<'a>> {
    if !trace.model.is_trace() {
        return Ok(trace.model.costs.clone());
    }
    let (times, bytes) = (&*trace.model.states.time, &*trace.model.states.bytes);
    let sites = sites_of_states(trace.model);
    let mut rows: Vec<Cost> = Vec::new();
    let mut latest = vec![usize::MAX; tree.len()];
    for lane in &trace.states.lanes {
        control.check()?;
        let (first, mut known) = (rows.len(), FxHashMap::default());
        for state in lane.rows.clone() {
            let (path, site) =
                (tree.of_state[state], Id::link_or_na(sites.get(state).copied().flatten()));
            let is_current =
                (first..rows.len()).contains(&latest[path]) && rows[latest[path]].site == site;
            let mut add = || {
                let empty = Cost { calls: 0.0, time: 0.0, bytes: 0.0, ..Cost::default() };
                rows.push(Cost {
                    path: path.link(),
                    rank: lane.rank,
                    thread: lane.thread,
                    site,
                    ..empty
                });
                rows.len() - 1
            };
            let row = if times[state].is_nan() {
                add()
            } else {
                if !is_current {
                    latest[path] = *known.entry((path, site)).or_insert_with(add);
                }
                latest[path]
            };
            let cost = &mut rows[row];
            cost.calls += trace.model.states.calls[state];
            cost.time += times[state];
            cost.bytes += bytes[state];
        }
    }
    Ok(rows.into_iter().collect())
}
