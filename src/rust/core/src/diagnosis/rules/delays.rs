//! Much waiting is left that the bins do not explain, since its cause changes within them.
//!
//! Delay costs then tell which function the ranks waited for. In a trace they take long to work
//! out, so this rule is asked only when no other has a finding.

use crate::analysis::index::places::PlaceId;
use crate::analysis::workload::roles::Duty;
use crate::analysis::workload::{FunctionId, RankId};
use crate::base::statistics::position_of_most;
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Fix, Hypothesis, Observation, Rule};
use crate::diagnosis::naming::notable;
use crate::diagnosis::thresholds::{DIFFUSE_GAIN, MOST};
use crate::model::Id;
use std::collections::BTreeMap;

pub fn is_worth_it(evidence: &Evidence) -> bool {
    evidence.losses.waiting >= DIFFUSE_GAIN * evidence.time * evidence.working_count()
}

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    let (workload, delays) = (&evidence.workload, evidence.delays.as_deref().unwrap_or_default());
    let mut caused = vec![0.0; workload.functions.len()];
    let is_open = |place: PlaceId| {
        workload.places.is_work(place) && !evidence.changed.contains(&workload.function_of[place])
    };
    delays
        .iter()
        .filter(|delay| is_open(delay.place))
        .for_each(|delay| caused[workload.function_of[delay.place]] += delay.time());
    let Some(function) = position_of_most(caused.iter().copied()).map(FunctionId::new) else {
        return Vec::new();
    };
    let own = || {
        delays
            .iter()
            .filter(|delay| workload.function_of[delay.place] == function && is_open(delay.place))
    };
    let mut by_rank: BTreeMap<RankId, f64> = BTreeMap::new();
    own()
        .filter_map(|delay| Some((workload.rank_id(delay.rank)?, delay.time())))
        .for_each(|(rank, time)| *by_rank.entry(rank).or_default() += time);
    let mut ranks = notable(by_rank.iter().map(|(&rank, &time)| (rank, time)));
    let held: f64 = ranks.iter().map(|rank| by_rank[rank]).sum();
    if 2 * ranks.len() > workload.ranks.len() || held < MOST * caused[function] {
        ranks.clear();
    }
    let waiting = caused[function].min(evidence.losses.waiting);
    let named = Hypothesis {
        least_share: DIFFUSE_GAIN / 2.0,
        ranks: Some(ranks.clone()),
        places: own().map(|delay| (delay.place, delay.time())).collect(),
        observation: Observation::of(waiting, evidence.losses.waiting),
        ..Hypothesis::estimated(Rule::Delays, waiting / evidence.working_count())
    };
    if !evidence.can_replay || evidence.roles.list.iter().any(|role| role.duty == Duty::TakesTasks)
    {
        return vec![named];
    }
    // If spreading it does not help, the delays are still worth naming, though without a fix.
    let change = workload.balanced(evidence.roles, &workload.places_of(function));
    // The late rank is said to move only if no few ranks cause most of the waiting.
    let rule = if ranks.is_empty() { Rule::MovingImbalance } else { Rule::Delays };
    let spread = Hypothesis {
        least_share: DIFFUSE_GAIN,
        observation: Observation::NONE,
        ranks: Some(ranks),
        ..Hypothesis::new(rule, Fix::Balance, change)
    };
    vec![spread, Hypothesis { is_compound: true, ..named }]
}
