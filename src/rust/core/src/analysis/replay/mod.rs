//! Plays a trace again with some times changed. A call goes on once all that it needed has come,
//! and then takes as long as it did.

mod changes;
mod visits;

pub use changes::{Change, Prediction};
pub use visits::{Stay, Visits};

use super::call_tree::Activity;
use super::graph::{Graph, Need};
use super::places::Places;
use super::stretches::Stretches;
use super::sums::merge_by_time;
use super::trace::{Trace, NONE};
use crate::base::table::NA;
use std::ops::Range;

/// A call that needs another, or that another needs.
struct Step {
    state: u32,
    needs: Range<u32>,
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
    pub stretches: &'a Stretches,
    pub graph: &'a Graph,
}

impl Replay {
    pub fn of(trace: &Trace, graph: &Graph) -> Self {
        let mut step_of_state = vec![NONE; trace.states.len()];
        let binding = graph.needs.iter().filter(|need| need.binds);
        for state in binding
            .flat_map(|need| [need.waiting, need.source])
            .chain(graph.members.iter().copied())
        {
            step_of_state[state as usize] = 0;
        }
        let (mut steps, mut runs, mut next_need) = (Vec::new(), Vec::new(), 0);
        for thread in &trace.threads {
            let first = steps.len();
            for state in thread.rows.clone() {
                if step_of_state[state] == NONE {
                    continue;
                }
                step_of_state[state] = steps.len() as u32;
                let (state, start) = (state as u32, trace.states.start[state]);
                next_need +=
                    graph.needs[next_need..].iter().take_while(|need| need.waiting < state).count();
                let count = graph.needs[next_need..]
                    .iter()
                    .take_while(|need| need.waiting == state)
                    .count();
                let since = if count > 0 { graph.needs[next_need].since } else { start };
                steps.push(Step {
                    state,
                    needs: next_need as u32..(next_need + count) as u32,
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
        let (mut extras, tails) = self.extras(recording, change);
        let mut clocks = Clocks {
            replay: self,
            trace,
            graph,
            shifts: vec![(NA, NA); self.steps.len()],
            gates: vec![(NA, NA); graph.gates.len()],
            latest: vec![0.0; self.runs.len()],
        };
        let mut next: Vec<usize> = self.runs.iter().map(|run| run.start).collect();
        for (thread, run) in self.runs.iter().enumerate().filter(|(_, run)| !run.is_empty()) {
            clocks.enter(thread, run.start, extras[run.start].0);
        }
        for thread in self.order.iter().map(|&thread| thread as usize) {
            let (position, step) = (next[thread], &self.steps[next[thread]]);
            let (since, inside) =
                (step.since + clocks.latest[thread], std::mem::take(&mut extras[position].1));
            let needs = graph.needs[step.needs.start as usize..step.needs.end as usize]
                .iter()
                .filter(|need| need.binds);
            let needs = needs.filter(|need| !(change.has_ideal_network && need.is_for_progress()));
            let met = needs.map(|need| clocks.when_met(need));
            let (was_ready, is_ready) =
                met.fold((step.since, since), |a, b| (a.0.max(b.0), a.1.max(b.1)));
            let own = step.exit - was_ready;
            let exit = if change.has_ideal_network
                && is_network(
                    recording,
                    recording.places.tree.of_state[step.state as usize],
                    step.state,
                ) {
                is_ready.max(since + (step.exit - step.since) + inside)
            } else {
                is_ready + (own + inside).max(own.min(0.0))
            };
            clocks.latest[thread] = exit - step.exit;
            clocks.shifts[position].1 = clocks.latest[thread];
            next[thread] += 1;
            if next[thread] < self.runs[thread].end {
                clocks.enter(thread, next[thread], extras[next[thread]].0);
            }
        }
        let time = |&main: &usize| {
            trace.threads[main].end - trace.threads[main].begin + clocks.latest[main] + tails[main]
        };
        trace.mains.iter().map(time).fold(0.0, f64::max)
    }

    /// The seconds added before and inside each step, and after each thread's last.
    fn extras(&self, recording: Recording, change: &Change) -> (Vec<(f64, f64)>, Vec<f64>) {
        let (mut extras, mut tails) =
            (vec![(0.0, 0.0); self.steps.len()], vec![0.0; self.runs.len()]);
        for (thread, (run, course)) in
            self.runs.iter().zip(&recording.stretches.courses).enumerate()
        {
            let mut add_all = |additions: &mut dyn Iterator<Item = (usize, f64)>| {
                let mut step = run.start;
                for (stretch, seconds) in additions {
                    let time = course.edges[stretch];
                    step += self.steps[step..run.end]
                        .iter()
                        .take_while(|step| step.exit <= time)
                        .count();
                    *match step {
                        _ if step == run.end => &mut tails[thread],
                        _ if time < self.steps[step].since => &mut extras[step].0,
                        _ => &mut extras[step].1,
                    } += seconds;
                }
            };
            if change.has_ideal_network {
                let is_freed = |&stretch: &usize| {
                    is_network(recording, course.places[stretch], course.states[stretch])
                };
                add_all(
                    &mut (0..course.len())
                        .filter(is_freed)
                        .map(|stretch| (stretch, -course.length(stretch))),
                );
            }
            add_all(&mut change.of_thread(thread).into_iter());
        }
        (extras, tails)
    }
}

/// Whether all of a call's time that is not waiting is known to be the network's or the library's.
#[inline]
fn is_network(recording: Recording, place: u32, state: u32) -> bool {
    match recording.places.activity(place) {
        Activity::Polling => true,
        Activity::Mpi => {
            recording.graph.is_settled[state as usize]
                && !recording.trace.states.end[state as usize].is_nan()
        }
        _ => false,
    }
}

/// By how much things happen later than they did.
struct Clocks<'a> {
    replay: &'a Replay,
    trace: &'a Trace<'a>,
    graph: &'a Graph,
    /// At each step's start and exit, once the replay has got there.
    shifts: Vec<(f64, f64)>,
    /// When each gate opened, and when it opens now.
    gates: Vec<(f64, f64)>,
    /// By thread.
    latest: Vec<f64>,
}

impl Clocks<'_> {
    #[inline]
    fn enter(&mut self, thread: usize, step: usize, extra: f64) {
        self.latest[thread] += extra;
        self.shifts[step].0 = self.latest[thread];
    }

    /// Of events that were recorded at one instant, a later one may be asked for first.
    #[inline]
    fn shift(&self, state: u32, at_exit: bool) -> f64 {
        let shifts = self.shifts[self.replay.step_of_state[state as usize] as usize];
        Some(if at_exit { shifts.1 } else { shifts.0 })
            .filter(|shift| !shift.is_nan())
            .unwrap_or_else(|| self.latest[self.trace.thread_of(state)])
    }

    /// As recorded, and now.
    #[inline]
    fn when_met(&mut self, need: &Need) -> (f64, f64) {
        if need.gate == NONE {
            return (need.until, need.until + self.shift(need.source, need.awaits_end));
        }
        if self.gates[need.gate as usize].0.is_nan() {
            let starts = self
                .graph
                .members_of(need.gate)
                .iter()
                .map(|&state| (self.trace.states.start[state as usize], state));
            let latest = starts.fold((NA, NA), |latest, (start, state)| {
                (start.max(latest.0), (start + self.shift(state, false)).max(latest.1))
            });
            self.gates[need.gate as usize] = latest;
        }
        self.gates[need.gate as usize]
    }
}
