//! The graph while it is built, and the parts that it is made of.

use super::coverage::Coverage;
use crate::analysis::index::call_tree::CallTree;
use crate::analysis::index::trace::Trace;
use crate::base::id::id;
use crate::model::schema::Rows;
use crate::model::{Id, StateId, WaitKind};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// In a trace without functions, a pause between two polls is taken for work if it is longer than
/// this many seconds, and for a nap otherwise.
const LONGEST_NAP: f64 = 1e-3;

id! {
    /// A position in `Graph::gates`.
    GateId
}

id! {
    /// A set of threads that synchronise together: a communicator or an OpenMP team.
    GroupId
}

/// An edge of the graph: a call could not end before something happened on another thread.
#[derive(Debug, Clone, Copy)]
pub struct Dependency {
    /// The kind of wait that it causes if the other thread is late.
    pub kind: WaitKind,
    pub waiting: StateId,
    /// The call that was needed. Of several, this is the last to start. It is `None` for a message
    /// that was sent outside any recorded call.
    pub source: Option<StateId>,
    pub source_rank: i32,
    /// If several calls were needed, the gate lists them.
    pub gate: Option<GateId>,
    /// When the call began to wait. That is its start, or the first poll of a polling loop.
    pub since: f64,
    /// When the source came.
    pub until: f64,
    /// Whether the source had to end, and not only to start.
    pub awaits_end: bool,
    /// Whether the time between its polls is known to hold no other work.
    pub has_naps: bool,
    pub basis: Basis,
    /// Whether a replay must respect it.
    pub binds: bool,
}

/// Why one call is taken to need another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// It is one of the classic wait states, which a call is charged for first.
    Classic,
    /// The trace shows that such a call is held. It is charged what its classic wait leaves.
    Observed,
    /// The MPI library advances an operation only while it is being called. An ideal network would
    /// not need that.
    Progress,
}

/// A set of calls that others need together. It opens once all of them have started. With gates, a
/// collective of n ranks takes n edges instead of n squared.
#[derive(Debug, Clone)]
pub struct Gate {
    /// The positions of its calls in `Graph::members`.
    pub members: Range<u32>,
    /// This is set if all threads of a group synchronise here.
    pub meeting: Option<Meeting>,
}

/// A barrier or a like operation, in which all threads of a group synchronise.
#[derive(Debug, Clone, Copy)]
pub struct Meeting {
    pub group: GroupId,
    /// When the first member left.
    pub earliest_exit: f64,
}

/// What has been learnt about one state.
#[derive(Debug, Clone, Copy, Default)]
pub struct Marks {
    /// The state takes part in a known message or operation.
    pub is_linked: bool,
    /// The state may have waited for something that is not known.
    pub has_unknown_partner: bool,
    /// A message or an operation was completed in the state.
    pub completes: bool,
}

pub struct Draft<'a> {
    pub trace: &'a Trace<'a>,
    pub tree: &'a CallTree<'a>,
    pub dependencies: Vec<Dependency>,
    pub gates: Vec<Gate>,
    pub members: Vec<StateId>,
    /// The marks of each state.
    pub marks: Vec<Marks>,
    /// These ranks have a request whose completion is not logged, so any of their `MPI_Wait` calls
    /// may have waited for it.
    pub ranks_with_loose_requests: FxHashSet<i32>,
    /// These ranks have sends whose completion is not logged, but was looked for.
    pub ranks_with_inferred_sends: FxHashSet<i32>,
    pub coverage: Coverage,
    /// By how many seconds two clocks may still disagree after their alignment.
    pub clock_slack: f64,
    groups: usize,
    has_functions: bool,
}

impl<'a> Draft<'a> {
    pub fn new(trace: &'a Trace<'a>, tree: &'a CallTree<'a>, has_functions: bool) -> Self {
        let expected = trace.model.messages.len() + trace.model.collectives.len();
        Self {
            trace,
            tree,
            dependencies: Vec::with_capacity(expected),
            gates: Vec::new(),
            members: Vec::new(),
            marks: vec![Marks::default(); trace.states.len()],
            ranks_with_loose_requests: FxHashSet::default(),
            ranks_with_inferred_sends: FxHashSet::default(),
            coverage: Coverage::default(),
            clock_slack: 2.0 * trace.model.clocks.uncertainty.iter().copied().fold(0.0, f64::max),
            groups: 0,
            has_functions,
        }
    }

    /// Makes the dependency of one state on the start of another.
    #[inline(always)]
    pub fn dependency(&self, kind: WaitKind, waiting: StateId, source: StateId) -> Dependency {
        let states = &self.trace.states;
        Dependency {
            source: Some(source),
            ..self.dependency_at(kind, waiting, states.rank[source], states.start[source])
        }
    }

    /// Makes the dependency of a state on an instant of another rank.
    #[inline(always)]
    pub fn dependency_at(
        &self,
        kind: WaitKind,
        waiting: StateId,
        source_rank: i32,
        until: f64,
    ) -> Dependency {
        let first =
            if self.tree.call(waiting).polls() { self.first_poll(waiting) } else { waiting };
        Dependency {
            kind,
            waiting,
            source: None,
            source_rank,
            gate: None,
            since: self.trace.states.start[first],
            until,
            awaits_end: false,
            has_naps: self.is_in_function(first),
            basis: Basis::Classic,
            binds: true,
        }
    }

    /// Makes the dependency of a call that was seen to be held until another started.
    #[inline(always)]
    pub fn observed(&self, kind: WaitKind, waiting: StateId, source: StateId) -> Dependency {
        Dependency { basis: Basis::Observed, ..self.dependency(kind, waiting, source) }
    }

    /// Adds a dependency. If its source came after the call had ended, by more than the clocks can
    /// be off, it does not bind.
    #[inline(always)]
    pub fn add(&mut self, dependency: Dependency) {
        let exit = self.trace.exit(dependency.waiting);
        let is_skewed =
            dependency.basis == Basis::Classic && dependency.until <= exit + self.clock_slack;
        let until = if is_skewed { dependency.until.min(exit) } else { dependency.until };
        let dependency = Dependency { until, ..dependency };
        if dependency.since <= exit && !dependency.until.is_nan() {
            self.dependencies.push(Dependency {
                binds: dependency.binds && dependency.until <= exit && dependency.source.is_some(),
                ..dependency
            });
        }
    }

    pub fn new_group(&mut self) -> GroupId {
        self.groups += 1;
        GroupId::new(self.groups - 1)
    }

    pub fn gate(
        &mut self,
        states: impl IntoIterator<Item = StateId>,
        meeting: Option<Meeting>,
    ) -> GateId {
        let first = self.members.len() as u32;
        self.members.extend(states);
        self.gates.push(Gate { members: first..self.members.len() as u32, meeting });
        GateId::new(self.gates.len() - 1)
    }

    #[inline(always)]
    fn is_in_function(&self, state: StateId) -> bool {
        self.has_functions && self.trace.states.depth[state] > 0
    }

    /// Finds the start of a polling loop: the failed polls that lead up to `last`, with no other
    /// state between them.
    #[cold]
    fn first_poll(&self, last: StateId) -> StateId {
        let states = &self.trace.states;
        let leads_to_next = |&poll: &StateId| {
            let (next, length) = (poll.index() + 1, states.end[poll] - states.start[poll]);
            let is_brief = states.start[next] - states.end[poll] <= LONGEST_NAP.max(length);
            self.tree.call(poll).polls()
                && !self.marks[poll].completes
                && (states.rank[poll], states.thread[poll], states.parent[poll])
                    == (states.rank[next], states.thread[next], states.parent[next])
                && length >= 0.0
                && (is_brief || self.is_in_function(poll))
        };
        StateId::all(last.index()).rev().take_while(leads_to_next).last().unwrap_or(last)
    }
}
