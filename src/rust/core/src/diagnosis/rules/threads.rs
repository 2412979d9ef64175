//! The threads of a team are not all busy: a parallel loop is uneven, or work runs on one thread.
//!
//! Each fix is proposed for the function that promises most, and for all functions together.

use crate::analysis::index::places::PlaceId;
use crate::analysis::workload::{FunctionId, Rank, Track};
use crate::base::statistics::{lower_median, mean, position_of_most};
use crate::diagnosis::evidence::Evidence;
use crate::diagnosis::hypothesis::{Breadth, Fix, Hypothesis, Observation, Rule};
use crate::diagnosis::thresholds::{DIFFUSE_GAIN, GAIN, NOTABLE};
use crate::model::routine::RegionRole;
use crate::model::{Category, Id};
use rustc_hash::FxHashMap;

/// One team's computing.
struct Team<'a> {
    rank: &'a Rank,
    /// Each thread's seconds in each function that the workers take part in.
    shared: FxHashMap<FunctionId, Vec<f64>>,
    /// The main thread's seconds in the places that only it runs.
    serial: FxHashMap<PlaceId, f64>,
}

pub fn propose(evidence: &Evidence) -> Vec<Hypothesis> {
    let workload = &evidence.workload;
    if !evidence.has_teams() || evidence.losses.threads < GAIN * evidence.time {
        return Vec::new();
    }
    let tree = workload.places.tree;
    let mut is_shared = tree.within(|path| tree.region_roles[path] == RegionRole::Parallel);
    is_shared.resize(workload.places.len(), false);
    for track in workload.tracks.iter().filter(|track| track.rank.is_some() && !track.is_main) {
        track
            .places
            .iter()
            .filter(|&&place| workload.places.path(place).is_some())
            .for_each(|&place| is_shared[place] = true);
    }
    let teams: Vec<Team> =
        workload.ranks.iter().map(|rank| Team::of(evidence, rank, &is_shared)).collect();
    let mut all = serial_regions(evidence, &teams);
    all.extend(uneven_loops(evidence, &teams, &is_shared));
    all
}

impl<'a> Team<'a> {
    fn of(evidence: &Evidence, rank: &'a Rank, is_shared: &[bool]) -> Self {
        let workload = &evidence.workload;
        let mut team = Self { rank, shared: FxHashMap::default(), serial: FxHashMap::default() };
        for (position, track) in
            rank.tracks.iter().map(|&track| &workload.tracks[track]).enumerate()
        {
            for segment in
                (0..track.places.len()).filter(|&at| track.categories[at] == Category::Computing)
            {
                let place = track.places[segment];
                if is_shared[place.index()] {
                    let times = team
                        .shared
                        .entry(workload.function_of[place])
                        .or_insert_with(|| vec![0.0; rank.tracks.len()]);
                    times[position] += track.time(segment);
                } else if track.is_main && rank.tracks.len() > 1 {
                    *team.serial.entry(place).or_default() += track.time(segment);
                }
            }
        }
        team
    }

    fn position(&self, evidence: &Evidence, track: &Track) -> usize {
        self.rank
            .tracks
            .iter()
            .position(|&own| std::ptr::eq(&evidence.workload.tracks[own], track))
            .unwrap_or(0)
    }
}

fn most(times: &[f64]) -> f64 {
    times.iter().copied().fold(0.0, f64::max)
}

fn serial_regions(evidence: &Evidence, teams: &[Team]) -> Vec<Hypothesis> {
    let workload = &evidence.workload;
    let mut seconds = vec![0.0; workload.functions.len()];
    teams
        .iter()
        .flat_map(|team| &team.serial)
        .for_each(|(&place, time)| seconds[workload.function_of[place]] += time);
    let Some(largest) = position_of_most(seconds.iter().copied()).map(FunctionId::new) else {
        return Vec::new();
    };
    let shared = |only: Option<FunctionId>| {
        let factor = |track: &Track, _, segment: usize| {
            let (team, place) = (track.rank.map(|rank| &teams[rank]), track.places[segment]);
            let is_chosen = track.categories[segment] == Category::Computing
                && only.is_none_or(|own| workload.function_of[place] == own);
            team.filter(|team| is_chosen && team.serial.contains_key(&place))
                .map_or(1.0, |team| 1.0 / team.rank.tracks.len() as f64)
        };
        let time =
            only.map_or(seconds.iter().sum(), |function| seconds[function]) / teams.len() as f64;
        Hypothesis {
            observation: Observation::of(
                time,
                evidence.efficiency.cores / evidence.efficiency.ranks,
            ),
            breadth: if only.is_some() { Breadth::Function } else { Breadth::Everything },
            least_share: if only.is_some() { GAIN } else { DIFFUSE_GAIN },
            ..Hypothesis::new(
                Rule::SerialRegion,
                Fix::Balance,
                workload.scaled(|track| track.is_main, factor),
            )
        }
    };
    // Once it is shared, a function stays on the main thread in the evidence.
    let is_done = evidence.reported.contains(&Rule::SerialRegion);
    if is_done {
        Vec::new()
    } else {
        vec![shared(Some(largest)), shared(None)]
    }
}

fn uneven_loops(evidence: &Evidence, teams: &[Team], is_shared: &[bool]) -> Vec<Hypothesis> {
    let workload = &evidence.workload;
    let mut excess = vec![0_f64; workload.functions.len()];
    for (&function, times) in teams.iter().flat_map(|team| &team.shared) {
        excess[function] = excess[function].max(most(times) - mean(times));
    }
    let Some(worst) = position_of_most(excess.iter().copied()).map(FunctionId::new) else {
        return Vec::new();
    };
    let rows = || teams.iter().filter_map(|team| Some((team, team.shared.get(&worst)?)));
    let is_uneven = |times: &[f64]| most(times) - mean(times) >= NOTABLE * excess[worst];
    let uneven: Vec<(&Team, &Vec<f64>)> = rows().filter(|(_, times)| is_uneven(times)).collect();
    let level = lower_median(rows().flat_map(|(_, times)| times.iter().copied()));
    let scaled = |target: &dyn Fn(FunctionId, &[f64], f64) -> f64| {
        let factor = |track: &Track, _, segment: usize| {
            let (function, team) =
                (workload.function(track, segment), track.rank.map(|rank| &teams[rank]));
            let is_chosen = track.categories[segment] == Category::Computing
                && is_shared[track.places[segment].index()];
            let times = team.filter(|_| is_chosen).and_then(|team| {
                Some((team.shared.get(&function)?, team.position(evidence, track)))
            });
            times.map_or(1.0, |(times, own)| target(function, times, times[own]) / times[own])
        };
        workload.scaled(|track| track.rank.is_some(), factor)
    };
    let slowest = mean(uneven.iter().map(|(_, times)| most(times)));
    let usual = mean(uneven.iter().map(|&(_, times)| mean(times)));
    // If few teams have a slow thread, and more work than the rest, spreading it leaves a slow
    // rank.
    let is_extra = 2 * uneven.len() <= teams.len()
        && usual - level >= NOTABLE * (slowest - level) / uneven.len().max(1) as f64 / 2.0;
    let one = if is_extra {
        let cut = |function, times: &[f64], own: f64| {
            if function == worst && is_uneven(times) {
                own.min(level.max(lower_median(times.to_vec())))
            } else {
                own
            }
        };
        Hypothesis {
            observation: Observation::of(slowest, level),
            ..Hypothesis::new(Rule::UnevenThreads, Fix::Remove, scaled(&cut))
        }
    } else {
        let mut is_chosen = workload.places_of(worst);
        is_chosen.iter_mut().zip(is_shared).for_each(|(own, is_shared)| *own &= is_shared);
        let groups: Vec<Vec<usize>> = rows().map(|(team, _)| team.rank.tracks.clone()).collect();
        let change = workload.evened(&groups, &is_chosen);
        Hypothesis {
            observation: Observation::of(slowest, usual),
            ..Hypothesis::new(Rule::UnevenThreads, Fix::Balance, change)
        }
    };
    let all = Hypothesis {
        breadth: Breadth::Everything,
        least_share: DIFFUSE_GAIN,
        ..Hypothesis::new(Rule::UnevenThreads, Fix::Balance, scaled(&|_, times, _| mean(times)))
    };
    // A replay can shorten a barrier only if it knows who met there.
    let knows_barriers =
        evidence.account.categories.iter().all(|own| !own.contains(&Category::Waiting));
    let estimate = |own: Hypothesis, gain: f64| Hypothesis {
        estimate: (!knows_barriers).then_some(gain),
        ..own
    };
    let gain = one.observation.value - one.observation.usual;
    vec![estimate(one, gain), estimate(all, excess.iter().sum())]
}
