//! The profile's own tables, in its own units.

use super::function::RowKind;
use super::profile::Profile;
use crate::base::table::{Column, Names, Table};
use crate::base::{Control, Result};
use crate::model::Run;

#[derive(Clone, Copy)]
enum Content {
    Functions(RowKind),
    UserEvents,
    Metadata,
}

const TABLES: [(&str, Content); 7] = [
    ("metrics", Content::Functions(RowKind::Plain)),
    ("call_paths", Content::Functions(RowKind::CallPath)),
    ("samples", Content::Functions(RowKind::Sample)),
    ("call_sites", Content::Functions(RowKind::CallSite)),
    ("parameters", Content::Functions(RowKind::Parameter)),
    ("user_events", Content::UserEvents),
    ("metadata", Content::Metadata),
];

/// Every metric repeats the user events and the metadata, so these come from `threads` alone.
pub fn store(
    profiles: &[Profile],
    threads: &[&Profile],
    control: &Control,
    run: &mut Run,
) -> Result<()> {
    let tables = control.map(TABLES.into(), |(name, content)| {
        let table = match content {
            Content::Functions(kind) => functions(profiles, kind),
            Content::UserEvents => user_events(threads),
            Content::Metadata => metadata(threads),
        };
        Ok((name, table))
    })?;
    tables.into_iter().for_each(|(name, table)| run.table(name, table));
    Ok(())
}

fn functions(profiles: &[Profile], kind: RowKind) -> Table {
    let rows = profiles.iter().flat_map(|p| {
        p.functions.iter().filter(move |f| f.kind == kind).map(move |f| {
            let texts = [&*p.metric, &f.name, &f.groups];
            (p, texts, [f.calls, f.subroutines, f.exclusive, f.inclusive])
        })
    });
    let (table, [metric, name, groups], [calls, subroutines, exclusive, inclusive]) = columns(rows);
    table
        .with("Metric", metric)
        .with("Name", name)
        .with("Calls", calls)
        .with("Subroutines", subroutines)
        .with("Exclusive", exclusive)
        .with("Inclusive", inclusive)
        .with("Groups", groups)
}

fn user_events(threads: &[&Profile]) -> Table {
    let rows = threads.iter().flat_map(|&p| {
        p.events
            .iter()
            .map(move |e| (p, [&*e.name], [e.count, e.max, e.min, e.mean, e.sum_of_squares]))
    });
    let (table, [name], [count, max, min, mean, sum_of_squares]) = columns(rows);
    table
        .with("Name", name)
        .with("Count", count)
        .with("Max", max)
        .with("Min", min)
        .with("Mean", mean)
        .with("Sum.Of.Squares", sum_of_squares)
}

fn metadata(threads: &[&Profile]) -> Table {
    let rows =
        threads.iter().flat_map(|&p| p.metadata.pairs().map(move |pair| (p, pair.into(), [])));
    let (table, [key, value], []) = columns(rows);
    table.with("Key", key).with("Value", value)
}

/// A table of the rows' ranks and threads, and a column for each of their texts and numbers. The
/// rows lie scattered in memory, so each is visited only once.
fn columns<'a, const TEXTS: usize, const NUMBERS: usize>(
    rows: impl Iterator<Item = (&'a Profile, [&'a str; TEXTS], [f64; NUMBERS])>,
) -> (Table, [Column; TEXTS], [Column; NUMBERS]) {
    let (mut ranks, mut threads) = (Vec::new(), Vec::new());
    let mut texts = [(); TEXTS].map(|()| (Vec::new(), Names::default()));
    let mut numbers = [(); NUMBERS].map(|()| Vec::new());
    for (profile, own_texts, own_numbers) in rows {
        ranks.push(profile.thread.rank);
        threads.push(profile.thread.thread);
        texts
            .iter_mut()
            .zip(own_texts)
            .for_each(|((codes, names), text)| codes.push(names.code(text)));
        numbers.iter_mut().zip(own_numbers).for_each(|(column, number)| column.push(number));
    }
    (
        Table::default().with("Rank", Column::ints(ranks)).with("Thread", Column::ints(threads)),
        texts.map(|(codes, names)| Column::Text(codes.into(), names.into_vec())),
        numbers.map(Column::reals),
    )
}
