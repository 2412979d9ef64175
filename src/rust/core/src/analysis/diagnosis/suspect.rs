//! How the time in one costly place is spread over the threads and the iterations.

use super::super::causes::DelayCost;
use super::super::iterations::time_within;
use super::super::replay::{Stay, Visits};
use super::super::sums::{median, position_of_most};
use super::super::trace::Duty;
use super::trend::Trend;
use super::Evidence;
use crate::model::column::labelled;
use crate::model::WaitKind;

/// Differences between the threads that explain less of the waiting than this are not its cause.
const LEAST_EXPLAINED: f64 = 0.3;
/// An imbalance stays put if the totals show this much of it.
const STEADY_SHARE: f64 = 0.5;
/// Threads with less than this share of the slow ones' time hardly do the work at all.
const HARDLY: f64 = 0.1;

labelled! {
    pub enum Shape {
        /// Some threads always take longer than the rest.
        Excess = "excess",
        /// Most threads take longer than a few.
        Uneven = "uneven",
        /// A few threads do it, and the rest do not.
        Serial = "serial",
        /// The slowest thread changes.
        Moving = "moving",
        /// None of these fits.
        Irregular = "irregular",
        /// All take as long, but one after another.
        Turns = "turns",
        /// Each rank's threads differ.
        Threads = "threads",
        /// The master does it alone, while its workers idle.
        Unthreaded = "unthreaded",
        /// All take longer than they did at first.
        Slowdown = "slowdown",
    }
}

/// What those who wait for a place say about it.
pub struct Victims {
    /// The shape that the kinds of their waits settle, if they are a team's.
    among_threads: Option<Shape>,
    /// The ranks that never come to the place, if it is they who wait. They count as taking no time.
    absent: usize,
}

impl Victims {
    pub fn of(evidence: &Evidence, visits: &Visits) -> Self {
        let (trace, stays) = (evidence.recording.trace, &visits.stays);
        let absent = trace.mains.len()
            - stays.iter().filter(|stay| trace.threads[stay.thread].duty == Duty::Main).count();
        if absent == 0 && trace.threads.len() == trace.mains.len() {
            return Self { among_threads: None, absent };
        }
        let (mut by_kind, mut by_presence) = ([0.0; 3], [0.0; 2]);
        let shares = evidence.causes.shares(evidence.waits, |place| place == visits.place);
        for (wait, (direct, share)) in
            evidence.waits.list.iter().zip(shares).filter(|(_, share)| share.1 > 0.0)
        {
            let kind = [WaitKind::IdleThread, WaitKind::ThreadBarrier]
                .iter()
                .position(|&kind| kind == wait.kind);
            by_kind[kind.unwrap_or(2)] += f64::from(share) * evidence.charge(wait);
            if kind.is_none() {
                let is_present = stays
                    .binary_search_by_key(&trace.thread_of(wait.state), |stay| stay.thread)
                    .is_ok();
                by_presence[usize::from(is_present)] += f64::from(direct) * evidence.charge(wait);
            }
        }
        let among_threads = [Some(Shape::Unthreaded), Some(Shape::Threads), None]
            [position_of_most(by_kind).unwrap_or(2)];
        Self {
            among_threads: among_threads.filter(|_| by_kind[0] + by_kind[1] > 0.0),
            absent: if by_presence[0] > by_presence[1] { absent } else { 0 },
        }
    }
}

pub struct Suspect {
    pub visits: Visits,
    pub cost: f64,
    pub shape: Shape,
    /// How many threads it is compared among.
    pub peers: usize,
    /// Positions among the trace's threads, ascending.
    pub slow_threads: Vec<usize>,
    /// The mean seconds of a slow thread and of another.
    pub times: (f64, f64),
    pub trend: Option<Trend>,
    /// The slowest thread early and late in the run.
    pub course: Option<(usize, usize)>,
}

impl Suspect {
    pub fn of(
        evidence: &Evidence,
        visits: Visits,
        costs: &[DelayCost],
        Victims { among_threads, absent }: Victims,
    ) -> Self {
        let trace = evidence.recording.trace;
        let costs: Vec<&DelayCost> =
            costs.iter().filter(|cost| cost.place == visits.place).collect();
        let cost: f64 = costs.iter().map(|cost| cost.time()).sum();
        let mut totals: Vec<f64> =
            visits.stays.iter().map(|stay| stay.total).chain(vec![0.0; absent]).collect();
        let (peers, sum) = (totals.len() as f64, totals.iter().sum::<f64>());
        let (mean, most) = (sum / peers, totals.iter().copied().fold(0.0, f64::max));
        let times = visits.times();
        let by_round = (0..visits.rounds())
            .map(|round| times.iter().map(|own| own[round]).fold(0.0, f64::max))
            .sum::<f64>()
            - mean;

        let slowest: Vec<_> = (0..visits.rounds())
            .map(|round| position_of_most(times.iter().map(|own| own[round])))
            .collect();
        let has_moved = slowest.windows(2).any(|pair| pair[0] != pair[1]);
        let has_workers =
            visits.stays.iter().any(|stay| trace.threads[stay.thread].duty == Duty::Worker);
        // A worker that is done early idles too, while its master is still in the parallel region.
        let among_threads =
            among_threads.map(|shape| if has_workers { Shape::Threads } else { shape });

        let limit = if median(&mut totals) > mean { mean } else { (mean + most) / 2.0 };
        let long: Vec<usize> =
            visits.stays.iter().filter(|stay| stay.total > limit).map(|stay| stay.thread).collect();
        let cost_of_long: f64 = costs
            .iter()
            .filter(|cost| long.binary_search(&cost.thread).is_ok())
            .map(|cost| cost.time())
            .sum();
        let is_steady = most - mean >= STEADY_SHARE * by_round
            && cost_of_long >= cost / 2.0
            && among_threads != Some(Shape::Unthreaded);
        let mut slow_threads = if is_steady {
            long
        } else {
            costs
                .iter()
                .filter(|own| own.time() >= costs[0].time() / 10.0)
                .map(|cost| cost.thread)
                .collect()
        };
        slow_threads.sort_unstable();
        let slow_time: f64 = visits
            .stays
            .iter()
            .filter(|stay| slow_threads.binary_search(&stay.thread).is_ok())
            .map(|stay| stay.total)
            .sum();
        let slow = slow_threads.len() as f64;
        let times = (slow_time / slow, (sum - slow_time) / (peers - slow));
        let shape = among_threads.unwrap_or(match () {
            () if peers * by_round < LEAST_EXPLAINED * cost => Shape::Turns,
            () if !is_steady && has_moved => Shape::Moving,
            () if !is_steady => Shape::Irregular,
            () if 2.0 * slow > peers => Shape::Uneven,
            () if times.1 < HARDLY * times.0 => Shape::Serial,
            () => Shape::Excess,
        });
        let mut suspect = Self {
            peers: totals.len(),
            visits,
            cost,
            shape,
            slow_threads,
            times,
            trend: None,
            course: None,
        };
        suspect.follow(evidence, absent);
        suspect
    }

    pub fn is_slow(&self, thread: usize) -> bool {
        self.slow_threads.binary_search(&thread).is_ok()
    }

    fn follow(&mut self, evidence: &Evidence, absent: usize) {
        let (stays, count) = (&self.visits.stays, evidence.iterations.len());
        let times: Vec<Vec<f64>> = stays.iter().map(|stay| by_iteration(evidence, stay)).collect();
        let excess = |k: usize| {
            let (most, sum) =
                times.iter().fold((0.0, 0.0), |(most, sum), own| (own[k].max(most), sum + own[k]));
            match self.shape {
                Shape::Turns | Shape::Unthreaded => most,
                _ => most - sum / (times.len() + absent) as f64,
            }
        };
        self.trend = Trend::of(&(0..count).map(excess).collect::<Vec<_>>());
        let slowest = |from: usize, to: usize| {
            Some(
                stays[position_of_most(times.iter().map(|own| own[from..=to].iter().sum()))?]
                    .thread,
            )
        };
        self.course = self.trend.and_then(|Trend { first, last, .. }| {
            let part = (last - first) / 16;
            slowest(first, first + part).zip(slowest(last - part, last))
        });
    }
}

pub fn by_iteration(evidence: &Evidence, stay: &Stay) -> Vec<f64> {
    let (recording, stretches) =
        (evidence.recording, stay.stretches.iter().map(|stretch| stretch.0 as usize));
    let mut times = time_within(
        &recording.stretches.courses[stay.thread],
        stretches,
        evidence.iterations.bounds_of(recording.trace, stay.thread),
    );
    times.resize(evidence.iterations.len(), 0.0);
    times
}
