//! A trace's states by thread, with what each call does.

use super::ids::StateId;
use super::mpi::{Group, Role};
use super::trace::States;
use crate::base::id::Id;
use std::ops::Range;

/// One thread's states.
#[derive(Debug, Clone)]
pub struct Lane {
    pub rank: i32,
    pub thread: i32,
    pub rows: Range<usize>,
}

pub(super) fn lanes_of(states: &States) -> Vec<Lane> {
    let (rank, thread) = (&*states.rank, &*states.thread);
    let (mut lanes, mut first) = (Vec::new(), 0);
    while first < rank.len() {
        let own = (rank[first], thread[first]);
        let rest = rank[first..].iter().zip(&thread[first..]);
        let length = rest.take_while(|(r, t)| (**r, **t) == own).count();
        lanes.push(Lane { rank: own.0, thread: own.1, rows: first..first + length });
        first += length;
    }
    lanes
}

/// The columns are those of [`States`], as plain slices for the loops over them.
pub struct Timeline<'a> {
    pub routine: &'a [i32],
    pub names: &'a [String],
    pub group: &'a [Group],
    pub rank: &'a [i32],
    pub thread: &'a [i32],
    pub start: &'a [f64],
    pub end: &'a [f64],
    pub depth: &'a [i32],
    pub parent: &'a [i32],
    /// The threads, in row order.
    pub lanes: Vec<Lane>,
    roles: Vec<Role>,
}

impl<'a> Timeline<'a> {
    pub fn of(states: &'a States) -> Self {
        let names = states.routine.names.as_slice();
        Self {
            routine: &states.routine.codes,
            names,
            group: &states.group,
            rank: &states.rank,
            thread: &states.thread,
            start: &states.start,
            end: &states.end,
            depth: &states.depth,
            parent: &states.parent,
            lanes: lanes_of(states),
            roles: names.iter().map(|name| Role::of(name)).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.routine.len()
    }

    pub fn is_empty(&self) -> bool {
        self.routine.is_empty()
    }

    /// The state that encloses this one.
    #[inline]
    pub fn parent_of(&self, state: StateId) -> Option<StateId> {
        StateId::from_link(self.parent[state])
    }

    #[inline]
    pub fn is_in(&self, state: StateId, group: Group) -> bool {
        self.group[state] == group
    }

    #[inline]
    pub fn role(&self, state: StateId) -> Role {
        if self.is_in(state, Group::Mpi) {
            self.roles[self.routine[state] as usize]
        } else {
            Role::Other
        }
    }
}
