//! Calls, time and bytes by routine and rank, for profiles and traces alike.

use super::view::{same_length, Columns};
use crate::table::{Table, NA};
use crate::{Control, Result};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub struct Costs<'a> {
    routine: Vec<i32>,
    names: Vec<String>,
    keys: [Cow<'a, [i32]>; 2],
    values: [Cow<'a, [f64]>; 3],
}

impl<'a> Costs<'a> {
    pub fn load(columns: &'a impl Columns) -> Option<Self> {
        let (routine, names) = columns.texts("frame", "Routine")?;
        let keys =
            same_length(["Group", "Rank"], routine.len(), |name| columns.ints("frame", name))?;
        let values = same_length(["Calls", "Time", "Data.Sent"], routine.len(), |name| {
            columns.reals("frame", name)
        })?;
        Some(Self { routine, names, keys, values })
    }
}

struct Total {
    calls: f64,
    /// Of the rows that have a time; missing if none has.
    time: f64,
    bytes: f64,
    untimed: f64,
}

pub fn routine_totals(costs: &Costs, control: &Control) -> Result<Table> {
    let ([group, rank], [calls, time, bytes]) = (&costs.keys, &costs.values);
    let mut totals: FxHashMap<(i32, i32, i32), Total> = FxHashMap::default();
    for (i, &routine) in costs.routine.iter().enumerate() {
        control.check()?;
        let total = totals.entry((routine, group[i], rank[i])).or_insert(Total {
            calls: 0.0,
            time: NA,
            bytes: 0.0,
            untimed: 0.0,
        });
        total.calls += calls[i];
        total.bytes += bytes[i];
        if time[i].is_nan() {
            total.untimed += 1.0;
        } else {
            total.time = if total.time.is_nan() { time[i] } else { total.time + time[i] };
        }
    }
    let mut rows: Vec<_> = totals.into_iter().collect();
    rows.sort_unstable_by_key(|(key, _)| *key);
    Ok(Table::of(&rows)
        .coded("Routine", costs.names.clone(), |(key, _)| key.0)
        .int("Group", |(key, _)| key.1)
        .int("Rank", |(key, _)| key.2)
        .real("Calls", |(_, total)| total.calls)
        .real("Time", |(_, total)| total.time)
        .real("Data.Sent", |(_, total)| total.bytes)
        .real("Untimed", |(_, total)| total.untimed)
        .done())
}
