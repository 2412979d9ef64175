//! Finds the span of each rank that the analyses measure: from the end of `MPI_Init` to the start
//! of `MPI_Finalize`.

use crate::base::table::{NA, NA_INT};
use crate::ingest::builder::lane::{Activity, Lane};
use crate::ingest::{Process, Setup};
use crate::model::mpi::Group;
use crate::model::Topic;
use crate::model::{self, Run};

struct Span {
    rank: i32,
    thread: i32,
    activity: Activity,
}

pub fn count_unended(lane: &mut Lane, setup: Setup) {
    if lane.open.depth() > 0 {
        for (&kind, _) in
            lane.states.kind.iter().zip(&lane.states.end).filter(|(_, end)| end.is_nan())
        {
            lane.activity.unended += 1;
            lane.activity.open_calls += usize::from(setup.kinds.get(kind).group == Group::Mpi);
        }
    }
}

/// The span of a rank's lowest thread that calls MPI. `MPI_Init` and `MPI_Finalize` may be on any
/// thread. A rank whose main thread was lost has no span, since a worker's times would mislead.
fn span_of(process: &Process) -> Option<Span> {
    (!process.has_lost_main_thread).then_some(())?;
    let alive =
        || process.lanes.iter().filter(|lane| lane.activity.first.is_finite() && !lane.is_device);
    let lane = alive().min_by_key(|lane| (!lane.activity.calls_mpi, lane.thread))?;
    let activity = Activity {
        init_end: alive().map(|lane| lane.activity.init_end).fold(NA, f64::min),
        finalize_start: alive().map(|lane| lane.activity.finalize_start).fold(NA, f64::min),
        ..lane.activity
    };
    (process.rank != NA_INT).then_some(Span { rank: process.rank, thread: lane.thread, activity })
}

pub fn store(processes: &[Process], run: &mut Run) {
    let activities =
        || processes.iter().flat_map(|process| &process.lanes).map(|lane| lane.activity);
    let first = activities().map(|activity| activity.first).fold(f64::INFINITY, f64::min);
    let last = activities().map(|activity| activity.last).fold(f64::NEG_INFINITY, f64::max);
    run.time = if first <= last { last - first } else { NA };

    let spans: Vec<Span> = processes.iter().filter_map(span_of).collect();
    let begin = |a: &Activity| if a.init_end.is_nan() { a.first } else { a.init_end };
    let end = |a: &Activity| match a.finalize_start {
        time if !time.is_nan() => time,
        // A rank that hangs in a call logs nothing more, but the run goes on.
        _ if a.open_calls > 0 => last,
        _ => a.last,
    };
    let row = |span: &Span| model::Span {
        rank: span.rank,
        thread: span.thread,
        begin: begin(&span.activity),
        end: end(&span.activity).max(begin(&span.activity)),
        calls_mpi: span.activity.calls_mpi,
        first: span.activity.first,
        last: span.activity.last,
    };
    run.model.spans = Some(spans.iter().map(row).collect());

    let is_left_out = |process: &&Process| {
        process.rank != NA_INT && !process.is_empty() && span_of(process).is_none()
    };
    let left_out: Vec<i32> =
        processes.iter().filter(is_left_out).map(|process| process.rank).collect();
    if let Some(first) = left_out.first() {
        let message = match left_out.len() {
            1 => format!("Rank {first} is left out: its main thread has no records."),
            count => format!(
                "{count} ranks, from rank {first} on, are left out: their main threads have no records."
            ),
        };
        run.caveat(Topic::Span, message);
    }
    if spans.iter().any(|span| span.activity.init_end.is_nan()) {
        run.note(
            Topic::Span,
            "The end of MPI_Init is not logged, so a rank is measured from its first record.",
        );
    }
    if spans.iter().any(|span| span.activity.finalize_start.is_nan()) {
        run.note(
            Topic::Span,
            "The start of MPI_Finalize is not logged, so a rank is measured to its last record.",
        );
    }
}
