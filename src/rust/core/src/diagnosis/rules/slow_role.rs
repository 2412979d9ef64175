//! One role computes longer than the others, which then wait for it.
//!
//! Between two coupled models, the fix is to divide the ranks so that both take as long. A master
//! or a server is meant to have time to spare, so if it is the busiest, the fix is to take work off
//! it.

use super::levels::{others, usual_sum, Factors};
use crate::analysis::workload::roles::Role;
use crate::analysis::workload::RankId;
use crate::base::statistics::position_of_most;
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Breadth, Fix, Hypothesis, Observation, Rule};
use crate::diagnosis::thresholds::{GAIN, NOTABLE};

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    let mut all = Vec::from_iter(between_roles(evidence));
    all.extend(busiest_of_means(evidence));
    all
}

fn between_roles(evidence: &Evidence) -> Option<Hypothesis> {
    (!evidence.reported.contains(&Rule::SlowRole)).then_some(())?;
    let (sheet, bins, roles) =
        (&evidence.sheet, evidence.workload.phases.main_part(), &evidence.roles.list);
    let levels: Vec<f64> =
        roles.iter().map(|role| usual_sum(&sheet.total, &role.ranks, &bins)).collect();
    let busiest = position_of_most(levels.iter().copied())?;
    let sharing: Vec<(&Role, f64)> = (roles.iter().zip(levels.iter().copied()).enumerate())
        .filter(|&(position, (role, _))| position == busiest || !role.is_helper())
        .map(|(_, own)| own)
        .collect();
    let ranks: f64 = sharing.iter().map(|(role, _)| role.ranks.len() as f64).sum();
    let mean =
        sharing.iter().map(|(role, level)| role.ranks.len() as f64 * level).sum::<f64>() / ranks;
    (levels[busiest] - mean >= GAIN * evidence.time).then_some(())?;
    let (mut factors, mut slow) = (Factors::new(evidence), Vec::new());
    for &(role, level) in sharing.iter().filter(|&&(_, level)| level > 0.0) {
        if level - mean >= NOTABLE * (levels[busiest] - mean) {
            // A rank that has less work than the rest of its role holds nobody up.
            let excess = |rank: RankId| sheet.total.sum(rank, &bins) - mean;
            let most = role.ranks.iter().map(|&rank| excess(rank)).fold(0.0, f64::max);
            slow.extend(role.ranks.iter().filter(|&&rank| excess(rank) >= NOTABLE * most));
        }
        for (&rank, column) in
            role.ranks.iter().flat_map(|rank| (0..sheet.columns.len()).map(move |own| (rank, own)))
        {
            factors.row(column, rank)[bins.clone()].fill(mean / level);
        }
    }
    slow.sort();
    let usual = usual_sum(&sheet.total, &others(&evidence.working, &slow), &bins);
    Some(Hypothesis {
        ranks: Some(slow),
        observation: Observation::of(levels[busiest], usual),
        breadth: Breadth::Everything,
        ..Hypothesis::new(Rule::SlowRole, Fix::Balance, factors.change())
    })
}

/// A file that has no times by rank may still tell how far the busiest rank is above the mean.
fn busiest_of_means(evidence: &Evidence) -> Option<Hypothesis> {
    let (busiest, mean) = (evidence.efficiency.busiest, evidence.efficiency.mean_useful());
    (evidence.ranks_per_track() > 1.0 && busiest > mean).then(|| Hypothesis {
        fix: Some(Fix::Balance),
        observation: Observation::of(busiest, mean),
        ..Hypothesis::estimated(Rule::BusiestRank, busiest - mean)
    })
}
