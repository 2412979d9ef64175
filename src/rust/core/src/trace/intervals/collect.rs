//! Sorts intervals and arrows by rank and thread, and leaves out what the selection cannot need.

use super::arrows::ArrowEnds;
use super::{Argument, Arrow, Interval, Part, Stored, Thread};
use crate::mpi::Role;
use crate::trace::lane::Lane;
use crate::trace::{KindId, Process, Setup};
use crate::Result;
use rustc_hash::FxHashMap;

#[derive(Default)]
struct Rank {
    threads: Vec<Thread>,
    arrow_ends: ArrowEnds,
}

pub struct Intervals<'a> {
    setup: Setup<'a>,
    ranks: Vec<(i32, Rank)>,
    rank_positions: FxHashMap<i32, usize>,
    routes: FxHashMap<(i32, i32), (usize, usize)>,
    has_pieces: bool,
    /// Sending calls minus arrows, over the whole file.
    pub sends_without_arrow: i64,
}

impl<'a> Intervals<'a> {
    pub fn new(setup: Setup<'a>) -> Self {
        let (rank_positions, routes) = Default::default();
        Self {
            setup,
            ranks: Vec::new(),
            rank_positions,
            routes,
            has_pieces: false,
            sends_without_arrow: 0,
        }
    }

    /// The positions of a rank and of its thread, which are added if they are new.
    #[inline(always)]
    pub fn route(&mut self, rank: i32, thread: i32) -> (usize, usize) {
        *self.routes.entry((rank, thread)).or_insert_with(|| {
            let position = *self.rank_positions.entry(rank).or_insert_with(|| {
                self.ranks.push((rank, Rank::default()));
                self.ranks.len() - 1
            });
            let threads = &mut self.ranks[position].1.threads;
            let (states, pieces, arguments, early_starts) = Default::default();
            let lane = Lane::new(rank, thread, self.setup);
            threads.push(Thread { lane, states, pieces, arguments, early_starts, count: 0 });
            (position, threads.len() - 1)
        })
    }

    fn thread(&mut self, rank: i32, thread: i32) -> &mut Thread {
        let (rank, thread) = self.route(rank, thread);
        &mut self.ranks[rank].1.threads[thread]
    }

    /// A state's depth depends on the states around its start. So when the window has a start, show
    /// every interval to this method first, and call `end_preview`.
    pub fn preview(&mut self, rank: i32, thread: i32, part: Part, interval: Interval) {
        self.has_pieces |= part != Part::Whole;
        if (interval.start..=interval.end).contains(&self.setup.selection.from) {
            self.thread(rank, thread).early_starts.push(interval.start);
        }
    }

    pub fn end_preview(&mut self) {
        for thread in self.ranks.iter_mut().flat_map(|(_, rank)| &mut rank.threads) {
            thread.early_starts.sort_by(f64::total_cmp);
        }
    }

    #[inline(always)]
    pub fn add(
        &mut self,
        rank: i32,
        thread: i32,
        part: Part,
        interval: Interval,
        arguments: Vec<Argument>,
    ) {
        let (setup, has_pieces) = (self.setup, self.has_pieces);
        let Interval { kind, start, end } = interval;
        let role = setup.kinds.get(kind).role;
        let begins_send = role.sends_to_a_peer()
            && role != Role::Start
            && matches!(part, Part::Whole | Part::Begin);
        self.sends_without_arrow += i64::from(begins_send);
        let thread = self.thread(rank, thread);
        let stored = Stored { start, end, kind, order: thread.count };
        thread.count = thread.count.wrapping_add(1);
        if part == Part::Whole {
            thread.lane.observe(kind, start, end, setup);
            let next_early = thread
                .early_starts
                .get(thread.early_starts.partition_point(|&early| early < start));
            let matters = has_pieces
                || setup.selection.touches(start, end)
                || next_early.is_some_and(|&e| e <= end);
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
    #[inline]
    pub fn add_arrow(&mut self, Arrow { sender, receiver }: Arrow) {
        let selection = self.setup.selection;
        let (from, to) = (self.route(sender.0, sender.1), self.route(receiver.0, receiver.1));
        self.sends_without_arrow -= 1;
        self.ranks[from.0].1.arrow_ends.sends_to_self += usize::from(sender.0 == receiver.0);
        self.ranks[from.0].1.threads[from.1].lane.touch(sender.2);
        self.ranks[to.0].1.threads[to.1].lane.touch(receiver.2);
        if selection.touches(sender.2, receiver.2)
            && (selection.has_rank(sender.0) || selection.has_rank(receiver.0))
        {
            self.ranks[from.0].1.arrow_ends.sends.push((receiver.0, from.1, sender.2));
            self.ranks[to.0].1.arrow_ends.receives.push((sender.0, to.1, receiver.2));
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
