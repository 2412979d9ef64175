//! The workload: the seconds that each thread spent in each place and time bin, apart from waiting.
//!
//! It has one shape for every kind of input. A *track* is one thread's seconds, as a list of
//! segments that are ordered by bin.
//!
//! | input | a segment | the bins |
//! |---|---|---|
//! | trace | a stretch of time in one place | each iteration, and what lies around the loops |
//! | profile, totals | all the time in one call path | the start-up, if it shows, and the rest |
//!
//! `phases` makes the bins, `roles` groups the ranks, and `balance` and `prediction` make changes
//! to a workload, which a replay can then try.

pub mod balance;
pub mod phases;
pub mod prediction;
pub mod roles;

use super::breakdown::{Account, Entry};
use super::index::places::{PlaceId, Places};
use super::index::segments::{Segments, ThreadTimeline};
use super::index::trace::{ThreadRole, Trace};
use super::iterations::Iterations;
use super::wait_states::replay::{Change, Edit};
use crate::base::id::id;
use crate::base::table::{Table, NA};
use crate::model::schema::link;
use crate::model::{Category, Id};
use phases::Phases;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::Range;

id! {
    /// A function with all of its call paths and OpenMP constructs, or an artificial region.
    FunctionId
}

id! {
    /// A position in [`Workload::ranks`]. It differs from the rank if some ranks are not measured.
    RankId
}

#[derive(Clone)]
pub struct Track<'a> {
    /// This is `None` for a thread outside the teams, whose time is not compared.
    pub rank: Option<RankId>,
    pub thread: i32,
    pub is_main: bool,
    /// These three have an item for each segment.
    pub places: Cow<'a, [PlaceId]>,
    pub categories: Cow<'a, [Category]>,
    pub seconds: Cow<'a, [f32]>,
    /// A trace also tells when each segment was.
    pub timeline: Option<&'a ThreadTimeline>,
    /// The first segment of each bin, and then the number of segments.
    bin_starts: Vec<u32>,
}

impl Track<'_> {
    #[inline]
    pub fn segments_in(&self, bins: Range<usize>) -> Range<usize> {
        self.bin_starts[bins.start] as usize..self.bin_starts[bins.end] as usize
    }

    /// The segments of one bin in which the thread computes.
    #[inline]
    pub fn work_in(&self, bin: usize) -> impl Iterator<Item = usize> + '_ {
        let segments = self.segments_in(bin..bin + 1);
        segments.filter(|&segment| self.categories[segment] == Category::Computing)
    }

    /// The seconds that the thread computes in some bins.
    pub fn work_time(&self, bins: Range<usize>) -> f64 {
        let is_work = |&segment: &usize| self.categories[segment] == Category::Computing;
        self.segments_in(bins).filter(is_work).map(|segment| self.time(segment)).sum()
    }

    /// The place and the seconds of each segment in which the thread computes.
    #[inline]
    pub fn work(&self) -> impl Iterator<Item = (PlaceId, f64)> + '_ {
        let segments = self.categories.iter().zip(self.places.iter().zip(&*self.seconds));
        let work = segments.filter(|(&category, _)| category == Category::Computing);
        work.map(|(_, (&place, &seconds))| (place, f64::from(seconds)))
    }

    /// The segments of each bin.
    #[inline]
    pub fn bins(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.bin_starts.windows(2).map(|starts| starts[0] as usize..starts[1] as usize)
    }

    pub fn bin_of(&self, segment: usize) -> usize {
        self.bin_starts.partition_point(|&start| start as usize <= segment) - 1
    }

    #[inline]
    pub fn time(&self, segment: usize) -> f64 {
        f64::from(self.seconds[segment])
    }

    /// The same with all of its digits, where no wait has shortened the segment.
    pub fn exact_time(&self, segment: usize) -> f64 {
        let length = self.timeline.map(|timeline| timeline.length(segment));
        length
            .filter(|&length| length as f32 == self.seconds[segment])
            .unwrap_or(self.time(segment))
    }

    /// Whether a segment goes on with the call of an earlier one, after a callee has returned.
    #[inline]
    pub fn continues(&self, segment: usize, earlier: Option<usize>) -> bool {
        let states = self.timeline.map_or(&[][..], |timeline| &timeline.states);
        let state = states.get(segment).copied().flatten();
        state.is_some() && earlier.is_some_and(|earlier| states[earlier] == state)
    }
}

#[derive(Debug, Clone)]
pub struct Rank {
    /// This is missing where a file has only the total of its ranks.
    pub number: i32,
    /// The positions of its main thread and then of its OpenMP workers, among the tracks.
    pub tracks: Vec<usize>,
}

#[derive(Clone)]
pub struct Workload<'a> {
    pub places: Places<'a>,
    /// In a trace, a track's position is its `ThreadId`.
    pub tracks: Vec<Track<'a>>,
    /// In ascending order.
    pub ranks: Vec<Rank>,
    pub phases: Phases,
    /// The function of each place.
    pub function_of: Vec<FunctionId>,
    /// The first place of each function.
    pub functions: Vec<PlaceId>,
}

impl<'a> Workload<'a> {
    pub fn of_trace(
        trace: &Trace,
        (places, segments): (Places<'a>, &'a Segments),
        account: &'a Account,
        iterations: &Iterations,
    ) -> Self {
        let numbers: Vec<i32> = trace.mains.iter().map(|&main| trace.threads[main].rank).collect();
        let phases = Phases::of_trace(trace, iterations);
        let tracks = trace.thread_ids().map(|id| {
            let (thread, timeline) = (&trace.threads[id], &segments.timelines[id]);
            let position = numbers.binary_search(&thread.rank).ok();
            let bounds = position.and_then(|position| iterations.bounds.get(position));
            Track {
                rank: position.filter(|_| is_in_team(thread.role)).map(RankId::new),
                thread: thread.number,
                is_main: thread.role == ThreadRole::Main,
                places: timeline.places[..].into(),
                categories: account.categories[id][..].into(),
                seconds: account.busy[id][..].into(),
                timeline: Some(timeline),
                bin_starts: phases.cut(timeline, bounds.map_or(&[], Vec::as_slice)),
            }
        });
        Self::new(places, tracks.collect(), &numbers, phases)
    }

    /// `phase_of` gives the phase of each place. Each phase is one bin.
    pub fn of_profile(
        places: Places<'a>,
        account: &Account,
        (phases, phase_of): (Phases, &[usize]),
    ) -> Self {
        let measured = account.entries.iter().filter(|entry| is_in_team(entry.role));
        let mut entries: Vec<&Entry> = measured.collect();
        let place_of = |entry: &Entry| entry.place.unwrap_or(places.unexplained());
        entries
            .sort_by_key(|entry| (entry.rank, entry.role, entry.thread, phase_of[place_of(entry)]));
        let mut numbers: Vec<i32> = entries.iter().map(|entry| entry.rank).collect();
        numbers.dedup();
        let least_io = least_collective_io(places, account);
        let track = |entries: &[&Entry]| {
            let Entry { rank, thread, role, .. } = *entries[0];
            let is_busy = |entry: &&&Entry| entry.category != Category::Waiting;
            let busy: Vec<&Entry> = entries.iter().filter(is_busy).copied().collect();
            let seconds = |entry: &&Entry| {
                let least =
                    least_io.get(&place_of(entry)).filter(|_| entry.category == Category::Io);
                entry.time.min(least.copied().unwrap_or(f64::INFINITY)) as f32
            };
            let before = |bin| busy.partition_point(|entry| phase_of[place_of(entry)] < bin) as u32;
            Track {
                rank: numbers.binary_search(&rank).ok().map(RankId::new),
                thread,
                is_main: role == ThreadRole::Main,
                places: busy.iter().map(|entry| place_of(entry)).collect(),
                categories: busy.iter().map(|entry| entry.category).collect(),
                seconds: busy.iter().map(seconds).collect(),
                timeline: None,
                bin_starts: (0..=phases.bins()).map(before).collect(),
            }
        };
        let is_one_thread = |a: &&Entry, b: &&Entry| {
            (a.rank, a.role) == (b.rank, b.role)
                && (a.role == ThreadRole::Main || a.thread == b.thread)
        };
        let tracks = entries.chunk_by(is_one_thread).map(track).collect();
        Self::new(places, tracks, &numbers, phases)
    }

    fn new(places: Places<'a>, tracks: Vec<Track<'a>>, numbers: &[i32], phases: Phases) -> Self {
        let mut ranks: Vec<Rank> =
            numbers.iter().map(|&number| Rank { number, tracks: Vec::new() }).collect();
        for (position, track) in tracks.iter().enumerate() {
            if let Some(rank) = track.rank {
                let own = &mut ranks[rank].tracks;
                own.insert(if track.is_main { 0 } else { own.len() }, position);
            }
        }
        let (mut functions, mut of_routine) = (Vec::new(), FxHashMap::default());
        let function_of = places.ids().map(|place| {
            let holder = places.function(place);
            let routine = places.path(holder).map(|path| places.tree.paths.routine.codes[path]);
            *of_routine.entry(routine.ok_or(place)).or_insert_with(|| {
                functions.push(holder);
                FunctionId::new(functions.len() - 1)
            })
        });
        let function_of = function_of.collect();
        Self { places, tracks, ranks, phases, function_of, functions }
    }

    pub fn rank_ids(&self) -> impl DoubleEndedIterator<Item = RankId> + Clone {
        RankId::all(self.ranks.len())
    }

    pub fn rank_id(&self, number: i32) -> Option<RankId> {
        self.ranks.binary_search_by_key(&number, |rank| rank.number).ok().map(RankId::new)
    }

    pub fn main_track(&self, rank: RankId) -> &Track<'a> {
        &self.tracks[self.ranks[rank].tracks[0]]
    }

    #[inline]
    pub fn function(&self, track: &Track, segment: usize) -> FunctionId {
        self.function_of[track.places[segment]]
    }

    /// The seconds that a rank's main thread computes in some bins.
    pub fn work(&self, rank: RankId, bins: Range<usize>) -> f64 {
        self.main_track(rank).work_time(bins)
    }

    /// A row for each named phase of a trace, with its start and end as means over the ranks.
    pub fn phase_table(&self) -> Table {
        let mean_edge = |bin: usize| {
            let edge = |rank| {
                let track = self.main_track(rank);
                track.timeline.map_or(NA, |timeline| timeline.edges[track.bin_starts[bin] as usize])
            };
            self.rank_ids().map(edge).sum::<f64>() / self.ranks.len() as f64
        };
        let named: Vec<_> = self.phases.0.iter().filter(|phase| phase.name.is_some()).collect();
        Table::of(&named)
            .optional_text("Phase", |phase| phase.name.as_ref())
            .real("Start", |phase| mean_edge(phase.bins.start))
            .real("End", |phase| mean_edge(phase.bins.end))
            .done()
    }

    /// A row for each bin of a trace on each rank.
    pub fn stretch_table(&self) -> Table {
        let bins =
            self.phases.0.iter().flat_map(|phase| phase.bins.clone().map(move |bin| (phase, bin)));
        let rows: Vec<_> = bins
            .flat_map(|(phase, bin)| self.rank_ids().map(move |rank| (phase, bin, rank)))
            .collect();
        let edge = |rank: RankId, bin: usize| {
            let track = self.main_track(rank);
            track.timeline.map_or(NA, |timeline| timeline.edges[track.bin_starts[bin] as usize])
        };
        Table::of(&rows)
            .int("Rank", |&(.., rank)| self.ranks[rank].number)
            .optional_text("Phase", |(phase, ..)| phase.name.as_ref())
            .int("Iteration", |&(phase, bin, _)| {
                link(phase.iterations.clone().nth(bin - phase.bins.start))
            })
            .real("Start", |&(_, bin, rank)| edge(rank, bin))
            .real("End", |&(_, bin, rank)| edge(rank, bin + 1))
            .done()
    }

    /// Makes the change that multiplies each segment by its factor. `factor` gets the track, the
    /// bin and the segment, for those tracks that `is_changed` chooses.
    pub fn scaled(
        &self,
        is_changed: impl Fn(&Track) -> bool,
        factor: impl Fn(&Track, usize, usize) -> f64,
    ) -> Change {
        let edits = |track: &Track| {
            let mut edits = Vec::new();
            let bins = if is_changed(track) { self.phases.bins() } else { 0 };
            for bin in 0..bins {
                for segment in track.segments_in(bin..bin + 1) {
                    let seconds = track.time(segment) * (factor(track, bin, segment) - 1.0);
                    if seconds != 0.0 && seconds.is_finite() {
                        edits.push(Edit { segment: segment as u32, seconds });
                    }
                }
            }
            edits
        };
        Change { has_ideal_network: false, edits: self.tracks.iter().map(edits).collect() }
    }

    /// Makes the change that takes all time of one category away.
    pub fn without(&self, category: Category) -> Change {
        let edits = |track: &Track| {
            let segments = (0..).zip(track.categories.iter().zip(&*track.seconds));
            let chosen = segments.filter(|&(_, (&own, &seconds))| {
                own == category && seconds != 0.0 && seconds.is_finite()
            });
            let edit = |(segment, (_, &seconds))| Edit { segment, seconds: -f64::from(seconds) };
            chosen.map(edit).collect()
        };
        Change { has_ideal_network: false, edits: self.tracks.iter().map(edits).collect() }
    }

    pub fn apply(&mut self, change: &Change) {
        let changed = self.tracks.iter_mut().zip(&change.edits).filter(|(_, own)| !own.is_empty());
        for (track, edits) in changed {
            let all = track.seconds.to_mut();
            for &Edit { segment, seconds } in edits {
                all[segment as usize] = (all[segment as usize] + seconds as f32).max(0.0);
            }
        }
    }
}

fn is_in_team(role: ThreadRole) -> bool {
    matches!(role, ThreadRole::Main | ThreadRole::Worker)
}

/// A collective file access also holds the ranks that come early. In a profile, only the time of
/// the quickest rank is certain to be I/O.
fn least_collective_io(places: Places, account: &Account) -> FxHashMap<PlaceId, f64> {
    let mut least = FxHashMap::default();
    for entry in account.entries.iter().filter(|entry| entry.category == Category::Io) {
        let path = entry.place.and_then(|place| places.path(place));
        if let Some(path) = path.filter(|&path| places.tree.calls[path].is_collective_io()) {
            let time: &mut f64 = least.entry(path.into()).or_insert(f64::INFINITY);
            *time = time.min(entry.time);
        }
    }
    least
}
