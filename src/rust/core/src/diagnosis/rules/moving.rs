//! In each iteration some rank computes more than the rest of its role, but not always the same
//! one.
//!
//! The ranks' totals may then be even. The fix is to spread the work evenly in every step. Ordinary
//! jitter looks the same, so an imbalance that does not stand out from the noise must gain more.

use super::levels::{peer_groups, scope_of, Factors, Peaks};
use crate::analysis::workload::roles::{Duty, Role};
use crate::analysis::workload::RankId;
use crate::base::statistics::lower_median;
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Breadth, Fix, Hypothesis, Observation, Rule};
use crate::diagnosis::sheet::{Column, Grid};
use crate::diagnosis::thresholds::{DIFFUSE_GAIN, GAIN, NOTABLE, SLOWDOWN};
use crate::model::Id;
use std::ops::Range;

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    let bins = evidence.workload.phases.main_part();
    if bins.len() < 2 {
        return Vec::new();
    }
    // Samples are too few to tell a function's time in one iteration.
    let columns = (0..evidence.sheet.columns.len()).filter(|_| evidence.sample_seconds().is_none());
    let mut all: Vec<Hypothesis> =
        columns.filter_map(|column| in_function(evidence, column, &bins)).collect();
    all.extend(in_all_functions(evidence, &bins));
    all
}

/// The roles in which the busiest rank moves, and the hypothesis about them without its change.
fn moving_roles(
    evidence: &Evidence,
    column: Option<&Column>,
    bins: &Range<usize>,
) -> Option<(Vec<Role>, Hypothesis)> {
    let seconds = column.map_or(&evidence.sheet.total, |column| &column.seconds);
    let groups = peer_groups(evidence, column);
    let is_large = |role: &&Role| {
        role.ranks.iter().map(|&rank| seconds.sum(rank, bins)).sum::<f64>() >= GAIN * evidence.time
    };
    let roles =
        groups.iter().filter(is_large).map(|role| (role, Peaks::of(seconds, &role.ranks, bins)));
    let mut roles: Vec<(&Role, Peaks)> = roles.collect();
    roles.sort_by(|(_, a), (_, b)| b.total.total_cmp(&a.total));
    let (role, peaks) = roles.first().filter(|(_, peaks)| !peaks.is_steady)?;
    let least_share = if peaks.is_clear { GAIN } else { DIFFUSE_GAIN };
    let is_farm = role.duty == Duty::TakesTasks;
    (peaks.total >= least_share * evidence.time && (peaks.is_clear || !is_farm)).then_some(())?;
    let busiest =
        |bin: usize| role.ranks.iter().map(|&rank| seconds.row(rank)[bin]).fold(0.0, f64::max);
    let idlest = |bin: usize| {
        role.ranks.iter().map(|&rank| seconds.row(rank)[bin]).fold(f64::INFINITY, f64::min)
    };
    let most: f64 = bins.clone().map(busiest).sum();
    // Ranks with the same work can be this far apart, if their cores take turns at being slower.
    (most > SLOWDOWN * bins.clone().map(idlest).sum::<f64>()).then_some(())?;
    let mean: f64 = seconds.means(&role.ranks)[bins.clone()].iter().sum();
    let hypothesis = Hypothesis {
        least_share,
        ranks: Some(Vec::new()),
        observation: Observation::of(most, mean),
        ..Hypothesis::new(
            Rule::MovingImbalance,
            if is_farm { Fix::Remove } else { Fix::Balance },
            Default::default(),
        )
    };
    let least = NOTABLE * peaks.total;
    let moving = roles.iter().filter(|(_, peaks)| !peaks.is_steady && peaks.total >= least);
    Some((moving.map(|&(role, _)| role.clone()).collect(), hypothesis))
}

fn in_function(evidence: &Evidence, column: usize, bins: &Range<usize>) -> Option<Hypothesis> {
    let (workload, own) = (&evidence.workload, &evidence.sheet.columns[column]);
    let function = own.function.filter(|_| scope_of(evidence, &own.seconds).least_share == GAIN)?;
    let (roles, hypothesis) = moving_roles(evidence, Some(own), bins)?;
    if hypothesis.fix == Some(Fix::Remove) {
        // A farm spreads its work by itself, so only less work helps.
        let (mut factors, ranks) = (Factors::new(evidence), &roles[0].ranks);
        let (levels, total_levels) =
            (own.seconds.lower_medians(ranks), evidence.sheet.total.lower_medians(ranks));
        for &rank in ranks {
            let totals = evidence.sheet.total.row(rank);
            let is_clear = |bin: usize| totals[bin] > (1.0 + NOTABLE) * total_levels[bin];
            let amount =
                |bin: usize| if is_clear(bin) { totals[bin] - total_levels[bin] } else { 0.0 };
            factors.shave((rank, bins), &[column], amount, |_, bin| levels[bin]);
        }
        return Some(Hypothesis { change: factors.change(), ..hypothesis });
    }
    let is_burst = workload.places.is_burst(workload.functions[function]);
    (!is_burst || roles.iter().all(|role| own.is_in_step(&role.ranks, bins))).then_some(())?;
    Some(Hypothesis {
        change: workload.balanced(evidence.roles, &workload.places_of(function)),
        ..hypothesis
    })
}

/// A rank is late only now and then, so its own usual time in a function shows what is extra.
fn in_all_functions(evidence: &Evidence, bins: &Range<usize>) -> Option<Hypothesis> {
    let sheet = &evidence.sheet;
    let (roles, hypothesis) =
        moving_roles(evidence, None, bins).filter(|(_, own)| own.fix == Some(Fix::Balance))?;
    let mut factors = Factors::new(evidence);
    for role in roles {
        let levels = sheet.total.lower_medians(&role.ranks);
        let usual_shares = |rank: RankId| -> Vec<f64> {
            let share = |seconds: &Grid| {
                lower_median(
                    bins.clone()
                        .filter(|&bin| levels[bin] > 0.0)
                        .map(|bin| seconds.row(rank)[bin] / levels[bin]),
                )
            };
            let is_in_role = role.ranks.binary_search(&rank).is_ok();
            sheet
                .columns
                .iter()
                .filter(|_| is_in_role)
                .map(|column| share(&column.seconds))
                .collect()
        };
        let shares: Vec<Vec<f64>> = evidence.workload.rank_ids().map(usual_shares).collect();
        let peers: Vec<Vec<f64>> =
            sheet.columns.iter().map(|own| own.seconds.means(&role.ranks)).collect();
        let is_like: Vec<bool> =
            sheet.columns.iter().map(|own| own.is_in_step(&role.ranks, bins)).collect();
        factors.even_totals(&role.ranks, bins, |rank, column, bin| match is_like[column] {
            true => peers[column][bin],
            false => shares[rank.index()][column] * levels[bin],
        });
    }
    Some(Hypothesis { change: factors.change(), breadth: Breadth::Functions, ..hypothesis })
}
