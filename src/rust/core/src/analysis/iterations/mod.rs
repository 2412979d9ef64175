//! The iterations of a program's main loops.
//!
//! They are counted on each rank, since ranks in a chain are in different iterations at once. A rank
//! whose count differs from that of most takes the times of one of those.

mod period;

use super::index::call::Call;
use super::index::call_tree::CallTree;
use super::index::places::Places;
use super::index::segments::{Segments, ThreadTimeline};
use super::index::trace::{Thread, ThreadId, Trace};
use crate::base::statistics::position_of_most;
use crate::base::table::{Group, Table, NA, NA_INT};
use crate::base::{Control, Error, ErrorKind, Result};
use crate::model::schema::index;
use crate::model::{Id, PathId, StateId};
use period::{main_loop, FEWEST_ITERATIONS};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// A loop that takes less of a rank's time is no phase.
const LEAST_PHASE: f64 = 0.05;
/// A communicator that is used over this share of the run outlives an iteration.
const LASTING: f64 = 0.4;

/// The times at which the iterations of one loop start, and then the end of the last.
type Phase = Vec<f64>;

#[derive(Default)]
pub struct Iterations {
    /// The iterations of each phase.
    pub phases: Vec<Range<usize>>,
    /// For each main thread, in the order of `Trace::mains`, the start and end of each iteration.
    bounds: Vec<Vec<(f64, f64)>>,
    /// How many ranks took the times of another.
    pub followers: usize,
}

impl Iterations {
    /// With a `marker`, each call of that routine starts an iteration.
    pub fn of(
        trace: &Trace,
        tree: &CallTree,
        marker: Option<&str>,
        control: &Control,
    ) -> Result<Self> {
        let peers = peers_of_states(trace);
        let is_marker: Vec<bool> =
            tree.ids().map(|path| Some(tree.routine(path)) == marker).collect();
        if let Some(marker) = marker.filter(|_| !is_marker.contains(&true)) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format!("the trace has no routine \"{marker}\". prof_routines() lists them."),
            ));
        }
        let found = control.map(trace.mains.clone(), |main| {
            let thread = &trace.threads[main];
            Ok(if marker.is_some() {
                marked(trace, tree, thread, &is_marker)
            } else {
                unaided(trace, tree, thread, &peers)
            })
        })?;
        Ok(Self::agreed(&found))
    }

    fn agreed(found: &[Vec<Phase>]) -> Self {
        let counts = |phases: &Vec<Phase>| phases.iter().map(Vec::len).collect::<Vec<_>>();
        // A rank's vote weighs as much as the time that its loops cover.
        let mut votes: BTreeMap<Vec<usize>, (f64, usize, usize)> = BTreeMap::new();
        for (position, phases) in found.iter().enumerate().filter(|(_, phases)| !phases.is_empty())
        {
            let (weight, voters, _) = votes.entry(counts(phases)).or_insert((0.0, 0, position));
            *weight += phases.iter().map(|cuts| cuts[cuts.len() - 1] - cuts[0]).sum::<f64>();
            *voters += 1;
        }
        let Some((usual, (_, voters, leader))) =
            votes.into_iter().max_by(|a, b| a.1 .0.total_cmp(&b.1 .0))
        else {
            return Self::default();
        };
        let bounds = |phases: &Vec<Phase>| {
            let phases = if counts(phases) == usual { phases } else { &found[leader] };
            phases.iter().flat_map(|cuts| cuts.windows(2).map(|pair| (pair[0], pair[1]))).collect()
        };
        let mut next = 0;
        let phases = usual.iter().map(|cuts| {
            next += cuts - 1;
            next + 1 - cuts..next
        });
        Self {
            phases: phases.collect(),
            bounds: found.iter().map(bounds).collect(),
            followers: found.len() - voters,
        }
    }

    pub fn len(&self) -> usize {
        self.phases.last().map_or(0, |phase| phase.end)
    }

    /// Those of the thread's rank.
    pub fn bounds_of(&self, trace: &Trace, thread: ThreadId) -> &[(f64, f64)] {
        let position = trace
            .mains
            .binary_search_by_key(&trace.threads[thread].rank, |&main| trace.threads[main].rank);
        position.ok().and_then(|position| self.bounds.get(position)).map_or(&[], Vec::as_slice)
    }

    /// For each main thread, its time outside MPI and the profiler in each iteration.
    pub fn useful_times(
        &self,
        trace: &Trace,
        places: Places,
        segments: &Segments,
    ) -> Vec<Vec<f64>> {
        let is_useful: Vec<bool> =
            places.ids().map(|place| places.activity(place).is_useful()).collect();
        let of_main = |(&main, bounds): (&ThreadId, &Vec<(f64, f64)>)| {
            let timeline = &segments.timelines[main];
            time_within(
                timeline,
                (0..timeline.len()).filter(|&segment| is_useful[timeline.places[segment]]),
                bounds,
            )
        };
        trace.mains.iter().zip(&self.bounds).map(of_main).collect()
    }

    /// The start and end of an iteration, as means over the ranks.
    pub fn mean_bounds(&self, iteration: usize) -> (f64, f64) {
        let sums = self
            .bounds
            .iter()
            .fold((0.0, 0.0), |sums, own| (sums.0 + own[iteration].0, sums.1 + own[iteration].1));
        (sums.0 / self.bounds.len() as f64, sums.1 / self.bounds.len() as f64)
    }

    pub fn table(&self, trace: &Trace, useful: &[Vec<f64>]) -> Table {
        let row = |(phase, iteration): (i32, usize)| {
            let slowest = position_of_most(useful.iter().map(|own| own[iteration])).unwrap_or(0);
            let mean = useful.iter().map(|own| own[iteration]).sum::<f64>() / useful.len() as f64;
            (
                phase,
                iteration,
                self.mean_bounds(iteration),
                mean,
                useful[slowest][iteration],
                trace.threads[trace.mains[slowest]].rank,
            )
        };
        let rows: Vec<_> = (1..)
            .zip(&self.phases)
            .flat_map(|(phase, all)| all.clone().map(move |k| (phase, k)))
            .map(row)
            .collect();
        let ratio = |part: f64, whole: f64| if whole > 0.0 { (part / whole).min(1.0) } else { NA };
        Table::of(&rows)
            .int("Iteration", |row| row.1 as i32 + 1)
            .int("Phase", |row| row.0)
            .real("Start", |row| row.2 .0)
            .real("End", |row| row.2 .1)
            .real("Time", |row| row.2 .1 - row.2 .0)
            .real("Load.Balance", |row| ratio(row.3, row.4))
            // The busiest rank's iteration may be longer than the mean one.
            .real("Parallel", |row| ratio(row.3, row.4.max(row.2 .1 - row.2 .0)))
            .int("Slowest.Rank", |row| if row.4 > 0.0 { row.5 } else { NA_INT })
            .done()
    }
}

/// What tells calls of one routine apart: the rank sent to, or a communicator that is not made anew
/// for each step.
fn peers_of_states(trace: &Trace) -> Vec<i32> {
    let mut peers = vec![NA_INT; trace.states.len()];
    let (messages, collectives) = (&trace.model.messages, &trace.model.collectives);
    for (&state, &peer) in messages.sent_in.iter().zip(messages.to.iter()) {
        index(state).into_iter().for_each(|state| peers[state] = peer);
    }
    if collectives.communicator.windows(2).all(|pair| pair[0] == pair[1]) {
        return peers;
    }
    let calls = || {
        let all = collectives.state.iter().zip(collectives.communicator.iter());
        all.filter_map(|(&state, &communicator)| Some((index(state)?, communicator)))
    };
    let mut lives: FxHashMap<i32, (f64, f64)> = FxHashMap::default();
    for (state, communicator) in calls() {
        let (life, time) =
            (lives.entry(communicator).or_insert((NA, NA)), trace.states.start[state]);
        *life = (life.0.min(time), life.1.max(time));
    }
    let least = LASTING * trace.run_time();
    lives.retain(|_, life| life.1 - life.0 >= least);
    for (state, communicator) in calls().filter(|call| lives.contains_key(&call.1)) {
        peers[state] = communicator;
    }
    peers
}

/// The time of some segments, which are in order, within each pair of bounds.
pub fn time_within(
    timeline: &ThreadTimeline,
    segments: impl Iterator<Item = usize>,
    bounds: &[(f64, f64)],
) -> Vec<f64> {
    let (mut times, mut first) = (vec![0.0; bounds.len()], 0);
    for (from, to) in segments.map(|segment| (timeline.edges[segment], timeline.edges[segment + 1]))
    {
        first += bounds[first..].iter().take_while(|bound| bound.1 <= from).count();
        for (time, bound) in
            times[first..].iter_mut().zip(&bounds[first..]).take_while(|(_, bound)| bound.0 < to)
        {
            *time += (to.min(bound.1) - from.max(bound.0)).max(0.0);
        }
    }
    times
}

fn closed_in_span<'t>(trace: &'t Trace, thread: &'t Thread) -> impl Iterator<Item = StateId> + 't {
    let (start, end) = (trace.states.start, trace.states.end);
    thread.states().filter(move |&state| {
        thread.begin <= start[state] && start[state] <= end[state] && end[state] <= thread.end
    })
}

/// A function's iteration starts with it, and an MPI call's with the computation that leads to it.
fn marked(trace: &Trace, tree: &CallTree, thread: &Thread, is_marker: &[bool]) -> Vec<Phase> {
    let (states, is_inside) = (&trace.states, tree.within(|path| is_marker[path]));
    let is_outermost = |path: PathId| {
        is_marker[path] && !tree.parent(path).is_some_and(|parent| is_inside[parent])
    };
    let calls: Vec<StateId> =
        closed_in_span(trace, thread).filter(|&state| is_outermost(tree.of_state[state])).collect();
    let Some(&last) = calls.last() else { return Vec::new() };
    let mut cuts: Phase = if states.is_in(last, Group::Mpi) {
        [thread.begin].into_iter().chain(calls.iter().map(|&state| states.end[state])).collect()
    } else {
        calls.iter().map(|&state| states.start[state]).chain([states.end[last]]).collect()
    };
    keep_ascending(&mut cuts);
    vec![cuts]
}

fn keep_ascending(cuts: &mut [f64]) {
    (1..cuts.len()).for_each(|cut| cuts[cut] = cuts[cut].max(cuts[cut - 1]));
}

/// The outermost states that repeat, ordered by caller. Polls come in any number, and are left out.
fn repeating(trace: &Trace, tree: &CallTree, thread: &Thread) -> Vec<StateId> {
    let mut counts: FxHashMap<PathId, usize> = FxHashMap::default();
    tree.of_state[thread.rows.clone()]
        .iter()
        .for_each(|&path| *counts.entry(path).or_default() += 1);
    let repeats = |path: PathId| counts.get(&path).is_some_and(|&count| count >= FEWEST_ITERATIONS);
    let mut paths: Vec<PathId> = counts.keys().copied().collect();
    paths.sort_unstable();
    // For each path, whether it or a caller repeats, and whether it belongs in a sequence.
    let mut known: FxHashMap<PathId, (bool, bool)> = FxHashMap::default();
    for path in paths {
        let is_inner =
            tree.parent(path).and_then(|parent| known.get(&parent)).is_some_and(|caller| caller.0);
        let is_steady = !tree.calls[path].polls()
            && tree.calls[path] != Call::Local
            && tree.paths.group[path] != Group::Profiler;
        known.insert(path, (is_inner || repeats(path), !is_inner && repeats(path) && is_steady));
    }
    let mut states = Vec::with_capacity(thread.rows.len());
    let chosen = closed_in_span(trace, thread).filter(|&state| known[&tree.of_state[state]].1);
    states.extend(chosen);
    states.sort_by_key(|&state| trace.states.parent[state]);
    states
}

fn unaided(trace: &Trace, tree: &CallTree, thread: &Thread, peers: &[i32]) -> Vec<Phase> {
    let (states, least, mut phases) =
        (&trace.states, LEAST_PHASE * (thread.end - thread.begin), Vec::<Phase>::new());
    let repeating = repeating(trace, tree, thread);
    for sequence in repeating.chunk_by(|&a, &b| states.parent[a] == states.parent[b]) {
        let state = |position: usize| sequence[position];
        let symbol = |&state: &StateId| {
            ((tree.of_state[state].index() as u64) << 32) | u64::from(peers[state] as u32)
        };
        let symbols: Vec<u64> = sequence.iter().map(symbol).collect();
        // The computation before an MPI call goes with it.
        let start = |position: usize| match state(position) {
            own if !states.is_in(own, Group::Mpi) => states.start[own],
            _ if position > 0 => states.end[state(position - 1)],
            own => begin_of_burst(trace, thread, own.index()),
        };
        let times: Vec<f64> =
            (0..sequence.len()).map(start).chain([states.end[state(sequence.len() - 1)]]).collect();
        let mut parts = Vec::from_iter(Some(0..symbols.len()));
        while let Some(part) = parts.pop() {
            let Some(cuts) = main_loop(&symbols, &times, part.clone(), least) else { continue };
            let (starts, end) = (&cuts[..cuts.len() - 1], cuts[cuts.len() - 1]);
            phases.push(
                starts
                    .iter()
                    .map(|&position| times[position])
                    .chain([states.end[state(end - 1)]])
                    .collect(),
            );
            parts.extend([part.start..starts[0], end..part.end]);
        }
    }
    phases.iter_mut().for_each(|cuts| keep_ascending(cuts));
    without_overlap(phases)
}

/// The end of the sibling before a state, or else the start of its caller.
fn begin_of_burst(trace: &Trace, thread: &Thread, state: usize) -> f64 {
    let (states, caller) = (&trace.states, index(trace.states.parent[state]));
    let mut earlier = (caller.map_or(thread.rows.start, |caller| caller + 1)..state).rev();
    let sibling = earlier.find(|&row| states.parent[row] == states.parent[state]);
    let begin =
        sibling.map(|row| states.end[row]).or(caller.map(|row| states.start[row])).unwrap_or(NA);
    begin.max(thread.begin).min(states.start[state])
}

/// In time order. Long loops with many iterations go first.
fn without_overlap(mut phases: Vec<Phase>) -> Vec<Phase> {
    let span = |cuts: &Phase| (cuts[0], cuts[cuts.len() - 1]);
    let weight = |cuts: &Phase| (span(cuts).1 - span(cuts).0) * (cuts.len() as f64).ln();
    phases.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let mut kept: Vec<Phase> = Vec::new();
    for phase in phases {
        if kept
            .iter()
            .all(|other| span(other).1 <= span(&phase).0 || span(&phase).1 <= span(other).0)
        {
            kept.push(phase);
        }
    }
    kept.sort_by(|a, b| a[0].total_cmp(&b[0]));
    kept
}
