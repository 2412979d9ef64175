//! For formats that store finished intervals and arrows: joins pieces, finds the nesting and
//! finds the calls at the ends of each arrow.

use super::lane::{Lane, NO_STATE};
use super::process::StateRef;
use super::{Envelope, KindId, Process, Setup, Spot};
use crate::mpi::{Group, Role};
use crate::table::NA;
use crate::Result;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// Start plus duration can overshoot the next start by a rounding error.
const MARGIN: f64 = 1e-9;
/// How many neighbouring states are tried for the call at an arrow's end.
const CALL_SEARCH: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    Begin,
    Middle,
    End,
}

#[derive(Debug, Clone)]
pub struct Argument {
    pub label: String,
    pub value: f64,
}

impl Argument {
    /// The label of the call's code address. A state has that of its earliest piece with one.
    pub const ADDRESS: &'static str = "address";
}

#[derive(Debug, Clone, Copy)]
pub struct Interval {
    pub kind: KindId,
    pub start: f64,
    pub end: f64,
}

/// Each end is a rank, a thread and a time.
#[derive(Debug, Clone, Copy)]
pub struct Arrow {
    pub sender: (i32, i32, f64),
    pub receiver: (i32, i32, f64),
}

#[derive(Debug, Clone, Copy)]
struct Stored {
    start: f64,
    end: f64,
    kind: KindId,
    /// Its position in the file, and the key of its arguments.
    order: u32,
}

struct Thread {
    lane: Lane,
    states: Vec<Stored>,
    pieces: Vec<(Part, Stored)>,
    arguments: FxHashMap<u32, Vec<Argument>>,
    /// Starts of the states that reach into the selected window from before it, ascending.
    early_starts: Vec<f64>,
    count: u32,
}

/// The peer's rank, and the own thread and time.
type ArrowEnd = (i32, usize, f64);

#[derive(Default)]
struct Rank {
    threads: Vec<Thread>,
    sends: Vec<ArrowEnd>,
    receives: Vec<ArrowEnd>,
    sends_to_self: usize,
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
    #[inline]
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

    #[inline]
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
        self.ranks[from.0].1.sends_to_self += usize::from(sender.0 == receiver.0);
        self.ranks[from.0].1.threads[from.1].lane.touch(sender.2);
        self.ranks[to.0].1.threads[to.1].lane.touch(receiver.2);
        if selection.touches(sender.2, receiver.2)
            && (selection.has_rank(sender.0) || selection.has_rank(receiver.0))
        {
            self.ranks[from.0].1.sends.push((receiver.0, from.1, sender.2));
            self.ranks[to.0].1.receives.push((sender.0, to.1, receiver.2));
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
            let mut hints = vec![0; process.lanes.len()];
            process.sends.reserve_exact(rank.sends.len());
            for (peer, lane, time) in rank.sends {
                let at = call_at(&process, lane, time, &mut hints[lane], Role::sends_to_a_peer);
                process.send(at, Envelope { peer, ..Envelope::UNKNOWN }, None);
            }
            process.receives.reserve_exact(rank.receives.len());
            for (peer, lane, time) in rank.receives {
                let at = call_at(&process, lane, time, &mut hints[lane], Role::completes_receives);
                process.receive(at, Envelope { peer, ..Envelope::UNKNOWN }, None);
            }
            process.sends_to_self = rank.sends_to_self;
            Ok(process)
        })
    }
}

impl Thread {
    /// A run of pieces up to an end piece is one state, gaps included.
    fn join_pieces(
        &mut self,
        lost_arguments: impl Fn(KindId, Part) -> Vec<Argument>,
        setup: Setup,
    ) {
        let mut by_kind: BTreeMap<KindId, Vec<(Part, Stored)>> = BTreeMap::new();
        for piece in std::mem::take(&mut self.pieces) {
            by_kind.entry(piece.1.kind).or_default().push(piece);
        }
        for (kind, mut pieces) in by_kind {
            pieces.sort_by(|a, b| a.1.start.total_cmp(&b.1.start));
            for run in pieces.split_inclusive(|(part, _)| *part == Part::End) {
                let (first, last) = (run[0], run[run.len() - 1]);
                let mut state =
                    Stored { end: run.iter().map(|(_, p)| p.end).fold(NA, f64::max), ..last.1 };
                let mut arguments = Vec::new();
                state.start = if first.0 == Part::Begin { first.1.start } else { NA };
                if state.start.is_nan() {
                    self.lane.activity.unstarted += 1;
                    arguments = lost_arguments(kind, Part::Begin);
                }
                arguments.extend(
                    run.iter()
                        .filter_map(|(_, piece)| self.arguments.remove(&piece.order))
                        .flatten(),
                );
                let mut has_address = false;
                arguments.retain(|a| {
                    a.label != Argument::ADDRESS || !std::mem::replace(&mut has_address, true)
                });
                if last.0 != Part::End {
                    state.end = NA;
                    self.lane.activity.unended += 1;
                    self.lane.activity.open_calls +=
                        usize::from(setup.kinds.get(kind).group == Group::Mpi);
                    arguments.extend(lost_arguments(kind, Part::End));
                }
                self.lane.observe(kind, state.start, state.end, setup);
                self.arguments.insert(state.order, arguments);
                self.states.push(state);
            }
        }
    }

    /// A state's depth is the number of earlier states that are still going when it starts.
    fn nest(mut self, process: &mut Process) -> Result<()> {
        let setup = process.setup;
        let start =
            |state: &Stored| if state.start.is_nan() { f64::NEG_INFINITY } else { state.start };
        let end = |state: &Stored| if state.end.is_nan() { f64::INFINITY } else { state.end };
        self.states.sort_by(|a, b| {
            start(a)
                .total_cmp(&start(b))
                .then_with(|| end(b).total_cmp(&end(a)))
                .then(b.order.cmp(&a.order))
        });
        let lane_index = process.lanes.len() as u32;
        let mut going: BinaryHeap<Reverse<Time>> = BinaryHeap::new();
        let mut enclosing: Vec<(f64, u32)> = Vec::new();
        for state in &self.states {
            setup.control.check()?;
            let is_over = |end: f64| end <= start(state) + MARGIN;
            while going.peek().is_some_and(|earliest| is_over(earliest.0 .0)) {
                going.pop();
            }
            while enclosing.last().is_some_and(|outer| is_over(outer.0)) {
                enclosing.pop();
            }
            let parent = enclosing.last().map_or(NO_STATE, |outer| outer.1);
            let serial =
                self.lane.push(state.kind, (state.start, state.end), going.len(), parent, setup)?;
            going.push(Reverse(Time(end(state))));
            enclosing.push((end(state), serial));
            let at = Spot {
                time: state.start,
                state: StateRef { lane: lane_index, serial },
                role: Role::Other,
            };
            if !self.arguments.is_empty() {
                for argument in self.arguments.remove(&state.order).into_iter().flatten() {
                    process.annotate(at, &argument.label, argument.value, None);
                }
            }
        }
        process.lanes.push(self.lane);
        Ok(())
    }
}

#[derive(PartialEq)]
struct Time(f64);

impl Eq for Time {}

impl Ord for Time {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Time {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// The call of a fitting role that is going at `time`. Arrows come nearly in time order, so the
/// search starts from `hint`, where the last one ended.
fn call_at(
    process: &Process,
    lane: usize,
    time: f64,
    hint: &mut usize,
    fits: fn(Role) -> bool,
) -> Spot {
    let states = &process.lanes[lane].states;
    let has_started = |start: &f64| start.is_nan() || *start <= time + MARGIN;
    let near = hint.saturating_sub(8)..(*hint + 24).min(states.len());
    let is_near = states.start.get(near.start).is_some_and(has_started)
        && !states.start.get(near.end).is_some_and(has_started);
    let searched = if is_near { near } else { 0..states.len() };
    *hint = searched.start + states.start[searched].partition_point(has_started);
    let role = |index: usize| process.setup.kinds.get(states.kind[index]).role;
    let is_going = |index: usize| states.end[index].is_nan() || states.end[index] >= time - MARGIN;
    let call = (hint.saturating_sub(CALL_SEARCH)..*hint)
        .rfind(|&index| fits(role(index)) && is_going(index));
    let state = StateRef { lane: lane as u32, serial: call.map_or(NO_STATE, |index| index as u32) };
    Spot { time, state, role: call.map_or(Role::Other, role) }
}
