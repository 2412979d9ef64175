//! The chain of activity that fixes the run time.

use super::waits::{Wait, Waits};
use crate::analysis::index::places::Places;
use crate::analysis::index::segments::Segments;
use crate::analysis::index::trace::{Trace, NONE};
use crate::base::table::{Table, NA_INT};
use crate::base::{Control, Result};
use crate::model::exclusive::for_each_segment;

/// A time that the path spends on one thread.
#[derive(Debug, Clone, Copy)]
pub struct CriticalSegment {
    pub rank: i32,
    pub thread: i32,
    pub start: f64,
    pub end: f64,
    /// The thread's position in the trace.
    lane: usize,
}

/// Walks back from the last rank to finish, and at the end of each wait moves to its cause. Time
/// never runs on and no wait is used twice, so the walk ends whatever the clocks say.
pub fn walk(trace: &Trace, waits: &Waits, control: &Control) -> Result<Vec<CriticalSegment>> {
    let mut unused: Vec<&[Wait]> =
        trace.threads.iter().map(|thread| &waits.list[waits.among(&thread.rows)]).collect();
    let mut critical = Vec::new();
    let measured =
        trace.mains.iter().filter(|&&main| trace.threads[main].begin < trace.threads[main].end);
    let Some(&last) =
        measured.max_by(|&&a, &&b| trace.threads[a].end.total_cmp(&trace.threads[b].end))
    else {
        return Ok(critical);
    };
    let (mut lane, mut now) = (last, trace.threads[last].end);
    loop {
        control.check()?;
        let (thread, own) = (&trace.threads[lane], &mut unused[lane]);
        let begin = trace.threads[trace.main_of(thread.rank).unwrap_or(last)].begin;
        let position = own.iter().rposition(|wait| wait.start < now);
        let wait = position.map(|position| own[position]).filter(|wait| wait.end > begin);
        *own = &own[..position.unwrap_or(0)];
        let since = wait.map_or(begin, |wait| wait.end).min(now);
        if since < now {
            critical.push(CriticalSegment {
                rank: thread.rank,
                thread: thread.number,
                start: since,
                end: now,
                lane,
            });
        }
        let Some(wait) = wait else { break };
        let cause = if wait.awaited == NONE {
            trace.main_of(wait.cause_rank)
        } else {
            Some(trace.thread_of(wait.awaited))
        };
        (lane, now) = (cause.unwrap_or(lane), since);
    }
    critical.reverse();
    Ok(critical)
}

/// Divides one thread's legs among the states that own their time.
fn for_each_piece(
    trace: &Trace,
    critical: &[CriticalSegment],
    mut visit: impl FnMut(Option<usize>, f64, f64),
) {
    let rows = trace.threads[critical[0].lane].rows.clone();
    let (mut critical_segment, mut now) = (0, f64::NEG_INFINITY);
    let mut advance = |state: Option<usize>, to: f64| {
        while let Some(&CriticalSegment { start, end, .. }) =
            critical.get(critical_segment).filter(|critical_segment| critical_segment.start < to)
        {
            if start.max(now) < end.min(to) {
                visit(state, start.max(now), end.min(to));
            }
            if end > to {
                break;
            }
            critical_segment += 1;
        }
        now = to;
    };
    for_each_segment(
        &trace.states.start[rows.clone()],
        &trace.states.end[rows.clone()],
        |state, from, to| {
            advance(None, from);
            advance(Some(rows.start + state), to);
        },
    );
    advance(None, f64::INFINITY);
}

pub fn table(trace: &Trace, critical: &[CriticalSegment], control: &Control) -> Result<Table> {
    let mut critical = critical.to_vec();
    critical.sort_by_key(|critical_segment| critical_segment.lane);
    let mut path: Vec<(CriticalSegment, i32)> = Vec::new();
    for own in critical.chunk_by(|a, b| a.lane == b.lane) {
        control.check()?;
        for_each_piece(trace, own, |state, start, end| {
            let routine = state.map_or(NA_INT, |state| trace.states.routine[state]);
            match path
                .last_mut()
                .filter(|last| (last.0.lane, last.1, last.0.end) == (own[0].lane, routine, start))
            {
                Some(last) => last.0.end = end,
                None => path.push((CriticalSegment { start, end, ..own[0] }, routine)),
            }
        });
    }
    path.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
    Ok(Table::of(&path)
        .int("Rank", |(critical_segment, _)| critical_segment.rank)
        .coded("Routine", trace.states.names.to_vec(), |(_, routine)| *routine)
        .real("Start", |(critical_segment, _)| critical_segment.start)
        .real("End", |(critical_segment, _)| critical_segment.end)
        .int("Thread", |(critical_segment, _)| critical_segment.thread)
        .done())
}

/// The time that the path spends outside MPI and the profiler, for each thread that it visits.
pub fn useful_times(
    trace: &Trace,
    critical: &[CriticalSegment],
    places: Places,
    segments: &Segments,
) -> Table {
    let (mut useful, mut reached) = (vec![0.0; trace.threads.len()], vec![0; trace.threads.len()]);
    for critical_segment in critical {
        let timeline = &segments.timelines[critical_segment.lane];
        let first = timeline
            .count_before(critical_segment.start, reached[critical_segment.lane])
            .saturating_sub(1);
        for segment in (first..timeline.len())
            .take_while(|&segment| timeline.edges[segment] < critical_segment.end)
        {
            if places.activity(timeline.places[segment]).is_useful() {
                useful[critical_segment.lane] += (timeline.edges[segment + 1]
                    .min(critical_segment.end)
                    - timeline.edges[segment].max(critical_segment.start))
                .max(0.0);
            }
            reached[critical_segment.lane] = segment;
        }
    }
    let rows: Vec<_> = trace.threads.iter().zip(useful).filter(|row| row.1 > 0.0).collect();
    Table::of(&rows).int("Rank", |row| row.0.rank).real("Useful.Time", |row| row.1).done()
}
