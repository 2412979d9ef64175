//! What a replay does differently.

use super::super::places::Places;
use super::super::sums::median;
use super::visits::{Stay, Visits};
use super::Recording;
use crate::base::{Error, ErrorKind, Result};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Change {
    pub has_ideal_network: bool,
    /// By thread and stretch: the seconds that it took apart from waiting, and their new factor.
    factors: FxHashMap<usize, Vec<(u32, f32, f64)>>,
}

impl Change {
    pub fn ideal_network() -> Self {
        Self { has_ideal_network: true, ..Self::default() }
    }

    /// The stretches that change, in order, with the seconds that they gain.
    pub(super) fn of_thread(&self, thread: usize) -> Vec<(usize, f64)> {
        let mut own = self.factors.get(&thread).cloned().unwrap_or_default();
        own.sort_by_key(|factor| factor.0);
        let added = |all: &[(u32, f32, f64)]| {
            (
                all[0].0 as usize,
                f64::from(all[0].1) * (all.iter().map(|factor| factor.2).product::<f64>() - 1.0),
            )
        };
        own.chunk_by(|a, b| a.0 == b.0).map(added).collect()
    }

    /// `factor` gets a stretch and its visit.
    pub fn scale(&mut self, stay: &Stay, factor: impl Fn(u32, u32) -> f64) {
        let factors = stay
            .stretches
            .iter()
            .map(|&(stretch, visit, time)| (stretch, time, factor(stretch, visit)));
        self.factors
            .entry(stay.thread)
            .or_default()
            .extend(factors.filter(|factor| factor.2.is_finite()));
    }

    pub fn speed_up(&mut self, visits: &Visits, speedup: f64) {
        visits.stays.iter().for_each(|stay| self.scale(stay, |_, _| 1.0 / speedup));
    }

    /// Gives each thread an equal part of each round, as one of so many `sharers`.
    pub fn balance(&mut self, visits: &Visits, sharers: usize) {
        let (times, rounds) = (visits.times(), visits.rounds());
        let means: Vec<f64> = (0..rounds)
            .map(|round| times.iter().map(|own| own[round]).sum::<f64>() / sharers as f64)
            .collect();
        for (stay, own) in visits.stays.iter().zip(&times) {
            self.scale(stay, |_, visit| {
                means[stay.round_of(visit, rounds)] / own[stay.round_of(visit, rounds)]
            });
        }
    }

    /// Cuts the slow threads down to the median of the others, in each round.
    pub fn trim(&mut self, visits: &Visits, is_slow: impl Fn(usize) -> bool) {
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
    pub fn change(&self, recording: Recording, busy: &[Vec<f32>]) -> Result<Change> {
        let visits = |name: &String| {
            let chosen = places_named(recording.places, name)?;
            Result::Ok(Visits::of(&chosen, recording.places.len(), recording.stretches, busy))
        };
        let mut change = Change { has_ideal_network: self.has_ideal_network, ..Change::default() };
        for name in &self.balance {
            for visits in visits(name)? {
                // What at most half of the ranks do is shared by all.
                let (callers, ranks) = (visits.stays.len(), recording.trace.mains.len());
                change.balance(&visits, if 2 * callers <= ranks { ranks } else { callers });
            }
        }
        for (name, speedup) in &self.speedups {
            visits(name)?.iter().for_each(|visits| change.speed_up(visits, *speedup));
        }
        Ok(change)
    }
}

/// The MPI calls below a function are not its work, so they change only if they are named.
fn places_named(places: Places, name: &str) -> Result<Vec<u32>> {
    let tree = places.tree;
    let is_named = |place: u32| {
        places.routine(place) == name
            || (name.ends_with(&places.routine(place)) && places.name(place) == name)
    };
    let within = tree.within(|path| is_named(path as u32));
    let is_chosen = |&place: &u32| {
        is_named(place)
            || places
                .path(place)
                .is_some_and(|path| within[path] && places.activity(place).is_useful())
    };
    let chosen: Vec<u32> = (0..places.len() as u32).filter(is_chosen).collect();
    if chosen.is_empty() {
        let message = format!(
            "the trace has no routine or path \"{name}\". prof_tree() and prof_causes() list them."
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(chosen)
}
