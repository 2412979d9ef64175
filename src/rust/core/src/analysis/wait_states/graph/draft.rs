//! The graph while it is built.

use super::coverage::Coverage;
use crate::analysis::index::call_tree::CallTree;
use crate::analysis::index::trace::{Trace, NONE};
use crate::model::schema::Rows;
use crate::model::WaitKind;
use rustc_hash::FxHashSet;
use std::ops::Range;

/// Without functions to show work between two polls, a longer pause is taken for work.
const LONGEST_NAP: f64 = 1e-3;

/// A call that could not go on before something happened on another thread.
#[derive(Debug, Clone, Copy)]
pub struct Dependency {
    pub kind: WaitKind,
    pub waiting: u32,
    /// The call that it needed, or of a gate the last to come. `NONE` if that is no state.
    pub source: u32,
    pub source_rank: i32,
    /// `NONE` unless it needed several calls.
    pub gate: u32,
    /// When it began to wait: at its start, or with the first poll of a loop.
    pub since: f64,
    /// When the source came.
    pub until: f64,
    pub awaits_end: bool,
    /// Whether the time between its polls is known to hold no other work.
    pub has_naps: bool,
    /// Whether the time until then is a wait of that kind.
    pub is_charged: bool,
    /// Whether it would hold the call up if the times were others.
    pub binds: bool,
}

impl Dependency {
    /// Whether it is only the library's need to be called, which an ideal network does not have.
    pub fn is_for_progress(&self) -> bool {
        !self.is_charged && self.kind != WaitKind::LateReceiver
    }
}

/// Opens once all of its states have started.
#[derive(Debug, Clone)]
pub struct Gate {
    pub members: Range<u32>,
    /// The communicator or team whose members all meet here, or `NONE`.
    pub group: u32,
    pub earliest_exit: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Marks {
    /// A message or an operation is known to be its.
    pub is_linked: bool,
    /// It may have waited for something that is not known.
    pub has_unknown_partner: bool,
    /// A message or an operation was completed in it.
    pub completes: bool,
}

pub struct Draft<'a> {
    pub trace: &'a Trace<'a>,
    pub tree: &'a CallTree<'a>,
    pub dependencies: Vec<Dependency>,
    pub gates: Vec<Gate>,
    pub members: Vec<u32>,
    /// By state.
    pub marks: Vec<Marks>,
    /// Any of their waits may be for a request whose completion is not logged.
    pub ranks_with_loose_requests: FxHashSet<i32>,
    pub coverage: Coverage,
    groups: u32,
    has_functions: bool,
}

impl<'a> Draft<'a> {
    pub fn new(trace: &'a Trace<'a>, tree: &'a CallTree<'a>, has_functions: bool) -> Self {
        let dependencies =
            Vec::with_capacity(trace.model.messages.len() + trace.model.collectives.len());
        let (gates, members, ranks_with_loose_requests, coverage, groups) = Default::default();
        let marks = vec![Marks::default(); trace.states.len()];
        Self {
            trace,
            tree,
            dependencies,
            gates,
            members,
            marks,
            ranks_with_loose_requests,
            coverage,
            groups,
            has_functions,
        }
    }

    /// The need of one state for the start of another.
    #[inline(always)]
    pub fn dependency(&self, kind: WaitKind, waiting: usize, source: usize) -> Dependency {
        let states = &self.trace.states;
        Dependency {
            source: source as u32,
            ..self.dependency_at(kind, waiting, states.rank[source], states.start[source])
        }
    }

    #[inline(always)]
    pub fn dependency_at(
        &self,
        kind: WaitKind,
        waiting: usize,
        source_rank: i32,
        until: f64,
    ) -> Dependency {
        let first =
            if self.tree.call(waiting).polls() { self.first_poll(waiting) } else { waiting };
        let (waiting, since) = (waiting as u32, self.trace.states.start[first]);
        Dependency {
            kind,
            waiting,
            source: NONE,
            source_rank,
            gate: NONE,
            since,
            until,
            awaits_end: false,
            has_naps: self.is_in_function(first),
            is_charged: true,
            binds: true,
        }
    }

    /// A need that was met only after the call had ended did not bind it.
    #[inline(always)]
    pub fn add(&mut self, dependency: Dependency) {
        let exit = self.trace.exit(dependency.waiting);
        if dependency.since <= exit && !dependency.until.is_nan() {
            self.dependencies.push(Dependency {
                binds: dependency.binds && dependency.until <= exit && dependency.source != NONE,
                ..dependency
            });
        }
    }

    pub fn new_group(&mut self) -> u32 {
        self.groups += 1;
        self.groups - 1
    }

    pub fn gate(
        &mut self,
        states: impl IntoIterator<Item = u32>,
        group: u32,
        earliest_exit: f64,
    ) -> u32 {
        let first = self.members.len() as u32;
        self.members.extend(states);
        self.gates.push(Gate { members: first..self.members.len() as u32, group, earliest_exit });
        self.gates.len() as u32 - 1
    }

    #[inline(always)]
    fn is_in_function(&self, state: usize) -> bool {
        self.has_functions && self.trace.states.depth[state] > 0
    }

    /// The first of the fruitless polls that lead up to this one with no other state between them.
    #[cold]
    fn first_poll(&self, last: usize) -> usize {
        let states = &self.trace.states;
        let leads_to_next = |&poll: &usize| {
            let (next, length) = (poll + 1, states.end[poll] - states.start[poll]);
            let is_brief = states.start[next] - states.end[poll] <= LONGEST_NAP.max(length);
            self.tree.call(poll).polls()
                && !self.marks[poll].completes
                && (states.rank[poll], states.thread[poll], states.parent[poll])
                    == (states.rank[next], states.thread[next], states.parent[next])
                && length >= 0.0
                && (is_brief || self.is_in_function(poll))
        };
        (0..last).rev().take_while(leads_to_next).last().unwrap_or(last)
    }
}
