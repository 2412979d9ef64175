//! Tells a slow core from slow code, where our recorder has measured the cores' speeds.
//!
//! A core is slower while its other hardware thread is busy, as it often is on a virtual machine, or
//! while it is throttled. The same work then takes up to twice as long. Some code hardly notices, so
//! the times are not corrected. But the program is not blamed for what the speeds can explain.
//!
//! For example, rank 1 computes 9 ms in each step and rank 0 computes 5 ms. If rank 1's core has 60%
//! of the other's speed, it explains 3.6 of the 4 ms, and the finding is one of slow cores. At 90%
//! it explains 0.9 ms, and the finding stays with its function.

use super::disturbance;
use super::evidence::Evidence;
use super::finding::Finding;
use super::hypothesis::{Fix, Rule};
use super::thresholds::{GAIN, NEARLY_ALL, NOTABLE, SENSITIVE, SLOWDOWN, SPEED_READINGS};
use crate::analysis::wait_states::replay::Change;
use crate::analysis::workload::{RankId, Track, Workload};
use crate::base::statistics::{mean, median};
use crate::base::table::NA;
use crate::model::CoreSpeeds;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The speed of each track's core in each bin.
pub struct BinnedSpeeds<'a> {
    readings: &'a CoreSpeeds<'a>,
    /// The readings of each track.
    rows: Vec<Range<usize>>,
    by_bin: Vec<Vec<f64>>,
    /// The share by which the cores are faster at their good times than at their bad ones.
    pub swing: f64,
}

/// What the late threads take beyond their peers, and the part that their cores explain.
#[derive(Default)]
struct Lateness {
    work: f64,
    excess: f64,
    explained: f64,
    /// The speed of their cores over the usual one.
    speed: f64,
}

/// The work of a bin in which the thread is not blocked. Only this depends on its core.
fn running(workload: &Workload, track: usize, bin: usize) -> f64 {
    let track = &workload.tracks[track];
    let segments = track.work_in(bin).filter(|&at| !workload.places.is_blocked(track.places[at]));
    segments.map(|segment| track.time(segment)).sum()
}

/// The time of a bin. A profile has no times, so its bins stand for the whole run.
fn stretch(track: &Track, bin: usize) -> Range<f64> {
    let segments = track.segments_in(bin..bin + 1);
    track.timeline.map_or(f64::NEG_INFINITY..f64::INFINITY, |timeline| {
        timeline.edges[segments.start]..timeline.edges[segments.end]
    })
}

/// The fastest and the slowest tenth of each thread's time are left out. The median thread counts.
fn swing(speeds: &[f64], threads: &[Range<usize>]) -> f64 {
    let of_thread = |rows: &Range<usize>| {
        let blocks = speeds[rows.clone()].chunks_exact(SPEED_READINGS as usize);
        let mut means: Vec<f64> = blocks.map(mean).collect();
        means.sort_by(f64::total_cmp);
        let left_out = ((1.0 - NEARLY_ALL) * means.len() as f64) as usize;
        let kept = &means[left_out..means.len() - left_out];
        Some(kept.last()? / kept.first()? - 1.0).filter(|swing| swing.is_finite())
    };
    median(&mut Vec::from_iter(threads.iter().filter_map(of_thread)))
}

impl<'a> BinnedSpeeds<'a> {
    /// It is `None` without readings, and for a program whose pace does not follow them.
    pub fn of(readings: &'a CoreSpeeds<'a>, workload: &Workload) -> Option<Self> {
        let mut of_thread: FxHashMap<(i32, i32), Range<usize>> = FxHashMap::default();
        for (row, (&rank, &thread)) in readings.rank.iter().zip(&*readings.thread).enumerate() {
            of_thread.entry((rank, thread)).or_insert(row..row).end = row + 1;
        }
        (!of_thread.is_empty()).then_some(())?;
        let rows = |track: &Track| {
            let key = track.rank.map(|rank| (workload.ranks[rank].number, track.thread));
            key.and_then(|key| of_thread.get(&key).cloned()).unwrap_or_default()
        };
        let rows: Vec<Range<usize>> = workload.tracks.iter().map(rows).collect();
        let speeds =
            Self { readings, swing: swing(&readings.speed, &rows), rows, by_bin: Vec::new() };
        let by_bin = workload.tracks.iter().enumerate().map(|(position, track)| {
            (0..workload.phases.bins())
                .map(|bin| speeds.during(position, stretch(track, bin)))
                .collect()
        });
        let speeds = Self { by_bin: by_bin.collect(), ..speeds };
        (speeds.sensitivity(workload) >= SENSITIVE).then_some(speeds)
    }

    /// The power of the speed with which the program's pace goes, as fitted over the iterations of
    /// each main thread. The fit leans to 1, and stays there if the speeds hardly change.
    fn sensitivity(&self, workload: &Workload) -> f64 {
        let lean = (SLOWDOWN.ln() / 2.0).powi(2);
        let (mut covariance, mut variance) = (lean, lean);
        for (position, phase) in workload
            .ranks
            .iter()
            .flat_map(|rank| workload.phases.loops().map(|own| (rank.tracks[0], own)))
        {
            let (track, bins) = (&workload.tracks[position], Vec::from_iter(phase.bins.clone()));
            let size = (SPEED_READINGS as usize * workload.phases.bins())
                .div_ceil(self.rows[position].len().max(1));
            let point = |block: &[usize]| {
                let (mut time, mut done) = (0.0, 0.0);
                for &bin in block {
                    let work = track.work_time(bin..bin + 1);
                    time += work;
                    done += work * self.by_bin[position][bin];
                }
                Some((f64::ln(done / time), f64::ln(time))).filter(|(speed, _)| speed.is_finite())
            };
            let points: Vec<(f64, f64)> = bins.chunks_exact(size).filter_map(point).collect();
            let usual = mean(points.iter().map(|&(speed, _)| speed));
            for (speed, time) in points {
                covariance += lean - (speed - usual) * time;
                variance += lean + (speed - usual).powi(2);
            }
        }
        covariance / variance
    }

    /// The mean of a track's readings in a stretch, or else of the two around it. NaN without any.
    fn during(&self, track: usize, stretch: Range<f64>) -> f64 {
        let rows = self.rows[track].clone();
        let (times, speeds) = (&self.readings.time[rows.clone()], &self.readings.speed[rows]);
        let [from, to] =
            [stretch.start, stretch.end].map(|edge| times.partition_point(|&time| time < edge));
        let used =
            if from < to { from..to } else { from.saturating_sub(1)..times.len().min(from + 1) };
        mean(speeds[used].iter().copied())
    }

    /// Makes the cores as quick as this change makes their work, so that they explain it only once.
    pub fn accept(&mut self, workload: &Workload, change: &Change) {
        for ((track, edits), speeds) in
            workload.tracks.iter().zip(&change.edits).zip(&mut self.by_bin)
        {
            let mut added = vec![0.0; speeds.len()];
            edits.iter().for_each(|own| added[track.bin_of(own.segment as usize)] += own.seconds);
            for (bin, added) in added.into_iter().enumerate().filter(|&(_, own)| own != 0.0) {
                let work = track.work_time(bin..bin + 1);
                speeds[bin] *= work / (work + added);
            }
        }
    }

    /// In each bin, the busiest thread of those that the finding blames is compared with its peers.
    fn of_imbalance(&self, evidence: &Evidence, finding: &Finding) -> Lateness {
        let (workload, of_threads) = (&evidence.workload, finding.rule.is_of_threads());
        let tracks = |rank: RankId| {
            let all = &workload.ranks[rank].tracks;
            all[..if of_threads { all.len() } else { 1 }].iter().map(move |&track| (rank, track))
        };
        let blamed = if finding.ranks.is_empty() { &evidence.working } else { &finding.ranks };
        let (mut sums, mut peers_of) = (Lateness::default(), FxHashMap::default());
        let mut running_excess = 0.0;
        for bin in 0..workload.phases.bins() {
            let running_of = |track: usize| running(workload, track, bin);
            let work_of = |track: usize| workload.tracks[track].work_time(bin..bin + 1);
            let all = blamed.iter().flat_map(|&rank| tracks(rank)).map(|own| (work_of(own.1), own));
            let Some((own, (rank, late))) = all.max_by(|(a, _), (b, _)| a.total_cmp(b)) else {
                break;
            };
            let peers: &Vec<usize> = peers_of.entry(rank).or_insert_with(|| {
                let ranks = if of_threads { vec![rank] } else { peers(evidence, finding, rank) };
                ranks.into_iter().flat_map(tracks).map(|(_, track)| track).collect()
            });
            let peers = || {
                let is_measured = |&track: &usize| self.by_bin[track][bin].is_finite();
                peers.iter().copied().filter(|&track| track != late).filter(is_measured)
            };
            let speed = self.by_bin[late][bin] / mean(peers().map(|peer| self.by_bin[peer][bin]));
            // To balance is to take the late thread down to the mean, of which it is a part.
            let count = peers().count() as f64;
            let part = if finding.fix == Some(Fix::Remove) { 1.0 } else { count / (count + 1.0) };
            if speed.is_finite() {
                sums.work += part * own;
                sums.excess += part * (own - mean(peers().map(work_of)));
                sums.explained += part * own * (1.0 - speed);
                running_excess += part * (running_of(late) - mean(peers().map(running_of)));
            }
        }
        Lateness {
            speed: 1.0 - sums.explained / sums.work,
            explained: sums.explained.min(running_excess),
            ..sums
        }
    }

    /// The time from the onset on is compared with the time before it.
    fn of_slowdown(&self, evidence: &Evidence, finding: &Finding) -> Lateness {
        let (workload, observed) = (&evidence.workload, finding.observation);
        let bins: Vec<usize> = workload.phases.iteration_bins().collect();
        let (before, after) = bins.split_at(finding.course.map_or(0, |own| own.first));
        let of_rank = |&rank: &RankId| {
            let track = workload.ranks[rank].tracks[0];
            if bins.is_empty() {
                // Totals have no iterations, and give the time of the onset.
                return self.during(track, f64::NEG_INFINITY..observed.count)
                    / self.during(track, observed.count..f64::INFINITY);
            }
            let pace = |bins: &[usize]| mean(bins.iter().map(|&bin| 1.0 / self.by_bin[track][bin]));
            pace(after) / pace(before)
        };
        let blamed = if finding.ranks.is_empty() { &evidence.working } else { &finding.ranks };
        let slowness = mean(blamed.iter().map(of_rank).filter(|own| own.is_finite()));
        let work = finding.saving / (1.0 - observed.usual / observed.value);
        let speed = 1.0 / slowness;
        Lateness { work, excess: finding.saving, explained: work * (1.0 - speed), speed }
    }
}

/// The ranks that run the same code and are not blamed. Those of the same host are preferred, since
/// the speeds of two kinds of processor say little of how they run a program.
pub fn peers(evidence: &Evidence, finding: &Finding, rank: RankId) -> Vec<RankId> {
    let role = evidence.roles.role(rank).ranks.iter().copied();
    let (near, far): (Vec<_>, Vec<_>) = role
        .filter(|&peer| peer != rank && !finding.ranks.contains(&peer))
        .partition(|&peer| evidence.host(peer) == evidence.host(rank));
    if near.is_empty() {
        far
    } else {
        near
    }
}

/// Turns the finding into one of the machine if that can explain it, and else notes the cores' part.
pub fn weigh(evidence: &Evidence, finding: Finding) -> Finding {
    use Rule::*;
    let lateness = evidence.speeds.as_ref().and_then(|speeds| match finding.rule {
        SlowRanks | MovingImbalance | BusiestRank | Delays | Waiting | UnevenThreads => {
            Some(speeds.of_imbalance(evidence, &finding))
        }
        Slowdown => Some(speeds.of_slowdown(evidence, &finding)),
        _ => None,
    });
    let Lateness { work, excess, explained, speed } = lateness.unwrap_or_default();
    let cost = match finding.rule {
        Waiting => finding.time / evidence.working_count(),
        _ => finding.saving,
    };
    let explains = |share: f64| explained > 0.0 && explained >= share * cost;
    let finding = Finding { core_speed: if explains(NOTABLE) { speed } else { NA }, ..finding };
    let is_rest_small =
        excess - explained < (GAIN * evidence.time).max((SLOWDOWN - 1.0) * (work - excess));
    let rule = if explains(0.5) && is_rest_small {
        SlowCores
    } else if disturbance::can_explain(evidence, &finding, cost - explained.max(0.0)) {
        Disturbance
    } else {
        return finding;
    };
    Finding { rule, fix: None, places: Vec::new(), ..finding }
}

/// Joins the findings of each of the machine's rules into the first of them.
pub fn join(findings: Vec<Finding>) -> Vec<Finding> {
    let mut joined: Vec<Finding> = Vec::new();
    for own in findings {
        let Some(first) =
            joined.iter_mut().find(|first| own.rule.is_of_machine() && first.rule == own.rule)
        else {
            joined.push(own);
            continue;
        };
        first.time += own.time;
        first.gain += own.gain;
        first.gain_range.0 += own.gain_range.0;
        first.gain_range.1 += own.gain_range.1;
        first.core_speed = first.core_speed.min(own.core_speed);
        first.course = None;
        if first.ranks != own.ranks {
            first.ranks.clear();
        }
    }
    joined
}
