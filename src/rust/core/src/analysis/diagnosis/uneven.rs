//! What totals say of the causes of waiting: the function whose time differs most between the
//! ranks, or the one with the largest delay cost where the profile has those.

use super::super::account::Account;
use super::super::ledger::Ledger;
use super::super::places::Places;
use super::super::trace::{Duty, NONE};
use crate::base::table::Table;
use crate::model::schema::Rows;
use crate::model::Category;
use std::collections::BTreeMap;

type ByPlace = BTreeMap<u32, BTreeMap<i32, f64>>;

/// The time by rank of the place with the most of `weight`.
fn leading(times: ByPlace, places: Places, weight: impl Fn(&BTreeMap<i32, f64>) -> f64) -> Table {
    let place = times.into_iter().max_by(|a, b| weight(&a.1).total_cmp(&weight(&b.1)));
    let rows: Vec<(u32, i32, f64)> = place
        .into_iter()
        .flat_map(|(place, own)| own.into_iter().map(move |(rank, time)| (place, rank, time)))
        .collect();
    places
        .describe(Table::of(&rows), |row| row.0)
        .int("Rank", |row| row.1)
        .real("Time", |row| row.2)
        .done()
}

/// That in which the busiest rank is furthest above the mean.
pub fn most_uneven(account: &Account, places: Places) -> Table {
    let (mut times, mut useful) = (ByPlace::new(), BTreeMap::<i32, f64>::new());
    for entry in account
        .entries
        .iter()
        .filter(|entry| entry.duty == Duty::Main && entry.category == Category::Computing)
    {
        *useful.entry(entry.rank).or_default() += entry.time;
        if entry.place != NONE {
            *times.entry(entry.place).or_default().entry(entry.rank).or_default() += entry.time;
        }
    }
    let busiest = useful.iter().max_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(&rank, _)| rank);
    leading(times, places, |own| {
        own.get(&busiest).copied().unwrap_or(0.0) - own.values().sum::<f64>() / useful.len() as f64
    })
}

/// The stated delay costs of the computation that has most.
pub fn most_delaying(ledger: Ledger, places: Places) -> Table {
    let (delays, mut times) = (&places.model.cost_delays, ByPlace::new());
    for delay in (0..delays.len()).map(|row| delays.row(row)).filter(|delay| delay.cost > 0) {
        let (cost, time) =
            (delay.cost as usize - 1, delay.short_term.max(0.0) + delay.long_term.max(0.0));
        if time > 0.0 && ledger.tree.activities[ledger.path(cost)].is_useful() {
            *times
                .entry(ledger.path(cost) as u32)
                .or_default()
                .entry(ledger.costs.rank[cost])
                .or_default() += time;
        }
    }
    leading(times, places, |own| own.values().sum())
}
