//! Decides why a run was slow. A finding is a change that was tried and made the run shorter.
//!
//! 1. `evidence` holds the work of every thread by place and iteration, for any kind of input.
//! 2. Each of the `rules` looks at it on its own, and proposes hypotheses. A hypothesis is a
//!    change, such as "cut `solve` on rank 2 down to what the others take".
//! 3. The `experiment` tries them: in a replay if there is a trace, and otherwise by a bound.
//! 4. The one that gains most becomes a `finding` and is applied. The rules then look again at the
//!    changed run, until nothing gains enough.
//!
//! For example, rank 1 is 12 ms late in `radiation` and rank 4 is 9 ms late in `clouds`, in each of
//! 50 steps. Cutting `clouds` gains nothing, and cutting `radiation` gains 0.15 s. That is the
//! first finding. In the changed run, cutting `clouds` gains 0.45 s, which is the second.
//!
//! What is then left of the losses has no known fix. `leftovers` reports it if it is large. Where
//! `core_speeds` or a `disturbance` can explain a finding, it names no function. R words the
//! findings, and decides none. The method is our own.

mod bound;
mod clock_offsets;
mod core_speeds;
mod course;
mod disturbance;
mod evidence;
mod experiment;
mod finding;
mod hang;
mod hypothesis;
mod leftovers;
mod naming;
mod rules;
mod shapes;
mod sheet;
#[cfg(test)]
mod simulated;
mod tables;
#[cfg(test)]
mod tests;
pub mod thresholds;

use crate::analysis::{Prediction, Study};
use crate::base::table::{Tables, NA};
use crate::base::Result;
use evidence::Evidence;
use experiment::{Experiment, Trial};
use finding::Finding;
use hypothesis::Hypothesis;
use thresholds::{CANDIDATES, MOST_FINDINGS, NEARLY_ALL};

/// Gives `findings`, the tables that refer to its rows, `roles` and `judgement`.
pub(crate) fn tables(study: &Study) -> Result<Tables> {
    let mut evidence = Evidence::of(study)?;
    let findings = findings(study, &mut evidence)?;
    Ok(tables::of(&evidence, &findings))
}

/// The seconds that a trace would take with the changes that a user asks for. They are tried as the
/// fixes of the findings are, so that both give the same gain.
pub(crate) fn predicted_time(study: &Study, prediction: &Prediction) -> Result<f64> {
    // An ideal network has no transfer, in which an offset between clocks could hide.
    let may_have_offsets =
        !prediction.has_ideal_network && study.matrix()?.is_some_and(clock_offsets::flows_one_way);
    if may_have_offsets {
        let mut evidence = Evidence::of(study)?;
        let mut experiment = Experiment::of(study, &evidence)?;
        if clock_offsets::correct(&mut evidence, &mut experiment).is_some() {
            let changes = prediction.changes(&evidence.workload, evidence.roles)?;
            return Ok(evidence.time - experiment.gain_of(&changes));
        }
    }
    let changes = prediction.changes(&study.workload()?, study.roles()?)?;
    Ok(study.replay()?.run(study.recording()?, &Vec::from_iter(&changes)).time())
}

fn findings(study: &Study, evidence: &mut Evidence) -> Result<Vec<Finding>> {
    let mut findings = Vec::from_iter(leftovers::unfinished(evidence));
    if !evidence.has_times() {
        return Ok(findings);
    }
    let mut experiment = Experiment::of(study, evidence)?;
    let offsets = clock_offsets::correct(evidence, &mut experiment);
    // A finding that spoils the replays is settled first, but has no gain, and so is listed last.
    let mut without_gain = None;
    while (findings.len() as f64) < MOST_FINDINGS {
        let mut winner = best(rules::propose(evidence)?, evidence, &experiment)?;
        if winner.is_none() && rules::delays::is_worth_it(evidence) {
            evidence.find_delays(study)?;
            winner = best(rules::delays::propose(evidence), evidence, &experiment)?;
        }
        let Some((hypothesis, trial)) = winner else { break };
        let (hypothesis, trial, spread_gain) = experiment.settle_fix(evidence, hypothesis, trial);
        let finding = Finding::of(evidence, &experiment, (&hypothesis, &trial), spread_gain);
        let finding = core_speeds::weigh(evidence, finding);
        evidence.accept(&hypothesis, &finding)?;
        if hypothesis.spoils_replays {
            experiment = Experiment::of(study, evidence)?;
            without_gain = Some(Finding { gain: NA, gain_range: (NA, NA), ..finding });
        } else {
            experiment.accept(evidence, hypothesis, trial);
            findings.push(finding);
        }
    }
    findings.extend(without_gain);
    let leftovers = leftovers::of(evidence).into_iter();
    findings.extend(leftovers.map(|own| core_speeds::weigh(evidence, own)));
    findings.extend(offsets);
    Ok(core_speeds::join(findings))
}

/// Tries the most promising hypotheses. Of those that gain about as much as any, the narrowest
/// wins.
fn best(
    proposed: Vec<Hypothesis>,
    evidence: &Evidence,
    experiment: &Experiment,
) -> Result<Option<(Hypothesis, Trial)>> {
    let bounded = proposed.into_iter().map(|own| (own.bound(), own));
    let mut promising: Vec<_> =
        bounded.filter(|(bound, own)| *bound >= own.least_share * evidence.time).collect();
    promising.sort_by(|(a, one), (b, other)| {
        other.spoils_replays.cmp(&one.spoils_replays).then(b.total_cmp(a))
    });
    promising.truncate(2 * CANDIDATES as usize);
    let mut passed = evidence.control.map(promising, |(_, hypothesis)| {
        let trial = experiment.try_out(evidence, &hypothesis);
        Ok((hypothesis, trial))
    })?;
    passed.retain(|(own, trial)| trial.gain >= own.least_share * evidence.time);
    if passed.first().is_some_and(|(own, _)| own.spoils_replays) {
        passed.truncate(1);
    }
    if passed.iter().any(|(own, _)| !own.is_compound) {
        passed.retain(|(own, _)| !own.is_compound);
    }
    let score = |(own, trial): &(Hypothesis, Trial)| trial.gain * own.rule.weight();
    let most = passed.iter().map(score).fold(0.0, f64::max);
    passed.retain(|own| score(own) >= NEARLY_ALL * most);
    let narrowest = |a: &(Hypothesis, Trial), b: &(Hypothesis, Trial)| {
        a.0.breadth.cmp(&b.0.breadth).then(score(b).total_cmp(&score(a)))
    };
    Ok(passed.into_iter().min_by(narrowest))
}
