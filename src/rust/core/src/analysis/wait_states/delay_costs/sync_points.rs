//! Finds the synchronisation interval of each wait: where its two threads were last in step.
//!
//! Two threads are in step at a call in which one waited for the other, and at a barrier or a like
//! operation of a group to which both belong. A message that nobody waited for does not count.

use crate::analysis::index::trace::{Thread, ThreadId, Trace};
use crate::analysis::wait_states::graph::{Graph, GroupId};
use crate::analysis::wait_states::waits::{Wait, WaitId, Waits};
use crate::base::statistics::ordered_by;
use crate::base::{Control, Result};
use crate::model::{Id, StateId};
use rustc_hash::{FxHashMap, FxHashSet};

/// A thread remembers its last point in this many groups. The limit bounds the search in programs
/// that make a new communicator in every step.
const GROUPS_SEARCHED: usize = 32;

/// A call in which a thread was in step with another.
#[derive(Debug, Clone, Copy)]
pub struct SyncPoint {
    /// `None` stands for the start of the measured span.
    pub state: Option<StateId>,
    /// The position of the thread's next wait.
    pub next_wait: u32,
    /// The seconds that the call went on after the two were in step.
    pub tail: f32,
}

const START: SyncPoint = SyncPoint { state: None, next_wait: 0, tail: 0.0 };

/// Where the intervals of one wait start. They end at the waiting call and at the awaited call.
#[derive(Debug, Clone, Copy)]
pub struct Intervals {
    pub waiter_from: SyncPoint,
    pub late_from: SyncPoint,
    /// The position of the late thread's first wait that is not before the awaited call.
    pub late_waits_end: u32,
}

/// What happened in a call.
#[derive(Clone, Copy)]
struct Event {
    state: StateId,
    kind: EventKind,
}

#[derive(Clone, Copy)]
enum EventKind {
    Waits(WaitId),
    IsAwaited(WaitId),
    /// The call's group synchronised. This is the position of the call's dependency in the graph.
    Meets(u32),
}

/// Each group with each of its threads.
type Membership = FxHashSet<(GroupId, ThreadId)>;

pub fn intervals(
    trace: &Trace,
    (graph, waits): (&Graph, &Waits),
    control: &Control,
) -> Result<Vec<Intervals>> {
    let (events, membership) = events(trace, graph, waits);
    let before = |row: usize| events.partition_point(|event| event.state.index() < row);
    let found = control.map(trace.threads.iter().collect(), |thread| {
        let own = &events[before(thread.rows.start)..before(thread.rows.end)];
        Ok(walk(trace, (graph, waits), &membership, (thread, own)))
    })?;
    let unset = Intervals { waiter_from: START, late_from: START, late_waits_end: 0 };
    let mut all = vec![unset; waits.list.len()];
    for (wait, start) in found.into_iter().flatten() {
        let own = &mut all[wait];
        match start {
            Start::OfWaiter(point) => own.waiter_from = point,
            Start::OfLate(point, end) => (own.late_from, own.late_waits_end) = (point, end),
        }
    }
    Ok(all)
}

/// One thread's part of [`Intervals`].
enum Start {
    OfWaiter(SyncPoint),
    OfLate(SyncPoint, u32),
}

/// Walks along a thread, and keeps its latest point with each partner and group.
fn walk(
    trace: &Trace,
    (graph, waits): (&Graph, &Waits),
    membership: &Membership,
    (thread, events): (&Thread, &[Event]),
) -> Vec<(WaitId, Start)> {
    let (mut starts, mut next_wait) = (Vec::new(), waits.among(&thread.rows).start);
    let mut latest = LatestPoints {
        start: SyncPoint { next_wait: next_wait as u32, ..START },
        partners: FxHashMap::default(),
        groups: Vec::new(),
        membership,
    };
    for events in events.chunk_by(|a, b| a.state == b.state) {
        let state = events[0].state;
        next_wait += waits.list[next_wait..].iter().take_while(|w| w.state < state).count();
        for event in events {
            match event.kind {
                EventKind::Waits(wait) => {
                    let late = waits.list[wait].late_thread(trace);
                    let point = late.map_or(latest.start, |late| latest.with(late));
                    starts.push((wait, Start::OfWaiter(point)));
                }
                EventKind::IsAwaited(wait) => {
                    let point = latest.with(trace.thread_of(waits.list[wait].state));
                    starts.push((wait, Start::OfLate(point, next_wait as u32)));
                }
                EventKind::Meets(_) => {}
            }
        }
        latest.add_call(trace, graph, waits, events, next_wait);
    }
    starts
}

/// The events are ordered by their calls.
fn events(trace: &Trace, graph: &Graph, waits: &Waits) -> (Vec<Event>, Membership) {
    let (mut events, mut membership, mut previous) = (Vec::new(), Membership::default(), None);
    for (id, wait) in waits.ids().zip(&waits.list) {
        if let Some(awaited) = wait.awaited {
            events.push(Event { state: wait.state, kind: EventKind::Waits(id) });
            events.push(Event { state: awaited, kind: EventKind::IsAwaited(id) });
        }
    }
    for (position, dependency) in (0..).zip(&graph.dependencies) {
        if let Some(meeting) = graph.meeting_of(dependency) {
            events.push(Event { state: dependency.waiting, kind: EventKind::Meets(position) });
            let member = (meeting.group, trace.thread_of(dependency.waiting));
            if previous.replace(member) != Some(member) {
                membership.insert(member);
            }
        }
    }
    (ordered_by(&events, trace.states.len(), |event| event.state), membership)
}

/// The latest synchronisation points of one thread.
struct LatestPoints<'a> {
    start: SyncPoint,
    partners: FxHashMap<ThreadId, SyncPoint>,
    /// The group that met most recently is last.
    groups: Vec<(GroupId, SyncPoint)>,
    membership: &'a Membership,
}

impl LatestPoints<'_> {
    fn with(&self, partner: ThreadId) -> SyncPoint {
        let is_shared = |(group, _): &&(GroupId, _)| self.membership.contains(&(*group, partner));
        let in_group = self.groups.iter().rev().find(is_shared).map(|(_, point)| point);
        let points = in_group.into_iter().chain(self.partners.get(&partner));
        points.max_by_key(|point| point.state).copied().unwrap_or(self.start)
    }

    /// Notes the points that one call makes. `next_wait` is the thread's first wait that is not
    /// before the call.
    fn add_call(
        &mut self,
        trace: &Trace,
        graph: &Graph,
        waits: &Waits,
        events: &[Event],
        next_wait: usize,
    ) {
        let state = events[0].state;
        let in_call = waits.list[next_wait..].iter().take_while(|wait| wait.state == state);
        let (count, waited) = in_call.fold((0, 0.0), |(n, sum), wait| (n + 1, sum + wait.time));
        let tail =
            |in_step: f64| (trace.exit(state) - in_step.max(trace.states.start[state])).max(0.0);
        let after_call = |in_step| SyncPoint {
            state: Some(state),
            next_wait: (next_wait + count) as u32,
            tail: tail(in_step) as f32,
        };
        // A call that both sends and receives sends first, so its own wait is still to come when
        // it releases the other thread.
        let before_wait = |in_step| SyncPoint {
            state: Some(state),
            next_wait: next_wait as u32,
            tail: (tail(in_step) - waited).max(0.0) as f32,
        };
        for event in events {
            if let EventKind::IsAwaited(wait) = event.kind {
                self.add_pair(trace, &waits.list[wait], state, before_wait);
            }
        }
        for event in events {
            match event.kind {
                EventKind::Waits(wait) => {
                    self.add_pair(trace, &waits.list[wait], state, after_call)
                }
                EventKind::IsAwaited(_) => {}
                EventKind::Meets(dependency) => {
                    let dependency = &graph.dependencies[dependency as usize];
                    if let Some(meeting) = graph.meeting_of(dependency) {
                        let in_step = meeting.earliest_exit.max(dependency.until);
                        self.add_group(meeting.group, after_call(in_step));
                    }
                }
            }
        }
    }

    /// `call` is this thread's end of the wait. `point` gets the instant at which both were in
    /// step.
    fn add_pair(
        &mut self,
        trace: &Trace,
        wait: &Wait,
        call: StateId,
        point: impl Fn(f64) -> SyncPoint,
    ) {
        if let Some(awaited) = wait.awaited.filter(|_| !wait.is_synchronising) {
            let partner = trace.thread_of(if call == wait.state { awaited } else { wait.state });
            let in_step = trace.exit(wait.state).min(trace.exit(awaited)).max(wait.end);
            self.partners.insert(partner, point(in_step));
        }
    }

    fn add_group(&mut self, group: GroupId, point: SyncPoint) {
        self.groups.retain(|(other, _)| *other != group);
        if self.groups.len() == GROUPS_SEARCHED {
            self.groups.remove(0);
        }
        self.groups.push((group, point));
    }
}
