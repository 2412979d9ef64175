//! Wait states: the time from the start of a call until what it needed had come.
//!
//! For example, rank 1 enters `MPI_Recv` at 2 s, rank 0 enters `MPI_Send` at 5 s, and the receive
//! returns at 5.1 s. Rank 1 has a wait of 3 s for a late sender, and rank 0 is its cause. The last
//! 0.1 s is transfer.
//!
//! A call that needs several things is charged once, for the one that came last. A late sender goes
//! before a late receiver. A wait never reaches beyond its call, even if the clocks disagree.
//!
//! If the call was then still held by a partner, as `graph` observes, that is a second wait.
//!
//! The classic rules and the names of the kinds are Scalasca's (version 2.6,
//! `src/scout/generator/MPI.pattern`).

use super::graph::{Basis, Dependency, Graph};
use crate::analysis::index::call_tree::CallTree;
use crate::analysis::index::places::ArtificialRegion;
use crate::analysis::index::segments::{pauses_by_thread, Pause};
use crate::analysis::index::trace::{Thread, ThreadId, Trace};
use crate::base::id::id;
use crate::base::table::{Group, Table, NA_INT};
use crate::model::{Id, PathId, StateId, WaitKind};
use std::ops::Range;

id! {
    /// A position in [`Waits::list`].
    WaitId
}

#[derive(Debug, Clone, Copy)]
pub struct Wait {
    pub kind: WaitKind,
    /// The call that waited.
    pub state: StateId,
    /// The call that it waited for, if the trace has that call.
    pub awaited: Option<StateId>,
    pub cause_rank: i32,
    pub start: f64,
    pub end: f64,
    /// The seconds of waiting. They are fewer than `end - start` if the thread ran tasks meanwhile,
    /// was not recorded, or may have worked between its polls.
    pub time: f64,
    /// Whether all members of a communicator or team synchronised in this call.
    pub is_synchronising: bool,
}

impl Wait {
    /// Whether the thread did nothing but wait from `start` to `end`.
    pub(crate) fn is_unbroken(&self) -> bool {
        self.time == self.end - self.start
    }

    /// The seconds of it that lie in the span of the thread that waits.
    pub(crate) fn time_in_span(&self, thread: &Thread) -> f64 {
        self.time.min(thread.overlap(self.start, self.end))
    }

    /// The thread that was waited for, unless its rank is not in the trace.
    #[inline]
    pub(crate) fn late_thread(&self, trace: &Trace) -> Option<ThreadId> {
        match self.awaited {
            Some(awaited) => Some(trace.thread_of(awaited)),
            None => trace.main_of(self.cause_rank),
        }
    }
}

/// A time in which a call waited only for the MPI library on another rank to be called.
#[derive(Debug, Clone, Copy)]
pub struct Hold {
    pub state: StateId,
    pub start: f64,
    pub end: f64,
}

pub struct Waits {
    /// These are in the order of their calls. A call has at most one classic and one observed wait.
    pub list: Vec<Wait>,
    /// These are in the order of their calls too.
    pub holds: Vec<Hold>,
}

impl Waits {
    pub(crate) fn of(trace: &Trace, graph: &Graph) -> Self {
        let (mut list, mut holds, pauses) = (Vec::new(), Vec::new(), pauses_by_thread(trace));
        for dependencies in graph.by_call() {
            let (state, exit) = (dependencies[0].waiting, trace.exit(dependencies[0].waiting));
            let mut free_from = dependencies[0].since;
            let classic = longest_classic(dependencies, exit);
            for dependency in classic.into_iter().chain(latest_observed(dependencies)) {
                let end = dependency.until.min(exit);
                if end <= free_from {
                    continue;
                }
                let start = after_callers(trace, state, list.last()).max(free_from).min(end);
                let is_second = classic.is_some_and(|first| !std::ptr::eq(first, dependency));
                let not_waiting = match dependency.kind {
                    WaitKind::ThreadBarrier => time_in_callees(trace, state, end),
                    WaitKind::IdleThread => pauses
                        .get(&(trace.states.rank[state], trace.states.thread[state]))
                        .map_or(0.0, |pauses| time_unrecorded(pauses, start, end)),
                    _ if dependency.has_naps => 0.0,
                    _ => time_between_polls(trace, state, start, end),
                };
                let wait = Wait {
                    kind: match dependency.kind {
                        WaitKind::LateReceiver if is_second => WaitKind::LatePartner,
                        kind => kind,
                    },
                    state,
                    awaited: dependency.source,
                    cause_rank: dependency.source_rank,
                    start,
                    end,
                    time: end - start - not_waiting,
                    is_synchronising: graph.meeting_of(dependency).is_some(),
                };
                list.extend((wait.time > 0.0).then_some(wait));
                free_from = end;
            }
            let binding = dependencies.iter().filter(|dependency| dependency.binds);
            let end = binding.map(|dependency| dependency.until).fold(free_from, f64::max);
            holds.extend((end > free_from).then_some(Hold { state, start: free_from, end }));
        }
        Self { list, holds }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = WaitId> + Clone {
        WaitId::all(self.list.len())
    }

    /// The positions of the waits whose calls are in these rows of the states.
    pub fn among(&self, rows: &Range<usize>) -> Range<usize> {
        let before = |row: usize| self.list.partition_point(|wait| wait.state.index() < row);
        before(rows.start)..before(rows.end)
    }

    pub(crate) fn table(&self, trace: &Trace, tree: &CallTree) -> Table {
        let states = &trace.states;
        let path = |wait: &Wait| tree.of_state[wait.state];
        let mut names = vec![String::new(); tree.len()];
        for path in self.list.iter().map(path) {
            if names[path].is_empty() {
                names[path] = tree.name(path);
            }
        }
        let routine = |path: PathId| tree.paths.routine.codes[path];
        Table::of(&self.list)
            .coded("Kind", kind_names(), |wait| wait.kind as i32)
            .int("Rank", |wait| states.rank[wait.state])
            .int("Thread", |wait| states.thread[wait.state])
            .coded("Routine", states.names.to_vec(), |wait| routine(path(wait)))
            .coded("Caller", states.names.to_vec(), |wait| {
                tree.parent(path(wait)).map_or(NA_INT, routine)
            })
            .real("Start", |wait| wait.start)
            .real("Time", |wait| wait.time)
            .int("Cause", |wait| wait.cause_rank)
            .int("State", |wait| wait.state.link())
            .coded("Path", names, |wait| path(wait).index() as i32)
            .int("Cause.State", |wait| Id::link_or_na(wait.awaited))
            .done()
    }

    /// Whether the time between polls was taken for waiting anywhere.
    pub(crate) fn spans_polls(&self, trace: &Trace) -> bool {
        let polled = |wait: &&Wait| {
            wait.kind != WaitKind::IdleThread && wait.start < trace.states.start[wait.state]
        };
        self.list.iter().filter(polled).any(Wait::is_unbroken)
    }
}

pub fn kind_names() -> Vec<String> {
    WaitKind::ALL.iter().map(|kind| kind.label().to_owned()).collect()
}

/// Chooses the dependency that a call, which ended at `exit`, is charged for.
#[inline]
fn longest_classic(dependencies: &[Dependency], exit: f64) -> Option<&Dependency> {
    let precedence = |dependency: &Dependency| {
        (dependency.kind == WaitKind::LateReceiver, -dependency.until.min(exit))
    };
    dependencies
        .iter()
        .filter(|dependency| {
            dependency.basis == Basis::Classic && dependency.since < dependency.until.min(exit)
        })
        .reduce(|best, other| if precedence(other) < precedence(best) { other } else { best })
}

/// The last partner that held a call beyond what the classic rules charge.
#[inline]
fn latest_observed(dependencies: &[Dependency]) -> Option<&Dependency> {
    let is_observed = |dependency: &&Dependency| {
        dependency.binds
            && (dependency.basis == Basis::Observed || dependency.kind == WaitKind::LateReceiver)
    };
    dependencies.iter().filter(is_observed).max_by(|a, b| a.until.total_cmp(&b.until))
}

/// The earliest instant at which a call's wait may start. An MPI call inside another cannot wait
/// again for the time that the outer call was charged.
#[inline]
fn after_callers(trace: &Trace, state: StateId, previous: Option<&Wait>) -> f64 {
    let encloses = |wait: &&Wait| {
        wait.end > trace.states.start[state]
            && trace.states.is_in(wait.state, Group::Mpi)
            && trace.thread_of(wait.state) == trace.thread_of(state)
    };
    previous.filter(encloses).map_or(f64::NEG_INFINITY, |wait| wait.end)
}

fn time_unrecorded(pauses: &[Pause], from: f64, until: f64) -> f64 {
    let earlier = pauses[..pauses.partition_point(|pause| pause.start < until)].iter().rev();
    let unrecorded = earlier
        .take_while(|pause| pause.end > from)
        .filter(|pause| pause.region != ArtificialRegion::Flush);
    unrecorded.map(|pause| pause.end.min(until) - pause.start.max(from)).sum()
}

/// The time before `until` that a state spent in its callees, such as the tasks run in a barrier.
fn time_in_callees(trace: &Trace, state: StateId, until: f64) -> f64 {
    let states = &trace.states;
    let inside = StateId::range(state.index() + 1..states.len())
        .take_while(|&row| states.depth[row] > states.depth[state] && states.start[row] < until);
    let callees = inside.filter(|&row| states.parent_of(row) == Some(state));
    callees.map(|row| (states.end[row].min(until) - states.start[row]).max(0.0)).sum()
}

/// The time between the polls that lead up to `last`, from one instant until another.
#[inline]
fn time_between_polls(trace: &Trace, last: StateId, from: f64, until: f64) -> f64 {
    let states = &trace.states;
    let later_polls = (1..=last.index()).rev().take_while(|&poll| states.start[poll] > from);
    later_polls.map(|poll| (states.start[poll].min(until) - states.end[poll - 1]).max(0.0)).sum()
}
