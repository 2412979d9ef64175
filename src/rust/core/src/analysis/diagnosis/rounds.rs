//! How the threads' visits to a place differ within a round.

use super::Evidence;
use crate::analysis::wait_states::replay::{Visit, Visits};
use crate::base::statistics::position_of_most;

pub struct Spread {
    /// The seconds of each round's slowest thread, added up.
    pub longest: f64,
    /// The part of them that is beyond the mean of that thread's own rank.
    pub within_rank: f64,
    pub has_moved: bool,
    /// Whether at most one thread of each rank takes part in a round.
    pub is_single: bool,
}

impl Spread {
    pub fn of(evidence: &Evidence, visits: &Visits) -> Self {
        let (stays, times) = (&visits.stays, visits.times());
        let rank = |stay: &Visit| evidence.recording.trace.threads[stay.thread].rank;
        let mut spread = Self { longest: 0.0, within_rank: 0.0, has_moved: false, is_single: true };
        let mut previous = None;
        for round in 0..visits.rounds() {
            let slowest = position_of_most(times.iter().map(|own| own[round])).unwrap_or(0);
            let (most, own_rank) = (times[slowest][round], rank(&stays[slowest]));
            if most <= 0.0 {
                continue;
            }
            let team = &times[stays.partition_point(|stay| rank(stay) < own_rank)
                ..stays.partition_point(|stay| rank(stay) <= own_rank)];
            let team_time: f64 = team.iter().map(|own| own[round]).sum();
            spread.longest += most;
            spread.within_rank += most - team_time / team.len() as f64;
            spread.has_moved |= previous.replace(slowest).is_some_and(|other| other != slowest);
            spread.is_single &= team_time <= most;
        }
        spread
    }
}
