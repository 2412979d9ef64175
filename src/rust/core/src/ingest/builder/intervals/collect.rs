//! Sorts intervals and arrows by rank and thread, and leaves out what the selection cannot need.

use super::arrows::{ArrowEnd, ArrowEnds};
use super::{Argument, Arrow, Interval, Part, Point, Stored, Thread};
use crate::base::Result;
use crate::ingest::builder::lane::Lane;
use crate::ingest::{KindId, Process, Setup, SizeEstimate};
use crate::model::mpi::Role;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Rank {
    pub threads: Vec<Thread>,
    arrow_ends: ArrowEnds,
}

/// The position of a track's rank, and its lane there.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub position: usize,
    pub lane: usize,
}

pub struct Intervals<'a> {
    setup: Setup<'a>,
    /// Each rank has the same position here as in `processes`.
    pub(super) ranks: Vec<Rank>,
    pub(super) processes: Vec<Process<'a>>,
    /// For each track, where its thread is.
    pub(super) routes: Vec<Route>,
    has_pieces: bool,
    /// The number of sending calls minus that of arrows, over the whole file.
    pub sends_without_arrow: i64,
}

impl<'a> Intervals<'a> {
    /// `tracks` lists the rank and thread of each timeline. The other methods know a track by its
    /// position in this list.
    pub fn new(setup: Setup<'a>, tracks: &[(i32, i32)]) -> Self {
        let (mut ranks, mut processes) = (Vec::<Rank>::new(), Vec::new());
        let mut rank_positions = FxHashMap::default();
        let route = |&(rank, thread): &(i32, i32)| {
            let position = *rank_positions.entry(rank).or_insert_with(|| {
                ranks.push(Rank::default());
                processes.push(Process::new(rank, setup));
                ranks.len() - 1
            });
            let lane = processes[position].lane(thread);
            ranks[position].threads.resize_with(processes[position].lanes.len(), Thread::default);
            Route { position, lane }
        };
        let routes = tracks.iter().map(route).collect();
        Self { setup, ranks, processes, routes, has_pieces: false, sends_without_arrow: 0 }
    }

    /// Makes room for the states and arrows of the whole file.
    pub fn reserve(&mut self, estimate: SizeEstimate) {
        if self.setup.selection.is_partial() {
            return;
        }
        let SizeEstimate { states, messages } = estimate.share(self.ranks.len());
        for rank in &mut self.ranks {
            let _ = rank.threads[0].states.try_reserve_exact(states);
            let _ = rank.arrow_ends.sends.try_reserve_exact(messages);
            let _ = rank.arrow_ends.receives.try_reserve_exact(messages);
        }
    }

    /// A track's rank, thread and lane.
    #[inline(always)]
    pub(super) fn thread(&mut self, track: usize) -> (i32, &mut Thread, &mut Lane) {
        let Route { position, lane } = self.routes[track];
        let process = &mut self.processes[position];
        (process.rank, &mut self.ranks[position].threads[lane], &mut process.lanes[lane])
    }

    /// Notes the states that are running at the window's start, whose depth depends on earlier
    /// states. If the window has a start, show every interval to this method first, and then call
    /// `end_preview`.
    pub fn preview(&mut self, track: usize, part: Part, interval: Interval) {
        self.has_pieces |= part != Part::Whole;
        if (interval.start..=interval.end).contains(&self.setup.selection.from) {
            let (_, thread, _) = self.thread(track);
            thread.early_starts.push(interval.start);
        }
    }

    pub fn end_preview(&mut self) {
        for thread in self.ranks.iter_mut().flat_map(|rank| &mut rank.threads) {
            thread.early_starts.sort_by(f64::total_cmp);
        }
    }

    #[inline(always)]
    pub fn add(&mut self, track: usize, part: Part, interval: Interval, arguments: Vec<Argument>) {
        let (setup, has_pieces) = (self.setup, self.has_pieces);
        let Interval { kind, start, end } = interval;
        let role = setup.kinds.get(kind).role;
        let begins_send = role.sends_to_a_peer()
            && role != Role::Start
            && matches!(part, Part::Whole | Part::Begin);
        self.sends_without_arrow += i64::from(begins_send);
        let (rank, thread, lane) = self.thread(track);
        let stored = Stored { start, end, kind, order: thread.count };
        thread.count = thread.count.wrapping_add(1);
        if part == Part::Whole {
            lane.observe(setup.kinds.get(kind), start, end);
            let covers_early_start = || {
                let starts = &thread.early_starts;
                starts
                    .get(starts.partition_point(|&early| early < start))
                    .is_some_and(|&e| e <= end)
            };
            let matters = has_pieces || setup.selection.touches(start, end) || covers_early_start();
            if !(matters && setup.selection.has_rank(rank)) {
                return;
            }
            thread.states.push(stored);
        } else {
            lane.touch(start);
            lane.touch(end);
            thread.pieces.push((part, stored));
        }
        if !arguments.is_empty() {
            thread.arguments.insert(stored.order, arguments);
        }
    }

    /// Counts an arrow, whether it is kept or not. Returns the ranks of its sender and its
    /// receiver.
    #[inline(always)]
    pub(super) fn observe_arrow(&mut self, Arrow { sender, receiver }: Arrow) -> [i32; 2] {
        let [from, to] = [sender, receiver].map(|Point { track, time }| {
            let (rank, _, lane) = self.thread(track);
            lane.touch(time);
            rank
        });
        self.sends_without_arrow -= 1;
        self.ranks[self.routes[sender.track].position].arrow_ends.sends_to_self +=
            usize::from(from == to);
        [from, to]
    }

    /// Adds an arrow. Both ends are queued together, so matching them in order finds the same pairs
    /// again.
    #[inline(always)]
    pub fn add_arrow(&mut self, arrow: Arrow) {
        let ([from, to], selection) = (self.observe_arrow(arrow), self.setup.selection);
        let (origin, target) = (self.routes[arrow.sender.track], self.routes[arrow.receiver.track]);
        let (sent, received) = (arrow.sender.time, arrow.receiver.time);
        if selection.touches(sent, received) && selection.has_either(from, to) {
            self.ranks[origin.position].arrow_ends.sends.push(ArrowEnd {
                peer: to,
                lane: origin.lane as u32,
                time: sent,
            });
            self.ranks[target.position].arrow_ends.receives.push(ArrowEnd {
                peer: from,
                lane: target.lane as u32,
                time: received,
            });
        }
    }

    /// Call it after the last piece. `lost_arguments` gives the arguments of a begin or end piece
    /// that a state lacks.
    pub fn join_pieces(&mut self, lost_arguments: impl Fn(KindId, Part) -> Vec<Argument>) {
        for track in 0..self.routes.len() {
            let (setup, (_, thread, lane)) = (self.setup, self.thread(track));
            thread.join_pieces(lane, &lost_arguments, setup);
        }
    }

    pub fn into_processes(self) -> Result<Vec<Process<'a>>> {
        let ranks = self.ranks.into_iter().zip(self.processes).collect();
        self.setup.control.map(ranks, |(rank, mut process): (Rank, Process)| {
            for (lane, mut thread) in rank.threads.into_iter().enumerate() {
                thread.nest(&mut process, lane, f64::INFINITY)?;
            }
            rank.arrow_ends.link(&mut process);
            Ok(process)
        })
    }
}
