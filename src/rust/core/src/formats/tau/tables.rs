//! The profile's own tables, in its own units.

use super::profile::{Profile, RowKind};
use crate::table::{Column, FromRows, Table};
use crate::{Control, Result, Run};

type Owned<'a, T> = (&'a Profile, &'a T);

fn by_thread<'a, T>(rows: &'a [Owned<'a, T>]) -> FromRows<'a, Owned<'a, T>> {
    Table::of(rows).int("Rank", |r| r.0.thread.rank).int("Thread", |r| r.0.thread.thread)
}

/// Every metric repeats the user events and the metadata, so these come from `threads` alone.
pub fn store(
    profiles: &[Profile],
    threads: &[&Profile],
    control: &Control,
    run: &mut Run,
) -> Result<()> {
    let kinds = [
        ("metrics", RowKind::Plain),
        ("call_paths", RowKind::CallPath),
        ("samples", RowKind::Sample),
        ("call_sites", RowKind::CallSite),
        ("parameters", RowKind::Parameter),
    ];
    for (name, kind) in kinds {
        let rows = profiles
            .iter()
            .flat_map(|p| p.functions.iter().filter(move |f| f.kind == kind).map(move |f| (p, f)));
        let rows: Vec<_> = rows.collect();
        let table = by_thread(&rows)
            .text("Metric", |r| &r.0.metric)
            .text("Name", |r| &r.1.name)
            .real("Calls", |r| r.1.calls)
            .real("Subroutines", |r| r.1.subroutines)
            .real("Exclusive", |r| r.1.exclusive)
            .real("Inclusive", |r| r.1.inclusive)
            .text("Groups", |r| &r.1.groups);
        run.table(name, table.done());
        control.check()?;
    }

    let rows: Vec<_> =
        threads.iter().flat_map(|&p| p.events.iter().map(move |event| (p, event))).collect();
    let table = by_thread(&rows)
        .text("Name", |r| &r.1.name)
        .real("Count", |r| r.1.count)
        .real("Max", |r| r.1.max)
        .real("Min", |r| r.1.min)
        .real("Mean", |r| r.1.mean)
        .real("Sum.Of.Squares", |r| r.1.sum_of_squares);
    run.table("user_events", table.done());

    let pairs = || threads.iter().flat_map(|p| p.metadata.pairs().map(|pair| (p.thread, pair)));
    let table = Table::default()
        .with("Rank", Column::ints(pairs().map(|(id, _)| id.rank).collect()))
        .with("Thread", Column::ints(pairs().map(|(id, _)| id.thread).collect()))
        .with("Key", Column::texts(pairs().map(|(_, pair)| Some(pair.0))))
        .with("Value", Column::texts(pairs().map(|(_, pair)| Some(pair.1))));
    run.table("metadata", table);
    Ok(())
}
