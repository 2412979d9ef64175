//! Each thread's span, cut into the segments that one state or gap owns.
//!
//! Whatever happens inside an MPI call is that call's time, and a call that never ended lasts to
//! the end of the span. Only a pause of the tracer goes before it.

mod sweep;

use super::call_tree::{Activity, CallTree};
use super::places::ArtificialRegion;
use super::trace::{Trace, NONE};
use crate::analysis::profile::call_paths::sites_of_states;
use crate::base::table::Group;
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use rustc_hash::FxHashMap;
use sweep::Sweep;

#[derive(Default)]
pub struct ThreadTimeline {
    /// One more than there are segments.
    pub edges: Vec<f64>,
    pub places: Vec<u32>,
    /// `NONE` in a gap.
    pub states: Vec<u32>,
}

impl ThreadTimeline {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    #[inline(always)]
    pub fn length(&self, segment: usize) -> f64 {
        self.edges[segment + 1] - self.edges[segment]
    }

    /// How many segments start before `time`. The search starts at `hint`.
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

pub struct Segments {
    /// By thread.
    pub timelines: Vec<ThreadTimeline>,
    pub artificial: Vec<ArtificialRegion>,
}

impl Segments {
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
        let (mut gaps, mut known) = (vec![ArtificialRegion::Unexplained], FxHashMap::default());
        let mut place_of = |gap: ArtificialRegion| {
            *known.entry(gap).or_insert_with(|| {
                gaps.push(gap);
                (tree.len() + gaps.len() - 1) as u32
            })
        };
        let numbered = swept
            .into_iter()
            .map(|(timeline, own)| (timeline, own.into_iter().map(&mut place_of).collect()));
        let timelines = control.map(
            numbered.collect(),
            |(mut timeline, places): (ThreadTimeline, Vec<u32>)| {
                for (place, _) in timeline
                    .places
                    .iter_mut()
                    .zip(&timeline.states)
                    .filter(|(_, &state)| state == NONE)
                {
                    *place = places[*place as usize];
                }
                Ok(timeline)
            },
        )?;
        Ok(Self { timelines, artificial: gaps })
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

pub type Pause = (f64, f64, ArtificialRegion);

pub fn pauses_by_thread(trace: &Trace) -> FxHashMap<(i32, i32), Vec<Pause>> {
    let (pauses, mut all) = (&trace.model.pauses, FxHashMap::<_, Vec<Pause>>::default());
    for pause in (0..pauses.len()).map(|row| pauses.row(row)).filter(|pause| !pause.start.is_nan())
    {
        let gap =
            if pause.is_flush { ArtificialRegion::Flush } else { ArtificialRegion::Unrecorded };
        let end = if pause.end.is_nan() { f64::INFINITY } else { pause.end };
        all.entry((pause.rank, pause.thread)).or_default().push((pause.start, end, gap));
    }
    all.values_mut().for_each(|own| own.sort_by(|a, b| a.0.total_cmp(&b.0)));
    all
}
