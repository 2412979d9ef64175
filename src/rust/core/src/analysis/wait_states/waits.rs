//! Wait states: the time from the start of a call until what it needed had come.

use super::graph::{Dependency, Graph};
use crate::analysis::index::call_tree::CallTree;
use crate::analysis::index::places::ArtificialRegion;
use crate::analysis::index::segments::{pauses_by_thread, Pause};
use crate::analysis::index::trace::{Trace, NONE};
use crate::base::table::{Group, Table, NA_INT};
use crate::model::schema::{index, link};
use crate::model::WaitKind;
use std::ops::Range;

#[derive(Debug, Clone, Copy)]
pub struct Wait {
    pub kind: WaitKind,
    pub state: u32,
    /// The state waited for, or `u32::MAX` if that is not known.
    pub awaited: u32,
    pub cause_rank: i32,
    pub start: f64,
    pub end: f64,
    /// Less than its length if the thread ran tasks, was not recorded, or may have worked between polls.
    pub time: f64,
    /// Whether the members of a communicator or team all met in it.
    pub is_synchronising: bool,
}

impl Wait {
    pub(crate) fn is_unbroken(&self) -> bool {
        self.time == self.end - self.start
    }
}

pub struct Waits {
    /// At most one for a call, in row order.
    pub list: Vec<Wait>,
    /// The state, start and end of the time that a call was held up beyond its wait, in row order.
    pub stalls: Vec<(u32, f64, f64)>,
}

impl Waits {
    /// A call is charged its longest wait once, and a late sender goes before a late receiver.
    pub(crate) fn of(trace: &Trace, graph: &Graph) -> Self {
        let (mut list, mut stalls, pauses) = (Vec::new(), Vec::new(), pauses_by_thread(trace));
        for dependencies in graph.by_call() {
            let (state, exit) = (dependencies[0].waiting, trace.exit(dependencies[0].waiting));
            let precedence = |dependency: &Dependency| {
                (dependency.kind == WaitKind::LateReceiver, -dependency.until.min(exit))
            };
            let charged = dependencies.iter().filter(|dependency| {
                dependency.is_charged && dependency.since < dependency.until.min(exit)
            });
            let longest = charged.reduce(|best, dependency| {
                if precedence(dependency) < precedence(best) {
                    dependency
                } else {
                    best
                }
            });
            let mut free_from = dependencies[0].since;
            if let Some(dependency) = longest {
                let end = dependency.until.min(exit);
                let start = after_callers(trace, state, list.last()).max(dependency.since).min(end);
                let tasks = match dependency.kind {
                    WaitKind::ThreadBarrier => time_in_callees(trace, state, end),
                    WaitKind::IdleThread => {
                        let own = (
                            trace.states.rank[state as usize],
                            trace.states.thread[state as usize],
                        );
                        pauses.get(&own).map_or(0.0, |own| time_unrecorded(own, start, end))
                    }
                    _ if dependency.has_naps => 0.0,
                    _ => time_between_polls(trace, state, start, end),
                };
                let is_synchronising =
                    dependency.gate != NONE && graph.gates[dependency.gate as usize].group != NONE;
                let (kind, awaited, cause_rank, time) = (
                    dependency.kind,
                    dependency.source,
                    dependency.source_rank,
                    end - start - tasks,
                );
                list.extend((time > 0.0).then_some(Wait {
                    kind,
                    state,
                    awaited,
                    cause_rank,
                    start,
                    end,
                    time,
                    is_synchronising,
                }));
                free_from = end;
            }
            let held_until = dependencies
                .iter()
                .filter(|dependency| dependency.binds)
                .map(|dependency| dependency.until)
                .fold(free_from, f64::max);
            stalls.extend((held_until > free_from).then_some((state, free_from, held_until)));
        }
        Self { list, stalls }
    }

    /// The positions of the waits in these rows of the states.
    pub fn among(&self, rows: &Range<usize>) -> Range<usize> {
        let before = |row: usize| self.list.partition_point(|wait| (wait.state as usize) < row);
        before(rows.start)..before(rows.end)
    }

    pub(crate) fn table(&self, trace: &Trace, tree: &CallTree) -> Table {
        let states = &trace.states;
        let mut names = vec![String::new(); tree.len()];
        for path in self.list.iter().map(|wait| tree.of_state[wait.state as usize] as usize) {
            if names[path].is_empty() {
                names[path] = tree.name(path);
            }
        }
        let path = |wait: &Wait| tree.of_state[wait.state as usize] as usize;
        let routine = |path: usize| tree.paths.routine.codes[path];
        Table::of(&self.list)
            .coded("Kind", kind_names(), |wait| wait.kind as i32)
            .int("Rank", |wait| states.rank[wait.state as usize])
            .int("Thread", |wait| states.thread[wait.state as usize])
            .coded("Routine", states.names.to_vec(), |wait| routine(path(wait)))
            .coded("Caller", states.names.to_vec(), |wait| {
                tree.parent(path(wait)).map_or(NA_INT, routine)
            })
            .real("Start", |wait| wait.start)
            .real("Time", |wait| wait.time)
            .int("Cause", |wait| wait.cause_rank)
            .int("State", |wait| link(wait.state as usize))
            .coded("Path", names, |wait| path(wait) as i32)
            .int("Cause.State", |wait| {
                link((wait.awaited != NONE).then_some(wait.awaited as usize))
            })
            .done()
    }

    /// Whether the time between polls was taken for waiting.
    pub(crate) fn spans_polls(&self, trace: &Trace) -> bool {
        let polled = |wait: &&Wait| {
            wait.kind != WaitKind::IdleThread
                && wait.start < trace.states.start[wait.state as usize]
        };
        self.list.iter().filter(polled).any(Wait::is_unbroken)
    }
}

pub fn kind_names() -> Vec<String> {
    WaitKind::ALL.iter().map(|kind| kind.label().to_owned()).collect()
}

/// An MPI call inside another cannot wait again for the time that the outer one was charged.
#[inline]
fn after_callers(trace: &Trace, state: u32, previous: Option<&Wait>) -> f64 {
    let encloses = |wait: &&Wait| {
        wait.end > trace.states.start[state as usize]
            && trace.states.is_in(wait.state as usize, Group::Mpi)
            && trace.thread_of(wait.state) == trace.thread_of(state)
    };
    previous.filter(encloses).map_or(f64::NEG_INFINITY, |wait| wait.end)
}

fn time_unrecorded(pauses: &[Pause], from: f64, until: f64) -> f64 {
    let earlier = pauses[..pauses.partition_point(|pause| pause.0 < until)].iter().rev();
    let unrecorded = earlier
        .take_while(|pause| pause.1 > from)
        .filter(|pause| pause.2 == ArtificialRegion::Unrecorded);
    unrecorded.map(|pause| pause.1.min(until) - pause.0.max(from)).sum()
}

fn time_in_callees(trace: &Trace, state: u32, until: f64) -> f64 {
    let (states, state) = (&trace.states, state as usize);
    let inside = (state + 1..states.len())
        .take_while(|&row| states.depth[row] > states.depth[state] && states.start[row] < until);
    let callees = inside.filter(|&row| index(states.parent[row]) == Some(state));
    callees.map(|row| (states.end[row].min(until) - states.start[row]).max(0.0)).sum()
}

#[inline]
fn time_between_polls(trace: &Trace, last: u32, from: f64, until: f64) -> f64 {
    let states = &trace.states;
    let later_polls = (1..=last as usize).rev().take_while(|&poll| states.start[poll] > from);
    later_polls.map(|poll| (states.start[poll].min(until) - states.end[poll - 1]).max(0.0)).sum()
}
