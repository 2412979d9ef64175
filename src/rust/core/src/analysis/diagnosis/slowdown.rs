//! Iterations that grow longer on all ranks, for which nobody waits.

use super::super::call_tree::Activity;
use super::super::iterations::time_within;
use super::super::replay::{Change, Visits};
use super::super::sums::{median, position_of_most, Tally};
use super::super::trace::NONE;
use super::culprits::Culprit;
use super::spots::Spot;
use super::suspect::{by_iteration, Shape, Suspect};
use super::trend::Trend;
use super::Evidence;
use std::ops::Range;

/// Fewer iterations give no baseline.
const FEWEST_ITERATIONS: usize = 10;
/// The slow iterations must compute this much longer than the early ones.
const LEAST_GROWTH: f64 = 1.2;
/// And the difference must be so many times that between iterations that are close together. The
/// median of a few iterations is itself uncertain, and needs more.
const ABOVE_JITTER: f64 = 2.0;
/// Steps of up to so many kinds may alternate.
const LONGEST_PATTERN: usize = 8;

/// `useful` is by main thread and iteration.
pub fn find(evidence: &Evidence, useful: &[Vec<f64>], least_cost: f64) -> Option<Culprit> {
    evidence.shares_iterations().then_some(())?;
    let phases = evidence.iterations.phases.iter().filter(|phase| phase.len() >= FEWEST_ITERATIONS);
    let found = phases.filter_map(|phase| in_phase(evidence, useful, phase.clone(), least_cost));
    found.max_by(|a, b| a.cost.total_cmp(&b.cost))
}

fn in_phase(
    evidence: &Evidence,
    useful: &[Vec<f64>],
    phase: Range<usize>,
    least_cost: f64,
) -> Option<Culprit> {
    // The least busy rank: work that only moves or piles up on some is an imbalance.
    let least: Vec<f64> = phase
        .clone()
        .map(|k| useful.iter().map(|own| own[k]).fold(f64::INFINITY, f64::min))
        .collect();
    let mean = |k: usize| useful.iter().map(|own| own[k]).sum::<f64>() / useful.len() as f64;
    let early = 3.max(least.len() / 10);
    let baseline = median(&mut least[..early].to_vec());
    let lowest = baseline.min(median(&mut least[..3].to_vec()));
    let above = |level: f64| {
        Trend::of(&least.iter().map(|time| (time - level).max(0.0)).collect::<Vec<_>>())
    };
    let mut trend = above(baseline)?;
    if trend.first <= early {
        trend = above(lowest)?;
    }
    // What grows from the start is measured against its first three.
    let first = if trend.first == 0 { trend.last.min(3) } else { trend.first };
    let (before, during) =
        (phase.start..phase.start + first, phase.start + first..phase.start + trend.last + 1);
    let level = |part: &Range<usize>| median(&mut part.clone().map(mean).collect::<Vec<_>>());
    let is_lasting =
        trend.period.is_none() && !trend.is_sporadic && before.len() >= 2 && during.len() >= 3;
    let growth = (level(&during) - level(&before)) * (during.len() * useful.len()) as f64;
    let grows_everywhere =
        median(&mut least[trend.first..=trend.last].to_vec()) >= LEAST_GROWTH * baseline;
    let margin = ABOVE_JITTER * (1.0 + 3.0 / (before.len().min(during.len()) as f64).sqrt());
    if !is_lasting
        || !grows_everywhere
        || level(&during) < LEAST_GROWTH * level(&before)
        || growth < least_cost
        || level(&during) - level(&before) < margin * jitter(&least[..=trend.last])
    {
        return None;
    }

    let (recording, trace) = (evidence.recording, evidence.recording.trace);
    let place = most_grown(evidence, &before, &during)?;
    let visits =
        Visits::of(&[place], recording.places.len(), recording.stretches, &evidence.account.busy)
            .pop()?;
    let (mut change, mut times, mut cost) = (Change::default(), (0.0, 0.0), 0.0);
    for stay in &visits.stays {
        let (own, bounds) =
            (by_iteration(evidence, stay), evidence.iterations.bounds_of(trace, stay.thread));
        let usual = median(&mut own[before.clone()].to_vec());
        cost += own[during.clone()].iter().map(|time| (time - usual).max(0.0)).sum::<f64>();
        times = (times.0 + median(&mut own[during.clone()].to_vec()), times.1 + usual);
        change.scale(stay, |stretch, _| {
            let time = recording.stretches.courses[stay.thread].edges[stretch as usize];
            let k = bounds.partition_point(|bound| bound.1 <= time);
            if during.contains(&k) {
                (usual / own[k]).min(1.0)
            } else {
                1.0
            }
        });
    }
    let around = |k: usize| evidence.iterations.mean_bounds(k.clamp(phase.start, phase.end - 1));
    let (stays, slow_threads) =
        (visits.stays.len() as f64, visits.stays.iter().map(|stay| stay.thread).collect());
    let trend = Some(Trend { first: phase.start + trend.first, last: during.end - 1, ..trend });
    let suspect = Suspect {
        spot: Spot { places: vec![place], cost, functions: 1 },
        visits,
        absent: Vec::new(),
        shape: Shape::Slowdown,
        slow_threads,
        times: (times.0 / stays, times.1 / stays),
        trend,
        course: None,
    };
    let (gain, moment) =
        (evidence.gain(&change), (around(during.start - 2).0, around(during.start + 1).1, NONE));
    Some(Culprit {
        suspects: vec![suspect],
        is_opposed: false,
        cost,
        gain,
        balanced_gain: f64::NAN,
        waits: Vec::new(),
        moment,
    })
}

/// By how much an iteration usually differs from the last one of its kind.
fn jitter(times: &[f64]) -> f64 {
    let at_lag = |lag: usize| {
        median(&mut times.iter().zip(&times[lag..]).map(|(a, b)| (a - b).abs()).collect::<Vec<_>>())
    };
    (1..=LONGEST_PATTERN.min(times.len() / 4).max(1)).map(at_lag).fold(f64::INFINITY, f64::min)
}

/// The place whose time in an iteration has grown most.
fn most_grown(evidence: &Evidence, before: &Range<usize>, during: &Range<usize>) -> Option<u32> {
    let (recording, trace) = (evidence.recording, evidence.recording.trace);
    let mut growth = Tally::new(recording.places.len());
    for &main in &trace.mains {
        let (course, bounds) =
            (&recording.stretches.courses[main], evidence.iterations.bounds_of(trace, main));
        for (part, sign) in [(before, -1.0), (during, 1.0)] {
            let (from, to) = (bounds[part.start].0, bounds[part.end - 1].1);
            for stretch in
                course.count_before(from, 0).saturating_sub(1)..course.count_before(to, 0)
            {
                let time = time_within(course, [stretch].into_iter(), &[(from, to)])[0];
                growth.add(course.places[stretch], sign * time / part.len() as f64);
            }
        }
    }
    let is_own = |place: u32| {
        matches!(
            recording.places.activity(place),
            Activity::Work | Activity::Io | Activity::DeviceWait
        )
    };
    let grown: Vec<(u32, f64)> = growth.iter().filter(|(place, _)| is_own(*place)).collect();
    position_of_most(grown.iter().map(|(_, time)| *time)).map(|position| grown[position].0)
}
