//! A lane in columns of equal length: how each is shared between computing, MPI and waiting.
//!
//! Shares keep the picture true at any scale, where the commonest routine alone would hide all that
//! takes less than half of the time.

use super::bytes::Writer;
use super::intervals::Intervals;
use super::subject::{Lane, Subject};
use crate::model::exclusive::for_each_segment;

/// What a run of like columns takes, unless its paths have large numbers.
pub const COLUMN_BYTES: usize = 8;
/// Of more paths than this in a column, the leading one is only estimated.
const MOST_PATHS: usize = 12;

const WORK: usize = 0;
const RUNTIME: usize = 1;
const WAITING: usize = 2;

/// A call path, or the time outside all states.
type Path = Option<u32>;

/// Shares are of 255.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Column {
    /// For work, MPI or another runtime, and waiting: the share, and the path with most of it.
    pub uses: [(u8, Path); 3],
    pub critical: u8,
}

/// Takes segments in time order.
struct Columns {
    from: f64,
    width: f64,
    all: Vec<Column>,
    current: usize,
    current_end: f64,
    times: [Vec<(Path, f64)>; 3],
}

impl Columns {
    fn new((from, to): (f64, f64), count: usize) -> Self {
        let (width, all) = ((to - from) / count as f64, vec![Column::default(); count]);
        Self { from, width, all, current: 0, current_end: from + width, times: Default::default() }
    }

    #[inline]
    fn add(&mut self, usage: usize, path: Path, mut from: f64, to: f64) {
        while from < to && self.current < self.all.len() {
            if from >= self.current_end {
                self.close();
                continue;
            }
            let until = if to < self.current_end { to } else { self.current_end };
            let times = &mut self.times[usage];
            if let Some(known) = times.iter_mut().find(|known| known.0 == path) {
                known.1 += until - from;
            } else if times.len() < MOST_PATHS {
                times.push((path, until - from));
            } else if let Some(least) = times.iter_mut().min_by(|a, b| a.1.total_cmp(&b.1)) {
                *least = (path, least.1 + until - from);
            }
            from = until;
        }
    }

    fn close(&mut self) {
        for (usage, times) in self.all[self.current].uses.iter_mut().zip(&mut self.times) {
            let share = share(times.iter().map(|time| time.1).sum(), self.width);
            let leading = times.drain(..).max_by(|a, b| a.1.total_cmp(&b.1));
            *usage = (share, leading.filter(|_| share > 0).and_then(|leading| leading.0));
        }
        self.current += 1;
        self.current_end = self.from + self.width * (self.current + 1) as f64;
    }

    fn finish(mut self, critical_path: &Intervals<()>) -> Vec<Column> {
        if self.current < self.all.len() {
            self.close();
        }
        let edge = |column: usize| self.from + self.width * column as f64;
        let mut critical = vec![0.0; self.all.len()];
        for leg in critical_path.within(self.from, edge(critical.len())).iter() {
            let (start, end) = (critical_path.start[leg], critical_path.end[leg]);
            let first = ((start - self.from) / self.width) as usize;
            for column in (first..critical.len()).take_while(|&column| edge(column) < end) {
                critical[column] += end.min(edge(column + 1)) - start.max(edge(column));
            }
        }
        for (column, time) in self.all.iter_mut().zip(critical) {
            column.critical = share(time, self.width);
        }
        self.all
    }
}

fn share(time: f64, width: f64) -> u8 {
    (255.0 * time / width + 0.5) as u8
}

pub fn columns(
    subject: &Subject,
    lane: &Lane,
    (from, to): (f64, f64),
    count: usize,
) -> Vec<Column> {
    let mut columns = Columns::new((from, to), count);
    let (is_work, paths) = (&*subject.overlay.paths.is_work, &*subject.overlay.states.path);
    let waits = lane.waits.within(from, to);
    let mut waits = waits.iter().map(|i| (lane.waits.start[i], lane.waits.end[i]));
    let mut wait = waits.next();
    let mut add = |path: Path, mut start: f64, end: f64| {
        let usage = if path.is_none_or(|path| is_work[path as usize]) { WORK } else { RUNTIME };
        while let Some((since, until)) = wait.filter(|wait| wait.0 < end) {
            columns.add(usage, path, start, since);
            columns.add(WAITING, path, start.max(since), until.min(end));
            start = start.max(until);
            if until > end {
                break;
            }
            wait = waits.next();
        }
        columns.add(usage, path, start, end);
    };

    let (busy_from, busy_to) = lane.busy.unwrap_or((to, from));
    let mut now = from.max(busy_from);
    let part = lane.states.within(from, to);
    let (all_starts, all_ends) = (&*lane.states.start, &*lane.states.end);
    let (starts, ends) = (part.of(all_starts), part.of(all_ends));
    for_each_segment(&starts, &ends, |state, start, end| {
        if now < start && lane.busy.is_some() {
            add(None, now, start);
        }
        let path = paths[lane.row_of_state(part.position(state))] as u32;
        add(Some(path), if start > from { start } else { from }, end);
        now = if end > now { end } else { now };
    });
    add(None, now, busy_to);
    columns.finish(&lane.critical_path)
}

/// Each run of like columns as its length, three shares with their paths, and the critical share.
pub fn lane(subject: &Subject, lane: &Lane, segment: (f64, f64), count: usize) -> Vec<u8> {
    let mut out = Writer::new(subject.clock);
    for run in columns(subject, lane, segment, count).chunk_by(|a, b| a == b) {
        out.number(run.len() as u64);
        for (share, path) in run[0].uses {
            out.bytes.push(share);
            out.optional(path.map(u64::from));
        }
        out.bytes.push(run[0].critical);
    }
    out.bytes
}
