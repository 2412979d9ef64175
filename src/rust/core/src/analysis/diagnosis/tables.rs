//! The culprits as tables, which refer to each other by `Culprit` and `Suspect`.

use super::culprits::Culprit;
use super::suspect::Suspect;
use super::Evidence;
use crate::analysis::breakdown::category_of;
use crate::analysis::index::trace::ThreadId;
use crate::analysis::wait_states::delay_costs::DelayCost;
use crate::base::table::{Table, NA_INT};
use crate::model::schema::link;
use crate::model::Id;
use std::collections::BTreeMap;

pub fn of_culprits(evidence: &Evidence, culprits: &[Culprit]) -> Vec<(&'static str, Table)> {
    let (trace, places) = (evidence.recording.trace, evidence.recording.places);
    let whole = Table::of(culprits)
        .real("Time", |culprit| culprit.cost)
        .flag("Opposed", |culprit| culprit.is_opposed)
        .real("Gain", |culprit| culprit.gain)
        .real("Balanced.Gain", |culprit| culprit.balanced_gain)
        .real("Start", |culprit| culprit.moment.0)
        .real("End", |culprit| culprit.moment.1)
        .int("State", |culprit| Id::link_or_na(culprit.moment.2));

    let suspects: Vec<(i32, &Suspect)> = (1..)
        .zip(culprits)
        .flat_map(|(number, own)| own.suspects.iter().map(move |suspect| (number, suspect)))
        .collect();
    let rank = |thread: ThreadId| trace.threads[thread].rank;
    let described = places
        .describe(Table::of(&suspects), |row| Some(row.1.visits.place))
        .int("Culprit", |row| row.0)
        .text("Shape", |row| row.1.shape.label())
        .real("Time", |row| row.1.spot.cost)
        .real("Functions", |row| row.1.spot.functions as f64)
        .real("Slow.Time", |row| row.1.times.0)
        .real("Other.Time", |row| row.1.times.1)
        .int("First", |row| link(row.1.trend.map(|trend| trend.first)))
        .int("Last", |row| link(row.1.trend.map(|trend| trend.last)))
        .int("Period", |row| {
            row.1.trend.and_then(|trend| trend.period).map_or(NA_INT, |period| period as i32)
        })
        .flag("Sporadic", |row| row.1.trend.is_some_and(|trend| trend.is_sporadic))
        .flag("Has.Break", |row| row.1.trend.is_some_and(|trend| trend.has_break))
        .flag("Partial", |row| row.1.trend.is_some_and(|trend| trend.is_partial))
        .int("Iterations", |_| evidence.iterations.len() as i32)
        .int("First.Rank", |row| row.1.timeline.map_or(NA_INT, |timeline| rank(timeline.0)))
        .int("Last.Rank", |row| row.1.timeline.map_or(NA_INT, |timeline| rank(timeline.1)));

    let slow: Vec<(i32, ThreadId)> = (1..)
        .zip(&suspects)
        .flat_map(|(number, row)| row.1.slow_threads.iter().map(move |&thread| (number, thread)))
        .collect();
    let slow = Table::of(&slow)
        .int("Suspect", |row| row.0)
        .int("Rank", |row| rank(row.1))
        .int("Thread", |row| trace.threads[row.1].number);

    let waits: Vec<_> = (1..)
        .zip(culprits)
        .flat_map(|(number, own)| own.waits.iter().map(move |&(key, time)| (number, key, time)))
        .collect();
    let waits = Table::of(&waits)
        .int("Culprit", |row| row.0)
        .text("Kind", |row| row.1 .0.label())
        .coded("Routine", trace.states.names.to_vec(), |row| row.1 .1)
        .int("Rank", |row| rank(row.1 .2))
        .real("Time", |row| row.2);
    vec![
        ("culprits", whole.done()),
        ("suspects", described.done()),
        ("slow_threads", slow.done()),
        ("culprit_waits", waits.done()),
    ]
}

/// The waiting that each category of time causes, by the rank that spent it.
pub fn knock_on(evidence: &Evidence, costs: &[DelayCost]) -> Table {
    let (recording, mut sums) = (evidence.recording, BTreeMap::<_, f64>::new());
    for cost in costs {
        let category = category_of(recording.places.activity(cost.place), true);
        *sums.entry((category, recording.trace.threads[cost.thread].rank)).or_default() +=
            cost.time();
    }
    let rows: Vec<_> = sums.into_iter().collect();
    Table::of(&rows)
        .text("Category", |row| row.0 .0.label())
        .int("Rank", |row| row.0 .1)
        .real("Time", |row| row.1)
        .done()
}
