//! A finding: a hypothesis that has passed, with all that it names.
//!
//! The functions, ranks and iterations are read off the change that was tried, and the cost off its
//! trial. So whatever a finding names carries the cost that it states.

use super::course::{Course, Pattern};
use super::evidence::{is_mpi_wait, Evidence};
use super::experiment::{removed_by_track, Experiment, Trial};
use super::hypothesis::{Fix, Hypothesis, Observation, Rule};
use super::naming::{named, notable, Named};
use super::thresholds::{FEWEST_ITERATIONS, MOST, NOTABLE};
use crate::analysis::breakdown::Entry;
use crate::analysis::index::places::PlaceId;
use crate::analysis::wait_states::graph::Dependency;
use crate::analysis::wait_states::replay::{Change, Edit};
use crate::analysis::workload::phases::Phase;
use crate::analysis::workload::roles::Duty;
use crate::analysis::workload::RankId;
use crate::base::statistics::position_of_most;
use crate::base::table::NA;
use crate::model::{Category, Id, StateId, WaitKind};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The seconds that one rank loses in one MPI routine.
#[derive(Debug, Clone, Copy)]
pub struct Symptom {
    pub kind: Option<WaitKind>,
    /// The call path of the MPI call.
    pub place: Option<PlaceId>,
    pub rank: i32,
    pub time: f64,
}

/// A stretch of a trace that shows a finding, and the call that comes late in it.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub start: f64,
    pub end: f64,
    pub state: Option<StateId>,
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: Rule,
    pub fix: Option<Fix>,
    /// The seconds that are lost, summed over the threads.
    pub time: f64,
    /// The parts of `time` that the blamed ranks spend themselves, and that ranks are absent for.
    pub own_time: f64,
    pub absence: f64,
    /// The wall-clock seconds that the fix saves, whether predicted or only bounded.
    pub saving: f64,
    /// The predicted gain and its range, and the gain of spreading what the fix removes.
    pub gain: f64,
    pub gain_range: (f64, f64),
    pub spread_gain: f64,
    /// Whether the gain comes only once the earlier findings are fixed.
    pub is_hidden: bool,
    pub observation: Observation,
    /// The speed of the late cores over the usual one, if that explains a notable part.
    pub core_speed: f64,
    pub places: Vec<Named>,
    pub ranks: Vec<RankId>,
    /// The threads to blame, if they are few and the same on each rank.
    pub threads: Vec<i32>,
    pub hosts: Vec<String>,
    pub phase: Option<Phase>,
    pub course: Option<Course>,
    /// The late rank at the start and at the end, if it moves steadily.
    pub drift: Option<(RankId, RankId)>,
    pub symptoms: Vec<Symptom>,
    pub moment: Option<Moment>,
}

impl Finding {
    pub fn plain(rule: Rule, time: f64) -> Self {
        Self {
            rule,
            fix: None,
            time,
            own_time: 0.0,
            absence: 0.0,
            saving: 0.0,
            gain: NA,
            gain_range: (NA, NA),
            spread_gain: NA,
            is_hidden: false,
            observation: Observation::NONE,
            core_speed: NA,
            places: Vec::new(),
            ranks: Vec::new(),
            threads: Vec::new(),
            hosts: Vec::new(),
            phase: None,
            course: None,
            drift: None,
            symptoms: Vec::new(),
            moment: None,
        }
    }

    pub fn of(
        evidence: &Evidence,
        experiment: &Experiment,
        (hypothesis, trial): (&Hypothesis, &Trial),
        spread_gain: f64,
    ) -> Self {
        let (rule, removal) = (hypothesis.rule, Removal::of(evidence, &hypothesis.change));
        let ranks = hypothesis.ranks.clone().unwrap_or_else(|| removal.ranks(evidence));
        let mut stated = BTreeMap::new();
        hypothesis
            .places
            .iter()
            .for_each(|&(place, time)| *stated.entry((place, None)).or_default() += time);
        let by_place = if stated.is_empty() { &removal.by_place } else { &stated };
        let mut finding = Self {
            fix: hypothesis.fix,
            saving: trial.gain,
            gain: if trial.is_prediction { trial.gain } else { NA },
            spread_gain,
            is_hidden: experiment.is_hidden(evidence, hypothesis, trial),
            observation: hypothesis.observation,
            places: named(evidence, by_place),
            threads: if rule == Rule::UnevenThreads {
                removal.threads(evidence)
            } else {
                Vec::new()
            },
            hosts: if rule == Rule::SlowHost { hosts_of(evidence, &ranks) } else { Vec::new() },
            phase: removal.phase(evidence),
            ranks,
            ..Self::plain(rule, 0.0)
        };
        // A worker's samples do not show where an iteration ends.
        if !rule.is_of_threads() || evidence.sample_seconds().is_none() {
            finding.add_course(evidence, hypothesis, &removal);
        }
        finding.add_cost(evidence, experiment, (hypothesis, trial));
        finding.add_symptoms(evidence, experiment, trial);
        if rule.is_of_imbalance() && trial.outcome.is_some() {
            let waited: f64 = finding.symptoms.iter().map(|symptom| symptom.time).sum();
            finding.time = finding.time.max(waited.min(evidence.losses.waiting));
        }
        finding.widen_gain(evidence, hypothesis.bound());
        if finding.moment.is_none() || rule == Rule::Slowdown {
            finding.moment =
                removal.moment(evidence, finding.course.filter(|_| rule == Rule::Slowdown));
        }
        finding
    }

    fn add_course(&mut self, evidence: &Evidence, hypothesis: &Hypothesis, removal: &Removal) {
        let phases = &evidence.workload.phases;
        let bins: Vec<usize> = phases.iteration_bins().collect();
        let mut excess = match self.rule {
            Rule::Delays | Rule::Serialisation => evidence.waiting_by_bin(),
            _ => removal.by_bin.clone(),
        };
        let in_loops: f64 = bins.iter().map(|&bin| excess[bin]).sum();
        let is_in_loops =
            bins.len() as f64 >= FEWEST_ITERATIONS && in_loops >= excess.iter().sum::<f64>() / 2.0;
        if hypothesis.course.is_some() || !is_in_loops {
            let moving = (self.rule == Rule::MovingImbalance)
                .then(|| Course::throughout(Pattern::Moving, 0));
            self.course = hypothesis.course.or(moving);
            return;
        }
        // In a farm a slow worker is busy for no longer than the rest, so its pace has to tell.
        let farm = self
            .ranks
            .first()
            .map(|&rank| evidence.roles.role(rank))
            .filter(|own| own.duty == Duty::TakesTasks);
        if let Some(farm) = farm {
            let (own, levels) = (
                evidence.sheet.total.row(self.ranks[0]),
                evidence.sheet.total.lower_medians(&farm.ranks),
            );
            excess = own.iter().zip(levels).map(|(own, level)| (own - level).max(0.0)).collect();
        }
        self.phase = self.phase.take().or(phases
            .loops()
            .next()
            .filter(|own| own.iterations.len() == bins.len())
            .cloned());
        // A function of one loop is not absent from another, but simply not part of it.
        let own = self.phase.as_ref().map(|phase| phase.iterations.clone());
        let own = own.filter(|own| !own.is_empty()).unwrap_or(0..bins.len());
        let work = evidence.sheet.total.lower_medians(&evidence.working);
        let series =
            |values: &[f64]| bins[own.clone()].iter().map(|&bin| values[bin]).collect::<Vec<_>>();
        // The last iteration's work may go on after the last call of its loop.
        let (mut in_loop, after) = (series(&excess), excess.get(bins[own.end - 1] + 1).copied());
        let spills = after.filter(|&seconds| seconds > 0.0);
        let periodic =
            spills.and_then(|after| Course::if_periodic(&[&in_loop[..], &[after]].concat()));
        in_loop[own.len() - 1] += after.unwrap_or(0.0);
        let course = periodic.or_else(|| Course::of(&in_loop, &series(&work)));
        self.course = course.map(|course| Course {
            first: course.first + own.start,
            last: (course.last + own.start).min(own.end - 1),
            ..course
        });
        if self.rule == Rule::MovingImbalance {
            let whole = Course::throughout(Pattern::Moving, bins.len());
            let from_onset = self.course.filter(|own| own.pattern == Some(Pattern::Onset));
            self.course =
                Some(Course { pattern: Some(Pattern::Moving), ..from_onset.unwrap_or(whole) });
            self.drift =
                drift(&bins.iter().filter_map(|&bin| removal.latest[bin]).collect::<Vec<_>>());
        }
    }

    /// A thread that is not sped up itself loses as much as the run would gain.
    fn add_cost(
        &mut self,
        evidence: &Evidence,
        experiment: &Experiment,
        tried: (&Hypothesis, &Trial),
    ) {
        let (workload, (hypothesis, trial)) = (&evidence.workload, tried);
        let removed = removed_by_track(&hypothesis.change);
        let is_work = |(track, edit): (usize, Edit)| {
            workload.tracks[track].categories[edit.segment as usize] == Category::Computing
        };
        let of_work = hypothesis.change.each_edit().next().is_some_and(is_work);
        let tracks = || evidence.working.iter().flat_map(|&rank| &workload.ranks[rank].tracks);
        let removed_on = |&track: &usize| removed.get(track).copied().unwrap_or(0.0);
        let (gain, copies) = (trial.gain, evidence.ranks_per_track());
        let threads_per_rank = evidence.efficiency.cores / evidence.efficiency.ranks;
        self.time = match self.rule {
            Rule::Slowdown if of_work => tracks().map(removed_on).sum::<f64>().max(gain),
            Rule::SerialRegion => tracks().map(removed_on).sum::<f64>() * threads_per_rank,
            Rule::SlowInit | Rule::Device => gain * evidence.working_count(),
            _ if of_work => {
                tracks().map(|track| (gain - removed_on(track)).max(0.0)).sum::<f64>().max(gain)
            }
            _ => gain * tracks().count() as f64 * copies,
        };
        if self.rule.is_of_imbalance() || self.rule == Rule::Serialisation {
            self.time = self.time.min(evidence.losses.idle() * threads_per_rank);
        } else if !of_work && !removed.is_empty() {
            self.own_time = tracks().map(removed_on).sum::<f64>().min(self.time);
            self.time = self.time.min(self.own_time + evidence.losses.idle() * threads_per_rank);
        } else if !self.rule.is_of_threads() {
            self.own_time = self.time;
        }
        let others = (self.time - self.own_time) / threads_per_rank;
        let by_totals =
            others * evidence.losses.absence / evidence.losses.idle().max(f64::MIN_POSITIVE);
        self.absence = experiment.absence_removed(evidence, trial).unwrap_or(by_totals).min(others);
    }

    /// A replay shows which waits go away. Without one, the others' MPI time has to stand for them.
    fn add_symptoms(&mut self, evidence: &Evidence, experiment: &Experiment, trial: &Trial) {
        let (trace, tree) = (evidence.trace, evidence.workload.places.tree);
        if trial.outcome.is_none() {
            let is_blamed =
                |rank| evidence.workload.rank_id(rank).is_some_and(|own| self.ranks.contains(&own));
            let is_idle = |entry: &Entry| {
                is_mpi_wait(entry)
                    || (entry.is_mpi(evidence.workload.places)
                        && entry.category != Category::Transfer)
            };
            if self.rule.is_of_imbalance() || self.rule == Rule::Serialisation {
                self.symptoms =
                    symptoms_in_account(evidence, |entry| is_idle(entry) && !is_blamed(entry.rank));
            }
            return;
        }
        let mut sums: FxHashMap<(WaitKind, PlaceId, i32), f64> = FxHashMap::default();
        let (mut longest, mut shortened) =
            (None::<(&Dependency, f64)>, vec![0.0; trace.threads.len()]);
        experiment.compare(trial, |thread, dependency, seconds| {
            let rank = trace.threads[thread].rank;
            if evidence.is_helper(rank)
                || dependency.kind.is_of_threads() != self.rule.is_of_threads()
            {
                return;
            }
            *sums
                .entry((dependency.kind, tree.of_state[dependency.waiting].into(), rank))
                .or_default() += seconds;
            shortened[thread] += f64::from(seconds > 0.0);
            let is_direct = evidence
                .workload
                .rank_id(dependency.source_rank)
                .is_some_and(|late| self.ranks.contains(&late));
            let weight =
                if is_direct || self.ranks.is_empty() { seconds } else { seconds * NOTABLE };
            longest = longest.filter(|&(_, most)| most >= weight).or(Some((dependency, weight)));
        });
        let symptom = |((kind, place, rank), time)| Symptom {
            kind: Some(kind),
            place: Some(place),
            rank,
            time,
        };
        self.symptoms = sums.into_iter().filter(|&(_, time)| time > 0.0).map(symptom).collect();
        self.symptoms.sort_by_key(|own| (own.rank, own.place, own.kind));
        self.moment = longest.filter(|&(_, seconds)| seconds > 0.0).map(|(wait, _)| {
            let length = wait.until - wait.since;
            Moment {
                start: wait.since - length,
                end: trace.exit(wait.waiting) + length / 2.0,
                state: wait.source,
            }
        });
        // Each wait that a rank is spared may be off by as much as the clocks are.
        let error = evidence.clock_uncertainty * shortened.into_iter().fold(0.0, f64::max);
        self.gain_range = (self.gain - error, self.gain + error);
    }

    /// Samples tell a function's time only to about twice the root of their number.
    fn widen_gain(&mut self, evidence: &Evidence, removed: f64) {
        let is_of_work = self.rule.is_of_imbalance() || self.rule == Rule::Slowdown;
        let samples = evidence
            .sample_seconds()
            .filter(|_| is_of_work)
            .map_or(f64::INFINITY, |seconds| removed / seconds);
        let (error, (low, high)) = (self.gain * 2.0 / samples.sqrt(), self.gain_range);
        if !self.gain.is_nan() {
            self.gain_range = ((low - error).max(0.0), (high + error).min(evidence.time));
        }
    }
}

/// The main threads' time that `is_chosen` picks, by kind of wait, call path and rank.
pub fn symptoms_in_account(
    evidence: &Evidence,
    is_chosen: impl Fn(&Entry) -> bool,
) -> Vec<Symptom> {
    let chosen = evidence.main_entries().filter(|entry| entry.time > 0.0 && is_chosen(entry));
    chosen
        .map(|&Entry { kind, place, rank, time, .. }| Symptom { kind, place, rank, time })
        .collect()
}

/// What a change takes away.
struct Removal {
    by_place: BTreeMap<(PlaceId, Option<RankId>), f64>,
    /// This is net of what the change adds.
    by_track: Vec<f64>,
    by_bin: Vec<f64>,
    /// The rank that most is taken off in each bin.
    latest: Vec<Option<RankId>>,
    /// The track and segment of the largest edit.
    largest: Option<(usize, usize)>,
}

impl Removal {
    fn of(evidence: &Evidence, change: &Change) -> Self {
        let (workload, bins) = (&evidence.workload, evidence.workload.phases.bins());
        let (mut by_place, mut by_bin) = (BTreeMap::new(), vec![0.0; bins]);
        let (mut latest, mut most, mut largest) = (vec![None; bins], vec![0.0; bins], (0.0, None));
        for (position, (track, edits)) in workload.tracks.iter().zip(&change.edits).enumerate() {
            let (mut own, mut bin, mut in_bin) = (FxHashMap::<PlaceId, f64>::default(), 0, 0.0);
            for edit in edits.iter().filter(|edit| edit.seconds < 0.0) {
                let segment = edit.segment as usize;
                while track.segments_in(bin..bin + 1).end <= segment {
                    (bin, in_bin) = (bin + 1, 0.0);
                }
                *own.entry(track.places[segment]).or_default() -= edit.seconds;
                by_bin[bin] -= edit.seconds;
                in_bin -= edit.seconds;
                if in_bin > most[bin] {
                    (most[bin], latest[bin]) = (in_bin, track.rank);
                }
                if -edit.seconds > largest.0 {
                    largest = (-edit.seconds, Some((position, segment)));
                }
            }
            for (place, seconds) in own {
                *by_place.entry((place, track.rank)).or_default() += seconds;
            }
        }
        Self { by_place, by_track: removed_by_track(change), by_bin, latest, largest: largest.1 }
    }

    fn ranks(&self, evidence: &Evidence) -> Vec<RankId> {
        let of_rank = |rank: RankId| {
            let tracks = evidence.workload.ranks[rank].tracks.iter();
            (
                rank,
                tracks.filter_map(|&track| self.by_track.get(track)).copied().fold(0.0, f64::max),
            )
        };
        notable(evidence.workload.rank_ids().map(of_rank))
    }

    fn threads(&self, evidence: &Evidence) -> Vec<i32> {
        let mut sums: BTreeMap<i32, f64> = BTreeMap::new();
        for (track, &seconds) in evidence.workload.tracks.iter().zip(&self.by_track) {
            *sums.entry(track.thread).or_default() += seconds.max(0.0);
        }
        let threads = notable(sums.iter().map(|(&thread, &seconds)| (thread, seconds)));
        let held: f64 = threads.iter().map(|thread| sums[thread]).sum();
        let are_few = 2 * threads.len() <= sums.len() && held >= MOST * sums.values().sum::<f64>();
        if are_few {
            threads
        } else {
            Vec::new()
        }
    }

    fn phase(&self, evidence: &Evidence) -> Option<Phase> {
        let least = MOST * self.by_bin.iter().sum::<f64>();
        let holds_most =
            |phase: &&Phase| self.by_bin[phase.bins.clone()].iter().sum::<f64>() > least;
        evidence.workload.phases.0.iter().find(holds_most).cloned()
    }

    /// The iterations around an onset, or else the largest segment that is changed.
    fn moment(&self, evidence: &Evidence, onset: Option<Course>) -> Option<Moment> {
        let (track, segment) = self.largest?;
        let (track, bins) = (&evidence.workload.tracks[track], evidence.workload.phases.bins());
        let onset =
            onset.and_then(|course| evidence.workload.phases.iteration_bins().nth(course.first));
        let around = onset.map(|bin| track.segments_in(bin.saturating_sub(2)..bins.min(bin + 2)));
        let (segments, timeline) =
            (around.clone().unwrap_or(segment..segment + 1), track.timeline?);
        let (start, end) = (timeline.edges[segments.start], timeline.edges[segments.end]);
        let (margin, state) =
            ((end - start) * f64::from(around.is_none()) / 2.0, timeline.states[segment]);
        Some(Moment {
            start: start - margin,
            end: end + margin,
            state: state.filter(|_| around.is_none()),
        })
    }
}

fn hosts_of(evidence: &Evidence, ranks: &[RankId]) -> Vec<String> {
    let mut hosts: Vec<&str> = ranks.iter().filter_map(|&rank| evidence.host(rank)).collect();
    hosts.sort_unstable();
    hosts.dedup();
    hosts.into_iter().map(str::to_owned).collect()
}

/// The ranks that are late at the start and at the end, if each is so for a while.
fn drift(latest: &[RankId]) -> Option<(RankId, RankId)> {
    let length = latest.len() / 8;
    let usual = |ranks: &[RankId]| {
        let mut counts = vec![0.0; ranks.iter().max()?.index() + 1];
        ranks.iter().for_each(|&rank| counts[rank] += 1.0);
        let rank = RankId::new(position_of_most(counts.iter().copied())?);
        (ranks.len() > 2 && counts[rank] >= MOST * ranks.len() as f64).then_some(rank)
    };
    usual(&latest[..length])
        .zip(usual(&latest[latest.len() - length..]))
        .filter(|(first, last)| first != last)
}
