//! Walks along one thread's states, and gives each moment to the state or region that owns it.

use super::{Pause, ThreadTimeline};
use crate::analysis::index::call_tree::{Activity, CallTree};
use crate::analysis::index::places::{ArtificialRegion, BoundingCall, PlaceId};
use crate::analysis::index::trace::{Thread, ThreadRole, Trace};
use crate::base::table::Group;
use crate::model::mpi::Role;
use crate::model::{Id, SiteId, StateId};
use rustc_hash::FxHashMap;

/// A state or an artificial region that has begun.
#[derive(Clone, Copy)]
struct Open {
    end: f64,
    state: Option<StateId>,
    /// A burst has no place until the MPI call after it is known.
    place: Option<PlaceId>,
}

/// Of all that is open, the latest entry on the highest level owns the time.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Program,
    Profiler,
    Mpi,
    Flush,
}

const LEVELS: usize = Level::Flush as usize + 1;
const CACHED_BURSTS: usize = 64;

#[derive(Clone, Copy)]
struct CachedBurst {
    before: BoundingCall,
    after: BoundingCall,
    place: PlaceId,
}

pub struct Sweep<'a> {
    trace: &'a Trace<'a>,
    tree: &'a CallTree<'a>,
    thread: &'a Thread,
    sites: &'a [Option<SiteId>],
    has_functions: bool,
    open: [Vec<Open>; LEVELS],
    /// This has a bit for each level on which anything is open.
    levels: u32,
    now: f64,
    /// The place of a segment without a state is, for now, a position in `artificial`.
    pub timeline: ThreadTimeline,
    pub artificial: Vec<ArtificialRegion>,
    artificial_places: FxHashMap<ArtificialRegion, PlaceId>,
    cached_bursts: [Option<CachedBurst>; CACHED_BURSTS],
    last_call: BoundingCall,
    /// The segments of the burst since the last MPI call, which still lack their place.
    open_burst: Vec<usize>,
}

impl<'a> Sweep<'a> {
    pub fn new(
        trace: &'a Trace,
        tree: &'a CallTree,
        thread: &'a Thread,
        sites: &'a [Option<SiteId>],
        has_functions: bool,
    ) -> Self {
        let room = 2 * thread.rows.len() + 2;
        Self {
            trace,
            tree,
            thread,
            sites,
            has_functions,
            open: Default::default(),
            levels: 0,
            now: thread.begin,
            timeline: ThreadTimeline {
                edges: Vec::with_capacity(room),
                places: Vec::with_capacity(room),
                states: Vec::with_capacity(room),
            },
            artificial: Vec::new(),
            artificial_places: FxHashMap::default(),
            cached_bursts: [None; CACHED_BURSTS],
            last_call: BoundingCall::default(),
            open_burst: Vec::new(),
        }
    }

    pub fn run(&mut self, mut pauses: &[Pause]) {
        let (states, thread) = (&self.trace.states, self.thread);
        self.begin_idle_time();
        for state in thread.states() {
            let (mut start, mut end, path) =
                (states.start[state], states.end[state], self.tree.of_state[state]);
            let level = match states.group[state] {
                Group::Mpi
                    if matches!(states.role(state), Role::Init | Role::Finalize)
                        && !(start < thread.end && end > thread.begin) =>
                {
                    continue
                }
                Group::Mpi => Level::Mpi,
                _ if start.is_nan() || end.is_nan() => continue,
                Group::Profiler => Level::Profiler,
                // A region around the whole run says less than the bursts inside it.
                Group::User
                    if !self.has_functions
                        && self.tree.activities[path] == Activity::Work
                        && thread.role == ThreadRole::Main =>
                {
                    continue
                }
                Group::User => Level::Program,
            };
            start = if start.is_nan() { thread.begin } else { start };
            end = if end.is_nan() { thread.end } else { end };
            self.pause_before(start, &mut pauses);
            self.advance(start);
            if level == Level::Mpi && start < thread.end && end >= thread.begin {
                let site = self.sites.get(state.index()).copied().flatten();
                self.close_burst(BoundingCall { path: Some(path), site });
            }
            self.begin(level, Open { end, state: Some(state), place: Some(path.into()) });
        }
        self.pause_before(thread.end, &mut pauses);
        self.advance(thread.end);
        self.close_burst(BoundingCall::default());
        self.timeline.edges.push(self.now);
    }

    /// An OpenMP worker is idle whenever it is in no state. A thread outside the teams is idle only
    /// before its first state and after its last. A main thread is never idle.
    fn begin_idle_time(&mut self) {
        let (states, rows) = (&self.trace.states, self.thread.rows.clone());
        if self.thread.role == ThreadRole::Main {
            return;
        }
        let place = Some(self.place_of(ArtificialRegion::Idle));
        self.begin(Level::Program, Open { end: f64::INFINITY, state: None, place });
        if self.thread.role == ThreadRole::Other {
            self.advance(states.start[rows.clone()].iter().copied().fold(f64::INFINITY, f64::min));
            let end = states.end[rows].iter().copied().fold(f64::NEG_INFINITY, f64::max);
            self.begin(Level::Program, Open { end, state: None, place: None });
        }
    }

    /// Begins the pauses that start by `time`, and takes them off the list.
    #[inline(always)]
    fn pause_before(&mut self, time: f64, pauses: &mut &[Pause]) {
        while let Some((&Pause { start, end, region }, later)) =
            pauses.split_first().filter(|(pause, _)| pause.start <= time)
        {
            self.advance(start);
            let level =
                if region == ArtificialRegion::Unrecorded { Level::Profiler } else { Level::Flush };
            let place = Some(self.place_of(region));
            self.begin(level, Open { end, state: None, place });
            *pauses = later;
        }
    }

    #[inline(always)]
    fn begin(&mut self, level: Level, open: Open) {
        self.open[level as usize].push(open);
        self.levels |= 1 << level as u32;
    }

    /// Gives what owns the present moment, and drops what has ended.
    #[inline(always)]
    fn owner(&mut self) -> Option<Open> {
        loop {
            let level = self.levels.checked_ilog2()?;
            let open = &mut self.open[level as usize];
            match open.last() {
                Some(&top) if top.end > self.now => return Some(top),
                _ => open.pop(),
            };
            self.levels &= !(u32::from(open.is_empty()) << level);
        }
    }

    /// Adds the segments up to the instant `to`.
    #[inline(always)]
    fn advance(&mut self, to: f64) {
        let to = to.min(self.thread.end);
        while self.now < to {
            let owner = self.owner().unwrap_or(Open { end: to, state: None, place: None });
            if owner.place.is_none() {
                self.open_burst.push(self.timeline.len());
            }
            self.timeline.edges.push(self.now);
            // `close_burst` overwrites the stand-in.
            self.timeline.places.push(owner.place.unwrap_or(PlaceId::new(0)));
            self.timeline.states.push(owner.state);
            self.now = owner.end.min(to);
        }
    }

    /// Gives the open burst its place, now that the call after it is known.
    #[inline(always)]
    fn close_burst(&mut self, next_call: BoundingCall) {
        if !self.open_burst.is_empty() {
            let place = self.burst_between(self.last_call, next_call);
            self.open_burst.drain(..).for_each(|segment| self.timeline.places[segment] = place);
        }
        // The site of the call before a burst is left out, because ranks may come to the same
        // computation through different calls of one routine.
        self.last_call = BoundingCall { site: None, ..next_call };
    }

    /// A loop comes to the same few bursts again and again, so a small cache saves most hashing.
    #[inline(always)]
    fn burst_between(&mut self, before: BoundingCall, after: BoundingCall) -> PlaceId {
        let key =
            |call: BoundingCall| call.path.map_or(0, Id::index) ^ call.site.map_or(0, Id::index);
        let slot = (key(before).wrapping_mul(7) ^ key(after)) % CACHED_BURSTS;
        match self.cached_bursts[slot] {
            Some(cached) if (cached.before, cached.after) == (before, after) => cached.place,
            _ => {
                let place = self.place_of(ArtificialRegion::Burst(before, after));
                self.cached_bursts[slot] = Some(CachedBurst { before, after, place });
                place
            }
        }
    }

    fn place_of(&mut self, region: ArtificialRegion) -> PlaceId {
        *self.artificial_places.entry(region).or_insert_with(|| {
            self.artificial.push(region);
            PlaceId::new(self.artificial.len() - 1)
        })
    }
}
