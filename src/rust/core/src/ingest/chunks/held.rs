//! The states that the processes hold when a chunk is cut. Each has a slot, in one list for all
//! ranks, with flags that say what becomes of it.

use super::Plan;
use crate::ingest::builder::lane::Lane;
use crate::ingest::builder::process::StateRef;
use crate::ingest::Process;
use crate::model::mpi::{Group, Role};
use crate::model::ChunkContext;
use std::ops::Range;

/// The slot of no state.
pub const NO_SLOT: u32 = u32::MAX;

#[derive(Debug, Clone, Copy)]
pub struct Slot {
    pub context: ChunkContext,
    pub is_call: bool,
    pub is_closed: bool,
    /// Whether the state is open and, as far as is known, will end.
    pub is_running: bool,
    /// Whether the state is a call that depends on something not read yet, so that a later chunk
    /// must own it.
    pub is_deferred: bool,
    /// Whether an earlier chunk owned the state, and whether this one does.
    pub was_owned: bool,
    pub is_owned: bool,
    /// Whether a probe that is not done comes shortly before the state. The state's messages are
    /// then kept for that probe.
    pub follows_probe: bool,
    /// Whether a message or a collective was completed in the state.
    pub completes: bool,
    /// Whether a later chunk needs the state.
    pub is_kept: bool,
    /// Whether the state posted a receive whose message has not been read yet.
    pub awaits_message: bool,
}

impl Slot {
    pub fn is_done(&self) -> bool {
        self.was_owned || self.is_owned
    }
}

pub struct HeldStates<'h> {
    pub processes: &'h [&'h Process<'h>],
    pub slots: Vec<Slot>,
    /// The slot of each lane's first state, by process and lane.
    first_slots: Vec<Vec<usize>>,
}

impl<'h> HeldStates<'h> {
    /// If the trace `has_communicators`, collective calls start out deferred. One that turns out to
    /// have no record of its operation stays so, since it can be matched only over the whole run.
    pub fn of(
        processes: &'h [&'h Process<'h>],
        contexts: &[ChunkContext],
        has_communicators: bool,
        plan: &Plan,
    ) -> Self {
        let (mut slots, mut first_slots) = (Vec::new(), Vec::new());
        for process in processes {
            let mut firsts = Vec::new();
            for (lane, carried) in process.lanes.iter().zip(&process.carry.states) {
                firsts.push(slots.len());
                let states = lane.states.kind.iter().zip(&lane.states.end).zip(carried);
                slots.extend(states.enumerate().map(|(index, ((&kind, end), carried))| {
                    let (context, is_closed) = (contexts[kind as usize], !end.is_nan());
                    let is_call = process.setup.kinds.get(kind).group == Group::Mpi;
                    let never_ends = || {
                        plan.unended.contains(&(process.rank, lane.thread, lane.serial_at(index)))
                    };
                    Slot {
                        context,
                        is_call,
                        is_closed,
                        is_running: !is_closed && !never_ends(),
                        is_deferred: is_call
                            && context == ChunkContext::Collective
                            && has_communicators,
                        was_owned: carried.was_owned,
                        is_owned: false,
                        follows_probe: false,
                        completes: false,
                        is_kept: false,
                        awaits_message: false,
                    }
                }));
            }
            first_slots.push(firsts);
        }
        Self { processes, slots, first_slots }
    }

    #[inline]
    pub fn slot(&self, position: usize, state: StateRef) -> u32 {
        let lane = state.lane as usize;
        let index =
            self.processes[position].lanes.get(lane).and_then(|lane| lane.index_of(state.serial));
        index.map_or(NO_SLOT, |index| (self.first_slots[position][lane] + index) as u32)
    }

    /// A process's lanes, with their slots.
    pub fn lanes(&self, position: usize) -> Vec<(&'h Lane, Range<usize>)> {
        let with_slots =
            |(lane, &first): (&'h Lane, &usize)| (lane, first..first + lane.states.len());
        self.processes[position]
            .lanes
            .iter()
            .zip(&self.first_slots[position])
            .map(with_slots)
            .collect()
    }

    #[inline]
    fn calls(&self, slots: impl IntoIterator<Item = u32>) -> impl Iterator<Item = &Slot> {
        slots
            .into_iter()
            .filter_map(|slot| self.slots.get(slot as usize))
            .filter(|slot| slot.is_call)
    }

    #[inline]
    pub fn are_closed(&self, slots: impl IntoIterator<Item = u32>) -> bool {
        self.calls(slots).all(|slot| slot.is_closed)
    }

    #[inline]
    pub fn are_done(&self, slots: impl IntoIterator<Item = u32>) -> bool {
        self.calls(slots).all(|slot| slot.is_done() && !slot.follows_probe)
    }

    #[inline]
    pub fn change(&mut self, slots: impl IntoIterator<Item = u32>, change: impl Fn(&mut Slot)) {
        for slot in slots {
            self.slots.get_mut(slot as usize).into_iter().for_each(&change);
        }
    }

    #[inline]
    pub fn keep(&mut self, slots: impl IntoIterator<Item = u32>) {
        self.change(slots, |slot| slot.is_kept = true);
    }

    #[inline]
    pub fn defer(&mut self, slots: impl IntoIterator<Item = u32>) {
        self.change(slots, |slot| (slot.is_deferred, slot.is_kept) = (slot.is_call, true));
    }

    /// Keeps the callers of each kept state, which make its call path. It also keeps the calls
    /// inside an unfinished call, whose time is not that call's own.
    pub fn keep_relatives(&mut self) {
        for (lane, range) in
            (0..self.processes.len()).flat_map(|p| self.lanes(p)).collect::<Vec<_>>()
        {
            let (slots, parent) =
                (&mut self.slots[range], |index: usize| lane.index_of(lane.states.parent[index]));
            let mut is_in_call = vec![false; slots.len()];
            for index in 0..slots.len() {
                let is_inside = parent(index).is_some_and(|parent| is_in_call[parent]);
                is_in_call[index] = is_inside || (slots[index].is_call && !slots[index].is_done());
                slots[index].is_kept |= is_inside && slots[index].is_call;
            }
            for index in (0..slots.len()).rev() {
                if let Some(parent) = slots[index].is_kept.then(|| parent(index)).flatten() {
                    slots[parent].is_kept = true;
                }
            }
        }
    }

    /// Keeps the receives that no message has claimed yet. A file that pairs its own messages has
    /// each one at the time of its send, which can be long after the receive was posted. A message
    /// can even come just after its blocking receive, so such a call is deferred by one chunk.
    pub fn keep_unclaimed(&mut self, is_claimed: &[bool]) {
        const MOST_KEPT: usize = 1024;
        for position in 0..self.processes.len() {
            let process = self.processes[position];
            for ((lane, range), carried) in
                self.lanes(position).into_iter().zip(&process.carry.states)
            {
                let role = |index: usize| process.setup.kinds.get(lane.states.kind[index]).role;
                let lacks_message = |&index: &usize| {
                    matches!(role(index), Role::BlockingReceive | Role::SendReceive)
                        && lane.states.start[index] >= process.carry.cut
                        && !is_claimed[range.start + index]
                };
                self.defer(
                    (0..range.len())
                        .filter(lacks_message)
                        .map(|index| (range.start + index) as u32),
                );
                let is_unclaimed = |&index: &usize| {
                    let role = role(index);
                    let slot = range.start + index;
                    // A call that an earlier chunk owned, and did not mark as waiting, has had its
                    // message.
                    let was_waiting = !carried[index].was_owned || carried[index].awaits_message;
                    matches!(role, Role::NonblockingReceive | Role::Start)
                        && was_waiting
                        && !is_claimed[slot]
                };
                for index in (0..range.len()).rev().filter(is_unclaimed).take(MOST_KEPT) {
                    let slot = &mut self.slots[range.start + index];
                    (slot.is_kept, slot.awaits_message) = (true, true);
                }
            }
        }
    }

    pub fn own_the_rest(&mut self) {
        self.slots
            .iter_mut()
            .for_each(|slot| (slot.is_owned, slot.is_running) = (!slot.was_owned, false));
    }
}
