//! Spreads a function's work evenly. `prof_predict()` and the diagnosis both use this, so they give
//! the same gain for the same fix.
//!
//! In each bin the threads' k-th calls get the mean of those calls. If the threads do not call it
//! equally often, they get the mean of the bin. For example, three threads take 1, 2 and 6 s, and a
//! fourth never calls the function:
//!
//! | shared by | the four threads then take |
//! |---|---|
//! | the threads that call it | 3, 3, 3 and 0 s |
//! | all four | 2.25 s each |

use super::roles::{Duty, Roles};
use super::{FunctionId, RankId, Track, Workload};
use crate::analysis::wait_states::replay::{Change, Edit};
use crate::model::{Category, Id};

/// Work is even among some threads if the busiest has less than this many times their mean.
const EVEN_RATIO: f64 = 1.05;
/// A thread that takes work over does so within this many segments before it was done.
const FURTHEST_BACK: usize = 16;

/// One thread's calls of the function in one bin.
#[derive(Default)]
struct Calls {
    /// Each segment with the number of its call.
    segments: Vec<(usize, usize)>,
    count: usize,
}

impl Workload<'_> {
    /// Balances the places that `is_chosen` marks within each role. Work that at most half of the
    /// ranks do, and do evenly, is shared by all ranks that are meant to compute.
    pub fn balanced(&self, roles: &Roles, is_chosen: &[bool]) -> Change {
        let total = |track: &Track| -> f64 {
            let chosen =
                track.places.iter().zip(&*track.seconds).filter(|(&place, _)| is_chosen[place]);
            chosen.map(|(_, &seconds)| f64::from(seconds)).sum()
        };
        let totals: Vec<f64> = self.tracks.iter().map(total).collect();
        let callers = |ranks: &[RankId]| -> Vec<usize> {
            let tracks = ranks.iter().flat_map(|&rank| &self.ranks[rank].tracks);
            tracks.copied().filter(|&track| totals[track] > 0.0).collect()
        };
        let calls =
            |rank: &RankId| self.ranks[*rank].tracks.iter().any(|&track| totals[track] > 0.0);
        let with_idle_mains = |mut tracks: Vec<usize>, ranks: &[RankId]| {
            tracks
                .extend(ranks.iter().filter(|rank| !calls(rank)).map(|&r| self.ranks[r].tracks[0]));
            tracks
        };
        let all: Vec<RankId> = self.rank_ids().collect();
        let most = totals.iter().copied().fold(0.0, f64::max);
        let is_even = most * (callers(&all).len() as f64) < EVEN_RATIO * totals.iter().sum::<f64>();
        let is_few =
            |ranks: &[RankId]| 2 * ranks.iter().filter(|rank| calls(rank)).count() <= ranks.len();
        let is_whole_role = |ranks: &[RankId]| ranks.len() > 1 && ranks.iter().all(calls);
        let groups: Vec<Vec<usize>> = if is_few(&all)
            && (is_even || !roles.list.iter().any(|role| is_whole_role(&role.ranks)))
        {
            vec![with_idle_mains(callers(&all), &roles.working_ranks())]
        } else if roles.list.len() > 1 && self.is_shared_code(roles, is_chosen) {
            vec![callers(&all)]
        } else {
            roles.list.iter().map(|role| callers(&role.ranks)).collect()
        };
        self.evened(&groups, is_chosen)
    }

    /// Whether all ranks of a trace run these functions equally often, whatever their roles.
    fn is_shared_code(&self, roles: &Roles, is_chosen: &[bool]) -> bool {
        let count = |rank| {
            let (track, mut calls) = (self.main_track(rank), Calls::default());
            let bins = (0..self.phases.bins()).filter(|_| track.timeline.is_some());
            bins.map(|bin| calls.find(track, bin, is_chosen)).sum::<usize>()
        };
        let first = count(RankId::new(0));
        roles.list.iter().all(|role| role.duty == Duty::Computes)
            && self.places.ids().all(|place| !(is_chosen[place] && self.places.is_burst(place)))
            && first > 1
            && self.rank_ids().all(|rank| count(rank) == first)
    }

    /// Gives the tracks of each group equal parts of the places that `is_chosen` marks.
    pub fn evened(&self, groups: &[Vec<usize>], is_chosen: &[bool]) -> Change {
        let mut edits = vec![Vec::new(); self.tracks.len()];
        for group in groups.iter().filter(|group| group.len() > 1) {
            let mut calls: Vec<Calls> = group.iter().map(|_| Calls::default()).collect();
            let mut scratch = Scratch::default();
            for bin in 0..self.phases.bins() {
                for (&track, calls) in group.iter().zip(&mut calls) {
                    calls.find(&self.tracks[track], bin, is_chosen);
                }
                self.even_bin((group, &calls), bin, &mut scratch, &mut edits);
            }
        }
        edits.iter_mut().for_each(|own: &mut Vec<Edit>| own.sort_by_key(|edit| edit.segment));
        Change { has_ideal_network: false, edits }
    }

    /// For each place, whether it is one of a function's own places and is computing.
    pub fn places_of(&self, function: FunctionId) -> Vec<bool> {
        let is_own = |place| self.function_of[place] == function && self.places.is_work(place);
        self.places.ids().map(is_own).collect()
    }

    fn even_bin(
        &self,
        (group, calls): (&[usize], &[Calls]),
        bin: usize,
        Scratch { times, means, moments }: &mut Scratch,
        edits: &mut [Vec<Edit>],
    ) {
        let most = calls.iter().map(|own| own.count).max().unwrap_or(0);
        if most == 0 {
            return;
        }
        let is_in_step = calls.iter().all(|own| own.count == most || own.count == 0);
        let rounds = if is_in_step { most } else { 1 };
        for values in [&mut *means, &mut *moments] {
            values.clear();
            values.resize(rounds, 0.0);
        }
        times.clear();
        times.resize(rounds * group.len(), 0.0);
        for ((&track, own), times) in group.iter().zip(calls).zip(times.chunks_mut(rounds)) {
            let track = &self.tracks[track];
            for &(segment, call) in &own.segments {
                let round = call.min(rounds - 1);
                times[round] += track.time(segment);
                means[round] += track.time(segment) / group.len() as f64;
                if let Some(timeline) = track.timeline {
                    moments[round] = timeline.edges[segment] + timeline.length(segment) / 2.0;
                }
            }
        }
        for ((&track, own), times) in group.iter().zip(calls).zip(times.chunks(rounds)) {
            let (edits, track) = (&mut edits[track], &self.tracks[track]);
            for &(segment, call) in &own.segments {
                let round = call.min(rounds - 1);
                if times[round] > 0.0 {
                    let seconds = track.time(segment) * (means[round] / times[round] - 1.0);
                    edits.push(Edit { segment: segment as u32, seconds });
                }
            }
            for round in (0..rounds).filter(|&round| times[round] == 0.0) {
                let segment = takeover(track, bin, moments[round]);
                edits.extend(segment.map(|at| Edit { segment: at as u32, seconds: means[round] }));
            }
        }
    }
}

/// By round: each track's seconds, their mean, and an instant at which the work was being done.
#[derive(Default)]
struct Scratch {
    times: Vec<f64>,
    means: Vec<f64>,
    moments: Vec<f64>,
}

impl Calls {
    /// Gives their number.
    fn find(&mut self, track: &Track, bin: usize, is_chosen: &[bool]) -> usize {
        self.segments.clear();
        self.count = 0;
        let mut earlier = None;
        for segment in
            track.segments_in(bin..bin + 1).filter(|&at| is_chosen[track.places[at].index()])
        {
            self.count += usize::from(!track.continues(segment, earlier.replace(segment)));
            self.segments.push((segment, self.count - 1));
        }
        self.count
    }
}

/// The segment that grows when a thread takes work over: what it computed last before that moment.
fn takeover(track: &Track, bin: usize, moment: f64) -> Option<usize> {
    let is_work = |&segment: &usize| track.categories[segment] == Category::Computing;
    let Some(timeline) = track.timeline else {
        return track.work_in(bin).next().or((0..track.places.len()).find(is_work));
    };
    let reached = timeline.count_before(moment, track.segments_in(bin..bin + 1).start);
    (0..reached).rev().take(FURTHEST_BACK).find(is_work)
}
