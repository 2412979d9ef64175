//! The rules. Each is a function from the evidence to hypotheses. They share no state, and their
//! order does not matter.

mod baselines;
pub mod categories;
pub mod delays;
pub mod levels;
mod moving;
pub mod network;
mod serialisation;
mod shared_cores;
mod slow_hosts;
mod slow_ranks;
mod slow_role;
mod slowdown;
mod start_up;
mod threads;

use super::evidence::Evidence;
use super::hypothesis::Hypothesis;
use crate::base::Result;

const RULES: [fn(&Evidence) -> Vec<Hypothesis>; 11] = [
    categories::propose,
    moving::propose,
    network::propose,
    serialisation::propose,
    shared_cores::propose,
    slow_hosts::propose,
    slow_ranks::propose,
    slow_role::propose,
    slowdown::propose,
    start_up::propose,
    threads::propose,
];

pub fn propose(evidence: &Evidence) -> Result<Vec<Hypothesis>> {
    let by_rule = evidence.control.map(RULES.to_vec(), |rule| Ok(rule(evidence)))?;
    let mut all: Vec<Hypothesis> = by_rule.into_iter().flatten().collect();
    // An estimate changes nothing in the evidence, so its rule would propose it again.
    all.retain(|own| own.estimate.is_none() || !evidence.reported.contains(&own.rule));
    all.retain(|own| !(evidence.is_balance_spent && own.rule.is_of_imbalance()));
    Ok(all)
}
