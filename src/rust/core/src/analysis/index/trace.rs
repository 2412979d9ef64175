//! A trace, indexed for the walks over it.

use super::routine_facts::RoutineFacts;
use crate::model::routine::RegionRole;
use crate::model::schema::Rows;
use crate::model::{Model, Timeline};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The position of no state, thread or path.
pub const NONE: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ThreadRole {
    /// Its rank's lowest thread that calls MPI.
    Main,
    /// Another thread of an OpenMP team.
    Worker,
    Other,
    /// A device's stream, or a thread of a rank that is not measured.
    Unmeasured,
}

#[derive(Debug, Clone)]
pub struct Thread {
    pub rank: i32,
    pub number: i32,
    pub role: ThreadRole,
    pub rows: Range<usize>,
    /// Its rank's span, from the end of `MPI_Init` to the start of `MPI_Finalize`.
    pub begin: f64,
    pub end: f64,
}

pub struct Trace<'a> {
    pub model: &'a Model<'a>,
    pub states: Timeline<'a>,
    /// Those with states in row order, then the main threads that have none.
    pub threads: Vec<Thread>,
    /// The positions of the main threads, by rank.
    pub mains: Vec<usize>,
    /// The window to which the states were clipped.
    pub window: (f64, f64),
    /// By the states' routine.
    region_roles: Vec<RegionRole>,
    first_rows: Vec<u32>,
    /// The thread at the start of each block of rows, which spares a search among thousands.
    thread_at_block: Vec<usize>,
    block_bits: u32,
    main_of_rank: FxHashMap<i32, usize>,
}

impl Thread {
    /// How much of the time between two instants lies in the span.
    #[inline]
    pub fn overlap(&self, from: f64, to: f64) -> f64 {
        (to.min(self.end) - from.max(self.begin)).max(0.0)
    }
}

impl<'a> Trace<'a> {
    /// A profile gives one without states.
    pub fn of(model: &'a Model<'a>) -> Self {
        let (states, facts) = (Timeline::of(&model.states), RoutineFacts::of(model));
        let region_roles: Vec<RegionRole> =
            states.names.iter().map(|name| facts.region_role(name)).collect();
        let threads = threads_of(model, &states, &region_roles);
        let mut mains: Vec<usize> =
            (0..threads.len()).filter(|&t| threads[t].role == ThreadRole::Main).collect();
        mains.sort_by_key(|&thread| threads[thread].rank);
        let first_rows: Vec<u32> = states.lanes.iter().map(|lane| lane.rows.start as u32).collect();
        let block_bits = (states.len() / first_rows.len().max(1)).max(1).ilog2();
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

    #[inline]
    pub fn thread_of(&self, state: u32) -> usize {
        let block = (state >> self.block_bits) as usize;
        let (first, last) = (self.thread_at_block[block], self.thread_at_block[block + 1]);
        first + self.first_rows[first + 1..=last].partition_point(|&row| row <= state)
    }

    #[inline]
    pub fn main_of(&self, rank: i32) -> Option<usize> {
        self.main_of_rank.get(&rank).copied()
    }

    #[inline]
    pub fn region_role(&self, state: usize) -> RegionRole {
        self.region_roles[self.states.routine[state] as usize]
    }

    /// When a thread goes on after the state has held it up. A parallel region does so at its start.
    #[inline]
    pub fn exit(&self, state: u32) -> f64 {
        let is_fork = self.region_role(state as usize) == RegionRole::Parallel;
        (if is_fork { self.states.start } else { self.states.end })[state as usize]
    }

    /// That of the longest rank.
    pub fn run_time(&self) -> f64 {
        self.threads.iter().map(|thread| thread.end - thread.begin).fold(0.0, f64::max)
    }

    /// The threads in runs, so that work on many of them can share its scratch space.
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
        threads.push(Thread { rank, number, role, rows, begin, end });
    }
    for (span, _) in spans.iter().zip(has_main).filter(|(_, has_main)| !has_main) {
        let (rank, number, begin, end) = (span.rank, span.thread, span.begin, span.end);
        threads.push(Thread { rank, number, role: ThreadRole::Main, rows: 0..0, begin, end });
    }
    threads
}
