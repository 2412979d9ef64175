//! Which visits of the threads to a place can be compared, and how they differ.

use super::super::replay::{Stay, Visits};
use super::super::sums::position_of_most;
use super::Evidence;

/// Where the threads do not come equally often, or not in the same iterations, a round is an
/// iteration.
pub fn line_up(evidence: &Evidence, visits: &mut Visits) {
    let (recording, iterations) = (evidence.recording, evidence.iterations);
    let iteration_of = |thread: usize, stretch: u32| {
        let time = recording.stretches.courses[thread].edges[stretch as usize];
        iterations.bounds_of(recording.trace, thread).partition_point(|bound| bound.1 <= time)
    };
    let first = |stay: &Stay| (stay.visits, iteration_of(stay.thread, stay.stretches[0].0));
    // A gap may belong to the iteration before it on one rank, and to the next on another.
    let slack = usize::from(recording.places.path(visits.place).is_none());
    let leader = first(&visits.stays[0]);
    let is_in_step = |(count, iteration): (usize, usize)| {
        count == leader.0 && (iteration.abs_diff(leader.1) <= slack || iterations.followers > 0)
    };
    if iterations.len() == 0 || visits.stays.iter().map(first).all(is_in_step) {
        return;
    }
    for stay in &mut visits.stays {
        stay.visits = iterations.len() + 1;
        for (stretch, visit, _) in &mut stay.stretches {
            *visit = iteration_of(stay.thread, *stretch) as u32;
        }
    }
}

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
        let rank = |stay: &Stay| evidence.recording.trace.threads[stay.thread].rank;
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
