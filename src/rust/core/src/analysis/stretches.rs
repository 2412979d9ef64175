//! Each thread's span, cut into the stretches that one state or gap owns.
//!
//! Whatever happens inside an MPI call is that call's time, and a call that never ended lasts to
//! the end of the span. Only a pause of the tracer goes before it.

use super::call_tree::{Activity, CallTree};
use super::ledger::sites_of_states;
use super::places::{Gap, Landmark};
use super::trace::{Duty, Thread, Trace, NONE};
use crate::base::table::{Group, NA_INT};
use crate::base::{Control, Result};
use crate::model::mpi::Role;
use crate::model::schema::Rows;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Course {
    /// One more than there are stretches.
    pub edges: Vec<f64>,
    pub places: Vec<u32>,
    /// `NONE` in a gap.
    pub states: Vec<u32>,
}

impl Course {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    #[inline(always)]
    pub fn length(&self, stretch: usize) -> f64 {
        self.edges[stretch + 1] - self.edges[stretch]
    }

    /// How many stretches start before `time`. The search starts at `hint`.
    #[inline]
    pub fn count_before(&self, time: f64, hint: usize) -> usize {
        const NEAR: usize = 32;
        let starts = &self.edges[..self.len()];
        let near = hint.saturating_sub(NEAR).min(starts.len())..(hint + NEAR).min(starts.len());
        let is_near = starts.get(near.start).is_some_and(|&start| start < time)
            && starts.get(near.end).is_none_or(|&start| start >= time);
        let searched = if is_near { near } else { 0..starts.len() };
        searched.start + starts[searched].partition_point(|&start| start < time)
    }
}

pub struct Stretches {
    /// By thread.
    pub courses: Vec<Course>,
    pub gaps: Vec<Gap>,
}

impl Stretches {
    pub fn of(
        trace: &Trace,
        tree: &CallTree,
        has_functions: bool,
        control: &Control,
    ) -> Result<Self> {
        let (pauses, sites) = (pauses_by_thread(trace), sites_of_states(trace.model));
        let swept = control.map(trace.threads.iter().collect(), |thread| {
            let pauses = pauses.get(&(thread.rank, thread.number)).map_or(&[][..], Vec::as_slice);
            let mut sweep = Sweep::new(trace, tree, thread, &sites, has_functions);
            sweep.run(pauses);
            Ok((sweep.course, sweep.gaps))
        })?;
        let (mut gaps, mut known) = (vec![Gap::Unexplained], FxHashMap::default());
        let mut place_of = |gap: Gap| {
            *known.entry(gap).or_insert_with(|| {
                gaps.push(gap);
                (tree.len() + gaps.len() - 1) as u32
            })
        };
        let numbered = swept
            .into_iter()
            .map(|(course, own)| (course, own.into_iter().map(&mut place_of).collect()));
        let courses =
            control.map(numbered.collect(), |(mut course, places): (Course, Vec<u32>)| {
                for (place, _) in
                    course.places.iter_mut().zip(&course.states).filter(|(_, &state)| state == NONE)
                {
                    *place = places[*place as usize];
                }
                Ok(course)
            })?;
        Ok(Self { courses, gaps })
    }
}

/// Whether the trace records functions, beyond one that encloses the whole run.
pub fn has_functions(trace: &Trace, tree: &CallTree) -> bool {
    let is_work = |path: usize| tree.activities[path] == Activity::Work;
    let in_call = tree.within(|path| tree.paths.group[path] != Group::User);
    let is_function: Vec<bool> =
        (0..tree.len()).map(|path| is_work(path) && !in_call[path]).collect();
    let states = &trace.states;
    is_function.contains(&true)
        && trace.mains.iter().map(|&main| &trace.threads[main]).any(|thread| {
            let is_part = |state: usize| {
                states.end[state] - states.start[state] < 0.9 * (thread.end - thread.begin)
            };
            let calls_nothing =
                |state: usize| states.parent.get(state + 1) != Some(&(state as i32 + 1));
            thread.rows.clone().any(|state| {
                is_function[tree.of_state[state] as usize]
                    && (is_part(state) || calls_nothing(state))
            })
        })
}

pub type Pause = (f64, f64, Gap);

pub fn pauses_by_thread(trace: &Trace) -> FxHashMap<(i32, i32), Vec<Pause>> {
    let (pauses, mut all) = (&trace.model.pauses, FxHashMap::<_, Vec<Pause>>::default());
    for pause in (0..pauses.len()).map(|row| pauses.row(row)).filter(|pause| !pause.start.is_nan())
    {
        let gap = if pause.is_flush { Gap::Flush } else { Gap::Unrecorded };
        let end = if pause.end.is_nan() { f64::INFINITY } else { pause.end };
        all.entry((pause.rank, pause.thread)).or_default().push((pause.start, end, gap));
    }
    all.values_mut().for_each(|own| own.sort_by(|a, b| a.0.total_cmp(&b.0)));
    all
}

#[derive(Clone, Copy)]
struct Open {
    end: f64,
    state: u32,
    place: u32,
}

/// Those of the program, the profiler, MPI and the tracer's flushes, in order of precedence.
const LEVELS: usize = 4;
const RECENT_GAPS: usize = 64;

struct Sweep<'a> {
    trace: &'a Trace<'a>,
    tree: &'a CallTree<'a>,
    thread: &'a Thread,
    sites: &'a [i32],
    has_functions: bool,
    open: [Vec<Open>; LEVELS],
    /// A bit for each level that has any.
    levels: u32,
    now: f64,
    course: Course,
    /// This thread's gaps, by which the course numbers them.
    gaps: Vec<Gap>,
    gap_numbers: FxHashMap<Gap, u32>,
    recent_gaps: [Option<((Landmark, Landmark), u32)>; RECENT_GAPS],
    last_call: Landmark,
    /// The stretches since then that are named once the next call is known.
    unnamed: Vec<usize>,
}

impl<'a> Sweep<'a> {
    fn new(
        trace: &'a Trace,
        tree: &'a CallTree,
        thread: &'a Thread,
        sites: &'a [i32],
        has_functions: bool,
    ) -> Self {
        let room = 2 * thread.rows.len() + 2;
        let course = Course {
            edges: Vec::with_capacity(room),
            places: Vec::with_capacity(room),
            states: Vec::with_capacity(room),
        };
        let (open, gaps, gap_numbers, unnamed) = Default::default();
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
            course,
            gaps,
            gap_numbers,
            recent_gaps: [None; RECENT_GAPS],
            last_call,
            unnamed,
        }
    }

    fn run(&mut self, mut pauses: &[Pause]) {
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
                        && thread.duty == Duty::Main =>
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
        self.course.edges.push(self.now);
    }

    /// A worker is idle outside its states, and another thread before its first and after its last.
    fn rest_when_not_alive(&mut self) {
        let (states, rows) = (&self.trace.states, self.thread.rows.clone());
        if self.thread.duty == Duty::Main {
            return;
        }
        let idle = Open { end: f64::INFINITY, state: NONE, place: self.number(Gap::Idle) };
        self.begin(0, idle);
        if self.thread.duty == Duty::Other {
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
            self.begin(if gap == Gap::Flush { 3 } else { 1 }, pause);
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
                self.unnamed.push(self.course.len());
            }
            self.course.edges.push(self.now);
            self.course.places.push(owner.place);
            self.course.states.push(owner.state);
            self.now = owner.end.min(to);
        }
    }

    #[inline(always)]
    fn name_gaps(&mut self, next_call: Landmark) {
        if !self.unnamed.is_empty() {
            let number = self.number_between(self.last_call, next_call);
            self.unnamed.drain(..).for_each(|stretch| self.course.places[stretch] = number);
        }
        // Ranks may come to the same computation by different calls of a routine.
        self.last_call = (next_call.0, NA_INT);
    }

    /// A loop comes to the same few gaps again and again, which spares the hashing.
    #[inline(always)]
    fn number_between(&mut self, before: Landmark, after: Landmark) -> u32 {
        let slot = (before.0.wrapping_mul(7) ^ after.0 ^ after.1 as u32) as usize % RECENT_GAPS;
        match self.recent_gaps[slot] {
            Some((known, number)) if known == (before, after) => number,
            _ => {
                let number = self.number(Gap::Between(before, after));
                self.recent_gaps[slot] = Some(((before, after), number));
                number
            }
        }
    }

    fn number(&mut self, gap: Gap) -> u32 {
        *self.gap_numbers.entry(gap).or_insert_with(|| {
            self.gaps.push(gap);
            self.gaps.len() as u32 - 1
        })
    }
}
