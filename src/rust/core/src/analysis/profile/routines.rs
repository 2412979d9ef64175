//! Calls, time and bytes by routine, and their spread over the ranks.

use super::call_paths::CallPathProfile;
use crate::base::statistics::{add_known, Spread};
use crate::base::table::{Group, Table, NA};
use crate::base::{Control, Result};
use crate::model::mpi::Role;
use crate::model::schema::Rows;
use crate::model::{Extremes, PathId};
use rustc_hash::FxHashMap;

pub struct Total {
    routine: i32,
    /// One of its call paths.
    path: PathId,
    group: Group,
    rank: i32,
    calls: f64,
    /// Of the costs that have a time; missing if none has.
    time: f64,
    bytes: f64,
    untimed: f64,
}

/// Ordered by routine, group and rank.
pub fn by_rank(profile: CallPathProfile, control: &Control) -> Result<Vec<Total>> {
    let costs = &profile.costs;
    let only_receives = |name: &String| {
        let role = Role::of(name);
        role.is_point_to_point() && !role.sends_to_a_peer()
    };
    let only_receives: Vec<bool> = profile.names().iter().map(only_receives).collect();
    let mut totals: FxHashMap<(i32, Group, i32), Total> = FxHashMap::default();
    for cost in profile.cost_ids() {
        control.check()?;
        let (routine, group, rank) = (profile.routine(cost), profile.group(cost), costs.rank[cost]);
        let empty = Total {
            routine,
            path: profile.path(cost),
            group,
            rank,
            calls: 0.0,
            time: NA,
            bytes: 0.0,
            untimed: 0.0,
        };
        let total = totals.entry((routine, group, rank)).or_insert(empty);
        total.calls += costs.calls[cost];
        total.time = add_known(total.time, costs.time[cost]);
        total.untimed += f64::from(u8::from(costs.time[cost].is_nan()));
        if !(group == Group::Mpi && only_receives[routine as usize]) {
            total.bytes += costs.bytes[cost];
        }
    }
    let mut rows: Vec<Total> = totals.into_values().collect();
    rows.sort_unstable_by_key(|total| (total.routine, total.group, total.rank));
    Ok(rows)
}

pub fn rank_table(profile: CallPathProfile, totals: &[Total]) -> Table {
    Table::of(totals)
        .coded("Routine", profile.names().to_vec(), |total| total.routine)
        .group(|total| total.group)
        .int("Rank", |total| total.rank)
        .real("Calls", |total| total.calls)
        .real("Time", |total| total.time)
        .real("Data.Sent", |total| total.bytes)
        .done()
}

/// A row for each routine. The costs cover this many `ranks`.
pub fn table(profile: CallPathProfile, totals: &[Total], extremes: &Extremes, ranks: f64) -> Table {
    let stated: FxHashMap<&str, usize> =
        (0..extremes.len()).map(|row| (extremes.routine.text(row), row)).collect();
    let with_spread = |own| {
        let own: &[Total] = own;
        let mut spread = Spread::of(own.iter().map(|total| (total.rank, total.time)), ranks);
        if let Some(&row) = stated.get(&*profile.names()[own[0].routine as usize]) {
            (spread.max, spread.max_rank) = (extremes.time[row], extremes.rank[row]);
        }
        (own, spread)
    };
    let routines = totals.chunk_by(|a, b| (a.routine, a.group) == (b.routine, b.group));
    let rows: Vec<(&[Total], Spread)> = routines.map(with_spread).collect();
    Table::of(&rows)
        .coded("Routine", profile.names().to_vec(), |(own, _)| own[0].routine)
        .group(|(own, _)| own[0].group)
        .real("Calls", |(own, _)| own.iter().map(|total| total.calls).sum())
        .real("Time", |(_, spread)| spread.sum)
        .real("Data.Sent", |(own, _)| own.iter().map(|total| total.bytes).sum())
        .real("Min", |(_, spread)| spread.min)
        .real("Mean", |(_, spread)| spread.sum / ranks)
        .real("Max", |(_, spread)| spread.max)
        .int("Max.Rank", |(_, spread)| spread.max_rank)
        .text("Paradigm", |(own, _)| profile.tree.paradigm(own[0].path))
        .real("Untimed", |(own, _)| own.iter().map(|total| total.untimed).sum())
        .done()
}
