//! The tables of collectives, solo events and arguments.

use super::frame::Rows;
use super::Outline;
use crate::table::Table;
use crate::trace::process::Participation;
use crate::trace::Process;
use crate::{Control, Result, Run};
use rustc_hash::FxHashMap;

/// Pairs each item of each process with that process's position.
fn of_all<'a, 'b, T>(
    processes: &'a [Process<'b>],
    items: impl Fn(&'a Process<'b>) -> &'a [T],
) -> Vec<(usize, &'a T)> {
    processes
        .iter()
        .enumerate()
        .flat_map(|(p, process)| items(process).iter().map(move |item| (p, item)))
        .collect()
}

pub fn store_collectives(
    processes: &[Process],
    rows: &Rows,
    control: &Control,
    run: &mut Run,
) -> Result<()> {
    let table = |process: usize, collectives: &[Participation]| {
        Table::of(collectives)
            .int("State", |c| rows.of(process, c.state))
            .int("Communicator", |c| c.operation.communicator)
            .real("Sequence", |c| c.sequence)
            .int("Root", |c| c.operation.root)
            .real("Bytes.Sent", |c| c.operation.bytes_sent)
            .real("Bytes.Received", |c| c.operation.bytes_received)
            .done()
    };
    let takers = (0..processes.len()).filter(|&p| !processes[p].collectives.is_empty()).collect();
    let parts = control.map(takers, |p| Ok(table(p, &processes[p].collectives)))?;
    run.fact("collectives", Table::stack([table(0, &[])].into_iter().chain(parts)));
    Ok(())
}

pub fn store_communicators(processes: &[Process], outline: &Outline, run: &mut Run) {
    // Members that logged different numbers of collectives paused their logging, and their
    // sequence numbers are out of step. A file that merely ends early is in step up to its end.
    let mut in_step: FxHashMap<i32, (f64, bool)> = FxHashMap::default();
    for (&communicator, &count) in processes.iter().flat_map(|process| &process.collective_counts) {
        let entry = in_step.entry(communicator).or_insert((count, true));
        entry.1 &= entry.0 == count;
    }
    let ends_early = run.problems.has(crate::problems::Problem::CutShort)
        && !run.problems.has(crate::problems::Problem::Corrupt);
    let table = Table::of(&outline.communicators)
        .int("Communicator", |c| c.id)
        .optional_text("Name", |c| c.name.as_ref())
        .int("Size", |c| c.size)
        .flag("In.Step", |c| ends_early || in_step.get(&c.id).is_none_or(|entry| entry.1));
    run.fact("communicators", table.done());
}

pub fn store_events(processes: &[Process], outline: &Outline, run: &mut Run) {
    let events = of_all(processes, |process| &process.events);
    let table = Table::of(&events)
        .int("Rank", |(p, _)| processes[*p].rank)
        .int("Thread", |(_, e)| e.thread)
        .real("Time", |(_, e)| e.time)
        .int("Event", |(_, e)| e.number)
        .optional_text("Name", |(_, e)| (outline.event_name)(e.number))
        .real("Value", |(_, e)| e.value)
        .optional_text("Text", |(_, e)| e.text.as_ref());
    run.table("events", table.done());
}

pub fn store_annotations(processes: &[Process], rows: &Rows, run: &mut Run) {
    let mut annotations: Vec<_> = of_all(processes, |process| &process.annotations)
        .into_iter()
        .map(|(p, a)| (rows.of(p, a.state), a))
        .collect();
    annotations.sort_by_key(|(row, _)| *row);
    // A state can have text on both of its events; the later one wins.
    annotations.dedup_by(|later, earlier| {
        let replaces =
            later.0 == earlier.0 && later.1.label == earlier.1.label && later.1.text.is_some();
        if replaces {
            *earlier = *later;
        }
        replaces
    });
    let table = Table::of(&annotations)
        .int("State", |(row, _)| *row)
        .text("Label", |(_, a)| &a.label)
        .real("Value", |(_, a)| a.value)
        .optional_text("Text", |(_, a)| a.text.as_ref());
    run.table("arguments", table.done());
}
