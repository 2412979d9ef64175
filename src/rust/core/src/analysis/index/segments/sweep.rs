//! Walks along one thread's states, and gives each moment to its owner.

use super::{Pause, ThreadTimeline};
use crate::analysis::index::call_tree::{Activity, CallTree};
use crate::analysis::index::places::{ArtificialRegion, BoundingCall};
use crate::analysis::index::trace::{Thread, ThreadRole, Trace, NONE};
use crate::base::table::{Group, NA_INT};
use crate::model::mpi::Role;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
struct Open {
    end: f64,
    state: u32,
    place: u32,
}

/// Those of the program, the profiler, MPI and the tracer's flushes, in order of precedence.
const LEVELS: usize = 4;
const RECENT_GAPS: usize = 64;

pub struct Sweep<'a> {
    trace: &'a Trace<'a>,
    tree: &'a CallTree<'a>,
    thread: &'a Thread,
    sites: &'a [i32],
    has_functions: bool,
    open: [Vec<Open>; LEVELS],
    /// A bit for each level that has any.
    levels: u32,
    now: f64,
    pub timeline: ThreadTimeline,
    /// This thread's gaps, by which the course numbers them.
    pub artificial: Vec<ArtificialRegion>,
    gap_numbers: FxHashMap<ArtificialRegion, u32>,
    recent_gaps: [Option<((BoundingCall, BoundingCall), u32)>; RECENT_GAPS],
    last_call: BoundingCall,
    /// The segments since then that are named once the next call is known.
    unnamed: Vec<usize>,
}

impl<'a> Sweep<'a> {
    pub fn new(
        trace: &'a Trace,
        tree: &'a CallTree,
        thread: &'a Thread,
        sites: &'a [i32],
        has_functions: bool,
    ) -> Self {
        let room = 2 * thread.rows.len() + 2;
        let timeline = ThreadTimeline {
            edges: Vec::with_capacity(room),
            places: Vec::with_capacity(room),
            states: Vec::with_capacity(room),
        };
        let (open, artificial, gap_numbers, unnamed) = Default::default();
        let (now, last_call) = (thread.begin, (NONE, NA_INT));
        Self {
            trace,
            tree,
            thread,
            sites,
            has_functions,
            open,
            levels: 0,
            now,
            timeline,
            artificial,
            gap_numbers,
            recent_gaps: [None; RECENT_GAPS],
            last_call,
            unnamed,
        }
    }

    pub fn run(&mut self, mut pauses: &[Pause]) {
        let (states, thread) = (&self.trace.states, self.thread);
        self.rest_when_not_alive();
        for state in thread.rows.clone() {
            let (mut start, mut end, path) =
                (states.start[state], states.end[state], self.tree.of_state[state]);
            let level = match states.group[state] {
                Group::Mpi if matches!(states.role(state), Role::Init | Role::Finalize) => continue,
                Group::Mpi => 2,
                _ if start.is_nan() || end.is_nan() => continue,
                Group::Profiler => 1,
                Group::User
                    if !self.has_functions
                        && self.tree.activities[path as usize] == Activity::Work
                        && thread.role == ThreadRole::Main =>
                {
                    continue
                }
                Group::User => 0,
            };
            start = if start.is_nan() { thread.begin } else { start };
            end = if end.is_nan() { thread.end } else { end };
            self.pause_before(start, &mut pauses);
            self.advance(start);
            if level == 2 && start < thread.end && end >= thread.begin {
                self.name_gaps((path, self.sites.get(state).copied().unwrap_or(NA_INT)));
            }
            self.begin(level, Open { end, state: state as u32, place: path });
        }
        self.pause_before(thread.end, &mut pauses);
        self.advance(thread.end);
        self.name_gaps((NONE, NA_INT));
        self.timeline.edges.push(self.now);
    }

    /// A worker is idle outside its states, and another thread before its first and after its last.
    fn rest_when_not_alive(&mut self) {
        let (states, rows) = (&self.trace.states, self.thread.rows.clone());
        if self.thread.role == ThreadRole::Main {
            return;
        }
        let idle =
            Open { end: f64::INFINITY, state: NONE, place: self.number(ArtificialRegion::Idle) };
        self.begin(0, idle);
        if self.thread.role == ThreadRole::Other {
            self.advance(states.start[rows.clone()].iter().copied().fold(f64::INFINITY, f64::min));
            let end = states.end[rows].iter().copied().fold(f64::NEG_INFINITY, f64::max);
            self.begin(0, Open { end, state: NONE, place: NONE });
        }
    }

    #[inline(always)]
    fn pause_before(&mut self, time: f64, pauses: &mut &[Pause]) {
        while let Some((&(start, end, gap), later)) =
            pauses.split_first().filter(|(pause, _)| pause.0 <= time)
        {
            self.advance(start);
            let pause = Open { end, state: NONE, place: self.number(gap) };
            self.begin(if gap == ArtificialRegion::Flush { 3 } else { 1 }, pause);
            *pauses = later;
        }
    }

    #[inline(always)]
    fn begin(&mut self, level: usize, open: Open) {
        self.open[level].push(open);
        self.levels |= 1 << level;
    }

    #[inline(always)]
    fn owner(&mut self) -> Option<Open> {
        loop {
            let level = self.levels.checked_ilog2()?;
            let open = &mut self.open[level as usize];
            match open.last() {
                Some(&top) if top.end > self.now => return Some(top),
                _ => open.pop(),
            };
            self.levels &= !(u32::from(open.is_empty()) << level);
        }
    }

    #[inline(always)]
    fn advance(&mut self, to: f64) {
        let to = to.min(self.thread.end);
        while self.now < to {
            let owner = self.owner().unwrap_or(Open { end: to, state: NONE, place: NONE });
            if owner.place == NONE {
                self.unnamed.push(self.timeline.len());
            }
            self.timeline.edges.push(self.now);
            self.timeline.places.push(owner.place);
            self.timeline.states.push(owner.state);
            self.now = owner.end.min(to);
        }
    }

    #[inline(always)]
    fn name_gaps(&mut self, next_call: BoundingCall) {
        if !self.unnamed.is_empty() {
            let number = self.number_between(self.last_call, next_call);
            self.unnamed.drain(..).for_each(|segment| self.timeline.places[segment] = number);
        }
        // Ranks may come to the same computation by different calls of a routine.
        self.last_call = (next_call.0, NA_INT);
    }

    /// A loop comes to the same few gaps again and again, which spares the hashing.
    #[inline(always)]
    fn number_between(&mut self, before: BoundingCall, after: BoundingCall) -> u32 {
        let slot = (before.0.wrapping_mul(7) ^ after.0 ^ after.1 as u32) as usize % RECENT_GAPS;
        match self.recent_gaps[slot] {
            Some((known, number)) if known == (before, after) => number,
            _ => {
                let number = self.number(ArtificialRegion::Burst(before, after));
                self.recent_gaps[slot] = Some(((before, after), number));
                number
            }
        }
    }

    fn number(&mut self, gap: ArtificialRegion) -> u32 {
        *self.gap_numbers.entry(gap).or_insert_with(|| {
            self.artificial.push(gap);
            self.artificial.len() as u32 - 1
        })
    }
}
