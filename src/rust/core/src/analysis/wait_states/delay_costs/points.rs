//! Where the two threads of each wait had last met before it.

use crate::analysis::index::trace::{Trace, NONE};
use crate::analysis::wait_states::graph::Graph;
use crate::analysis::wait_states::waits::{Wait, Waits};
use crate::base::statistics::ordered_by;
use rustc_hash::{FxHashMap, FxHashSet};

/// So many of a thread's latest communicators are searched for a partner.
const GROUPS_SEARCHED: usize = 32;

/// A call in which a thread was in step with another.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    /// `NONE` for the start of the span.
    pub state: u32,
    /// The position of the thread's next wait.
    pub next_wait: u32,
    /// The part of the call that came after they were in step.
    pub tail: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct Intervals {
    pub waiter_from: Point,
    pub late_from: Point,
    /// The position of the late thread's first wait that is not before the awaited call.
    pub late_waits_end: u32,
}

#[derive(Clone, Copy)]
enum Event {
    /// These two have the position of a wait, and the third that of a need.
    Waits(u32),
    IsAwaited(u32),
    Meets(u32),
}

/// Each group with each of its threads.
type Members = FxHashSet<(u32, usize)>;

pub fn intervals(trace: &Trace, graph: &Graph, waits: &Waits) -> Vec<Intervals> {
    let (events, members) = events(trace, graph, waits);
    let start = Point { state: NONE, next_wait: 0, tail: 0.0 };
    let mut all = vec![
        Intervals { waiter_from: start, late_from: start, late_waits_end: 0 };
        waits.list.len()
    ];
    let mut rest = &events[..];
    for thread in &trace.threads {
        let (own, later) =
            rest.split_at(rest.partition_point(|(state, _)| (*state as usize) < thread.rows.end));
        rest = later;
        let mut next_wait = waits.among(&thread.rows).start as u32;
        let mut met = Met {
            start: Point { next_wait, ..start },
            partners: FxHashMap::default(),
            groups: Vec::new(),
            members: &members,
        };
        for events in own.chunk_by(|a, b| a.0 == b.0) {
            let state = events[0].0;
            let is_before = |next: u32, state: u32| {
                waits.list.get(next as usize).is_some_and(|wait| wait.state < state)
            };
            while is_before(next_wait, state) {
                next_wait += 1;
            }
            for &(_, event) in events {
                match event {
                    Event::Waits(wait) => {
                        all[wait as usize].waiter_from =
                            met.latest(trace.thread_of(waits.list[wait as usize].awaited))
                    }
                    Event::IsAwaited(wait) => {
                        all[wait as usize].late_from =
                            met.latest(trace.thread_of(waits.list[wait as usize].state));
                        all[wait as usize].late_waits_end = next_wait;
                    }
                    Event::Meets(_) => {}
                }
            }
            let own_wait = is_before(next_wait, state + 1).then(|| &waits.list[next_wait as usize]);
            let after = |in_step: f64| {
                (trace.exit(state) - in_step.max(trace.states.start[state as usize])).max(0.0)
            };
            // A call that sends and receives does its sending first, and so its wait is yet to come.
            let as_awaited = |in_step| Point {
                state,
                next_wait,
                tail: (after(in_step) - own_wait.map_or(0.0, |wait| wait.time)).max(0.0) as f32,
            };
            let point = |in_step| Point {
                state,
                next_wait: next_wait + u32::from(own_wait.is_some()),
                tail: after(in_step) as f32,
            };
            for &(_, event) in events {
                if let Event::IsAwaited(wait) = event {
                    met.note_pair(trace, &waits.list[wait as usize], state, as_awaited);
                }
            }
            for &(_, event) in events {
                match event {
                    Event::Waits(wait) => {
                        met.note_pair(trace, &waits.list[wait as usize], state, point)
                    }
                    Event::IsAwaited(_) => {}
                    Event::Meets(dependency) => {
                        let dependency = &graph.dependencies[dependency as usize];
                        let gate = &graph.gates[dependency.gate as usize];
                        met.note_group(gate.group, point(gate.earliest_exit.max(dependency.until)));
                    }
                }
            }
        }
    }
    all
}

/// The events are ordered by state.
fn events(trace: &Trace, graph: &Graph, waits: &Waits) -> (Vec<(u32, Event)>, Members) {
    let (mut events, mut members, mut latest) = (Vec::new(), FxHashSet::default(), (NONE, 0));
    for (position, wait) in (0..).zip(&waits.list).filter(|(_, wait)| wait.awaited != NONE) {
        events.extend([
            (wait.state, Event::Waits(position)),
            (wait.awaited, Event::IsAwaited(position)),
        ]);
    }
    for (position, dependency) in
        (0..).zip(&graph.dependencies).filter(|(_, dependency)| dependency.gate != NONE)
    {
        let member =
            (graph.gates[dependency.gate as usize].group, trace.thread_of(dependency.waiting));
        if member.0 != NONE {
            events.push((dependency.waiting, Event::Meets(position)));
            if std::mem::replace(&mut latest, member) != member {
                members.insert(member);
            }
        }
    }
    (ordered_by(&events, trace.states.len(), |(state, _)| *state), members)
}

/// One thread's latest points.
struct Met<'a> {
    start: Point,
    partners: FxHashMap<usize, Point>,
    /// The latest last.
    groups: Vec<(u32, Point)>,
    members: &'a Members,
}

impl Met<'_> {
    fn latest(&self, partner: usize) -> Point {
        let in_group =
            self.groups.iter().rev().find(|(group, _)| self.members.contains(&(*group, partner)));
        let points =
            in_group.map(|(_, point)| point).into_iter().chain(self.partners.get(&partner));
        points.max_by_key(|point| point.state).copied().unwrap_or(self.start)
    }

    fn note_pair(&mut self, trace: &Trace, wait: &Wait, own: u32, point: impl Fn(f64) -> Point) {
        if !wait.is_synchronising {
            let partner =
                trace.thread_of(if own == wait.state { wait.awaited } else { wait.state });
            self.partners.insert(
                partner,
                point(trace.exit(wait.state).min(trace.exit(wait.awaited)).max(wait.end)),
            );
        }
    }

    fn note_group(&mut self, group: u32, point: Point) {
        self.groups.retain(|(other, _)| *other != group);
        if self.groups.len() == GROUPS_SEARCHED {
            self.groups.remove(0);
        }
        self.groups.push((group, point));
    }
}
