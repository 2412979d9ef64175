//! How each rank spent the time between `MPI_Init` and `MPI_Finalize`.

use super::limited;
use super::trace::{Span, Trace};
use crate::base::table::Table;
use crate::base::{Control, Result};
use crate::model::exclusive::for_each_stretch;
use crate::model::mpi::{Group, Role};
use crate::model::Timeline;
use rustc_hash::FxHashMap;

/// Calls are swept in batches that end where no call is going, which keeps the copies small.
const BATCH: usize = 4096;

#[derive(Default)]
struct RankTime {
    mpi: f64,
    /// The profiler's own states outside MPI calls.
    profiler: f64,
    by_routine: FxHashMap<i32, f64>,
}

/// The ranks' times, and the MPI time by rank and routine. Whatever happens inside an MPI call is
/// that call's time, and a call that never ended lasts to the end of the span.
pub fn measure(trace: &Trace, control: &Control) -> Result<(Table, Table)> {
    let times =
        control.map(trace.spans.iter().collect(), |span| Ok((span, measure_rank(trace, span))))?;
    let ranks = Table::of(&times)
        .int("Rank", |(span, _)| span.rank)
        .real("Time", |(span, _)| span.end - span.begin)
        .real("MPI.Time", |(_, time)| time.mpi)
        .real("Profiler.Time", |(_, time)| time.profiler);
    let rows = times
        .iter()
        .flat_map(|(span, time)| time.by_routine.iter().map(|(&r, &time)| (span.rank, r, time)));
    let mut rows: Vec<(i32, i32, f64)> = rows.collect();
    rows.sort_unstable_by_key(|row| (row.0, row.1));
    let routines = Table::of(&rows)
        .int("Rank", |r| r.0)
        .coded("Routine", trace.states.names.to_vec(), |r| r.1)
        .real("Time", |r| r.2);
    Ok((ranks.done(), routines.done()))
}

fn measure_rank(trace: &Trace, span: &Span) -> RankTime {
    let states = &trace.states;
    let mut time = RankTime::default();
    let mut calls = Calls::default();
    let (mut covered, mut covered_to, mut calls_end) = (0.0, span.begin, span.begin);
    for i in trace.rows_of(span.rank, span.thread).filter(|&i| !states.is_in(i, Group::User)) {
        let is_call = states.is_in(i, Group::Mpi);
        let is_open = states.start[i].is_nan() || states.end[i].is_nan();
        if matches!(states.role(i), Role::Init | Role::Finalize) || (is_open && !is_call) {
            continue;
        }
        let start = if states.start[i].is_nan() {
            span.begin
        } else {
            limited(states.start[i], span.begin, span.end)
        };
        let end = if states.end[i].is_nan() {
            span.end
        } else {
            limited(states.end[i], span.begin, span.end)
        };
        covered += (end - start.max(covered_to)).max(0.0);
        covered_to = covered_to.max(end);
        if is_call {
            if calls.rows.len() >= BATCH && start >= calls_end {
                calls.flush(states, &mut time);
            }
            calls.rows.push(i);
            calls.start.push(start);
            calls.end.push(end);
            calls_end = calls_end.max(end);
        }
    }
    calls.flush(states, &mut time);
    // Less than this is the rounding of two sums.
    time.profiler = Some(covered - time.mpi).filter(|&rest| rest > 1e-9 * covered).unwrap_or(0.0);
    time
}

#[derive(Default)]
struct Calls {
    rows: Vec<usize>,
    start: Vec<f64>,
    end: Vec<f64>,
}

impl Calls {
    fn flush(&mut self, states: &Timeline, time: &mut RankTime) {
        for_each_stretch(&self.start, &self.end, |call, from, to| {
            time.mpi += to - from;
            *time.by_routine.entry(states.routine[self.rows[call]]).or_default() += to - from;
        });
        self.rows.clear();
        self.start.clear();
        self.end.clear();
    }
}
