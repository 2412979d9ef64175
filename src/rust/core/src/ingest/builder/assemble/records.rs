//! Writes the tables of solo events, texts, counters, call sites, pauses and devices.

use super::states::Rows;
use super::trace_info::TraceInfo;
use crate::base::table::NA;
use crate::base::table::{Names, Piece, NA_INT};
use crate::ingest::builder::other_records::CALL_COUNT;
use crate::ingest::builder::other_records::{Annotation, Pause, SoloEvent};
use crate::ingest::builder::process::StateRef;
use crate::ingest::Kinds;
use crate::ingest::Process;
use crate::model::column::{Col, Texts};
use crate::model::schema::{index, link, Rows as _};
use crate::model::{self, Run};
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;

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

pub fn store_events(processes: &[Process], trace_info: &TraceInfo, run: &mut Run) {
    let events = of_all(processes, |process| &process.other_records.events);
    let row = |(process, event): (usize, &SoloEvent)| model::Event {
        rank: processes[process].rank,
        thread: event.thread,
        time: event.time,
        number: event.number,
        name: (trace_info.event_name)(event.number),
        value: event.value,
        text: event.text.clone(),
    };
    run.model.events = events.into_iter().map(row).collect();
}

pub fn store_annotations(processes: &[Process], rows: &Rows, run: &mut Run) {
    let mut annotations: Vec<_> = of_all(processes, |process| &process.other_records.annotations)
        .into_iter()
        .map(|(p, a)| (rows.of(p, a.state), a))
        .collect();
    annotations.sort_by_key(|(row, _)| *row);
    // A state can have text on both of its events; the later one wins.
    annotations.dedup_by(|(later_row, later), (row, earlier)| {
        let replaces = later_row == row && later.label == earlier.label && later.text.is_some();
        if replaces {
            *earlier = *later;
        }
        replaces
    });
    let row = |(state, annotation): (i32, &Annotation)| model::Argument {
        state,
        label: Some(annotation.label.clone()),
        value: annotation.value,
        text: annotation.text.clone(),
    };
    run.model.arguments = annotations.into_iter().map(row).collect();
}

/// A state mostly is one call. But one may stand for a run of polls, and samples count no calls.
pub fn store_call_counts(kinds: &Kinds, run: &mut Run) {
    let (states, arguments) = (&mut run.model.states, &mut run.model.arguments);
    let is_count = |row: usize| arguments.label.get(row) == Some(CALL_COUNT);
    let sampled: FxHashSet<&str> = kinds.sampled_names().collect();
    if sampled.is_empty() && !(0..arguments.len()).any(is_count) {
        return;
    }
    let names = states.routine.names.as_slice().iter();
    let usual: Vec<f64> =
        names.map(|name| if sampled.contains(&**name) { NA } else { 1.0 }).collect();
    let mut calls: Vec<f64> =
        states.routine.codes.iter().map(|&code| usual[code as usize]).collect();
    for row in (0..arguments.len()).filter(|&row| is_count(row)) {
        index(arguments.state[row])
            .into_iter()
            .for_each(|state| calls[state] = arguments.value[row]);
    }
    states.calls = calls.into_iter().collect();
    *arguments = arguments.keep(|row| !is_count(row));
}

pub fn store_readings(
    processes: &mut [Process],
    rows: &Rows,
    trace_info: &TraceInfo,
    run: &mut Run,
) {
    let (mut names, mut codes) = (Names::default(), FxHashMap::default());
    let mut code = |counter: i32| {
        let name = || (trace_info.counter_name)(counter).map_or(NA_INT, |name| names.code(&name));
        *codes.entry(counter).or_insert_with(name)
    };
    let (table, mut counters) = (&mut run.model.readings, Vec::new());
    for (position, process) in processes.iter_mut().enumerate() {
        let readings = std::mem::take(&mut process.other_records.readings);
        if readings.is_empty() {
            continue;
        }
        counters.push(Piece::Values(readings.iter().map(|r| code(r.counter)).collect()));
        table.append(model::Readings {
            rank: Col::of_pieces(vec![Piece::Repeat(process.rank, readings.len())]),
            thread: readings.iter().map(|r| process.lanes[r.state.lane as usize].thread).collect(),
            time: readings.iter().map(|r| r.time).collect(),
            state: readings.iter().map(|r| rows.of(position, r.state)).collect(),
            counter: Texts::default(),
            value: readings.iter().map(|r| r.value).collect(),
        });
    }
    table.counter = Texts { codes: Col::of_pieces(counters), names };
}

pub fn store_callers(processes: &[Process], rows: &Rows, run: &mut Run) {
    for (position, process) in processes.iter().enumerate() {
        let row = |&(state, site): &(StateRef, u32)| model::Caller {
            state: rows.of(position, state),
            site: link(site as usize),
        };
        process.other_records.callers.iter().map(row).for_each(|row| run.model.callers.push(row));
    }
}

pub fn store_pauses_and_devices(processes: &[Process], run: &mut Run) {
    for &Process { rank, ref other_records, ref lanes, .. } in processes {
        let unended = lanes.iter().filter_map(|lane| {
            Some((lane.thread, Pause { end: lane.activity.last, ..lane.open_pause? }))
        });
        let mut pauses: Vec<_> = other_records.pauses.iter().copied().chain(unended).collect();
        pauses.sort_by(|(thread_a, a), (thread_b, b)| {
            thread_a.cmp(thread_b).then(a.start.total_cmp(&b.start))
        });
        for (thread, Pause { start, end, is_flush }) in pauses {
            run.model.pauses.push(model::Pause {
                rank,
                thread,
                start,
                end,
                is_flush,
                is_outside: false,
            });
        }
        for lane in lanes.iter().filter(|lane| lane.is_device) {
            run.model.devices.push(model::Device { rank, thread: lane.thread });
        }
    }
}
