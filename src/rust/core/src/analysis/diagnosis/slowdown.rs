//! Iterations that grow longer on all ranks, for which nobody waits.

use super::culprits::Culprit;
use super::rise::Rise;
use super::spots::Spot;
use super::suspect::{by_iteration, Shape, Suspect};
use super::trend::Trend;
use super::Evidence;
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::PlaceId;
use crate::analysis::wait_states::replay::{Change, Recording, Visits};
use crate::base::statistics::median;
use crate::model::Id;
use std::ops::Range;

/// Fewer iterations give no baseline.
const FEWEST_ITERATIONS: usize = 10;
/// The places that are named hold this share of the growth, unless there are too many.
const NAMED_SHARE: f64 = 0.9;
const MOST_PLACES: usize = 64;

/// `useful` is by main thread and iteration.
pub fn find(evidence: &Evidence, useful: &[Vec<f64>], least_cost: f64) -> Option<Culprit> {
    evidence.shares_iterations().then_some(())?;
    let phases = &evidence.iterations.phases;
    let extended = phases.windows(2).filter(|pair| is_extended(evidence, &pair[0], &pair[1]));
    let loops = phases.iter().cloned().chain(extended.map(|pair| pair[0].start..pair[1].end));
    let rises = loops
        .filter(|all| all.len() >= FEWEST_ITERATIONS)
        .filter_map(|all| Rise::within(useful, all));
    let rise = rises
        .filter(|rise| rise.growth >= least_cost)
        .max_by(|a, b| a.growth.total_cmp(&b.growth))?;
    culprit(evidence, &rise)
}

/// Whether the later loop is the earlier one with more steps, and not another part of the program.
fn is_extended(evidence: &Evidence, earlier: &Range<usize>, later: &Range<usize>) -> bool {
    if earlier.len().min(later.len()) < FEWEST_ITERATIONS {
        return false;
    }
    let (before, after) = (work_by_place(evidence, earlier), work_by_place(evidence, later));
    let kept: f64 = before.iter().zip(&after).map(|(a, b)| a.min(*b)).sum();
    kept >= 0.9 * before.iter().sum::<f64>() && kept >= after.iter().sum::<f64>() / 4.0
}

fn culprit(evidence: &Evidence, rise: &Rise) -> Option<Culprit> {
    let recording = evidence.recording;
    let places = most_grown(evidence, rise);
    let visits =
        Visits::of(&places, recording.places.len(), recording.segments, &evidence.account.busy);
    let mut change = Change::default();
    let suspects: Vec<Suspect> =
        visits.into_iter().map(|visits| suspect(evidence, rise, visits, &mut change)).collect();
    let around =
        |k: usize| evidence.iterations.mean_bounds(k.clamp(rise.before.start, rise.during.end - 1));
    (!suspects.is_empty()).then(|| Culprit {
        cost: suspects.iter().map(|suspect| suspect.spot.cost).sum(),
        suspects,
        is_opposed: false,
        gain: evidence.gain(&change),
        balanced_gain: f64::NAN,
        waits: Vec::new(),
        moment: (around(rise.during.start - 2).0, around(rise.during.start + 1).1, None),
    })
}

/// Also has `change` bring the place back to its earlier pace.
fn suspect(evidence: &Evidence, rise: &Rise, visits: Visits, change: &mut Change) -> Suspect {
    let (recording, Rise { before, during, .. }) = (evidence.recording, rise);
    let (mut times, mut cost) = ((0.0, 0.0), 0.0);
    for stay in &visits.stays {
        let own = by_iteration(evidence, stay);
        let bounds = evidence.iterations.bounds_of(recording.trace, stay.thread);
        let usual = median(&mut own[before.clone()].to_vec());
        cost += own[during.clone()].iter().map(|time| (time - usual).max(0.0)).sum::<f64>();
        times = (times.0 + median(&mut own[during.clone()].to_vec()), times.1 + usual);
        change.scale(stay, |segment, _| {
            let time = recording.segments.timelines[stay.thread].edges[segment as usize];
            let k = bounds.partition_point(|bound| bound.1 <= time);
            if during.contains(&k) {
                (usual / own[k]).min(1.0)
            } else {
                1.0
            }
        });
    }
    let stays = visits.stays.len() as f64;
    Suspect {
        spot: Spot { places: vec![visits.place], cost, functions: 1 },
        slow_threads: visits.stays.iter().map(|stay| stay.thread).collect(),
        visits,
        absent: Vec::new(),
        shape: Shape::Slowdown,
        times: (times.0 / stays, times.1 / stays),
        trend: Some(Trend { first: rise.onset, last: during.end - 1, ..Trend::default() }),
        timeline: None,
    }
}

/// The ranks' own time in each place, in a mean iteration of `part`.
fn work_by_place(evidence: &Evidence, part: &Range<usize>) -> Vec<f64> {
    let Recording { trace, places, segments, .. } = evidence.recording;
    let mut times = vec![0.0; places.len()];
    for &main in &trace.mains {
        let (timeline, bounds) =
            (&segments.timelines[main], evidence.iterations.bounds_of(trace, main));
        let (from, to) = (bounds[part.start].0, bounds[part.end - 1].1);
        for segment in
            timeline.count_before(from, 0).saturating_sub(1)..timeline.count_before(to, 0)
        {
            let (place, edges) = (timeline.places[segment], &timeline.edges[segment..]);
            if matches!(
                places.activity(place),
                Activity::Work | Activity::Io | Activity::DeviceWait
            ) {
                times[place] +=
                    (edges[1].min(to) - edges[0].max(from)).max(0.0) / part.len() as f64;
            }
        }
    }
    times
}

/// The places whose time in an iteration has grown most, in that order.
fn most_grown(evidence: &Evidence, rise: &Rise) -> Vec<PlaceId> {
    let (before, during) =
        (work_by_place(evidence, &rise.before), work_by_place(evidence, &rise.during));
    let mut grown: Vec<(PlaceId, f64)> = PlaceId::all(during.len())
        .zip(during.iter().zip(before).map(|(now, then)| now - then))
        .collect();
    grown.retain(|own| own.1 > 0.0);
    grown.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut left = NAMED_SHARE * grown.iter().map(|own| own.1).sum::<f64>();
    let is_needed = |own: &(PlaceId, f64)| {
        left -= own.1;
        left + own.1 > 0.0
    };
    grown.into_iter().take_while(is_needed).take(MOST_PLACES).map(|own| own.0).collect()
}
