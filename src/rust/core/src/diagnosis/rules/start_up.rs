//! `MPI_Init` or `MPI_Finalize` takes long. That time lies outside the measured span.

use crate::analysis::index::places::PlaceId;
use crate::base::table::NA_INT;
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Hypothesis, Observation, Rule};
use crate::diagnosis::thresholds::{DIFFUSE_GAIN, SLOW_START};
use crate::model::mpi::{Group, Role};
use crate::model::PathId;
use std::collections::BTreeMap;

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    let tree = evidence.workload.places.tree;
    let is_outside = tree.outside_span();
    let call = |path: PathId| tree.upwards(path).take_while(|&own| is_outside[own]).last();
    // Each call's seconds by rank.
    let mut calls: BTreeMap<PathId, BTreeMap<i32, f64>> = BTreeMap::new();
    let mut add = |path: PathId, rank: i32, seconds: f64| {
        if let Some(call) = call(path).filter(|_| seconds > 0.0) {
            *calls.entry(call).or_default().entry(rank).or_default() += seconds;
        }
    };
    if let Some(profile) = evidence.profile {
        let on_main = profile.cost_ids().filter(|&cost| profile.costs.thread[cost] <= 0);
        on_main.for_each(|cost| {
            add(profile.path(cost), profile.costs.rank[cost], profile.costs.time[cost])
        });
    }
    let (states, times) = (&evidence.trace.states, &*evidence.trace.model.states.time);
    for (state, &path) in tree.of_state.iter().enumerate().filter(|&(_, &path)| is_outside[path]) {
        add(path, states.rank[state], times[state]);
    }
    // In MPI_Finalize the ranks wait for the last, so only the shortest time is the call's own.
    let own_time = |call: PathId, by_rank: &BTreeMap<i32, f64>| match Role::of(tree.routine(call)) {
        Role::Init => by_rank.values().sum::<f64>() / evidence.efficiency.ranks,
        _ if by_rank.contains_key(&NA_INT)
            || (by_rank.len() as f64) < evidence.efficiency.ranks =>
        {
            0.0
        }
        _ => by_rank.values().copied().fold(f64::INFINITY, f64::min),
    };
    let calls = calls.iter().filter(|(&call, _)| tree.paths.group[call] == Group::Mpi);
    let places: Vec<(PlaceId, f64)> =
        calls.map(|(&call, by_rank)| (call.into(), own_time(call, by_rank))).collect();
    let seconds: f64 = places.iter().map(|(_, time)| time).sum();
    let hypothesis = Hypothesis {
        places,
        least_share: DIFFUSE_GAIN,
        ranks: Some(Vec::new()),
        observation: Observation::of(seconds, evidence.time),
        ..Hypothesis::estimated(Rule::SlowInit, seconds)
    };
    Vec::from_iter((seconds >= SLOW_START).then_some(hypothesis))
}
