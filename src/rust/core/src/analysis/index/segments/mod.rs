//! Cuts each thread's measured span into segments, each of which belongs to one place.
//!
//! The innermost open state owns the time, with three exceptions. Whatever happens inside an MPI
//! call is that call's time. A call that never ended lasts to the end of the span. While the tracer
//! writes out its buffer, the time is the tracer's, even inside an MPI call.
//!
//! For example, take `solve` from 1 to 9 s with an `MPI_Recv` from 4 to 6 s, in a span from 0 to 9
//! s:
//!
//! | from | to | place |
//! |---|---|---|
//! | 0 | 1 | the burst `(before MPI_Recv)` |
//! | 1 | 4 | `solve` |
//! | 4 | 6 | `solve > MPI_Recv` |
//! | 6 | 9 | `solve` |

mod sweep;

use super::call_tree::{Activity, CallTree};
use super::places::{ArtificialRegion, PlaceId};
use super::trace::Trace;
use crate::analysis::profile::call_paths::sites_of_states;
use crate::base::statistics::leading_count;
use crate::base::table::Group;
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use crate::model::{Id, Model, PathId, StateId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use sweep::Sweep;

/// One thread's segments, in time order and without holes. They are numbered from 0.
#[derive(Default)]
pub struct ThreadTimeline {
    /// Segment `k` runs from `edges[k]` to `edges[k + 1]`.
    pub edges: Vec<f64>,
    pub places: Vec<PlaceId>,
    /// The state that owns each segment. An artificial region has none.
    pub states: Vec<Option<StateId>>,
}

impl ThreadTimeline {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    #[inline(always)]
    pub fn length(&self, segment: usize) -> f64 {
        self.edges[segment + 1] - self.edges[segment]
    }

    /// A copy of some segments.
    pub fn part(&self, segments: Range<usize>) -> Self {
        Self {
            edges: self.edges[segments.start..=segments.end].to_vec(),
            places: self.places[segments.clone()].to_vec(),
            states: self.states[segments].to_vec(),
        }
    }

    /// How many segments start before `time`. The search is quicker if the answer is near `hint`.
    #[inline]
    pub fn count_before(&self, time: f64, hint: usize) -> usize {
        let (before, after) = self.edges[..self.len()].split_at(hint.min(self.len()));
        if before.last().is_none_or(|&start| start < time) {
            return before.len() + leading_count(after, |&start| start < time);
        }
        let mut reach = 8;
        while reach < before.len() && before[before.len() - reach] >= time {
            reach *= 4;
        }
        let first = before.len().saturating_sub(reach);
        first + before[first..].partition_point(|&start| start < time)
    }
}

pub struct Segments {
    /// The timeline of each thread.
    pub timelines: Vec<ThreadTimeline>,
    /// The artificial regions that occur on any thread.
    pub artificial: Vec<ArtificialRegion>,
}

impl Segments {
    /// A profile has no timelines, but the totals of a trace name its artificial regions.
    pub fn of_profile(model: &Model) -> Self {
        let (names, mut seen) = (&model.burst_delays.name, FxHashSet::default());
        let firsts = (0..model.burst_delays.len()).filter(|&row| seen.insert(names.codes[row]));
        let stated = firsts.map(|row| ArtificialRegion::Stated(row as u32));
        let artificial = [ArtificialRegion::Unexplained].into_iter().chain(stated).collect();
        Self { timelines: Vec::new(), artificial }
    }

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
            Ok((sweep.timeline, sweep.artificial))
        })?;
        // Each thread has numbered its artificial regions on its own. They now get common numbers.
        let mut artificial = vec![ArtificialRegion::Unexplained];
        let mut known = FxHashMap::default();
        let mut place_of = |region: ArtificialRegion| {
            *known.entry(region).or_insert_with(|| {
                artificial.push(region);
                PlaceId::new(tree.len() + artificial.len() - 1)
            })
        };
        let numbered = swept.into_iter().map(|(timeline, regions)| {
            (timeline, regions.into_iter().map(&mut place_of).collect())
        });
        let renumber = |(mut timeline, common): (ThreadTimeline, Vec<PlaceId>)| {
            for (place, state) in timeline.places.iter_mut().zip(&timeline.states) {
                if state.is_none() {
                    *place = common[*place];
                }
            }
            Ok(timeline)
        };
        Ok(Self { timelines: control.map(numbered.collect(), renumber)?, artificial })
    }
}

/// Whether the trace records the program's functions. One region around the whole run, such as
/// `main`, does not count.
pub fn has_functions(trace: &Trace, tree: &CallTree) -> bool {
    let is_work = |path: PathId| tree.activities[path] == Activity::Work;
    let in_call = tree.within(|path| tree.paths.group[path] != Group::User);
    let is_function: Vec<bool> = tree.ids().map(|path| is_work(path) && !in_call[path]).collect();
    let states = &trace.states;
    is_function.contains(&true)
        && trace.mains.iter().map(|&main| &trace.threads[main]).any(|thread| {
            let is_part = |state: StateId| {
                states.end[state] - states.start[state] < 0.9 * (thread.end - thread.begin)
            };
            let calls_nothing =
                |state: StateId| states.parent.get(state.index() + 1) != Some(&state.link());
            thread.states().any(|state| {
                is_function[tree.of_state[state]] && (is_part(state) || calls_nothing(state))
            })
        })
}

/// A time in which the tracer held a thread up, or recorded nothing of it.
#[derive(Debug, Clone, Copy)]
pub struct Pause {
    pub start: f64,
    pub end: f64,
    pub region: ArtificialRegion,
}

/// The pauses of each rank and thread number, in time order.
pub fn pauses_by_thread(trace: &Trace) -> FxHashMap<(i32, i32), Vec<Pause>> {
    let (pauses, mut all) = (&trace.model.pauses, FxHashMap::<_, Vec<Pause>>::default());
    for pause in (0..pauses.len()).map(|row| pauses.row(row)).filter(|pause| !pause.start.is_nan())
    {
        let region = match (pause.is_outside, pause.is_flush) {
            (true, _) => ArtificialRegion::Outside,
            (_, true) => ArtificialRegion::Flush,
            _ => ArtificialRegion::Unrecorded,
        };
        let end = if pause.end.is_nan() { f64::INFINITY } else { pause.end };
        let of_thread = all.entry((pause.rank, pause.thread)).or_default();
        of_thread.push(Pause { start: pause.start, end, region });
    }
    all.values_mut().for_each(|pauses| pauses.sort_by(|a, b| a.start.total_cmp(&b.start)));
    all
}
