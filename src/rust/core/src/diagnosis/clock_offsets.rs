//! Finds the offsets between clocks that no message gives away.
//!
//! Clocks are corrected where a message would arrive before it is sent. Where messages flow only one
//! way, as in a pipeline, a clock can be off without that. For example, if a receiver's clock is 4 ms
//! ahead, then each receive that waits seems to stall for 4 ms after its send. And a send that waits
//! for its receive seems to end before that is posted, so that all of its wait looks like a stall.
//!
//! That time is really waiting. A replay would keep it as transfer, and so find too small a gain. It
//! is therefore taken out of the run before any rule looks at it.

use super::evidence::Evidence;
use super::experiment::Experiment;
use super::finding::Finding;
use super::hypothesis::Rule;
use super::rules::{categories::without, network::stalls};
use super::thresholds::{FEWEST_ITERATIONS, GAIN};
use crate::model::{Category, Traffic};
use rustc_hash::FxHashMap;

/// Whether there are messages, and no chain of them leads back to the rank that it started from.
pub fn flows_one_way(matrix: &Traffic) -> bool {
    let mut receivers: FxHashMap<i32, Vec<i32>> = FxHashMap::default();
    let mut senders_left: FxHashMap<i32, usize> = FxHashMap::default();
    for (&from, &to) in matrix.from.iter().zip(&*matrix.to).filter(|(from, to)| from != to) {
        receivers.entry(from).or_default().push(to);
        *senders_left.entry(to).or_default() += 1;
    }
    // Ranks that nobody sends to are taken away, one by one. Those of a cycle stay.
    let mut sources: Vec<i32> =
        receivers.keys().copied().filter(|rank| !senders_left.contains_key(rank)).collect();
    while let Some(source) = sources.pop() {
        for receiver in receivers.remove(&source).unwrap_or_default() {
            let left = senders_left.entry(receiver).and_modify(|left| *left -= 1).or_default();
            sources.extend((*left == 0).then_some(receiver));
        }
    }
    receivers.is_empty() && !senders_left.is_empty()
}

/// Corrects the evidence and the experiment. Gives the note that says so.
pub fn correct(evidence: &mut Evidence, experiment: &mut Experiment) -> Option<Finding> {
    let matrix = evidence.matrix.filter(|_| evidence.can_replay && !evidence.shares_cores())?;
    (!evidence.has_one_clock() && flows_one_way(matrix)).then_some(())?;
    let (transfer, _) = without(evidence, Category::Transfer)?;
    let mut hypothesis = stalls(evidence, &transfer, GAIN * evidence.time)?;
    let workload = &evidence.workload;
    let often = FEWEST_ITERATIONS.max(workload.phases.iteration_bins().count() as f64 / 2.0);
    let mut ranks = Vec::new();
    for (track, edits) in workload.tracks.iter().zip(&mut hypothesis.change.edits) {
        if edits.len() as f64 >= often {
            ranks.extend(track.rank);
        } else {
            edits.clear();
        }
    }
    (!ranks.is_empty()).then_some(())?;
    // An offset does not make a run longer, so stalls that do are real.
    let trial = experiment.try_out(evidence, &hypothesis);
    (trial.gain < GAIN * evidence.time).then_some(())?;
    evidence.workload.apply(&hypothesis.change);
    let seconds = hypothesis.bound();
    experiment.correct(evidence, hypothesis, trial);
    Some(Finding { ranks, ..Finding::plain(Rule::ClockOffsets, seconds) })
}
