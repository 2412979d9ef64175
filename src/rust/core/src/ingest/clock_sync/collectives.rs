//! Finds the collective operations of a trace that put its ranks' instants in an order.

use super::view::View;
use crate::base::table::NA_INT;
use crate::base::{Control, Result};
use crate::model::schema::{index, Rows};
use crate::model::Model;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// No member leaves before all have entered.
    Barrier,
    /// The same holds, unless the operation has no data.
    AllToAll,
    FromRoot,
    ToRoot,
    /// A collective in which a member may have nothing to wait for.
    Loose,
    /// The call makes a communicator, so later collectives may involve only some of the ranks.
    Splits,
    Other,
}

impl Pattern {
    /// In the order of their declaration.
    pub const ALL: [Self; 7] = {
        use Pattern::*;
        [Barrier, AllToAll, FromRoot, ToRoot, Loose, Splits, Other]
    };

    fn of(name: &str) -> Self {
        let call = name.strip_prefix("MPI_").unwrap_or("");
        match call.strip_suffix("_c").unwrap_or(call) {
            "Barrier" => Self::Barrier,
            "Allreduce" | "Alltoall" | "Allgather" | "Reduce_scatter_block" => Self::AllToAll,
            "Bcast" | "Scatter" => Self::FromRoot,
            "Reduce" | "Gather" => Self::ToRoot,
            "Allgatherv" | "Alltoallv" | "Gatherv" | "Scatterv" | "Scan" => Self::Loose,
            "Cart_sub" | "Intercomm_create" | "Comm_create" | "Comm_create_group" => Self::Splits,
            "Comm_split" | "Comm_split_type" => Self::Splits,
            _ => Self::Other,
        }
    }

    fn of_routines(model: &Model) -> Vec<Self> {
        model.states.routine.names.as_slice().iter().map(|name| Self::of(name)).collect()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Member {
    pub start: f64,
    pub end: f64,
    pub rank: i32,
    pub pattern: Pattern,
    pub is_root: bool,
}

/// Receives an operation's number on its communicator, and its members in order of rank.
pub type Visit<'v> = &'v mut dyn FnMut(u64, &[Member]);

/// This many consecutive operations share one entry of the hash table, which keeps it small.
const RUN: u64 = 64;
const NO_MORE: u32 = u32::MAX;

/// One rank's part in an operation, with what it takes to find the other parts.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    pub communicator: i32,
    pub number: u64,
    pub size: i32,
    pub member: Member,
}

/// The sizes of the communicators on which operations can be matched up.
fn usable_sizes(model: &Model) -> FxHashMap<i32, i32> {
    let known = &model.communicators;
    let usable = (0..known.len()).filter(|&row| known.is_in_step[row] && known.size[row] > 1);
    usable.map(|row| (known.id[row], known.size[row])).collect()
}

/// The member in each row of the table of collectives.
fn members_by_row(model: &Model) -> Vec<Option<Member>> {
    let (states, table, patterns) =
        (&model.states, &model.collectives, Pattern::of_routines(model));
    let [mut routine, mut rank, mut state, mut root] =
        [&states.routine.codes, &states.rank, &table.state, &table.root].map(View::of);
    let [mut start, mut end, mut sent, mut received] =
        [&states.start, &states.end, &table.bytes_sent, &table.bytes_received].map(View::of);
    let member = |row: usize| {
        let state = index(state.at(row))?;
        let pattern = match patterns[routine.at(state) as usize] {
            Pattern::Barrier => Pattern::Barrier,
            _ if sent.at(row) == 0.0 && received.at(row) == 0.0 => Pattern::Loose,
            pattern => pattern,
        };
        let (start, end, rank) = (start.at(state), end.at(state), rank.at(state));
        Some(Member { start, end, rank, pattern, is_root: root.at(row) == rank })
    };
    (0..table.len()).map(member).collect()
}

/// The parts of the chosen states, for a model that has only some of the ranks.
pub fn parts_in_operations(model: &Model, is_chosen: impl Fn(usize) -> bool) -> Vec<Part> {
    let (known, table) = (&model.communicators, &model.collectives);
    let sizes: FxHashMap<i32, i32> =
        known.id.iter().copied().zip(known.size.iter().copied()).collect();
    let part = |(row, member): (usize, Option<Member>)| {
        index(table.state[row]).filter(|&state| is_chosen(state))?;
        let (communicator, number) = (table.communicator[row], table.sequence[row] as u64);
        let size = *sizes.get(&communicator).filter(|&&size| size > 1)?;
        Some(Part { communicator, number, size, member: member? })
    };
    members_by_row(model).into_iter().enumerate().filter_map(part).collect()
}

pub fn has_collective_calls(model: &Model) -> bool {
    let patterns = Pattern::of_routines(model);
    model.states.routine.codes.iter().any(|&code| patterns[code as usize] != Pattern::Other)
}

/// Visits the operations whose communicator the file names, and whose members are all there.
pub fn for_each_logged(model: &Model, control: &Control, visit: Visit) -> Result<()> {
    let (table, sizes) = (&model.collectives, usable_sizes(model));
    let [mut communicator, mut side] = [&table.communicator, &table.side].map(View::of);
    let mut sequence = View::of(&table.sequence);

    // The members of an operation form a list, from its head through `next`.
    let (mut heads, mut next) = (Vec::new(), vec![NO_MORE; table.len()]);
    let mut runs: FxHashMap<(i32, u64), usize> = FxHashMap::default();
    for row in (0..table.len()).rev().filter(|&row| side.at(row) == NA_INT) {
        let number = sequence.at(row) as u64;
        let run = *runs.entry((communicator.at(row), number / RUN)).or_insert_with(|| {
            heads.extend([NO_MORE; RUN as usize]);
            heads.len() - RUN as usize
        });
        next[row] = std::mem::replace(&mut heads[run + (number % RUN) as usize], row as u32);
    }
    let all = members_by_row(model);
    let mut members = Vec::new();
    let mut runs: Vec<_> = runs.into_iter().collect();
    runs.sort_unstable();
    for ((communicator, run), first) in runs {
        control.check()?;
        let Some(&size) = sizes.get(&communicator) else { continue };
        for (number, &head) in (run * RUN..).zip(&heads[first..first + RUN as usize]) {
            let row = |link: u32| (link != NO_MORE).then_some(link as usize);
            members.clear();
            let rows = std::iter::successors(row(head), |&earlier| row(next[earlier]));
            members.extend(rows.filter_map(|row| all[row]));
            if members.len() == size as usize {
                visit(number, &members);
            }
        }
    }
    Ok(())
}

/// Matches the collectives of a file that logs only their calls. They are taken as operations of
/// all ranks if every rank makes the same sequence of them.
#[derive(Default)]
pub struct Unlogged {
    /// By rank, the calls that the other ranks have yet to make.
    waiting: Vec<VecDeque<Member>>,
    has_split: Vec<bool>,
    count: u64,
    is_refuted: bool,
}

impl Unlogged {
    /// A rank that is more calls than this ahead of another is not taking part in the same
    /// operations.
    const MOST_AHEAD: usize = 1 << 16;

    pub fn add(
        &mut self,
        model: &Model,
        is_new: impl Fn(usize) -> bool,
        ranks: usize,
        visit: Visit,
    ) {
        self.is_refuted |= !model.collectives.is_empty() || ranks < 2;
        if self.is_refuted {
            return;
        }
        self.queue(model, is_new, ranks);
        let complete = self.waiting.iter().map(VecDeque::len).min().unwrap_or(0);
        let mut members = Vec::new();
        for _ in 0..if self.waiting.len() == ranks { complete } else { 0 } {
            members.clear();
            members.extend(self.waiting.iter_mut().filter_map(VecDeque::pop_front));
            self.is_refuted |= members.iter().any(|other| other.pattern != members[0].pattern);
            self.count += 1;
            visit(self.count, &members);
        }
        self.is_refuted |= self.waiting.iter().any(|calls| calls.len() > Self::MOST_AHEAD);
    }

    fn queue(&mut self, model: &Model, is_new: impl Fn(usize) -> bool, ranks: usize) {
        let (states, patterns) = (&model.states, Pattern::of_routines(model));
        let [mut routine, mut rank] = [&states.routine.codes, &states.rank].map(View::of);
        let [mut start, mut end] = [&states.start, &states.end].map(View::of);
        for row in 0..states.len() {
            let pattern = patterns[routine.at(row) as usize];
            if pattern == Pattern::Other || !is_new(row) || rank.at(row) as usize >= ranks {
                continue;
            }
            let (start, end, rank) = (start.at(row), end.at(row), rank.at(row));
            let position = rank as usize;
            if position >= self.waiting.len() {
                self.waiting.resize_with(position + 1, VecDeque::new);
                self.has_split.resize(position + 1, false);
            }
            self.has_split[position] |= pattern == Pattern::Splits;
            if !self.has_split[position] {
                self.waiting[position].push_back(Member {
                    start,
                    end,
                    rank,
                    pattern,
                    is_root: false,
                });
            }
        }
    }

    /// Whether all ranks made the same calls. Ask after the last `add`.
    pub fn are_in_step(&self) -> bool {
        !self.is_refuted && self.waiting.iter().all(VecDeque::is_empty)
    }
}
