//! Chooses the functions and ranks that a finding names.

use super::evidence::Evidence;
use super::thresholds::{NEARLY_ALL, NOTABLE};
use crate::analysis::index::places::PlaceId;
use crate::analysis::workload::{FunctionId, RankId, Workload};
use std::collections::BTreeMap;

/// A function that a finding names.
#[derive(Debug, Clone)]
pub struct Named {
    /// The call path that holds most of it.
    pub place: PlaceId,
    /// Its share of what the finding changes.
    pub share: f64,
    /// Whether the function has other callers, under which there is next to nothing of this.
    pub is_under_one_caller: bool,
    /// The call paths that hold it, largest first.
    pub paths: Vec<PlaceId>,
    pub ranks: Vec<RankId>,
}

/// The keys whose seconds are notable beside the largest, in their order.
pub fn notable<K>(seconds: impl Iterator<Item = (K, f64)> + Clone) -> Vec<K> {
    let least = NOTABLE * seconds.clone().map(|(_, own)| own).fold(0.0, f64::max);
    seconds.filter(|&(_, own)| own > 0.0 && own >= least).map(|(key, _)| key).collect()
}

/// The functions that hold nearly all of these seconds, largest first.
pub fn named(
    evidence: &Evidence,
    seconds: &BTreeMap<(PlaceId, Option<RankId>), f64>,
) -> Vec<Named> {
    #[derive(Default)]
    struct Sums {
        places: BTreeMap<PlaceId, f64>,
        ranks: BTreeMap<RankId, f64>,
    }
    let mut functions: BTreeMap<FunctionId, Sums> = BTreeMap::new();
    for (&(place, rank), &time) in
        seconds.iter().filter(|((place, _), _)| !evidence.is_unnamed(*place))
    {
        let sums = functions.entry(evidence.workload.function_of[place]).or_default();
        *sums.places.entry(place).or_default() += time;
        rank.into_iter().for_each(|rank| *sums.ranks.entry(rank).or_default() += time);
    }
    let all: f64 = seconds.values().sum();
    let share = |sums: &Sums| sums.places.values().sum::<f64>() / all;
    let mut functions: Vec<Sums> =
        functions.into_values().filter(|sums| share(sums) > 0.0).collect();
    functions.sort_by(|a, b| share(b).total_cmp(&share(a)));
    // Where the file names no function for most of the time, the few that it does name mislead.
    if functions.iter().map(share).sum::<f64>() < NOTABLE {
        return Vec::new();
    }
    let callers = Callers::of(&evidence.workload);
    let name = |sums: &Sums| {
        let mut paths: Vec<PlaceId> = sums.places.keys().copied().collect();
        paths.sort_by(|a, b| sums.places[b].total_cmp(&sums.places[a]));
        let place = callers.first_calls[paths[0]];
        let is_under_one_caller = callers.is_under_one(place, &sums.places);
        let ranks = notable(sums.ranks.iter().map(|(&rank, &time)| (rank, time)));
        Named { place, share: share(sums), is_under_one_caller, paths, ranks }
    };
    nearly_all(functions.iter().map(|sums| (sums, share(sums))).collect())
        .into_iter()
        .map(name)
        .collect()
}

/// The fewest keys that hold nearly all of the seconds, largest first.
fn nearly_all<K>(mut seconds: Vec<(K, f64)>) -> Vec<K> {
    seconds.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let mut wanted = NEARLY_ALL * seconds.iter().map(|(_, time)| time).sum::<f64>();
    let is_needed = |(_, time): &(K, f64)| {
        wanted -= time;
        wanted + time >= 0.0
    };
    seconds.into_iter().take_while(is_needed).map(|(key, _)| key).collect()
}

/// From where each function is called.
struct Callers<'w> {
    workload: &'w Workload<'w>,
    /// For each place, the outermost call of its function above it. That call names all levels of a
    /// recursion, and a function's OpenMP constructs.
    first_calls: Vec<PlaceId>,
    /// For each function, whether its calls have different callers.
    has_several: Vec<bool>,
}

impl<'w> Callers<'w> {
    fn of(workload: &'w Workload<'w>) -> Self {
        let (places, function_of) = (workload.places, &workload.function_of);
        let mut callers =
            Self { workload, first_calls: first_calls(workload), has_several: Vec::new() };
        let mut has_several = vec![false; workload.functions.len()];
        let mut first_caller = vec![None; workload.functions.len()];
        for place in places.ids() {
            let (function, caller) = (function_of[place], callers.caller(place));
            has_several[function] |= *first_caller[function].get_or_insert(caller) != caller;
        }
        callers.has_several = has_several;
        callers
    }

    fn caller(&self, place: PlaceId) -> Option<FunctionId> {
        let Workload { places, function_of, .. } = self.workload;
        let parent = places.tree.parent(places.path(self.first_calls[place])?)?;
        Some(function_of[PlaceId::from(parent)]).filter(|_| !places.tree.is_wrapper(parent))
    }

    /// Whether the caller of `place` holds nearly all of the seconds, though there are others.
    fn is_under_one(&self, place: PlaceId, seconds: &BTreeMap<PlaceId, f64>) -> bool {
        let Workload { places, function_of, functions, .. } = self.workload;
        // Everything is called from the outermost function, so naming that says nothing.
        let is_outermost = |function: FunctionId| {
            places.path(functions[function]).is_some_and(|path| {
                places.tree.parent(path).is_none() && places.tree.routine(path) == "main"
            })
        };
        let Some(named) = self.caller(place).filter(|&own| !is_outermost(own)) else {
            return false;
        };
        let under_it = seconds.iter().filter(|(&own, _)| self.caller(own) == Some(named));
        let is_call = places.path(place).is_some_and(|path| places.tree.activities[path].is_mpi());
        under_it.map(|(_, time)| time).sum::<f64>() >= NEARLY_ALL * seconds.values().sum::<f64>()
            && (is_call || self.has_several[function_of[place]])
    }
}

/// Walks the call tree once, and remembers for each function the call of it that is open.
fn first_calls(workload: &Workload) -> Vec<PlaceId> {
    let Workload { places, function_of, functions, .. } = workload;
    let mut first_calls: Vec<PlaceId> = places.ids().collect();
    let (mut callees, mut to_visit) = (vec![Vec::new(); first_calls.len()], Vec::new());
    for place in places.ids() {
        let parent = places.path(place).and_then(|path| places.tree.parent(path));
        parent.map_or(&mut to_visit, |parent| &mut callees[PlaceId::from(parent)]).push(place);
    }
    let mut open: Vec<Option<PlaceId>> = vec![None; functions.len()];
    while let Some(place) = to_visit.pop() {
        let open = &mut open[function_of[place]];
        // A first call is visited again after its callees, to close it.
        if *open == Some(place) {
            *open = None;
            continue;
        }
        first_calls[place] = *open.get_or_insert_with(|| {
            to_visit.push(place);
            place
        });
        to_visit.append(&mut callees[place]);
    }
    first_calls
}
