//! A trace's threads, with the look-ups that the walks over it need.

use super::routine_facts::RoutineFacts;
use crate::base::id::id;
use crate::model::routine::RegionRole;
use crate::model::schema::Rows;
use crate::model::{Id, Model, StateId, Timeline};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

id! {
    /// A position in [`Trace::threads`]. It differs from a thread's number within its rank.
    ThreadId
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ThreadRole {
    /// The lowest thread of its rank that calls MPI.
    Main,
    /// Any other thread of an OpenMP team.
    Worker,
    /// A thread outside the teams, such as one that the program started with pthreads.
    Other,
    /// A device's stream, or a thread of a rank that is not measured.
    Unmeasured,
}

#[derive(Debug, Clone)]
pub struct Thread {
    pub rank: i32,
    /// The thread's number within its rank, as the file gives it.
    pub number: i32,
    pub role: ThreadRole,
    /// The rows of the states that ran on this thread.
    pub rows: Range<usize>,
    /// The measured span of its rank runs from the end of `MPI_Init` to the start of
    /// `MPI_Finalize`.
    pub begin: f64,
    pub end: f64,
    /// The seconds of the span that lie outside the part of the run that is analysed.
    pub left_out: f64,
}

impl Thread {
    /// The seconds that are measured.
    pub fn time(&self) -> f64 {
        self.end - self.begin - self.left_out
    }

    /// The thread's states, in the order in which they started.
    #[inline]
    pub fn states(&self) -> impl DoubleEndedIterator<Item = StateId> + Clone {
        StateId::range(self.rows.clone())
    }

    /// How much of the time between two instants lies in the span.
    #[inline]
    pub fn overlap(&self, from: f64, to: f64) -> f64 {
        (to.min(self.end) - from.max(self.begin)).max(0.0)
    }
}

/// With this many blocks of rows for each thread, most blocks lie within one thread.
const BLOCKS_PER_THREAD: usize = 8;

pub struct Trace<'a> {
    pub model: &'a Model<'a>,
    pub states: Timeline<'a>,
    /// The threads that have states come first, in row order. Main threads without any follow.
    pub threads: Vec<Thread>,
    /// The main threads, ordered by rank.
    pub mains: Vec<ThreadId>,
    /// The start and end of the window to which the states were clipped.
    pub window: (f64, f64),
    /// The role of each routine, by its code.
    region_roles: Vec<RegionRole>,
    /// The first row of each thread that has states.
    first_rows: Vec<u32>,
    /// The rows are divided into blocks of `1 << block_bits`, and this is the thread at the start
    /// of each block. It narrows the search for a state's thread from thousands to a few.
    thread_at_block: Vec<usize>,
    block_bits: u32,
    main_of_rank: FxHashMap<i32, ThreadId>,
}

impl<'a> Trace<'a> {
    /// The model of a profile gives a trace without states or threads.
    pub fn of(model: &'a Model<'a>) -> Self {
        let (states, facts) = (Timeline::of(&model.states), RoutineFacts::of(model));
        let region_roles: Vec<RegionRole> =
            states.names.iter().map(|name| facts.region_role(name)).collect();
        let threads = threads_of(model, &states, &region_roles);
        let mut mains: Vec<ThreadId> = ThreadId::all(threads.len())
            .filter(|&thread| threads[thread].role == ThreadRole::Main)
            .collect();
        mains.sort_by_key(|&thread| threads[thread].rank);
        let first_rows: Vec<u32> = states.lanes.iter().map(|lane| lane.rows.start as u32).collect();
        let block_bits =
            (states.len() / (BLOCKS_PER_THREAD * first_rows.len().max(1))).max(1).ilog2();
        let thread_at = |row| first_rows.partition_point(|&first| first as usize <= row).max(1) - 1;
        let blocks = 0..(states.len() >> block_bits) + 2;
        Self {
            thread_at_block: blocks.map(|block| thread_at(block << block_bits)).collect(),
            block_bits,
            first_rows,
            main_of_rank: mains.iter().map(|&thread| (threads[thread].rank, thread)).collect(),
            window: model.window(),
            model,
            states,
            threads,
            mains,
            region_roles,
        }
    }

    pub fn thread_ids(&self) -> impl DoubleEndedIterator<Item = ThreadId> + Clone {
        ThreadId::all(self.threads.len())
    }

    #[inline]
    pub fn thread_of(&self, state: StateId) -> ThreadId {
        let row = state.index();
        let block = row >> self.block_bits;
        let (first, last) = (self.thread_at_block[block], self.thread_at_block[block + 1]);
        if first == last {
            return ThreadId::new(first);
        }
        let later = &self.first_rows[first + 1..=last];
        ThreadId::new(first + later.partition_point(|&first_row| first_row as usize <= row))
    }

    #[inline]
    pub fn main_of(&self, rank: i32) -> Option<ThreadId> {
        self.main_of_rank.get(&rank).copied()
    }

    #[inline]
    pub fn region_role(&self, state: StateId) -> RegionRole {
        self.region_roles[self.states.routine[state] as usize]
    }

    /// The instant at which a state stops holding its thread up. That is its end, except for a
    /// parallel region, where a worker waits for the region to start.
    #[inline]
    pub fn exit(&self, state: StateId) -> f64 {
        let is_fork = self.region_role(state) == RegionRole::Parallel;
        (if is_fork { self.states.start } else { self.states.end })[state]
    }

    /// The length of the longest rank's span.
    pub fn run_time(&self) -> f64 {
        self.threads.iter().map(Thread::time).fold(0.0, f64::max)
    }

    /// Divides the threads into a few batches, so that parallel work needs scratch space only once
    /// for each batch.
    pub fn batches(&self) -> Vec<Range<usize>> {
        let (count, size) = (self.threads.len(), self.threads.len().div_ceil(16).max(1));
        (0..count).step_by(size).map(|first| first..count.min(first + size)).collect()
    }
}

fn threads_of(model: &Model, states: &Timeline, region_roles: &[RegionRole]) -> Vec<Thread> {
    let spans = model.spans.iter().flat_map(|spans| (0..spans.len()).map(|row| spans.row(row)));
    let spans: Vec<_> = spans.collect();
    let span_of: FxHashMap<i32, usize> = spans.iter().map(|span| span.rank).zip(0..).collect();
    let devices: FxHashSet<_> =
        model.devices.rank.iter().zip(model.devices.thread.iter()).collect();
    let mut has_main = vec![false; spans.len()];
    let mut threads = Vec::new();
    for lane in &states.lanes {
        let (rank, number, rows) = (lane.rank, lane.thread, lane.rows.clone());
        let found = span_of.get(&rank).filter(|_| !devices.contains(&(&rank, &number)));
        let is_threading = |&routine: &i32| region_roles[routine as usize].is_threading();
        let role = match found {
            None => ThreadRole::Unmeasured,
            Some(&span) if spans[span].thread == number && !has_main[span] => {
                has_main[span] = true;
                ThreadRole::Main
            }
            Some(_) if states.routine[rows.clone()].iter().any(is_threading) => ThreadRole::Worker,
            Some(_) => ThreadRole::Other,
        };
        let (begin, end) = found.map_or((0.0, 0.0), |&span| (spans[span].begin, spans[span].end));
        threads.push(Thread { rank, number, role, rows, begin, end, left_out: 0.0 });
    }
    for (span, _) in spans.iter().zip(has_main).filter(|(_, has_main)| !has_main) {
        let (rank, number, begin, end) = (span.rank, span.thread, span.begin, span.end);
        let role = ThreadRole::Main;
        threads.push(Thread { rank, number, role, rows: 0..0, begin, end, left_out: 0.0 });
    }
    let positions: FxHashMap<(i32, i32), usize> =
        threads.iter().map(|thread| (thread.rank, thread.number)).zip(0..).collect();
    let pauses = (0..model.pauses.len()).map(|row| model.pauses.row(row));
    for pause in pauses.filter(|pause| pause.is_outside) {
        if let Some(&position) = positions.get(&(pause.rank, pause.thread)) {
            threads[position].left_out += threads[position].overlap(pause.start, pause.end);
        }
    }
    threads
}
