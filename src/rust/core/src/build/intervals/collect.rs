//! Sorts intervals and arrows by rank and thread, and leaves out what the selection cannot need.

use super::arrows::ArrowEnds;
use super::{Argument, Arrow, Interval, Part, Stored, Thread};
use crate::base::Result;
use crate::build::lane::Lane;
use crate::build::{Guess, KindId, Process, Setup};
use crate::model::mpi::Role;
use rustc_hash::FxHashMap;

#[derive(Default)]
struct Rank {
    threads: Vec<Thread>,
    arrow_ends: ArrowEnds,
}

pub struct Intervals<'a> {
    setup: Setup<'a>,
    ranks: Vec<(i32, Rank)>,
    /// By track: the positions of a rank and of its thread.
    routes: Vec<(usize, usize)>,
    has_pieces: bool,
    /// Sending calls minus arrows, over the whole file.
    pub sends_without_arrow: i64,
}

impl<'a> Intervals<'a> {
    /// `tracks` are ranks and threads. The other methods know each by its position, its track.
    pub fn new(setup: Setup<'a>, tracks: &[(i32, i32)]) -> Self {
        let mut ranks: Vec<(i32, Rank)> = Vec::new();
        let (mut rank_positions, mut known) = (FxHashMap::default(), FxHashMap::default());
        let route = |&(rank, thread): &(i32, i32)| {
            *known.entry((rank, thread)).or_insert_with(|| {
                let position = *rank_positions.entry(rank).or_insert_with(|| {
                    ranks.push((rank, Rank::default()));
                    ranks.len() - 1
                });
                let threads = &mut ranks[position].1.threads;
                let (states, pieces, arguments, early_starts) = Default::default();
                let lane = Lane::new(rank, thread, setup);
                threads.push(Thread { lane, states, pieces, arguments, early_starts, count: 0 });
                (position, threads.len() - 1)
            })
        };
        let routes = tracks.iter().map(route).collect();
        Self { setup, ranks, routes, has_pieces: false, sends_without_arrow: 0 }
    }

    /// Makes room for the states and arrows of the whole file.
    pub fn expect(&mut self, guess: Guess) {
        if self.setup.selection.is_partial() {
            return;
        }
        let Guess { states, messages } = guess.share(self.ranks.len());
        for (_, rank) in &mut self.ranks {
            let _ = rank.threads[0].states.try_reserve_exact(states);
            let _ = rank.arrow_ends.sends.try_reserve_exact(messages);
            let _ = rank.arrow_ends.receives.try_reserve_exact(messages);
        }
    }

    /// A track's rank and thread.
    #[inline(always)]
    fn thread(&mut self, track: usize) -> (i32, &mut Thread) {
        let (position, thread) = self.routes[track];
        let (number, rank) = &mut self.ranks[position];
        (*number, &mut rank.threads[thread])
    }

    /// A state's depth depends on the states around its start. So when the window has a start, show
    /// every interval to this method first, and call `end_preview`.
    pub fn preview(&mut self, track: usize, part: Part, interval: Interval) {
        self.has_pieces |= part != Part::Whole;
        if (interval.start..=interval.end).contains(&self.setup.selection.from) {
            self.thread(track).1.early_starts.push(interval.start);
        }
    }

    pub fn end_preview(&mut self) {
        for thread in self.ranks.iter_mut().flat_map(|(_, rank)| &mut rank.threads) {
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
        let (rank, thread) = self.thread(track);
        let stored = Stored { start, end, kind, order: thread.count };
        thread.count = thread.count.wrapping_add(1);
        if part == Part::Whole {
            thread.lane.observe(setup.kinds.get(kind), start, end);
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
            thread.lane.touch(start);
            thread.lane.touch(end);
            thread.pieces.push((part, stored));
        }
        if !arguments.is_empty() {
            thread.arguments.insert(stored.order, arguments);
        }
    }

    /// Both ends are queued together, so matching them by order finds the same pairs again.
    #[inline(always)]
    pub fn add_arrow(&mut self, Arrow { sender, receiver }: Arrow) {
        let selection = self.setup.selection;
        let mut touch = |(track, time): (usize, f64)| {
            let (rank, thread) = self.thread(track);
            thread.lane.touch(time);
            (rank, self.routes[track], time)
        };
        let ((from, origin, sent), (to, target, received)) = (touch(sender), touch(receiver));
        self.sends_without_arrow -= 1;
        self.ranks[origin.0].1.arrow_ends.sends_to_self += usize::from(from == to);
        if selection.touches(sent, received) && selection.has_either(from, to) {
            self.ranks[origin.0].1.arrow_ends.sends.push((to, origin.1 as u32, sent));
            self.ranks[target.0].1.arrow_ends.receives.push((from, target.1 as u32, received));
        }
    }

    /// `lost_arguments` gives the unknown arguments of a piece that is missing from its state.
    pub fn into_processes(
        self,
        lost_arguments: impl Fn(KindId, Part) -> Vec<Argument> + Sync,
    ) -> Result<Vec<Process<'a>>> {
        let setup = self.setup;
        setup.control.map(self.ranks, |(number, rank)| {
            let mut process = Process::new(number, setup);
            for mut thread in rank.threads {
                thread.join_pieces(&lost_arguments, setup);
                thread.nest(&mut process)?;
            }
            rank.arrow_ends.link(&mut process);
            Ok(process)
        })
    }
}
