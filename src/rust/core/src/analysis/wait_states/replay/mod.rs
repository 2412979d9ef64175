//! Plays a trace again with some times changed. A call goes on once all that it needed has come,
//! and then takes as long as it did.

mod changes;
mod visits;

pub use changes::{Change, Prediction};
pub use visits::{Visit, Visits};

use super::graph::{Dependency, Graph};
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

/// A call that needs another, or that another needs.
struct Step {
    state: StateId,
    dependencies: Range<u32>,
    since: f64,
    exit: f64,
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
        Self { steps, step_of_state, runs, order }
    }

    /// The time of the longest rank.
    pub fn run(&self, recording: Recording, change: &Change) -> f64 {
        let (trace, graph) = (recording.trace, recording.graph);
        let network = change.has_ideal_network.then(|| Network::of(recording));
        let (shifts, tails) = self.extras(recording, change, network.as_ref());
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
            let dependencies = graph.dependencies
                [step.dependencies.start as usize..step.dependencies.end as usize]
                .iter()
                .filter(|dependency| dependency.binds);
            let dependencies = dependencies
                .filter(|dependency| !(change.has_ideal_network && dependency.is_for_progress()));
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
            clocks.latest[thread] = exit - step.exit;
            clocks.shifts[position].1 = clocks.latest[thread];
            clocks.next[thread] += 1;
            clocks.enter_next(thread);
        }
        let time = |&main: &ThreadId| {
            trace.threads[main].end - trace.threads[main].begin + clocks.latest[main] + tails[main]
        };
        trace.mains.iter().map(time).fold(0.0, f64::max)
    }

    /// The seconds added before and inside each step, and after each thread's last.
    fn extras(
        &self,
        recording: Recording,
        change: &Change,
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
            let tail = network.map_or(0.0, freed);
            let changed = change.of_thread(ThreadId::new(thread)).into_iter();
            let changed = changed.map(|(segment, seconds)| (timeline.edges[segment], seconds));
            tails.push(tail + spread(changed, steps, extras));
        }
        (extras, tails)
    }
}

/// Adds seconds, given with their times in order, before or inside steps. Gives those after the last.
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
    is_explained: &'a [bool],
    ends: &'a [f64],
}

impl<'a> Network<'a> {
    fn of(Recording { trace, places, graph, .. }: Recording<'a>) -> Self {
        let activities = places.ids().map(|place| places.activity(place)).collect();
        Self { activities, is_explained: &graph.is_explained, ends: trace.states.end }
    }

    #[inline(always)]
    fn has(&self, place: PlaceId, state: Option<StateId>) -> bool {
        match self.activities[place] {
            Activity::Polling => true,
            Activity::Mpi => {
                state.is_some_and(|state| self.is_explained[state] && !self.ends[state].is_nan())
            }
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
