//! Gathers the places that are one piece of work: the levels of a recursion, the rare callers of a
//! function, and the gaps of ranks that make different calls.

use super::Evidence;
use crate::analysis::index::call_tree::{Activity, CallTree};
use crate::analysis::index::places::PlaceId;
use crate::analysis::wait_states::delay_costs::DelayCost;
use crate::base::statistics::Tally;
use crate::model::Id;
use crate::model::PathId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

const MOST_SPOTS: usize = 32;
/// How many callers are searched for an earlier call of a function.
const LONGEST_CYCLE: usize = 64;
/// Gaps that differ so much more between the ranks than the waiting shows differ in name only.
const NAMED_APART: f64 = 1.25;

#[derive(Default)]
pub struct Spot {
    /// The first stands for all.
    pub places: Vec<PlaceId>,
    pub cost: f64,
    /// More than one only in the spot that takes all that cost too little on their own.
    pub functions: usize,
}

impl Spot {
    /// `parts` are costliest first.
    fn of_all(parts: Vec<Self>, functions: usize) -> Self {
        let cost = parts.iter().map(|part| part.cost).sum();
        Self { places: parts.into_iter().flat_map(|part| part.places).collect(), cost, functions }
    }
}

/// Those that cost at least `least`, costliest first, and then one for the rest.
pub fn find(evidence: &Evidence, costs: &[DelayCost], least: f64) -> Vec<Spot> {
    let places = evidence.recording.places;
    let mut by_place = vec![0.0; places.len()];
    costs.iter().for_each(|cost| by_place[cost.place] += cost.time());
    let is_work = |place: &PlaceId| places.activity(*place) == Activity::Work;
    let gaps = PlaceId::range(places.tree.len()..places.len()).filter(is_work);
    let mut gaps: Vec<Spot> =
        gaps.map(|gap| Spot { places: vec![gap], cost: by_place[gap], functions: 1 }).collect();
    let gap_cost: f64 = gaps.iter().map(|gap| gap.cost).sum();
    if gap_cost > least && are_named_apart(evidence, gap_cost) {
        gaps = vec![Spot::of_all(costliest_first(gaps), 1)];
    }

    let mut paths: BTreeMap<PathId, Spot> = BTreeMap::new();
    for (path, outermost) in
        places.ids().zip(without_recursion(places.tree)).filter(|own| is_work(&own.0))
    {
        let spot = paths.entry(outermost).or_insert(Spot { functions: 1, ..Spot::default() });
        spot.places.push(path);
        spot.cost += by_place[path];
    }
    let (mut spots, small) = split(paths.into_values().chain(gaps).collect(), least);
    let mut by_function: BTreeMap<String, Vec<Spot>> = BTreeMap::new();
    for spot in small.into_iter().filter(|spot| spot.cost > 0.0) {
        by_function.entry(places.routine(places.function(spot.places[0]))).or_default().push(spot);
    }
    let (functions, rest) =
        split(by_function.into_values().map(|parts| Spot::of_all(parts, 1)).collect(), least);
    spots = costliest_first(spots.into_iter().chain(functions).collect());
    let count = rest.len();
    spots.extend(Some(Spot::of_all(rest, count)).filter(|rest| count > 0 && rest.cost >= least));
    spots
}

fn costliest_first(mut spots: Vec<Spot>) -> Vec<Spot> {
    spots.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    spots
}

fn split(spots: Vec<Spot>, least: f64) -> (Vec<Spot>, Vec<Spot>) {
    let mut large = costliest_first(spots);
    let small = large.split_off(large.partition_point(|spot| spot.cost >= least).min(MOST_SPOTS));
    (large, small)
}

/// For each path, the first that is the same once the cycles are cut out of both.
fn without_recursion(tree: &CallTree) -> Vec<PathId> {
    let routine = |path: PathId| tree.paths.routine.codes[path];
    let (mut folded, mut known) = (Vec::<PathId>::with_capacity(tree.len()), FxHashMap::default());
    for path in tree.ids() {
        let caller = |path: &PathId| tree.parent(*path).map(|parent| folded[parent]);
        let same = *known.entry((caller(&path), routine(path))).or_insert_with(|| {
            let mut callers = std::iter::successors(caller(&path), caller).take(LONGEST_CYCLE);
            callers.find(|&earlier| routine(earlier) == routine(path)).unwrap_or(path)
        });
        folded.push(same);
    }
    folded
}

/// Whether the ranks do the same work between different calls, as in a tree or a chain.
fn are_named_apart(evidence: &Evidence, cost: f64) -> bool {
    let (trace, places) = (evidence.recording.trace, evidence.recording.places);
    let (mut own, mut most) = (Tally::new(places.len()), vec![0f64; places.len()]);
    let (mut ranks, mut sum, mut busiest) = (0.0, 0.0, 0f64);
    for &main in trace.mains.iter().filter(|&&main| !evidence.is_master(main)) {
        let timeline = &evidence.recording.segments.timelines[main];
        for (&place, &time) in timeline.places.iter().zip(&evidence.account.busy[main]) {
            if places.path(place).is_none() {
                own.add(place, f64::from(time));
            }
        }
        let mut total = 0.0;
        own.drain(|gap, time| {
            if places.activity(gap) == Activity::Work {
                most[gap] = most[gap].max(time);
                total += time;
            }
        });
        (ranks, sum, busiest) = (ranks + 1.0, sum + total, busiest.max(total));
    }
    ranks * most.iter().sum::<f64>() - sum > NAMED_APART * cost.max(ranks * busiest - sum)
}

/// For asking whether a place is in some spots.
pub fn set_of<'s>(spots: impl IntoIterator<Item = &'s Spot>) -> FxHashSet<PlaceId> {
    spots.into_iter().flat_map(|spot| spot.places.iter().copied()).collect()
}
