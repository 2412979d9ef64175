//! Plays a trace again with some times changed, to tell how long the run would take then.
//!
//! Computing keeps its length unless it is changed. A call goes on once all that it needed has
//! come, and then takes as long as it did. So with no change the replay gives the recorded time.
//!
//! For example, three ranks compute for 1, 3 and 4 s and meet in a barrier that takes 0.1 s. The
//! run takes 4.1 s. If the third computes for 1 s too, the barrier opens at 3 s and the run takes
//! 3.1 s. The gain is 1 s and not 3 s, since the second rank is the next bottleneck.
//!
//! The replay keeps, for each thread, by how much it is ahead of the recording. It visits the calls
//! in the order in which they ended, so all that a call needed has been visited before it. Messages
//! keep their recorded partners, so a program that would deal out its work anew is not predicted.
//!
//! POP gets its ideal run time in the same way from the simulator Dimemas. See `pypop/dimemas.py`
//! in PyPOP.

use super::graph::{Basis, Dependency, Graph, Remainder};
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::{PlaceId, Places};
use crate::analysis::index::segments::Segments;
use crate::analysis::index::trace::{ThreadId, Trace};
use crate::base::statistics::merge_by_time;
use crate::base::table::NA;
use crate::model::{Id, StateId};
use std::ops::Range;

/// Marks a state that is no step.
const NONE: u32 = u32::MAX;

/// The seconds that one segment of a thread gains. They are negative if it gets shorter.
#[derive(Debug, Clone, Copy)]
pub struct Edit {
    pub segment: u32,
    pub seconds: f64,
}

/// What a replay does differently.
#[derive(Debug, Clone, Default)]
pub struct Change {
    pub has_ideal_network: bool,
    /// The edits of each thread, in the order of its segments. Threads beyond the list have none.
    pub edits: Vec<Vec<Edit>>,
}

impl Change {
    pub fn ideal_network() -> Self {
        Self { has_ideal_network: true, edits: Vec::new() }
    }

    /// Each edit with the position of its thread.
    pub fn each_edit(&self) -> impl Iterator<Item = (usize, Edit)> + '_ {
        let threads = self.edits.iter().enumerate();
        threads.flat_map(|(thread, edits)| edits.iter().map(move |&edit| (thread, edit)))
    }

    /// Adds the edits of another change.
    pub fn join(&mut self, other: Self) {
        self.edits.resize(self.edits.len().max(other.edits.len()), Vec::new());
        for (edits, more) in self.edits.iter_mut().zip(other.edits) {
            edits.extend(more);
            edits.sort_by_key(|edit| edit.segment);
        }
    }
}

/// How a replay went.
#[derive(Clone)]
pub struct Outcome {
    /// The time of each rank, in the order of `Trace::mains`.
    pub rank_times: Vec<f64>,
    /// The seconds that each step waited.
    waiting: Vec<f32>,
}

impl Outcome {
    /// The time of the longest rank.
    pub fn time(&self) -> f64 {
        self.rank_times.iter().copied().fold(0.0, f64::max)
    }
}

/// A call that needs another, or that another needs.
struct Step {
    state: StateId,
    dependencies: Range<u32>,
    since: f64,
    exit: f64,
}

impl Step {
    #[inline(always)]
    fn dependencies<'g>(&self, graph: &'g Graph) -> &'g [Dependency] {
        &graph.dependencies[self.dependencies.start as usize..self.dependencies.end as usize]
    }
}

pub struct Replay {
    /// In row order.
    steps: Vec<Step>,
    step_of_state: Vec<u32>,
    /// Each thread's steps.
    runs: Vec<Range<usize>>,
    /// The threads whose next step is to end, in the recorded order. No edge points against it.
    order: Vec<u32>,
}

/// What a replay is of.
#[derive(Clone, Copy)]
pub struct Recording<'a> {
    pub trace: &'a Trace<'a>,
    pub places: Places<'a>,
    pub segments: &'a Segments,
    pub graph: &'a Graph,
}

impl Replay {
    pub fn of(trace: &Trace, graph: &Graph) -> Self {
        let mut step_of_state = vec![NONE; trace.states.len()];
        let binding = graph.dependencies.iter().filter(|dependency| dependency.binds);
        for state in binding
            .flat_map(|dependency| [Some(dependency.waiting), dependency.source])
            .flatten()
            .chain(graph.members.iter().copied())
        {
            step_of_state[state] = 0;
        }
        let mut steps = Vec::with_capacity(step_of_state.iter().filter(|&&step| step == 0).count());
        let (mut runs, mut next_dependency) = (Vec::new(), 0);
        for thread in &trace.threads {
            let first = steps.len();
            for state in thread.states() {
                if step_of_state[state] == NONE {
                    continue;
                }
                step_of_state[state] = steps.len() as u32;
                let start = trace.states.start[state];
                next_dependency += graph.dependencies[next_dependency..]
                    .iter()
                    .take_while(|dependency| dependency.waiting < state)
                    .count();
                let count = graph.dependencies[next_dependency..]
                    .iter()
                    .take_while(|dependency| dependency.waiting == state)
                    .count();
                let since =
                    if count > 0 { graph.dependencies[next_dependency].since } else { start };
                steps.push(Step {
                    state,
                    dependencies: next_dependency as u32..(next_dependency + count) as u32,
                    since,
                    exit: trace.exit(state).max(since),
                });
            }
            runs.push(first..steps.len());
        }
        let mut order = Vec::with_capacity(steps.len());
        merge_by_time(&runs, |step| steps[step].exit, |thread, _| order.push(thread as u32));
        let mut replay = Self { steps, step_of_state, runs, order };
        let is_skewed = |dependency: &Dependency| {
            let start = dependency.source.map_or(NA, |source| trace.states.start[source]);
            dependency.binds && start > dependency.until && !dependency.kind.is_of_threads()
        };
        if graph.dependencies.iter().any(is_skewed) {
            replay.order = replay.causal_order(trace, graph);
        }
        replay
    }

    /// Where clocks disagree, a call may have ended before its source began. This moves the steps
    /// that lead up to the source in front of it.
    fn causal_order(&self, trace: &Trace, graph: &Graph) -> Vec<u32> {
        let mut next: Vec<usize> = self.runs.iter().map(|run| run.start).collect();
        let (mut seen, mut order) = (next.clone(), Vec::with_capacity(self.order.len()));
        // Each entry is a thread, and the step that it has to reach.
        let (mut stack, mut is_waiting) = (Vec::new(), vec![false; self.runs.len()]);
        for &thread in &self.order {
            seen[thread as usize] += 1;
            stack.push((thread as usize, seen[thread as usize]));
            while let Some(&(thread, goal)) = stack.last() {
                is_waiting[thread] = next[thread] < goal;
                if !is_waiting[thread] {
                    stack.pop();
                    continue;
                }
                let binding =
                    self.steps[next[thread]].dependencies(graph).iter().filter(|own| own.binds);
                let mut sources =
                    binding.filter_map(|dependency| dependency.source).map(|source| {
                        (trace.thread_of(source).index(), self.step_of_state[source] as usize)
                    });
                match sources.find(|&(other, step)| next[other] < step && !is_waiting[other]) {
                    Some(source) => stack.push(source),
                    None => {
                        order.push(thread as u32);
                        next[thread] += 1;
                    }
                }
            }
        }
        order
    }

    /// Plays the trace with all of these changes.
    pub fn run(&self, recording: Recording, changes: &[&Change]) -> Outcome {
        let (trace, graph) = (recording.trace, recording.graph);
        let is_ideal = changes.iter().any(|change| change.has_ideal_network);
        let network = is_ideal.then(|| Network::of(recording));
        let (shifts, tails) = self.extras(recording, changes, network.as_ref());
        let mut waiting = vec![0.0; self.steps.len()];
        let mut clocks = Clocks {
            replay: self,
            trace,
            graph,
            shifts,
            gates: vec![(NA, NA); graph.gates.len()],
            latest: vec![0.0; self.runs.len()],
            next: self.runs.iter().map(|run| run.start).collect(),
        };
        (0..self.runs.len()).for_each(|thread| clocks.enter_next(thread));
        for thread in self.order.iter().map(|&thread| thread as usize) {
            let (position, step) = (clocks.next[thread], &self.steps[clocks.next[thread]]);
            let (since, inside) = (step.since + clocks.latest[thread], clocks.shifts[position].1);
            let dependencies =
                step.dependencies(graph).iter().filter(|dependency| dependency.binds);
            let dependencies = dependencies
                .filter(|dependency| !(is_ideal && dependency.basis == Basis::Progress));
            let met = dependencies.map(|dependency| clocks.when_met(dependency));
            let (was_ready, is_ready) =
                met.fold((step.since, since), |a, b| (a.0.max(b.0), a.1.max(b.1)));
            let own = step.exit - was_ready;
            let is_network = |network: &Network| {
                network.has(recording.places.tree.of_state[step.state].into(), Some(step.state))
            };
            let exit = if network.as_ref().is_some_and(is_network) {
                is_ready.max(since + (step.exit - step.since) + inside)
            } else {
                is_ready + (own + inside).max(own.min(0.0))
            };
            waiting[position] = (is_ready - since) as f32;
            clocks.latest[thread] = exit - step.exit;
            clocks.shifts[position].1 = clocks.latest[thread];
            clocks.next[thread] += 1;
            clocks.enter_next(thread);
        }
        let time =
            |&main: &ThreadId| trace.threads[main].time() + clocks.latest[main] + tails[main];
        Outcome { rank_times: trace.mains.iter().map(time).collect(), waiting }
    }

    /// The outcome of no change, which needs no replay.
    pub fn as_recorded(&self, Recording { trace, graph, .. }: Recording) -> Outcome {
        let waited = |step: &Step| {
            let binding = step.dependencies(graph).iter().filter(|dependency| dependency.binds);
            (binding.fold(step.since, |ready, next| ready.max(next.until)) - step.since) as f32
        };
        Outcome {
            rank_times: trace.mains.iter().map(|&main| trace.threads[main].time()).collect(),
            waiting: self.steps.iter().map(waited).collect(),
        }
    }

    /// Visits each call that waits for another time `after` than `before`. It gives the dependency
    /// that the call was recorded to wait for, and the seconds by which it waits less.
    pub fn compare<'g>(
        &self,
        graph: &'g Graph,
        (before, after): (&Outcome, &Outcome),
        mut visit: impl FnMut(ThreadId, &'g Dependency, f64),
    ) {
        for (thread, run) in ThreadId::all(self.runs.len()).zip(&self.runs) {
            for step in run.clone().filter(|&step| before.waiting[step] != after.waiting[step]) {
                let binding = self.steps[step].dependencies(graph).iter().filter(|own| own.binds);
                // Of equally late ones the first is taken, and the classic kinds come first.
                if let Some(last) = binding.min_by(|a, b| b.until.total_cmp(&a.until)) {
                    visit(thread, last, f64::from(before.waiting[step] - after.waiting[step]));
                }
            }
        }
    }

    /// The seconds added before and inside each step, and after each thread's last.
    fn extras(
        &self,
        recording: Recording,
        changes: &[&Change],
        network: Option<&Network>,
    ) -> (Vec<(f64, f64)>, Vec<f64>) {
        let (mut extras, mut tails) = (vec![(0.0, 0.0); self.steps.len()], Vec::new());
        for (thread, (run, timeline)) in
            self.runs.iter().zip(&recording.segments.timelines).enumerate()
        {
            let (steps, extras) = (&self.steps[run.clone()], &mut extras[run.clone()]);
            let freed = |network: &Network| {
                let is_freed = |&segment: &usize| {
                    network.has(timeline.places[segment], timeline.states[segment])
                };
                let freed = (0..timeline.len()).filter(is_freed);
                spread(
                    freed.map(|segment| (timeline.edges[segment], -timeline.length(segment))),
                    steps,
                    extras,
                )
            };
            let mut tail = network.map_or(0.0, freed);
            for edits in changes.iter().filter_map(|change| change.edits.get(thread)) {
                let at = |edit: &Edit| (timeline.edges[edit.segment as usize], edit.seconds);
                tail += spread(edits.iter().map(at), steps, extras);
            }
            tails.push(tail);
        }
        (extras, tails)
    }
}

/// Adds seconds, given with their times in order, before or inside steps. Gives those after the
/// last.
#[inline]
fn spread(
    additions: impl Iterator<Item = (f64, f64)>,
    steps: &[Step],
    extras: &mut [(f64, f64)],
) -> f64 {
    let (mut next, mut tail) = (0, 0.0);
    for (time, seconds) in additions {
        next += steps[next..].iter().take_while(|step| step.exit <= time).count();
        *match steps.get(next) {
            None => &mut tail,
            Some(step) if time < step.since => &mut extras[next].0,
            Some(_) => &mut extras[next].1,
        } += seconds;
    }
    tail
}

/// The calls whose time, apart from waiting, is known to be all the network's or the library's.
struct Network<'a> {
    /// By place.
    activities: Vec<Activity>,
    /// These two are by state.
    remainders: &'a [Remainder],
    ends: &'a [f64],
}

impl<'a> Network<'a> {
    fn of(Recording { trace, places, graph, .. }: Recording<'a>) -> Self {
        let activities = places.ids().map(|place| places.activity(place)).collect();
        Self { activities, remainders: &graph.remainders, ends: trace.states.end }
    }

    #[inline(always)]
    fn has(&self, place: PlaceId, state: Option<StateId>) -> bool {
        match self.activities[place] {
            Activity::Polling => true,
            Activity::Mpi => state.is_some_and(|state| {
                self.remainders[state] == Remainder::Explained && !self.ends[state].is_nan()
            }),
            _ => false,
        }
    }
}

/// By how much things happen later than they did.
struct Clocks<'a> {
    replay: &'a Replay,
    trace: &'a Trace<'a>,
    graph: &'a Graph,
    /// At each step's start and exit. Until the replay gets there, the seconds added before them.
    shifts: Vec<(f64, f64)>,
    /// When each gate opened, and when it opens now.
    gates: Vec<(f64, f64)>,
    /// By thread, its shift and the step that it is in.
    latest: Vec<f64>,
    next: Vec<usize>,
}

impl Clocks<'_> {
    #[inline]
    fn enter_next(&mut self, thread: usize) {
        if self.next[thread] < self.replay.runs[thread].end {
            let shift = &mut self.shifts[self.next[thread]].0;
            self.latest[thread] += *shift;
            *shift = self.latest[thread];
        }
    }

    /// Of events that were recorded at one instant, a later one may be asked for first.
    #[inline]
    fn shift(&self, state: StateId, at_exit: bool) -> f64 {
        let (step, thread) =
            (self.replay.step_of_state[state] as usize, self.trace.thread_of(state));
        match self.shifts[step] {
            _ if step >= self.next[thread] => self.latest[thread],
            (_, shift) if at_exit => shift,
            (shift, _) => shift,
        }
    }

    /// As recorded, and now.
    #[inline]
    fn when_met(&mut self, dependency: &Dependency) -> (f64, f64) {
        let Some(gate) = dependency.gate else {
            let shift =
                dependency.source.map_or(0.0, |source| self.shift(source, dependency.awaits_end));
            return (dependency.until, dependency.until + shift);
        };
        if self.gates[gate].0.is_nan() {
            let starts = self
                .graph
                .members_of(gate)
                .iter()
                .map(|&state| (self.trace.states.start[state], state));
            let latest = starts.fold((NA, NA), |latest, (start, state)| {
                (start.max(latest.0), (start + self.shift(state, false)).max(latest.1))
            });
            self.gates[gate] = latest;
        }
        self.gates[gate]
    }
}
