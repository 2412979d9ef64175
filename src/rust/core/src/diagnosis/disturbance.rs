//! Keeps a recording from blaming the program for a delay that the machine alone can cause.
//!
//! The recorder's speed test sees a slow core, but not a busy cache or memory. Those slow all of a
//! rank's functions alike, and so does a larger share of the data. One run cannot tell the two apart
//! while the delay is small. A function that stands out on the late rank is still blamed.
//!
//! For example, rank 0 computes for 0.5 s and rank 1 for 0.6 s. If `solve` takes half of the time on
//! both, that may be a disturbance. If the whole 0.1 s is in an `output` that rank 0 hardly runs, it
//! is the program's doing.

use super::core_speeds::peers;
use super::evidence::Evidence;
use super::finding::Finding;
use super::hypothesis::Rule;
use super::rules::levels::mean_sum;
use super::thresholds::{PASSING_DELAY, STANDS_OUT, UNSEEN_SWING};
use crate::analysis::workload::FunctionId;

/// Whether the part of an imbalance that the cores' speeds leave `unexplained`, in seconds, may still
/// be the machine's doing.
pub fn can_explain(evidence: &Evidence, finding: &Finding, unexplained: f64) -> bool {
    use Rule::*;
    let (workload, Some(sample)) = (&evidence.workload, evidence.sample_seconds()) else {
        return false;
    };
    let swing = evidence.speeds.as_ref().map_or(0.0, |speeds| speeds.swing);
    let work = evidence.efficiency.mean_useful();
    let first = finding.places.first().map(|named| named.place);
    matches!(finding.rule, SlowRanks | MovingImbalance | BusiestRank | Delays | Waiting)
        && unexplained < PASSING_DELAY.max(UNSEEN_SWING * swing * work)
        && evidence.is_efficient()
        && first.is_none_or(|place| {
            !workload.places.is_blocked(place)
                && !stands_out(evidence, finding, workload.function_of[place], sample)
        })
}

/// Whether the function has a larger share of the late ranks' time than of their peers'. The
/// difference must be beyond the chance of sampling, and account for half of the delay.
fn stands_out(evidence: &Evidence, finding: &Finding, function: FunctionId, sample: f64) -> bool {
    let (sheet, bins) = (&evidence.sheet, 0..evidence.workload.phases.bins());
    let column = sheet.columns.iter().find(|column| column.function == Some(function));
    let Some((column, &rank)) = column.zip(finding.ranks.first()) else { return false };
    let (late, others) = (&finding.ranks, &peers(evidence, finding, rank));
    let [own, usual] = [late, others].map(|ranks| mean_sum(&column.seconds, ranks, &bins));
    let [whole, usual_whole] = [late, others].map(|ranks| mean_sum(&sheet.total, ranks, &bins));
    let (share, usual_share) = (own / whole, usual / usual_whole);
    let variance = |share: f64, seconds: f64| share * (1.0 - share) * sample / seconds;
    let chance = variance(share, whole * late.len() as f64)
        + variance(usual_share, usual_whole * others.len() as f64);
    let with_whole_delay = (usual + whole - usual_whole) / whole;
    share - usual_share > (STANDS_OUT * chance.sqrt()).max((with_whole_delay - usual_share) / 2.0)
}
