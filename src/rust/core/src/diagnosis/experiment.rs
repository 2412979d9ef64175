//! Tries hypotheses.
//!
//! A trace is replayed. For a profile, for totals, and where too many dependencies are unknown, a
//! `bound` decides in its place. Its gain ranks the findings, but is not reported.

use super::bound::bound;
use super::evidence::Evidence;
use super::hypothesis::{Fix, Hypothesis, Rule};
use super::thresholds::{GAIN, MOST};
use crate::analysis::index::trace::ThreadId;
use crate::analysis::wait_states::graph::Dependency;
use crate::analysis::wait_states::replay::{Change, Outcome, Recording, Replay};
use crate::analysis::workload::roles::Duty;
use crate::analysis::workload::{FunctionId, RankId};
use crate::analysis::Study;
use crate::base::table::NA;
use crate::base::Result;
use rustc_hash::FxHashSet;

pub struct Trial {
    /// The wall-clock seconds that the run would be shorter.
    pub gain: f64,
    /// Whether the gain is a prediction, and not only a bound or an estimate.
    pub is_prediction: bool,
    pub outcome: Option<Outcome>,
}

struct Replayer<'a> {
    replay: &'a Replay,
    recording: Recording<'a>,
    ideal: &'a Outcome,
    applied: Vec<Change>,
    /// So many of the first applied changes are no fixes, but correct the recording.
    corrections: usize,
    /// How the run goes with the applied changes.
    current: Outcome,
}

pub struct Experiment<'a> {
    replayer: Option<Replayer<'a>>,
    /// Without a replay, the bound on the run with the accepted changes.
    bound: f64,
}

impl<'a> Experiment<'a> {
    pub fn of(study: &'a Study, evidence: &Evidence) -> Result<Self> {
        if !evidence.can_replay {
            let bound = bound(evidence, &Change::default());
            return Ok(Self { replayer: None, bound });
        }
        let (replay, recording) = (study.replay()?, study.recording()?);
        let (current, ideal) = (replay.as_recorded(recording), study.ideal()?);
        let replayer = Some(Replayer {
            replay,
            recording,
            ideal,
            applied: Vec::new(),
            corrections: 0,
            current,
        });
        Ok(Self { replayer, bound: NA })
    }

    pub fn try_out(&self, evidence: &Evidence, hypothesis: &Hypothesis) -> Trial {
        let guess = |gain| Trial { gain, is_prediction: false, outcome: None };
        if let Some(gain) = hypothesis.estimate {
            return guess(gain);
        }
        let trial = match &self.replayer {
            // Samples do not show which barriers belong together, so a replay cannot move them.
            Some(replayer)
                if hypothesis.rule.is_of_threads() && evidence.sample_seconds().is_some() =>
            {
                let gain =
                    bound(evidence, &Change::default()) - bound(evidence, &hypothesis.change);
                Trial { outcome: replayer.try_out(&hypothesis.change).outcome, ..guess(gain) }
            }
            Some(replayer) => replayer.try_out(&hypothesis.change),
            None => guess(self.bounded_gain(evidence, hypothesis)),
        };
        match gain_in_farm(evidence, hypothesis) {
            Some(gain) => Trial { gain: gain.max(trial.gain), is_prediction: false, ..trial },
            None => trial,
        }
    }

    /// The seconds that these changes together take off the run. It is missing without a replay.
    pub fn gain_of(&self, changes: &[Change]) -> f64 {
        self.replayer.as_ref().map_or(NA, |own| {
            let all = Vec::from_iter(own.applied.iter().chain(changes));
            own.current.time() - own.replay.run(own.recording, &all).time()
        })
    }

    fn bounded_gain(&self, evidence: &Evidence, hypothesis: &Hypothesis) -> f64 {
        let gain = self.bound - bound(evidence, &hypothesis.change);
        if !hypothesis.rule.is_of_imbalance() {
            return gain;
        }
        // The others can gain only the time in which they may have been idle.
        let others = (evidence.working_count() - 1.0).max(1.0);
        let idle = evidence.losses.idle();
        let (Some(delays), Some(_)) = (&evidence.delays, evidence.profile) else {
            return gain.min(idle / (others / 2.0).max(1.0));
        };
        // Delay costs know whom the others waited for, which totals do not show.
        let workload = &evidence.workload;
        let shortened = hypothesis.change.each_edit().filter(|(_, edit)| edit.seconds < 0.0);
        let shortened: FxHashSet<(FunctionId, Option<RankId>)> = shortened
            .map(|(track, edit)| (&workload.tracks[track], edit.segment as usize))
            .map(|(track, segment)| (workload.function(track, segment), track.rank))
            .collect();
        let is_shortened = |place, rank| {
            shortened.contains(&(workload.function_of[place], workload.rank_id(rank)))
        };
        let caused = delays.iter().filter(|delay| is_shortened(delay.place, delay.rank));
        let caused: f64 = caused.map(|delay| delay.time()).sum();
        let most = removed_by_track(&hypothesis.change).into_iter().fold(0.0, f64::max);
        let unseen = idle - evidence.losses.waiting;
        most.min(caused.min(evidence.losses.waiting) / others + gain.clamp(0.0, unseen / others))
    }

    /// An excess can be removed or spread. Work that only a few ranks do is needed, so it is spread
    /// if that gains enough. This gives the chosen fix, and what spreading gains if it is not that.
    pub fn settle_fix(
        &self,
        evidence: &Evidence,
        hypothesis: Hypothesis,
        trial: Trial,
    ) -> (Hypothesis, Trial, f64) {
        let can_spread = matches!(hypothesis.rule, Rule::SlowRanks | Rule::SerialWork);
        if !can_spread || hypothesis.fix != Some(Fix::Remove) || !trial.is_prediction {
            return (hypothesis, trial, NA);
        }
        let workload = &evidence.workload;
        let edits = hypothesis.change.each_edit();
        let functions = edits
            .map(|(track, edit)| workload.function(&workload.tracks[track], edit.segment as usize));
        let functions: Vec<FunctionId> = functions.collect::<FxHashSet<_>>().into_iter().collect();
        let [function] = functions[..] else { return (hypothesis, trial, NA) };
        let change = workload.balanced(evidence.roles, &workload.places_of(function));
        let spread = Hypothesis { fix: Some(Fix::Balance), change, ..hypothesis.clone() };
        let spread_trial = self.try_out(evidence, &spread);
        if hypothesis.rule == Rule::SerialWork && spread_trial.gain >= GAIN * evidence.time {
            return (spread, spread_trial, NA);
        }
        (hypothesis, trial, spread_trial.gain)
    }

    /// Whether the change gains much less in the recorded run than in the one with the earlier
    /// fixes.
    pub fn is_hidden(&self, evidence: &Evidence, hypothesis: &Hypothesis, trial: &Trial) -> bool {
        let later = self
            .replayer
            .as_ref()
            .filter(|own| trial.is_prediction && own.applied.len() > own.corrections);
        later.is_some_and(|own| {
            let alone = match hypothesis.change.has_ideal_network {
                true => own.ideal.time(),
                false => {
                    let changes = own.applied[..own.corrections].iter().chain([&hypothesis.change]);
                    own.replay.run(own.recording, &Vec::from_iter(changes)).time()
                }
            };
            evidence.time - alone < MOST * trial.gain
        })
    }

    /// Visits each call that waits less in the trial, with the seconds by which it does.
    pub fn compare(&self, trial: &Trial, visit: impl FnMut(ThreadId, &'a Dependency, f64)) {
        if let Some((replayer, outcome)) = self.replayer.as_ref().zip(trial.outcome.as_ref()) {
            replayer.replay.compare(replayer.recording.graph, (&replayer.current, outcome), visit);
        }
    }

    /// The seconds by which the working ranks are absent for less time in the trial.
    pub fn absence_removed(&self, evidence: &Evidence, trial: &Trial) -> Option<f64> {
        let absence = |outcome: &Outcome| -> f64 {
            let longest = outcome.time();
            evidence.working.iter().map(|&rank| longest - outcome.rank_times[rank]).sum()
        };
        Some(
            (absence(&self.replayer.as_ref()?.current) - absence(trial.outcome.as_ref()?)).max(0.0),
        )
    }

    /// Accepts a change that is no fix, before any that is.
    pub fn correct(&mut self, evidence: &Evidence, hypothesis: Hypothesis, trial: Trial) {
        self.accept(evidence, hypothesis, trial);
        self.replayer.iter_mut().for_each(|own| own.corrections = own.applied.len());
    }

    /// `evidence` has the change already.
    pub fn accept(&mut self, evidence: &Evidence, hypothesis: Hypothesis, trial: Trial) {
        match (&mut self.replayer, trial.outcome) {
            (Some(replayer), Some(outcome)) => {
                let is_network = hypothesis.change.has_ideal_network;
                replayer.applied.push(if is_network {
                    Change::ideal_network()
                } else {
                    hypothesis.change
                });
                replayer.current = outcome;
            }
            (Some(_), None) => {}
            (None, _) => self.bound = bound(evidence, &Change::default()),
        }
    }
}

impl Replayer<'_> {
    /// The edits of a change with an ideal network only say where the transfer is.
    fn try_out(&self, change: &Change) -> Trial {
        let network = Change::ideal_network();
        let own = if change.has_ideal_network { &network } else { change };
        let changes: Vec<&Change> = self.applied.iter().chain([own]).collect();
        let outcome = match change.has_ideal_network && self.applied.is_empty() {
            true => self.ideal.clone(),
            false => self.replay.run(self.recording, &changes),
        };
        Trial {
            gain: self.current.time() - outcome.time(),
            is_prediction: true,
            outcome: Some(outcome),
        }
    }
}

/// The net seconds that a change takes off each track.
pub fn removed_by_track(change: &Change) -> Vec<f64> {
    change.edits.iter().map(|edits| -edits.iter().map(|edit| edit.seconds).sum::<f64>()).collect()
}

/// A farm deals its tasks anew after a fix, which a replay cannot follow. All of its workers then
/// share what is taken off any of them. `None` if the run is no farm.
fn gain_in_farm(evidence: &Evidence, hypothesis: &Hypothesis) -> Option<f64> {
    let workers = evidence.roles.list.iter().filter(|role| role.duty == Duty::TakesTasks);
    let workers: Vec<RankId> = workers.flat_map(|role| role.ranks.iter().copied()).collect();
    let removed = removed_by_track(&hypothesis.change);
    let of_worker =
        |&rank: &RankId| removed.get(evidence.workload.ranks[rank].tracks[0]).unwrap_or(&0.0);
    let gain = workers.iter().map(of_worker).sum::<f64>() / workers.len() as f64;
    (!workers.is_empty()).then_some(gain)
}
