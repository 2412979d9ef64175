//! The threads' visits to a place, lined up in rounds that can be compared.

use super::Recording;
use crate::analysis::index::places::PlaceId;
use crate::analysis::index::segments::Segments;
use crate::analysis::index::trace::{ThreadId, Trace};
use crate::analysis::iterations::Iterations;
use crate::model::Id;

/// One thread's time in one place.
#[derive(Debug, Clone)]
pub struct Visit {
    pub thread: ThreadId,
    /// Each segment with its visit, and its seconds apart from waiting.
    pub segments: Vec<(u32, u32, f32)>,
    pub visits: usize,
    pub total: f64,
}

impl Visit {
    /// A thread with more visits than there are rounds has several in each.
    #[inline]
    pub fn round_of(&self, visit: u32, rounds: usize) -> usize {
        visit as usize * rounds / self.visits
    }

    pub fn by_round(&self, rounds: usize) -> Vec<f64> {
        let mut times = vec![0.0; rounds];
        self.segments
            .iter()
            .for_each(|&(_, visit, time)| times[self.round_of(visit, rounds)] += f64::from(time));
        times
    }
}

pub struct Visits {
    pub place: PlaceId,
    /// Of the threads that were there, ascending.
    pub stays: Vec<Visit>,
}

impl Visits {
    /// One for each of `chosen`, which are below `places`.
    pub fn of(
        chosen: &[PlaceId],
        places: usize,
        segments: &Segments,
        busy: &[Vec<f32>],
    ) -> Vec<Self> {
        Self::of_sets(&chosen.chunks(1).collect::<Vec<_>>(), places, segments, busy)
    }

    /// One for each set of places, named by its first.
    pub fn of_sets(
        chosen: &[&[PlaceId]],
        places: usize,
        segments: &Segments,
        busy: &[Vec<f32>],
    ) -> Vec<Self> {
        let mut all: Vec<Self> =
            chosen.iter().map(|set| Self { place: set[0], stays: Vec::new() }).collect();
        let mut slots = vec![usize::MAX; places];
        for (slot, set) in (0..).zip(chosen) {
            set.iter().for_each(|&place| slots[place] = slot);
        }
        for (thread, timeline) in ThreadId::all(segments.timelines.len())
            .zip(&segments.timelines)
            .filter(|_| !chosen.is_empty())
        {
            for (segment, &place) in timeline.places.iter().enumerate() {
                let Some(Self { stays, .. }) = all.get_mut(slots[place]) else {
                    continue;
                };
                if stays.last().is_none_or(|stay| stay.thread != thread) {
                    stays.push(Visit { thread, segments: Vec::new(), visits: 0, total: 0.0 });
                }
                let (last, state, time) =
                    (stays.len() - 1, timeline.states[segment], busy[thread][segment]);
                let stay = &mut stays[last];
                let goes_on = state.is_some()
                    && stay
                        .segments
                        .last()
                        .is_some_and(|last| timeline.states[last.0 as usize] == state);
                stay.visits += usize::from(!goes_on);
                stay.segments.push((segment as u32, stay.visits as u32 - 1, time));
                stay.total += f64::from(time);
            }
        }
        all
    }

    /// Where the threads do not come equally often, or not in the same iterations, a round is an
    /// iteration.
    pub fn line_up(&mut self, recording: Recording, iterations: &Iterations) {
        let iteration_of = |thread: ThreadId, segment: u32| {
            let time = recording.segments.timelines[thread].edges[segment as usize];
            iterations.bounds_of(recording.trace, thread).partition_point(|bound| bound.1 <= time)
        };
        let first = |stay: &Visit| (stay.visits, iteration_of(stay.thread, stay.segments[0].0));
        // A gap may belong to the iteration before it on one rank, and to the next on another.
        let slack = usize::from(recording.places.path(self.place).is_none());
        let Some(leader) = self.stays.first().map(first) else { return };
        let is_in_step = |(count, iteration): (usize, usize)| {
            count == leader.0 && (iteration.abs_diff(leader.1) <= slack || iterations.followers > 0)
        };
        if iterations.len() == 0 || self.stays.iter().map(first).all(is_in_step) {
            return;
        }
        for stay in &mut self.stays {
            stay.visits = iterations.len() + 1;
            for (segment, visit, _) in &mut stay.segments {
                *visit = iteration_of(stay.thread, *segment) as u32;
            }
        }
    }

    pub fn has(&self, thread: ThreadId) -> bool {
        self.stays.binary_search_by_key(&thread, |stay| stay.thread).is_ok()
    }

    /// The main threads that never come.
    pub fn absent(&self, trace: &Trace) -> Vec<ThreadId> {
        trace.mains.iter().copied().filter(|&main| !self.has(main)).collect()
    }

    /// The k-th visits form a round, if all threads make as many.
    pub fn rounds(&self) -> usize {
        self.stays.iter().map(|stay| stay.visits).min().unwrap_or(0)
    }

    /// The middle of the longest segment in each round.
    pub fn moments(&self, segments: &Segments) -> Vec<f64> {
        let rounds = self.rounds();
        let mut longest = vec![(0.0, 0.0); rounds];
        for stay in &self.stays {
            let timeline = &segments.timelines[stay.thread];
            for &(segment, visit, time) in &stay.segments {
                let (known, segment) =
                    (&mut longest[stay.round_of(visit, rounds)], segment as usize);
                if time > known.0 {
                    *known = (time, timeline.edges[segment] + timeline.length(segment) / 2.0);
                }
            }
        }
        longest.into_iter().map(|(_, moment)| moment).collect()
    }

    /// The seconds of each stay in each round.
    pub fn times(&self) -> Vec<Vec<f64>> {
        let rounds = self.rounds();
        self.stays.iter().map(|stay| stay.by_round(rounds)).collect()
    }
}
