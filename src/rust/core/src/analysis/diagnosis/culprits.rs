//! The places whose delays cost most, gathered by their cause, with the gain of mending each.

use super::super::call_tree::Activity;
use super::super::causes::DelayCost;
use super::super::replay::{Change, Visits};
use super::super::trace::{Duty, NONE};
use super::suspect::{Shape, Suspect, Victims};
use super::Evidence;
use crate::base::table::NA;
use crate::model::WaitKind;
use rustc_hash::FxHashMap;

const MOST_SUSPECTS: usize = 32;
const MOST_CULPRITS: usize = 5;
/// A place is looked at if it has this share of the least cost that is reported.
const SUSPECT_SHARE: f64 = 0.1;

/// One cause of waiting.
pub struct Culprit {
    /// The costliest first.
    pub suspects: Vec<Suspect>,
    /// Whether they make up for each other in the totals.
    pub is_opposed: bool,
    pub cost: f64,
    /// Wall-clock seconds: of the mend that fits its shape, and of spreading it evenly.
    pub gain: f64,
    pub balanced_gain: f64,
    /// The seconds of waiting by kind, routine and thread.
    pub waits: Vec<((WaitKind, i32, usize), f64)>,
    /// A stretch of time that shows it, and the call that was late in it.
    pub moment: (f64, f64, u32),
}

pub fn find(evidence: &Evidence, costs: &[DelayCost], least_cost: f64) -> Vec<Culprit> {
    let (recording, mut by_place) = (evidence.recording, FxHashMap::<u32, f64>::default());
    for cost in costs.iter().filter(|cost| recording.places.activity(cost.place) == Activity::Work)
    {
        *by_place.entry(cost.place).or_default() += cost.time();
    }
    if by_place.values().sum::<f64>() < least_cost {
        return Vec::new();
    }
    let mut places: Vec<(u32, f64)> =
        by_place.into_iter().filter(|(_, cost)| *cost >= SUSPECT_SHARE * least_cost).collect();
    places.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    let places: Vec<u32> = places.into_iter().take(MOST_SUSPECTS).map(|(place, _)| place).collect();
    let visits =
        Visits::of(&places, recording.places.len(), recording.stretches, &evidence.account.busy);
    let suspect = |visits: Visits| {
        let victims = Victims::of(evidence, &visits);
        Suspect::of(evidence, visits, costs, victims)
    };
    let mut groups: Vec<(Vec<Suspect>, bool)> = Vec::new();
    for suspect in visits.into_iter().filter(|visits| !visits.stays.is_empty()).map(suspect) {
        let is_opposed =
            |group: &[Suspect]| are_opposed(&group[0], &suspect, recording.trace.mains.len());
        match groups
            .iter_mut()
            .find(|(group, _)| are_alike(&group[0], &suspect, evidence) || is_opposed(group))
        {
            Some((group, opposed)) => {
                *opposed |= is_opposed(group);
                group.push(suspect);
            }
            None => groups.push((vec![suspect], false)),
        }
    }
    let cost = |group: &[Suspect]| group.iter().map(|suspect| suspect.cost).sum::<f64>();
    groups.retain(|(group, _)| cost(group) >= least_cost);
    groups.sort_by(|a, b| cost(&b.0).total_cmp(&cost(&a.0)));
    groups
        .into_iter()
        .take(MOST_CULPRITS)
        .map(|(suspects, is_opposed)| culprit(evidence, suspects, is_opposed))
        .collect()
}

fn is_steady(shape: Shape) -> bool {
    matches!(shape, Shape::Excess | Shape::Uneven | Shape::Serial)
}

/// Whether `other` has the same cause as `leader`.
fn are_alike(leader: &Suspect, other: &Suspect, evidence: &Evidence) -> bool {
    let onset = |suspect: &Suspect| suspect.trend.map(|trend| (trend.first, trend.period));
    let starts_alike = onset(leader).zip(onset(other)).is_none_or(|(a, b)| {
        a.0.abs_diff(b.0) <= 2.max(evidence.iterations.len() / 10) || a.1 != b.1 && a.1.is_none()
    });
    if is_steady(leader.shape) {
        is_steady(other.shape) && leader.slow_threads == other.slow_threads && starts_alike
    } else {
        leader.shape == other.shape && other.cost >= leader.cost / 5.0
    }
}

/// Whether about half of the ranks are slow in the one, and the rest in the other.
fn are_opposed(leader: &Suspect, other: &Suspect, ranks: usize) -> bool {
    let count = leader.slow_threads.len() + other.slow_threads.len();
    [leader, other].iter().all(|suspect| matches!(suspect.shape, Shape::Excess | Shape::Uneven))
        && other.cost >= leader.cost / 2.0
        && 4 * count >= 3 * ranks
        && !other.slow_threads.iter().any(|&thread| leader.is_slow(thread))
}

fn culprit(evidence: &Evidence, suspects: Vec<Suspect>, is_opposed: bool) -> Culprit {
    let trace = evidence.recording.trace;
    let gain_of = |mend: &dyn Fn(&mut Change, &Suspect)| {
        let mut change = Change::default();
        suspects.iter().for_each(|suspect| mend(&mut change, suspect));
        evidence.gain(&change)
    };
    let balanced = || gain_of(&|change, suspect| change.balance(&suspect.visits, suspect.peers));
    let team = trace
        .threads
        .iter()
        .filter(|thread| matches!(thread.duty, Duty::Main | Duty::Worker))
        .count() as f64
        / trace.mains.len() as f64;
    let (gain, balanced_gain) = match suspects[0].shape {
        Shape::Turns | Shape::Irregular => (NA, NA),
        Shape::Unthreaded => {
            (gain_of(&|change, suspect| change.speed_up(&suspect.visits, team)), NA)
        }
        Shape::Excess if !is_opposed => (
            gain_of(&|change, suspect| {
                change.trim(&suspect.visits, |thread| suspect.is_slow(thread))
            }),
            balanced(),
        ),
        _ => (balanced(), NA),
    };

    let shares = evidence.causes.shares(evidence.waits, |place| {
        suspects.iter().any(|suspect| suspect.visits.place == place)
    });
    let (mut sums, mut direct) = (FxHashMap::<_, f64>::default(), Vec::new());
    for (position, (wait, share)) in
        evidence.waits.list.iter().zip(shares).enumerate().filter(|(_, (_, share))| share.1 > 0.0)
    {
        let key =
            (wait.kind, trace.states.routine[wait.state as usize], trace.thread_of(wait.state));
        *sums.entry(key).or_default() += f64::from(share.1) * evidence.charge(wait);
        direct.push((f64::from(share.0) * evidence.charge(wait), position));
    }
    let mut waits: Vec<_> = sums.into_iter().filter(|(_, time)| *time > 0.0).collect();
    waits.sort_unstable_by_key(|(key, _)| *key);
    let (cost, moment) =
        (waits.iter().map(|(_, time)| time).sum(), typical_moment(evidence, direct));
    Culprit { suspects, is_opposed, cost, gain, balanced_gain, waits, moment }
}

/// Around the wait that has half of the cost in longer ones: the longest may be a stray.
fn typical_moment(evidence: &Evidence, mut waits: Vec<(f64, usize)>) -> (f64, f64, u32) {
    let mut left = waits.iter().map(|wait| wait.0).sum::<f64>() / 2.0;
    waits.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let typical = waits.into_iter().find(|wait| {
        left -= wait.0;
        left <= 0.0
    });
    let Some(wait) = typical.map(|(_, position)| evidence.waits.list[position]) else {
        return (NA, NA, NONE);
    };
    let trace = evidence.recording.trace;
    let thread = trace.thread_of(wait.state);
    let bounds = evidence.iterations.bounds_of(trace, thread);
    let iteration = bounds.iter().find(|bound| (bound.0..bound.1).contains(&wait.start));
    let margin = iteration
        .map_or(2.0 * wait.time, |bound| (bound.1 - bound.0).clamp(wait.time, 20.0 * wait.time));
    (
        (wait.start - margin).max(trace.threads[thread].begin),
        (wait.end + margin).min(trace.threads[thread].end),
        wait.awaited,
    )
}
