//! The phases of a run: its start-up, its main loops, and what lies between and after them.
//!
//! In a trace the loops are found from the calls, and each iteration is a bin of its own. A profile
//! has no order in time, but its call tree often shows a start-up: `main` calls `init_mesh` once
//! and `advance` a thousand times.

use crate::analysis::index::call_tree::{Activity, CallTree};
use crate::analysis::index::places::Places;
use crate::analysis::index::segments::ThreadTimeline;
use crate::analysis::index::trace::Trace;
use crate::analysis::iterations::{Bounds, Iterations};
use crate::analysis::profile::call_paths::CallPathProfile;
use crate::base::table::Group;
use crate::model::{Id, PathId};
use std::ops::Range;

/// What comes before loops that take less than this share of the run is more than a start-up.
const LEAST_LOOP_SHARE: f64 = 0.1;
/// A function that is called once and holds this share of its caller's time is looked into.
const WHOLE_SHARE: f64 = 0.9;
/// The names of functions that prepare a run begin with these words, or have them after a `_` or
/// `:`.
const START_UP_WORDS: [&str; 5] = ["init", "setup", "set_up", "startup", "start_up"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PhaseKind {
    StartUp,
    Loop,
    Other,
}

#[derive(Debug, Clone)]
pub struct Phase {
    /// This is `None` if the run shows no phases.
    pub name: Option<String>,
    pub kind: PhaseKind,
    pub bins: Range<usize>,
    /// The iterations that its bins are, if it is a loop of a trace.
    pub iterations: Range<usize>,
}

/// All phases, in time order.
#[derive(Debug, Clone, Default)]
pub struct Phases(pub Vec<Phase>);

impl Phases {
    fn push(&mut self, name: Option<&str>, kind: PhaseKind, iterations: Range<usize>) {
        let bins = self.bins()..self.bins() + iterations.len().max(1);
        self.0.push(Phase { name: name.map(str::to_owned), kind, bins, iterations });
    }

    fn whole_run() -> Self {
        let mut phases = Self::default();
        phases.push(None, PhaseKind::Other, 0..0);
        phases
    }

    pub fn of_trace(trace: &Trace, iterations: &Iterations) -> Self {
        if iterations.loops.is_empty() {
            return Self::whole_run();
        }
        let length = |own: &Range<usize>| {
            iterations.mean_bounds(own.end - 1).end - iterations.mean_bounds(own.start).start
        };
        let covered: f64 = iterations.loops.iter().map(length).sum();
        let mut phases = Self::default();
        // A window or a part begins anywhere in the run.
        let is_cut = !trace.model.window.from.is_empty() || trace.model.is_part();
        if covered >= LEAST_LOOP_SHARE * trace.run_time() && !is_cut {
            phases.push(Some("start-up"), PhaseKind::StartUp, 0..0);
        } else {
            phases.push(Some("before the loop"), PhaseKind::Other, 0..0);
        }
        let count = iterations.loops.len();
        for (number, own) in (1..).zip(&iterations.loops) {
            let name = if count == 1 { "main loop".to_owned() } else { format!("loop {number}") };
            phases.push(Some(&name), PhaseKind::Loop, own.clone());
            let after =
                if number == count { "wind-down".to_owned() } else { format!("after {name}") };
            phases.push(Some(&after), PhaseKind::Other, 0..0);
        }
        phases
    }

    /// Also gives the phase of each place.
    pub fn of_profile(profile: CallPathProfile, places: Places) -> (Self, Vec<usize>) {
        let is_start_up = start_up_paths(profile);
        if !is_start_up.contains(&true) {
            return (Self::whole_run(), vec![0; places.len()]);
        }
        let mut phases = Self::default();
        phases.push(Some("start-up"), PhaseKind::StartUp, 0..0);
        phases.push(Some("main loop"), PhaseKind::Loop, 0..0);
        let phase = |place| usize::from(!places.path(place).is_some_and(|path| is_start_up[path]));
        (phases, places.ids().map(phase).collect())
    }

    pub fn bins(&self) -> usize {
        self.0.last().map_or(0, |phase| phase.bins.end)
    }

    pub fn loops(&self) -> impl Iterator<Item = &Phase> + Clone {
        self.0.iter().filter(|phase| phase.kind == PhaseKind::Loop)
    }

    /// The bins from the first loop to the last, or all if there is no loop.
    pub fn main_part(&self) -> Range<usize> {
        let loops = self.loops().next().zip(self.loops().last());
        loops.map_or(0..self.bins(), |(first, last)| first.bins.start..last.bins.end)
    }

    /// The bin of each iteration.
    pub fn iteration_bins(&self) -> impl Iterator<Item = usize> + '_ {
        self.loops().flat_map(|phase| phase.bins.clone().take(phase.iterations.len()))
    }

    /// The first segment of each bin, and then the number of segments. A segment is in the bin that
    /// holds its middle. `bounds` are the iterations of the thread's rank.
    pub(super) fn cut(&self, timeline: &ThreadTimeline, bounds: &[Bounds]) -> Vec<u32> {
        let (mut starts, mut segment) = (vec![0], 0);
        for own in self.loops().filter_map(|phase| bounds.get(phase.iterations.clone())) {
            for time in own.iter().map(|bounds| bounds.start).chain(own.last().map(|last| last.end))
            {
                while segment < timeline.len()
                    && timeline.edges[segment] + timeline.edges[segment + 1] < 2.0 * time
                {
                    segment += 1;
                }
                starts.push(segment as u32);
            }
        }
        starts.resize(self.bins() + 1, timeline.len() as u32);
        starts
    }
}

/// For each path, whether it belongs to a function that is called once to prepare the main part.
fn start_up_paths(profile: CallPathProfile) -> Vec<bool> {
    let (tree, costs, is_outside) = (profile.tree, profile.costs, profile.tree.outside_span());
    let (mut most_calls, mut inclusive) = (vec![0_f64; tree.len()], vec![0.0; tree.len()]);
    for cost in profile.cost_ids().filter(|&cost| costs.thread[cost] <= 0) {
        let path = profile.path(cost);
        most_calls[path] = most_calls[path].max(costs.calls[cost]);
        inclusive[path] += if is_outside[path] { 0.0 } else { costs.time[cost].max(0.0) };
    }
    let mut callees: Vec<Vec<PathId>> = vec![Vec::new(); tree.len() + 1];
    for path in tree.ids().rev() {
        tree.parent(path).into_iter().for_each(|parent| inclusive[parent] += inclusive[path]);
        callees[tree.parent(path).map_or(tree.len(), Id::index)].push(path);
    }
    let total: f64 = callees[tree.len()].iter().map(|&root| inclusive[root]).sum();
    let (mut is_chosen, mut siblings) = (vec![false; tree.len()], &callees[tree.len()]);
    loop {
        let prepares = |path: PathId| most_calls[path] == 1.0 && is_named_as_start_up(tree, path);
        let others = siblings.iter().filter(|&&path| !prepares(path));
        let rest: f64 = others.clone().map(|&path| inclusive[path]).sum();
        // Without a main part there is nothing to prepare.
        if rest >= LEAST_LOOP_SHARE * total {
            siblings.iter().for_each(|&path| is_chosen[path] = prepares(path));
        }
        let holds_all =
            |&&path: &&PathId| most_calls[path] == 1.0 && inclusive[path] >= WHOLE_SHARE * rest;
        match others.clone().find(holds_all).filter(|_| rest > 0.0) {
            Some(&main) => siblings = &callees[main],
            None => return tree.within(|path| is_chosen[path]),
        }
    }
}

fn is_named_as_start_up(tree: &CallTree, path: PathId) -> bool {
    let name = tree.routine(path).split('(').next().unwrap_or_default().to_ascii_lowercase();
    let starts = |word: &&str| {
        name.match_indices(word).any(|(at, _)| at == 0 || name[..at].ends_with(['_', ':', ' ']))
    };
    tree.paths.group[path] == Group::User
        && tree.activities[path] == Activity::Work
        && START_UP_WORDS.iter().any(starts)
}
