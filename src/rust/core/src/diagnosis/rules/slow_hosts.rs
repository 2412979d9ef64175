//! All ranks of some hosts are slow, and in every function alike.
//!
//! The machine is then the suspect, and not the program: a host may be throttled, busy with another
//! job, or of an older kind.

use super::levels::{mean_sum, others, usual_sum, Factors, Peaks};
use crate::analysis::workload::roles::Duty;
use crate::analysis::workload::RankId;
use crate::base::statistics::lower_median;
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Breadth, Fix, Hypothesis, Observation, Rule};
use crate::diagnosis::thresholds::{GAIN, NEARLY_ALL, NOTABLE, SLOWDOWN};
use std::collections::BTreeMap;
use std::ops::Range;

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    Vec::from_iter(hypothesis(evidence, &evidence.workload.phases.main_part()))
}

fn hypothesis(evidence: &Evidence, bins: &Range<usize>) -> Option<Hypothesis> {
    let (sheet, slow) = (&evidence.sheet, slow_ranks(evidence, bins)?);
    let (mut factors, mut is_shown, mut observation) =
        (Factors::new(evidence), false, Observation::NONE);
    let mut is_beyond_chance = false;
    let elsewhere = others(&evidence.working, &slow);
    for role in evidence.roles.list.iter().filter(|role| !role.is_helper()) {
        let peers = others(&role.ranks, &slow);
        let own = others(&role.ranks, &peers);
        if own.is_empty() {
            continue;
        }
        if !peers.is_empty() {
            is_alike(evidence, (&own, &peers), bins)?;
            is_shown = true;
        }
        // If the ranks take turns at being slow, the program is the cause.
        let peaks = Peaks::of(&sheet.total, &own, bins);
        (own.len() == 1 || peaks.is_steady || !peaks.is_clear).then_some(())?;
        let rest = if peers.is_empty() { &elsewhere } else { &peers };
        let levels = sheet.total.medians(rest);
        observation =
            Observation::of(mean_sum(&sheet.total, &own, bins), mean_sum(&sheet.total, rest, bins));
        // The tasks of a farm differ, so some workers get longer ones by chance.
        let least = if role.duty == Duty::TakesTasks { 1.0 + NOTABLE } else { SLOWDOWN };
        is_beyond_chance |= observation.value > least * observation.usual;
        for &rank in &own {
            let totals = sheet.total.row(rank);
            let all = Vec::from_iter(0..sheet.columns.len());
            factors.shave((rank, bins), &all, |bin| totals[bin] - levels[bin], |_, _| 0.0);
        }
    }
    is_beyond_chance.then(|| Hypothesis {
        ranks: Some(slow),
        observation,
        breadth: if is_shown { Breadth::Host } else { Breadth::Functions },
        ..Hypothesis::new(Rule::SlowHost, Fix::Remove, factors.change())
    })
}

/// The ranks of the slow hosts, if no other rank is slow.
fn slow_ranks(evidence: &Evidence, bins: &Range<usize>) -> Option<Vec<RankId>> {
    let total = &evidence.sheet.total;
    let by_host = |ranks: &[RankId]| {
        let mut hosts: BTreeMap<&str, Vec<RankId>> = BTreeMap::new();
        for &rank in ranks {
            hosts.entry(evidence.host(rank)?).or_default().push(rank);
        }
        Some(hosts)
    };
    let level = |hosts: &BTreeMap<&str, Vec<RankId>>| {
        lower_median(hosts.values().map(|own| usual_sum(total, own, bins)))
    };
    let hosts = by_host(&evidence.working).filter(|hosts| hosts.len() > 1)?;
    // A role that has one host to itself is compared with the other roles.
    let (mut excess, of_all) = (vec![0.0; evidence.workload.ranks.len()], level(&hosts));
    for role in evidence.roles.list.iter().filter(|role| !role.is_helper()) {
        let own = by_host(&role.ranks)?;
        let level = if own.len() > 1 { level(&own) } else { of_all };
        role.ranks.iter().for_each(|&rank| excess[rank] = total.sum(rank, bins) / level - 1.0);
    }
    let least =
        |ranks: &[RankId]| ranks.iter().map(|&rank| excess[rank]).fold(f64::INFINITY, f64::min);
    let most = evidence.working.iter().map(|&rank| excess[rank]).fold(0.0, f64::max);
    let slow_hosts: Vec<&Vec<RankId>> =
        hosts.values().filter(|ranks| least(ranks) >= most / 2.0).collect();
    let mut slow: Vec<RankId> = slow_hosts.iter().flat_map(|ranks| ranks.iter().copied()).collect();
    slow.sort();
    let stands_alone =
        others(&evidence.working, &slow).iter().all(|&rank| excess[rank] < least(&slow) / 2.0);
    // One rank in one function says nothing about its host.
    let has_witnesses = slow_hosts.iter().all(|ranks| ranks.len() > 1)
        || large_columns(evidence, &slow, bins).len() > 1;
    let is_slow =
        most.is_finite() && most >= GAIN && !slow.is_empty() && 2 * slow_hosts.len() <= hosts.len();
    (is_slow && stands_alone && has_witnesses).then_some(slow)
}

fn large_columns(evidence: &Evidence, ranks: &[RankId], bins: &Range<usize>) -> Vec<usize> {
    let (sheet, least) =
        (&evidence.sheet, (1.0 - NEARLY_ALL) * mean_sum(&evidence.sheet.total, ranks, bins));
    (0..sheet.columns.len())
        .filter(|&column| mean_sum(&sheet.columns[column].seconds, ranks, bins) >= least)
        .collect()
}

/// `None` unless each large function is slow by about as much as the whole.
fn is_alike(
    evidence: &Evidence,
    (slow, peers): (&[RankId], &[RankId]),
    bins: &Range<usize>,
) -> Option<()> {
    let (workload, sheet) = (&evidence.workload, &evidence.sheet);
    let ratio = |seconds| mean_sum(seconds, slow, bins) / mean_sum(seconds, peers, bins);
    let everybody = [slow, peers].concat();
    let is_comparable = |&column: &usize| {
        let own = &sheet.columns[column];
        let is_burst = own
            .function
            .is_some_and(|function| workload.places.is_burst(workload.functions[function]));
        !is_burst || own.is_in_step(&everybody, bins)
    };
    let mut columns = large_columns(evidence, peers, bins).into_iter().filter(is_comparable);
    let least = 1.0 + (ratio(&sheet.total) - 1.0) * 2.0 * NOTABLE;
    columns.all(|column| ratio(&sheet.columns[column].seconds) >= least).then_some(())
}
