//! The critical path: the chain of activity that fixes the run time.
//!
//! The walk starts on the rank that finishes last and goes back in time. At the end of a wait it
//! moves to the thread that was waited for. So the path holds no waiting, and only work on the path
//! can shorten the run.
//!
//! For example, rank 0 computes from 0 to 5 s and then sends. Rank 1 computes from 0 to 2 s, waits
//! for the message until 5 s, and computes until 8 s. The path is on rank 0 from 0 to 5 s and on
//! rank 1 from 5 to 8 s. Rank 1's first 2 s are not on it.
//!
//! The definition is Scalasca's (version 2.6, `src/scout/generator/CriticalPath.pattern`).

use super::waits::{Wait, Waits};
use crate::analysis::index::trace::{ThreadId, Trace};
use crate::base::table::{Table, NA_INT};
use crate::base::{Control, Result};
use crate::model::exclusive::for_each_segment;
use crate::model::{Id, StateId};

/// A time that the critical path spends on one thread.
#[derive(Debug, Clone, Copy)]
pub struct CriticalSegment {
    pub rank: i32,
    /// The thread's number within its rank.
    pub thread: i32,
    pub start: f64,
    pub end: f64,
    thread_id: ThreadId,
}

/// Gives the path in time order. The walk never moves forwards in time and uses no wait twice, so
/// it ends even if the ranks' clocks disagree.
pub fn walk(trace: &Trace, waits: &Waits, control: &Control) -> Result<Vec<CriticalSegment>> {
    let mut unused: Vec<&[Wait]> =
        trace.threads.iter().map(|thread| &waits.list[waits.among(&thread.rows)]).collect();
    let mut path = Vec::new();
    let measured =
        trace.mains.iter().filter(|&&main| trace.threads[main].begin < trace.threads[main].end);
    let Some(&last) =
        measured.max_by(|&&a, &&b| trace.threads[a].end.total_cmp(&trace.threads[b].end))
    else {
        return Ok(path);
    };
    let (mut thread_id, mut now) = (last, trace.threads[last].end);
    loop {
        control.check()?;
        let (thread, earlier) = (&trace.threads[thread_id], &mut unused[thread_id]);
        let begin = trace.threads[trace.main_of(thread.rank).unwrap_or(last)].begin;
        let position = earlier.iter().rposition(|wait| wait.start < now);
        let wait = position.map(|position| earlier[position]).filter(|wait| wait.end > begin);
        *earlier = &earlier[..position.unwrap_or(0)];
        let start = wait.map_or(begin, |wait| wait.end).min(now);
        if start < now {
            let (rank, thread) = (thread.rank, thread.number);
            path.push(CriticalSegment { rank, thread, start, end: now, thread_id });
        }
        let Some(wait) = wait else { break };
        (thread_id, now) = (wait.late_thread(trace).unwrap_or(thread_id), start);
    }
    path.reverse();
    Ok(path)
}

/// Divides the segments of one thread among the states that own their time. It visits each piece
/// with its state, start and end.
fn for_each_piece(
    trace: &Trace,
    segments: &[CriticalSegment],
    mut visit: impl FnMut(Option<StateId>, f64, f64),
) {
    let rows = trace.threads[segments[0].thread_id].rows.clone();
    let (mut next, mut now) = (0, f64::NEG_INFINITY);
    let mut advance = |state: Option<StateId>, to: f64| {
        while let Some(&CriticalSegment { start, end, .. }) =
            segments.get(next).filter(|segment| segment.start < to)
        {
            if start.max(now) < end.min(to) {
                visit(state, start.max(now), end.min(to));
            }
            if end > to {
                break;
            }
            next += 1;
        }
        now = to;
    };
    for_each_segment(
        &trace.states.start[rows.clone()],
        &trace.states.end[rows.clone()],
        |state, from, to| {
            advance(None, from);
            advance(Some(StateId::new(rows.start + state)), to);
        },
    );
    advance(None, f64::INFINITY);
}

/// A row for each time that the path spends in one routine on one thread.
pub fn table(trace: &Trace, path: &[CriticalSegment], control: &Control) -> Result<Table> {
    struct Piece {
        segment: CriticalSegment,
        routine: i32,
    }
    let mut by_thread = path.to_vec();
    by_thread.sort_by_key(|segment| segment.thread_id);
    let mut pieces: Vec<Piece> = Vec::new();
    for segments in by_thread.chunk_by(|a, b| a.thread_id == b.thread_id) {
        control.check()?;
        for_each_piece(trace, segments, |state, start, end| {
            let routine = state.map_or(NA_INT, |state| trace.states.routine[state]);
            let segment = CriticalSegment { start, end, ..segments[0] };
            let is_continued = |last: &&mut Piece| {
                (last.segment.thread_id, last.routine, last.segment.end)
                    == (segment.thread_id, routine, start)
            };
            match pieces.last_mut().filter(is_continued) {
                Some(last) => last.segment.end = end,
                None => pieces.push(Piece { segment, routine }),
            }
        });
    }
    pieces.sort_by(|a, b| a.segment.start.total_cmp(&b.segment.start));
    Ok(Table::of(&pieces)
        .int("Rank", |piece| piece.segment.rank)
        .coded("Routine", trace.states.names.to_vec(), |piece| piece.routine)
        .real("Start", |piece| piece.segment.start)
        .real("End", |piece| piece.segment.end)
        .int("Thread", |piece| piece.segment.thread)
        .done())
}
