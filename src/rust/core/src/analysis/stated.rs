//! The waits and causes that a profiler's own analysis has put in its profile.

use super::ledger::Ledger;
use crate::base::table::{Table, NA, NA_INT};
use crate::model::schema::Rows;
use crate::model::Model;

/// With the columns of a trace's waits.
pub fn waits(ledger: Ledger, model: &Model) -> Table {
    let (waits, tree) = (&model.cost_waits, ledger.tree);
    let rows = (0..waits.len()).map(|row| waits.row(row)).filter(|wait| wait.time > 0.0);
    let rows: Vec<_> = rows.map(|wait| (wait.cost as usize - 1, wait)).collect();
    Table::of(&rows)
        .text("Kind", |(_, wait)| wait.kind.label())
        .int("Rank", |(cost, _)| ledger.costs.rank[*cost])
        .int("Thread", |(cost, _)| ledger.costs.thread[*cost])
        .text("Routine", |(cost, _)| tree.routine(ledger.path(*cost)))
        .optional_text("Caller", |(cost, _)| {
            tree.parent(ledger.path(*cost)).map(|path| tree.routine(path))
        })
        .real("Start", |_| NA)
        .real("Time", |(_, wait)| wait.time)
        .int("Cause", |_| NA_INT)
        .int("State", |_| NA_INT)
        .text("Path", |(cost, _)| tree.name(ledger.path(*cost)))
        .int("Cause.State", |_| NA_INT)
        .done()
}

/// The place, rank and the two costs of each stated delay.
pub fn delay_costs(ledger: Ledger, model: &Model) -> Vec<(u32, i32, f64, f64)> {
    let delays = (0..model.cost_delays.len())
        .map(|row| model.cost_delays.row(row))
        .filter(|delay| delay.cost > 0);
    let row = |delay: crate::model::CostDelay| {
        let cost = delay.cost as usize - 1;
        (
            ledger.path(cost) as u32,
            ledger.costs.rank[cost],
            delay.short_term.max(0.0),
            delay.long_term.max(0.0),
        )
    };
    delays.map(row).collect()
}
