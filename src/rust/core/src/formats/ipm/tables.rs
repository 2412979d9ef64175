//! The log's own tables.

use super::tasks::{Region, Task, Times};
use crate::base::table::{FromRows, Table, NA, NA_INT};
use crate::model::mpi::Role;
use crate::model::Run;
use rustc_hash::FxHashMap;

const OUTSIDE_REGIONS: &str = "ipm_noregion";

pub fn store(tasks: &[&Task], names: &[String], run: &mut Run) {
    let table = Table::of(tasks)
        .int("Rank", |task| task.rank)
        .optional_text("Host", |task| task.host.as_ref());
    let memory = |task: &&Task| task.times.map_or(NA, |_| task.gigabytes);
    run.table("tasks", with_times(table, |task| task.times).real("Gigabytes", memory).done());

    let regions: Vec<(&Task, &Region)> = tasks
        .iter()
        .flat_map(|&task| task.regions.iter().map(move |region| (task, region)))
        .collect();
    let table = Table::of(&regions)
        .int("Rank", |(task, _)| task.rank)
        .text("Region", |(_, region)| &region.label)
        .optional_text("Parent", |(task, region)| Some(&task.regions[region.parent?].label))
        .real("Exits", |(_, region)| region.exits);
    run.table("regions", with_times(table, |(task, region)| times_of(task, region)).done());

    let labels: FxHashMap<_, _> =
        regions.iter().map(|(task, r)| ((task.rank, r.id), &r.label)).collect();
    let has_peer: Vec<bool> = names.iter().map(|name| names_a_peer(Role::of(name))).collect();
    let entries: Vec<_> =
        tasks.iter().flat_map(|task| task.entries.iter().map(|entry| (task.rank, entry))).collect();
    let table = Table::of(&entries)
        .int("Rank", |&(rank, _)| rank)
        .optional_text("Region", |&(rank, entry)| labels.get(&(rank, entry.region)))
        .coded("Routine", names.to_vec(), |(_, entry)| entry.routine)
        .real("Bytes", |(_, entry)| entry.bytes)
        .int(
            "Peer",
            |(_, entry)| if has_peer[entry.routine as usize] { entry.peer } else { NA_INT },
        )
        .real("Calls", |(_, entry)| entry.calls)
        .real("Time", |(_, entry)| entry.seconds[0])
        .real("Min", |(_, entry)| entry.seconds[1])
        .real("Max", |(_, entry)| entry.seconds[2]);
    run.table("hash", table.done());

    let counts: Vec<_> = (regions.iter())
        .flat_map(|&(task, region)| {
            region.counters.iter().map(move |count| (task.rank, region, count))
        })
        .collect();
    let table = Table::of(&counts)
        .int("Rank", |&(rank, ..)| rank)
        .text("Region", |(_, region, _)| &region.label)
        .text("Counter", |(.., count)| &count.0)
        .real("Value", |(.., count)| count.1);
    run.table("counters", table.done());
}

/// A destination, a source or a root. For other calls IPM prints 0.
fn names_a_peer(role: Role) -> bool {
    let has_requests = matches!(role, Role::Start | Role::Wait | Role::Test);
    (role.is_point_to_point() && !has_requests) || matches!(role, Role::Broadcast | Role::Reduce)
}

fn with_times<R>(table: FromRows<'_, R>, times: impl Fn(&R) -> Option<Times>) -> FromRows<'_, R> {
    table
        .real("Wall", |row| times(row).map_or(NA, |times| times.wall))
        .real("User", |row| times(row).map_or(NA, |times| times.user))
        .real("System", |row| times(row).map_or(NA, |times| times.system))
        .real("MPI", |row| times(row).map_or(NA, |times| times.mpi))
}

/// For the time outside all regions, version 2.0.0 subtracts the regions from 0 and not from the
/// task.
fn times_of(task: &Task, region: &Region) -> Option<Times> {
    let own = region.times;
    if region.label != OUTSIDE_REGIONS || own.wall > 0.0 {
        return Some(own);
    }
    task.times.map(|all| Times {
        wall: all.wall + own.wall,
        user: all.user + own.user,
        system: all.system + own.system,
        mpi: all.mpi + own.mpi,
    })
}
