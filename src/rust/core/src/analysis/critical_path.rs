//! The chain of activity that fixes the run time.

use super::trace::Trace;
use super::waits::Wait;
use crate::base::table::{Table, NA_INT};
use crate::base::{Control, Result};
use crate::model::exclusive::for_each_stretch;
use crate::model::mpi::Group;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A rank and a thread.
type LaneKey = (i32, i32);

/// The times that the path spends on each lane, in time order.
pub type Legs = BTreeMap<LaneKey, Vec<(f64, f64)>>;

/// Walks back from the last rank to finish, and at the end of each wait moves to its cause. Time
/// never runs on and no wait is used twice, so the walk ends whatever the clocks say.
pub fn walk(trace: &Trace, waits: &[Wait], control: &Control) -> Result<Legs> {
    let lane_of = |wait: &Wait| {
        (trace.states.rank[wait.state as usize], trace.states.thread[wait.state as usize])
    };
    let mut unused: FxHashMap<LaneKey, &[Wait]> = waits
        .chunk_by(|a, b| lane_of(a) == lane_of(b))
        .map(|own| (lane_of(&own[0]), own))
        .collect();
    let mut legs = Legs::new();
    let measured = trace.spans.iter().filter(|span| span.begin < span.end);
    let Some(last) = measured.max_by(|a, b| a.end.total_cmp(&b.end)) else { return Ok(legs) };
    let (mut lane, mut now) = ((last.rank, last.thread), last.end);
    loop {
        control.check()?;
        let begin = trace.span_of(lane.0).map_or(last.begin, |span| span.begin);
        let wait = unused.get_mut(&lane).and_then(|own| {
            let position = own.iter().rposition(|wait| wait.start < now);
            let wait = position.map(|position| own[position]);
            *own = &own[..position.unwrap_or(0)];
            wait.filter(|wait| wait.end > begin)
        });
        let since = wait.map_or(begin, |wait| wait.end).min(now);
        if since < now {
            legs.entry(lane).or_default().push((since, now));
        }
        let Some(wait) = wait else { break };
        (lane, now) = (wait.cause, since);
    }
    legs.values_mut().for_each(|own| own.reverse());
    Ok(legs)
}

/// Divides one lane's legs among the states that own their time.
fn for_each_piece(
    trace: &Trace,
    lane: LaneKey,
    legs: &[(f64, f64)],
    mut visit: impl FnMut(Option<usize>, f64, f64),
) {
    let rows = trace.rows_of(lane.0, lane.1);
    let (mut leg, mut now) = (0, f64::NEG_INFINITY);
    let mut advance = |state: Option<usize>, to: f64| {
        while let Some(&(start, end)) = legs.get(leg).filter(|leg| leg.0 < to) {
            if start.max(now) < end.min(to) {
                visit(state, start.max(now), end.min(to));
            }
            if end > to {
                break;
            }
            leg += 1;
        }
        now = to;
    };
    for_each_stretch(
        &trace.states.start[rows.clone()],
        &trace.states.end[rows.clone()],
        |state, from, to| {
            advance(None, from);
            advance(Some(rows.start + state), to);
        },
    );
    advance(None, f64::INFINITY);
}

struct Stretch {
    lane: LaneKey,
    routine: i32,
    start: f64,
    end: f64,
}

pub fn stretches(trace: &Trace, legs: &Legs, control: &Control) -> Result<Table> {
    let mut path: Vec<Stretch> = Vec::new();
    for (&lane, own) in legs {
        control.check()?;
        for_each_piece(trace, lane, own, |state, start, end| {
            let routine = state.map_or(NA_INT, |state| trace.states.routine[state]);
            match path
                .last_mut()
                .filter(|last| (last.lane, last.routine, last.end) == (lane, routine, start))
            {
                Some(last) => last.end = end,
                None => path.push(Stretch { lane, routine, start, end }),
            }
        });
    }
    path.sort_by(|a, b| a.start.total_cmp(&b.start));
    Ok(Table::of(&path)
        .int("Rank", |s| s.lane.0)
        .coded("Routine", trace.states.names.to_vec(), |s| s.routine)
        .real("Start", |s| s.start)
        .real("End", |s| s.end)
        .int("Thread", |s| s.lane.1)
        .done())
}

/// The path's time on each lane, and the part of it outside MPI and the profiler.
pub fn totals(trace: &Trace, legs: &Legs, control: &Control) -> Result<Table> {
    let rows = control.map(legs.iter().collect(), |(&lane, own)| {
        let (mut time, mut useful) = (0.0, 0.0);
        for_each_piece(trace, lane, own, |state, start, end| {
            time += end - start;
            if state.is_none_or(|state| trace.states.is_in(state, Group::User)) {
                useful += end - start;
            }
        });
        Ok((lane.0, time, useful))
    })?;
    Ok(Table::of(&rows)
        .int("Rank", |r| r.0)
        .real("Time", |r| r.1)
        .real("Useful.Time", |r| r.2)
        .done())
}
