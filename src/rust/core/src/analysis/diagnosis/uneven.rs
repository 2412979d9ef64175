//! What totals say of the causes of waiting: the function whose time differs most between the
//! ranks, or the one with the largest delay cost where the profile has those.

use crate::analysis::breakdown::Account;
use crate::analysis::index::places::PlaceId;
use crate::analysis::index::places::Places;
use crate::analysis::index::trace::ThreadRole;
use crate::analysis::profile::call_paths::CallPathProfile;
use crate::analysis::profile::stated;
use crate::base::statistics::position_of_most;
use crate::base::table::Table;
use crate::model::Category;
use std::collections::BTreeMap;

type ByPlace = BTreeMap<PlaceId, BTreeMap<i32, f64>>;

fn by_rank(place: Option<(PlaceId, BTreeMap<i32, f64>)>, places: Places) -> Table {
    let rows: Vec<(PlaceId, i32, f64)> = place
        .into_iter()
        .flat_map(|(place, own)| own.into_iter().map(move |(rank, time)| (place, rank, time)))
        .collect();
    places
        .describe(Table::of(&rows), |row| Some(row.0))
        .int("Rank", |row| row.1)
        .real("Time", |row| row.2)
        .done()
}

/// The function in which the busiest rank is furthest above the mean, over all of its callers. Its
/// most uneven path stands for it. Also gives all of its paths.
pub fn most_uneven(account: &Account, places: Places) -> (Table, Vec<PlaceId>) {
    let (mut times, mut useful) = (ByPlace::new(), BTreeMap::<i32, f64>::new());
    for entry in account
        .entries
        .iter()
        .filter(|entry| entry.role == ThreadRole::Main && entry.category == Category::Computing)
    {
        *useful.entry(entry.rank).or_default() += entry.time;
        if let Some(place) = entry.place {
            *times.entry(place).or_default().entry(entry.rank).or_default() += entry.time;
        }
    }
    let busiest = useful.iter().max_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(&rank, _)| rank);
    let excess = |own: &BTreeMap<i32, f64>| {
        own.get(&busiest).copied().unwrap_or(0.0) - own.values().sum::<f64>() / useful.len() as f64
    };
    let mut functions: BTreeMap<String, Vec<(PlaceId, f64)>> = BTreeMap::new();
    for (&place, own) in &times {
        functions
            .entry(places.routine(places.function(place)))
            .or_default()
            .push((place, excess(own)));
    }
    let sum = |paths: &[(PlaceId, f64)]| paths.iter().map(|path| path.1).sum::<f64>();
    let paths =
        functions.into_values().max_by(|a, b| sum(a).total_cmp(&sum(b))).unwrap_or_default();
    let mut joined = BTreeMap::<i32, f64>::new();
    for (&rank, time) in paths.iter().flat_map(|path| &times[&path.0]) {
        *joined.entry(rank).or_default() += time;
    }
    let leader = position_of_most(paths.iter().map(|path| path.1));
    let table = by_rank(leader.map(|position| (paths[position].0, joined)), places);
    (table, paths.into_iter().map(|path| path.0).collect())
}

/// The stated delay costs of the computation that has most.
pub fn most_delaying(profile: CallPathProfile, places: Places) -> Table {
    let ((delays, gaps), mut times) = (stated::delays(profile, places.model), ByPlace::new());
    let places = Places { artificial: &gaps, ..places };
    for stated::RankDelay { place, rank, short_term, long_term } in delays {
        if short_term + long_term > 0.0 && places.activity(place).is_useful() {
            *times.entry(place).or_default().entry(rank).or_default() += short_term + long_term;
        }
    }
    let sum = |own: &BTreeMap<i32, f64>| own.values().sum::<f64>();
    by_rank(times.into_iter().max_by(|a, b| sum(&a.1).total_cmp(&sum(&b.1))), places)
}
