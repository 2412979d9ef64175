//! A profile's MPI calls within the measured span.

use super::ledger::Ledger;
use crate::base::table::{Group, Table, NA_INT};
use crate::model::mpi::Role;
use crate::model::schema::Rows;
use crate::model::Model;
use rustc_hash::FxHashMap;

/// For each cost, whether it is an MPI call in the span, on its rank's lowest thread that has any.
fn are_measured_calls(ledger: &Ledger) -> Vec<bool> {
    let costs = &ledger.costs;
    let is_call = |cost: usize| ledger.group(cost) == Group::Mpi;
    let mut lowest: FxHashMap<i32, i32> = FxHashMap::default();
    for cost in (0..costs.len()).filter(|&cost| is_call(cost)) {
        let thread = lowest.entry(costs.rank[cost]).or_insert(i32::MAX);
        *thread = costs.thread[cost].min(*thread);
    }
    let roles: Vec<Role> = ledger.names().iter().map(|name| Role::of(name)).collect();
    let is_measured = |cost: usize| {
        is_call(cost)
            && lowest[&costs.rank[cost]] == costs.thread[cost]
            && !matches!(roles[ledger.routine(cost) as usize], Role::Init | Role::Finalize)
            && !costs.time[cost].is_nan()
    };
    (0..costs.len()).map(is_measured).collect()
}

pub fn mpi_routines(ledger: &Ledger) -> Table {
    let (costs, is_measured) = (&ledger.costs, are_measured_calls(ledger));
    let rows: Vec<usize> = (0..costs.len()).filter(|&cost| is_measured[cost]).collect();
    Table::of(&rows)
        .int("Rank", |&cost| costs.rank[cost])
        .coded("Routine", ledger.names().to_vec(), |&cost| ledger.routine(cost))
        .real("Time", |&cost| costs.time[cost] - costs.outside[cost].max(0.0))
        .done()
}

pub fn wait_totals(ledger: &Ledger, model: &Model) -> Table {
    let (waits, is_measured) = (&model.cost_waits, are_measured_calls(ledger));
    let cost = |&wait: &usize| waits.cost[wait] as usize - 1;
    let rows: Vec<usize> = (0..waits.len()).filter(|wait| is_measured[cost(wait)]).collect();
    Table::of(&rows)
        .text("Kind", |&wait| waits.kind[wait].label())
        .coded("Routine", ledger.names().to_vec(), |wait| ledger.routine(cost(wait)))
        .int("Rank", |wait| ledger.costs.rank[cost(wait)])
        .int("Cause", |_| NA_INT)
        .real("Time", |&wait| waits.time[wait])
        .done()
}
