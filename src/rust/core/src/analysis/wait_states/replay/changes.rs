//! What a replay does differently.

use super::visits::{Visit, Visits};
use super::Recording;
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::{PlaceId, Places};
use crate::analysis::index::trace::ThreadId;
use crate::analysis::iterations::Iterations;
use crate::base::statistics::median;
use crate::base::{Error, ErrorKind, Result};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Change {
    pub has_ideal_network: bool,
    /// By thread and segment: the seconds that it took apart from waiting, and their new factor.
    factors: FxHashMap<ThreadId, Vec<(u32, f32, f64)>>,
    /// By thread and segment: seconds of work that it takes over from others.
    taken_over: FxHashMap<ThreadId, Vec<(usize, f64)>>,
}

impl Change {
    pub fn ideal_network() -> Self {
        Self { has_ideal_network: true, ..Self::default() }
    }

    /// The segments that change, in order, with the seconds that they gain.
    pub(super) fn of_thread(&self, thread: ThreadId) -> Vec<(usize, f64)> {
        let mut own = self.factors.get(&thread).cloned().unwrap_or_default();
        own.sort_by_key(|factor| factor.0);
        let added = |all: &[(u32, f32, f64)]| {
            (
                all[0].0 as usize,
                f64::from(all[0].1) * (all.iter().map(|factor| factor.2).product::<f64>() - 1.0),
            )
        };
        let mut all: Vec<_> = own.chunk_by(|a, b| a.0 == b.0).map(added).collect();
        if let Some(more) = self.taken_over.get(&thread) {
            all.extend(more);
            all.sort_by_key(|addition| addition.0);
        }
        all
    }

    /// `factor` gets a segment and its visit.
    pub fn scale(&mut self, stay: &Visit, factor: impl Fn(u32, u32) -> f64) {
        let factors = stay
            .segments
            .iter()
            .map(|&(segment, visit, time)| (segment, time, factor(segment, visit)));
        self.factors
            .entry(stay.thread)
            .or_default()
            .extend(factors.filter(|factor| factor.2.is_finite()));
    }

    pub fn speed_up(&mut self, visits: &Visits, speedup: f64) {
        visits.stays.iter().for_each(|stay| self.scale(stay, |_, _| 1.0 / speedup));
    }

    /// Gives each thread an equal part of each round. The `absent` ones take `part` of such a part.
    pub fn balance(
        &mut self,
        recording: Recording,
        visits: &Visits,
        absent: &[ThreadId],
        part: f64,
    ) {
        let (times, rounds) = (visits.times(), visits.rounds());
        let sharers = times.len() as f64 + part * absent.len() as f64;
        let means: Vec<f64> = (0..rounds)
            .map(|round| times.iter().map(|own| own[round]).sum::<f64>() / sharers)
            .collect();
        for (stay, own) in visits.stays.iter().zip(&times) {
            self.scale(stay, |_, visit| {
                means[stay.round_of(visit, rounds)] / own[stay.round_of(visit, rounds)]
            });
        }
        let misses = |own: &[f64], round: usize| own[round] == 0.0 && means[round] > 0.0;
        if absent.is_empty() && !times.iter().any(|own| (0..rounds).any(|k| misses(own, k))) {
            return;
        }
        let moments = visits.moments(recording.segments);
        for (stay, own) in visits.stays.iter().zip(&times) {
            let missed = (0..rounds).filter(|&round| misses(own, round));
            self.take_over(recording, stay.thread, missed.map(|k| (moments[k], means[k])));
        }
        // A thread with fewer segments than there are rounds takes several at once.
        let mut before = vec![0.0];
        means.iter().for_each(|mean| before.push(before[before.len() - 1] + part * mean));
        for &thread in absent {
            let step = rounds.div_ceil(recording.segments.timelines[thread].len().max(1)).max(1);
            let several = |k: usize| (moments[k], before[rounds.min(k + step)] - before[k]);
            self.take_over(recording, thread, (0..rounds).step_by(step).map(several));
        }
    }

    /// Balances a place. What at most half of the ranks do is shared by all.
    pub fn spread(&mut self, recording: Recording, iterations: &Iterations, mut visits: Visits) {
        visits.line_up(recording, iterations);
        let is_shared = 2 * visits.stays.len() <= recording.trace.mains.len();
        let absent = if is_shared { visits.absent(recording.trace) } else { Vec::new() };
        self.balance(recording, &visits, &absent, 1.0);
    }

    /// Adds each part's seconds to what the thread computes at, or last before, its moment.
    fn take_over(
        &mut self,
        recording: Recording,
        thread: ThreadId,
        parts: impl Iterator<Item = (f64, f64)>,
    ) {
        const FURTHEST_BACK: usize = 16;
        let (timeline, mut reached) = (&recording.segments.timelines[thread], 0);
        let is_work = |&segment: &usize| {
            recording.places.activity(timeline.places[segment]) == Activity::Work
        };
        let placed = parts.filter(|part| part.1 > 0.0).filter_map(|(moment, seconds)| {
            reached = timeline.count_before(moment, reached);
            Some(((0..reached).rev().take(FURTHEST_BACK).find(is_work)?, seconds))
        });
        self.taken_over.entry(thread).or_default().extend(placed);
    }

    /// Cuts the slow threads down to the median of the others, in each round.
    pub fn trim(&mut self, visits: &Visits, is_slow: impl Fn(ThreadId) -> bool) {
        let (times, rounds) = (visits.times(), visits.rounds());
        let (slow, others): (Vec<_>, Vec<_>) =
            visits.stays.iter().zip(&times).partition(|(stay, _)| is_slow(stay.thread));
        let usual: Vec<f64> = (0..rounds)
            .map(|round| median(&mut others.iter().map(|(_, own)| own[round]).collect::<Vec<_>>()))
            .collect();
        for (stay, own) in slow {
            self.scale(stay, |_, visit| {
                (usual[stay.round_of(visit, rounds)] / own[stay.round_of(visit, rounds)]).min(1.0)
            });
        }
    }
}

/// The changes that a user asks for. A name is that of a routine or a path, and covers what it calls.
#[derive(Debug, Clone, Default)]
pub struct Prediction {
    pub has_ideal_network: bool,
    pub balance: Vec<String>,
    pub speedups: Vec<(String, f64)>,
}

impl Prediction {
    pub fn change(
        &self,
        recording: Recording,
        iterations: &Iterations,
        busy: &[Vec<f32>],
    ) -> Result<Change> {
        let visits = |name: &String| {
            let chosen = places_named(recording.places, name)?;
            Result::Ok(Visits::of(&chosen, recording.places.len(), recording.segments, busy))
        };
        let mut change = Change { has_ideal_network: self.has_ideal_network, ..Change::default() };
        for name in &self.balance {
            visits(name)?
                .into_iter()
                .for_each(|visits| change.spread(recording, iterations, visits));
        }
        for (name, speedup) in &self.speedups {
            visits(name)?.iter().for_each(|visits| change.speed_up(visits, *speedup));
        }
        Ok(change)
    }
}

/// The MPI calls below a function are not its work, so they change only if they are named.
fn places_named(places: Places, name: &str) -> Result<Vec<PlaceId>> {
    let tree = places.tree;
    let is_named = |place: PlaceId| {
        places.routine(place) == name
            || (name.ends_with(&places.routine(place)) && places.name(place) == name)
    };
    let within = tree.within(|path| is_named(path.into()));
    let is_chosen = |&place: &PlaceId| {
        is_named(place)
            || places
                .path(place)
                .is_some_and(|path| within[path] && places.activity(place).is_useful())
    };
    let chosen: Vec<PlaceId> = places.ids().filter(is_chosen).collect();
    if chosen.is_empty() {
        let message = format!(
            "the trace has no routine or path \"{name}\". prof_tree() and prof_causes() list them."
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(chosen)
}
