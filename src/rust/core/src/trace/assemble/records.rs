//! The tables beside the main frame: messages, collectives, solo events and arguments.

use super::frame::Rows;
use super::Outline;
use crate::table::{Column, Table, NA, NA_INT};
use crate::trace::matching::for_each_message;
use crate::trace::process::End;
use crate::trace::{Process, Setup};
use crate::{Result, Run};
use rustc_hash::FxHashMap;

#[derive(Debug, Default, Clone, Copy)]
pub struct Unmatched {
    pub sends: usize,
    pub receives: usize,
}

pub fn store_messages(
    processes: &mut [Process],
    rows: &Rows,
    setup: Setup,
    run: &mut Run,
) -> Result<Unmatched> {
    let expected: usize = processes.iter().map(|process| process.sends.len()).sum();
    let mut ints = [(); 8].map(|()| Vec::with_capacity(expected));
    let mut reals = [(); 3].map(|()| Vec::with_capacity(expected));
    let mut unmatched = Unmatched::default();
    for_each_message(processes, setup.control, |send, receive| {
        let send = send.map(|(process, index)| (process, &processes[process].sends[index]));
        let receive =
            receive.map(|(process, index)| (process, &processes[process].receives[index]));
        let Some((_, End { envelope, .. })) = send.or(receive) else { return };
        unmatched.sends += usize::from(receive.is_none());
        unmatched.receives += usize::from(send.is_none());
        let describe = |end: Option<(usize, &End)>| {
            end.map_or((envelope.peer, NA, NA_INT, NA_INT), |(p, end)| {
                (
                    processes[p].rank,
                    end.time,
                    rows.of(p, end.begun_in),
                    rows.of(p, end.completed_in),
                )
            })
        };
        let (from, sent, sent_in, completed_in) = describe(send);
        let (to, received, posted_in, received_in) = describe(receive);
        let row = [
            from,
            to,
            envelope.tag,
            envelope.communicator.0,
            sent_in,
            completed_in,
            posted_in,
            received_in,
        ];
        ints.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        reals
            .iter_mut()
            .zip([envelope.bytes, sent, received])
            .for_each(|(column, value)| column.push(value));
    })?;
    for process in processes {
        (process.sends, process.receives) = (Vec::new(), Vec::new());
    }

    let [from, to, tag, communicator, sent_in, completed_in, posted_in, received_in] =
        ints.map(Column::ints);
    let [bytes, sent, received] = reals.map(Column::reals);
    let table = Table::default()
        .with("From", from)
        .with("To", to)
        .with("Tag", tag)
        .with("Bytes", bytes)
        .with("Sent", sent)
        .with("Received", received)
        .with("Communicator", communicator)
        .with("Sent.In", sent_in)
        .with("Completed.In", completed_in)
        .with("Posted.In", posted_in)
        .with("Received.In", received_in);
    run.fact("messages", table);
    Ok(unmatched)
}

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

pub fn store_collectives(processes: &[Process], rows: &Rows, outline: &Outline, run: &mut Run) {
    let collectives = of_all(processes, |process| &process.collectives);
    let table = Table::of(&collectives)
        .int("State", |(p, c)| rows.of(*p, c.state))
        .int("Communicator", |(_, c)| c.operation.communicator)
        .real("Sequence", |(_, c)| c.sequence)
        .int("Root", |(_, c)| c.operation.root)
        .real("Bytes.Sent", |(_, c)| c.operation.bytes_sent)
        .real("Bytes.Received", |(_, c)| c.operation.bytes_received);
    run.fact("collectives", table.done());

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
