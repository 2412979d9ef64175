//! How the time in one costly place is spread over the threads and the iterations.

use super::rounds::Spread;
use super::spots::{set_of, Spot};
use super::trend::Trend;
use super::Evidence;
use crate::analysis::index::places::PlaceId;
use crate::analysis::index::trace::ThreadId;
use crate::analysis::index::trace::ThreadRole;
use crate::analysis::iterations::time_within;
use crate::analysis::wait_states::delay_costs::DelayCost;
use crate::analysis::wait_states::replay::{Visit, Visits};
use crate::base::statistics::{median, position_of_most, Tally};
use crate::model::column::labelled;
use crate::model::WaitKind;
use rustc_hash::FxHashSet;

/// Differences between the threads that explain less of the waiting than this are not its cause.
const LEAST_EXPLAINED: f64 = 0.3;
/// An imbalance stays put if the totals show this much of it.
const STEADY_SHARE: f64 = 0.5;
/// Threads with less than this share of the slow ones' time hardly do the work at all.
const HARDLY: f64 = 0.1;
/// A thread that causes this share of a place's waiting is named, though another is slower.
const ALSO_GUILTY: f64 = 0.2;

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
struct Victims {
    /// The shape that the kinds of their waits settle, if they are a team's.
    among_threads: Option<Shape>,
    /// The main threads that never come to the place, if it is they who wait. They count as taking
    /// no time.
    absent: Vec<ThreadId>,
}

impl Victims {
    fn of(evidence: &Evidence, places: &FxHashSet<PlaceId>, visits: &Visits) -> Self {
        let trace = evidence.recording.trace;
        let absent = visits.absent(trace);
        if absent.is_empty() && trace.threads.len() == trace.mains.len() {
            return Self { among_threads: None, absent };
        }
        let (mut by_kind, mut by_presence) = ([0.0; 3], [0.0; 2]);
        let shares = evidence.causes.shares(evidence.waits, |place| places.contains(&place));
        // Only direct waits tell: workers also idle while their master waits for another rank.
        for (wait, share) in
            evidence.waits.list.iter().zip(shares).filter(|(_, share)| share.direct > 0.0)
        {
            let kind = [WaitKind::IdleThread, WaitKind::ThreadBarrier]
                .iter()
                .position(|&kind| kind == wait.kind);
            let time = f64::from(share.direct) * evidence.charge(wait);
            by_kind[kind.unwrap_or(2)] += time;
            if kind.is_none() {
                by_presence[usize::from(visits.has(trace.thread_of(wait.state)))] += time;
            }
        }
        let among_threads = [Some(Shape::Unthreaded), Some(Shape::Threads), None]
            [position_of_most(by_kind).unwrap_or(2)];
        Self {
            among_threads: among_threads.filter(|_| by_kind[0] + by_kind[1] > 0.0),
            absent: if by_presence[0] > by_presence[1] { absent } else { Vec::new() },
        }
    }
}

pub struct Suspect {
    pub spot: Spot,
    pub visits: Visits,
    pub shape: Shape,
    /// The threads that could share the work, but never do it.
    pub absent: Vec<ThreadId>,
    /// Positions among the trace's threads, ascending.
    pub slow_threads: Vec<ThreadId>,
    /// The mean seconds of a slow thread and of another.
    pub times: (f64, f64),
    pub trend: Option<Trend>,
    /// The slowest thread early and late in the run, if it stays the same for a while.
    pub timeline: Option<(ThreadId, ThreadId)>,
}

impl Suspect {
    pub fn of(evidence: &Evidence, spot: Spot, mut visits: Visits, costs: &[DelayCost]) -> Self {
        let (trace, places, cost) = (evidence.recording.trace, set_of([&spot]), spot.cost);
        visits.line_up(evidence.recording, evidence.iterations);
        let Victims { among_threads, absent } = Victims::of(evidence, &places, &visits);
        let mut by_thread = Tally::new(trace.threads.len());
        for cost in costs.iter().filter(|cost| places.contains(&cost.place)) {
            by_thread.add(cost.thread, cost.time());
        }
        let costs = || by_thread.iter();
        let mut totals: Vec<f64> =
            visits.stays.iter().map(|stay| stay.total).chain(vec![0.0; absent.len()]).collect();
        let (peers, sum) = (totals.len() as f64, totals.iter().sum::<f64>());
        let (mean, most) = (sum / peers, totals.iter().copied().fold(0.0, f64::max));
        let spread = Spread::of(evidence, &visits);
        let by_round = spread.longest - mean;

        let has_workers =
            visits.stays.iter().any(|stay| trace.threads[stay.thread].role == ThreadRole::Worker);
        let among_threads = match among_threads {
            Some(_) if spread.is_single => Some(Shape::Unthreaded),
            _ if has_workers => (spread.within_rank >= by_round / 2.0).then_some(Shape::Threads),
            shape => shape,
        };

        let usual = median(&mut totals);
        let limit = if usual > mean { mean } else { (mean + most) / 2.0 };
        let long: Vec<ThreadId> =
            visits.stays.iter().filter(|stay| stay.total > limit).map(|stay| stay.thread).collect();
        let cost_of_long: f64 =
            costs().filter(|own| long.binary_search(&own.0).is_ok()).map(|own| own.1).sum();
        let is_steady = most - mean >= STEADY_SHARE * by_round
            && cost_of_long >= cost / 2.0
            && among_threads != Some(Shape::Unthreaded);
        let mut slow_threads = if is_steady {
            let is_long = |thread: ThreadId| {
                visits.stays.iter().any(|stay| {
                    stay.thread == thread && stay.total - usual >= ALSO_GUILTY * (most - usual)
                })
            };
            let guilty = costs().filter(|own| own.1 >= ALSO_GUILTY * cost && is_long(own.0));
            guilty.map(|own| own.0).chain(long).collect::<Vec<_>>()
        } else {
            let costliest = costs().map(|own| own.1).fold(0.0, f64::max);
            costs().filter(|own| own.1 >= costliest / 10.0).map(|own| own.0).collect()
        };
        slow_threads.sort_unstable();
        slow_threads.dedup();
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
            () if !is_steady && spread.has_moved => Shape::Moving,
            () if !is_steady => Shape::Irregular,
            () if 2.0 * slow > peers => Shape::Uneven,
            () if times.1 < HARDLY * times.0 => Shape::Serial,
            () => Shape::Excess,
        });
        let mut suspect =
            Self { spot, visits, shape, absent, slow_threads, times, trend: None, timeline: None };
        suspect.follow(evidence);
        suspect
    }

    pub fn is_slow(&self, thread: ThreadId) -> bool {
        self.slow_threads.binary_search(&thread).is_ok()
    }

    fn follow(&mut self, evidence: &Evidence) {
        let (stays, count) = (&self.visits.stays, evidence.iterations.len());
        let times: Vec<Vec<f64>> = stays.iter().map(|stay| by_iteration(evidence, stay)).collect();
        let peers = (times.len() + self.absent.len()) as f64;
        let is_slow: Vec<bool> = stays.iter().map(|stay| self.is_slow(stay.thread)).collect();
        let excess = |k: usize| {
            let all = || times.iter().map(|own| own[k]);
            let most = all().fold(0.0, f64::max);
            match self.shape {
                Shape::Turns | Shape::Unthreaded => most,
                // The sentence is about the named ranks, and not about the others' jitter.
                Shape::Excess => {
                    let slow = all().zip(&is_slow).filter(|own| *own.1).map(|own| own.0);
                    let others = (all().sum::<f64>() - slow.clone().sum::<f64>())
                        / (peers - self.slow_threads.len() as f64);
                    slow.fold(0.0, f64::max) - others
                }
                _ => most - all().sum::<f64>() / peers,
            }
        };
        let signed: Vec<f64> = (0..count).map(excess).collect();
        let excess: Vec<f64> = signed.iter().map(|time| time.max(0.0)).collect();
        let bounds = evidence.iterations.bounds_of(evidence.recording.trace, stays[0].thread);
        let lengths: Vec<f64> = bounds.iter().map(|bound| bound.1 - bound.0).collect();
        self.trend = Trend::of(&excess)
            .map(|trend| trend.or_throughout(&excess, &lengths).qualified(&signed))
            .filter(|trend| evidence.shares_iterations() || trend.is_throughout(count));
        let slowest = |from: usize, to: usize| {
            Some(
                stays[position_of_most(times.iter().map(|own| own[from..=to].iter().sum()))?]
                    .thread,
            )
        };
        let dwells = |trend: &Trend| {
            let late: Vec<_> = (trend.first..=trend.last).map(|k| slowest(k, k)).collect();
            let excess = &excess[trend.first + 1..=trend.last];
            let kept = late.windows(2).zip(excess).filter(|(pair, _)| pair[0] == pair[1]);
            // Halfway between chance and always.
            kept.map(|own| own.1).sum::<f64>() >= (0.5 + 0.5 / peers) * excess.iter().sum::<f64>()
        };
        let moving = self.trend.filter(|trend| self.shape == Shape::Moving && dwells(trend));
        self.timeline = moving.and_then(|Trend { first, last, .. }| {
            let part = (last - first) / 16;
            slowest(first, first + part).zip(slowest(last - part, last))
        });
    }
}

pub fn by_iteration(evidence: &Evidence, stay: &Visit) -> Vec<f64> {
    let (recording, segments) =
        (evidence.recording, stay.segments.iter().map(|segment| segment.0 as usize));
    let mut times = time_within(
        &recording.segments.timelines[stay.thread],
        segments,
        evidence.iterations.bounds_of(recording.trace, stay.thread),
    );
    times.resize(evidence.iterations.len(), 0.0);
    times
}
