//! The places whose delays cost most, gathered by their cause, with the gain of mending each.

use super::spots;
use super::suspect::{Shape, Suspect};
use super::Evidence;
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::PlaceId;
use crate::analysis::index::trace::ThreadId;
use crate::analysis::index::trace::ThreadRole;
use crate::analysis::wait_states::delay_costs::DelayCost;
use crate::analysis::wait_states::replay::{Change, Recording, Visits};
use crate::base::table::NA;
use crate::model::StateId;
use crate::model::WaitKind;
use rustc_hash::FxHashMap;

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
    pub waits: Vec<((WaitKind, i32, ThreadId), f64)>,
    /// A segment of time that shows it, and the call that was late in it.
    pub moment: (f64, f64, Option<StateId>),
}

pub fn find(evidence: &Evidence, costs: &[DelayCost], least_cost: f64) -> Vec<Culprit> {
    let recording = evidence.recording;
    let is_work = |cost: &&DelayCost| recording.places.activity(cost.place) == Activity::Work;
    if costs.iter().filter(is_work).map(DelayCost::time).sum::<f64>() < least_cost {
        return Vec::new();
    }
    let spots = spots::find(evidence, costs, SUSPECT_SHARE * least_cost);
    let sets: Vec<&[PlaceId]> = spots.iter().map(|spot| spot.places.as_slice()).collect();
    let visits =
        Visits::of_sets(&sets, recording.places.len(), recording.segments, &evidence.account.busy);
    let suspects = spots
        .into_iter()
        .zip(visits)
        .filter(|(_, visits)| !visits.stays.is_empty())
        .map(|(spot, visits)| Suspect::of(evidence, spot, visits, costs))
        // Functions that have no slow ranks in common are not one cause.
        .filter(|suspect| suspect.spot.functions == 1 || is_steady(suspect.shape));
    let mut groups: Vec<(Vec<Suspect>, bool)> = Vec::new();
    for suspect in suspects {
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
    let cost = |group: &[Suspect]| group.iter().map(|suspect| suspect.spot.cost).sum::<f64>();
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
        leader.shape == other.shape && other.spot.cost >= leader.spot.cost / 5.0
    }
}

/// Whether about half of the ranks are slow in the one, and the rest in the other.
fn are_opposed(leader: &Suspect, other: &Suspect, ranks: usize) -> bool {
    let count = leader.slow_threads.len() + other.slow_threads.len();
    [leader, other].iter().all(|suspect| matches!(suspect.shape, Shape::Excess | Shape::Uneven))
        && other.spot.cost >= leader.spot.cost / 2.0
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
    let shared = |part: f64| {
        gain_of(&|change, own| change.balance(evidence.recording, &own.visits, &own.absent, part))
    };
    let balanced = || {
        let parts = [Some(1.0), room_of_absent(evidence, &suspects[0])];
        parts.into_iter().flatten().map(shared).fold(0.0, f64::max)
    };
    let team = trace
        .threads
        .iter()
        .filter(|thread| matches!(thread.role, ThreadRole::Main | ThreadRole::Worker))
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

    let places = spots::set_of(suspects.iter().map(|suspect| &suspect.spot));
    let shares = evidence.causes.shares(evidence.waits, |place| places.contains(&place));
    let (mut sums, mut direct) = (FxHashMap::<_, f64>::default(), Vec::new());
    for (position, (wait, share)) in evidence
        .waits
        .list
        .iter()
        .zip(shares)
        .enumerate()
        .filter(|(_, (_, share))| share.total > 0.0)
    {
        let key = (wait.kind, trace.states.routine[wait.state], trace.thread_of(wait.state));
        *sums.entry(key).or_default() += f64::from(share.total) * evidence.charge(wait);
        direct.push((f64::from(share.direct) * evidence.charge(wait), position));
    }
    let mut waits: Vec<_> = sums.into_iter().filter(|(_, time)| *time > 0.0).collect();
    waits.sort_unstable_by_key(|(key, _)| *key);
    let (cost, moment) =
        (waits.iter().map(|(_, time)| time).sum(), typical_moment(evidence, direct));
    Culprit { suspects, is_opposed, cost, gain, balanced_gain, waits, moment }
}

/// If the absent ranks have work of their own, the part of a share that evens the totals out.
fn room_of_absent(evidence: &Evidence, suspect: &Suspect) -> Option<f64> {
    let Recording { places, segments, .. } = evidence.recording;
    let work_of = |thread: ThreadId| {
        let own = segments.timelines[thread].places.iter().zip(&evidence.account.busy[thread]);
        let work = own.filter(|own| places.activity(*own.0) == Activity::Work);
        work.map(|own| f64::from(*own.1)).sum::<f64>()
    };
    let (stays, absent) = (&suspect.visits.stays, suspect.absent.len() as f64);
    (absent > 0.0).then_some(())?;
    let present = stays.len() as f64;
    let lead = stays.iter().map(|stay| work_of(stay.thread)).sum::<f64>() / present
        - suspect.absent.iter().map(|&thread| work_of(thread)).sum::<f64>() / absent;
    let taken = lead * present / (present + absent);
    let kept = (stays.iter().map(|stay| stay.total).sum::<f64>() - absent * taken) / present;
    Some(taken / kept).filter(|part| (0.0..0.9).contains(part))
}

/// Around the wait that has half of the cost in longer ones: the longest may be a stray.
fn typical_moment(
    evidence: &Evidence,
    mut waits: Vec<(f64, usize)>,
) -> (f64, f64, Option<StateId>) {
    let mut left = waits.iter().map(|wait| wait.0).sum::<f64>() / 2.0;
    waits.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let typical = waits.into_iter().find(|wait| {
        left -= wait.0;
        left <= 0.0
    });
    let Some(wait) = typical.map(|(_, position)| evidence.waits.list[position]) else {
        return (NA, NA, None);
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
