//! Finds which collective calls on a communicator are one operation, and which task is its root.
//!
//! The k-th call of each member is one operation, unless the trace was cut from the middle of a
//! run. Then some members begin with operations that the others had entered before the cut. Suppose
//! that task 1 leaves barriers at 2 s and 5 s, and task 2 only one at 5 s. The calls that end at 5
//! s are one operation, so task 1's first call is skipped.

use super::calls::Pattern;
use super::listener::Participation;
use rustc_hash::FxHashMap;

/// How many calls of a member are searched for an operation that all members have.
const MOST_HELD: usize = 256;
const NOBODY: u32 = u32::MAX;
const SEVERAL: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
struct Operation {
    call: i32,
    members: u32,
    /// The task that is flagged as the root, and the task whose sizes look like a root's.
    flagged: u32,
    sized: u32,
}

impl Operation {
    fn join(&mut self, task: usize, part: &Participation) {
        let claim = |root: &mut u32| *root = if *root == NOBODY { task as u32 } else { SEVERAL };
        self.members += 1;
        if part.is_flagged_as_root {
            claim(&mut self.flagged);
        }
        match Pattern::of(part.call) {
            Pattern::Broadcast | Pattern::Scatter if part.bytes_sent > 0.0 => {
                claim(&mut self.sized)
            }
            Pattern::Reduce | Pattern::Gather if part.bytes_received > 0.0 => {
                claim(&mut self.sized)
            }
            _ => {}
        }
    }

    /// Extrae flags the wrong root of a gather or a scatter if the communicator's order of ranks is
    /// not the world's. For those the sizes decide.
    fn root(&self) -> Option<usize> {
        let claims = match Pattern::of(self.call.into()) {
            Pattern::Broadcast | Pattern::Reduce => [self.flagged, self.sized],
            Pattern::Scatter | Pattern::Gather => [self.sized, self.flagged],
            Pattern::Synchronising | Pattern::Other => return None,
        };
        claims.into_iter().find(|&task| task < SEVERAL).map(|task| task as usize)
    }
}

#[derive(Default)]
struct Member {
    /// The member's first calls, held until it is known how they line up with the others'.
    held: Vec<Participation>,
    /// How many of its first calls belong to operations that began before the trace.
    skipped: usize,
    joined: usize,
}

/// The operations on one communicator.
#[derive(Default)]
pub struct CommunicatorCalls {
    /// The members, as tasks of one application, from 1. It is empty for an intercommunicator.
    pub tasks: Vec<i64>,
    members: FxHashMap<usize, Member>,
    operations: Vec<Operation>,
    is_holding: bool,
    is_out_of_step: bool,
}

/// Where a member's call belongs.
pub enum Membership {
    /// The call is part of a whole operation. The value is the root's task, if that is known.
    InOperation(Option<usize>),
    /// The calls of some other members lie before the start or after the end of the trace.
    AtEdge,
}

impl CommunicatorCalls {
    /// `starts_late` says whether the trace lacks the start of the run.
    pub fn add(&mut self, task: usize, part: Participation, starts_late: bool) {
        self.is_holding |= starts_late && self.members.is_empty() && self.tasks.len() > 1;
        let member = self.members.entry(task).or_default();
        if self.is_holding {
            member.held.push(part);
            if member.held.len() == MOST_HELD {
                self.release();
            }
            return;
        }
        if member.joined == self.operations.len() {
            let call = part.call as i32;
            self.operations.push(Operation { call, members: 0, flagged: NOBODY, sized: NOBODY });
        }
        let operation = &mut self.operations[member.joined];
        operation.join(task, &part);
        member.joined += 1;
        self.is_out_of_step |= i64::from(operation.call) != part.call;
    }

    /// Lines up the calls that were held.
    pub fn release(&mut self) {
        if !std::mem::take(&mut self.is_holding) {
            return;
        }
        let skips = self.skips();
        self.is_out_of_step |= skips.is_none();
        for (task, skipped) in skips.unwrap_or_default() {
            let member = self.members.entry(task).or_default();
            member.skipped = skipped;
            for part in std::mem::take(&mut member.held).into_iter().skip(skipped) {
                self.add(task, part, false);
            }
        }
    }

    /// Finds how many first calls each task must skip. Of the members' first synchronising calls,
    /// the one that is entered last is an operation that all members have. Each member's part in it
    /// is the call that ends nearest to it.
    fn skips(&self) -> Option<Vec<(usize, usize)>> {
        fn synchronising(member: &Member) -> impl Iterator<Item = (usize, &Participation)> {
            let held = member.held.iter().enumerate();
            held.filter(|(_, part)| Pattern::of(part.call) == Pattern::Synchronising)
        }
        (self.members.len() == self.tasks.len()).then_some(())?;
        let firsts =
            self.members.values().map(|member| synchronising(member).next().map(|(_, part)| part));
        let anchor =
            firsts.collect::<Option<Vec<_>>>()?.into_iter().max_by_key(|p| (p.start, p.end))?;
        let position = |(&task, member)| {
            let nearest =
                synchronising(member).min_by_key(|(_, part)| part.end.abs_diff(anchor.end));
            nearest.map(|(position, _)| (task, position))
        };
        let positions: Vec<_> = self.members.iter().map(position).collect::<Option<_>>()?;
        let least = positions.iter().map(|(_, position)| *position).min()?;
        Some(positions.into_iter().map(|(task, position)| (task, position - least)).collect())
    }

    /// The number of members, if their calls can be matched up.
    pub fn size(&self) -> Option<usize> {
        let fits = (1.max(self.members.len())..=i32::MAX as usize).contains(&self.tasks.len());
        (fits && !self.is_out_of_step).then_some(self.tasks.len())
    }

    /// Finds the operation of the task's call that follows `earlier` others on this communicator.
    pub fn membership(&self, task: usize, earlier: usize, is_cut: bool) -> Membership {
        let Some((size, member)) = self.size().zip(self.members.get(&task)) else {
            return Membership::InOperation(None);
        };
        match earlier.checked_sub(member.skipped).and_then(|number| self.operations.get(number)) {
            Some(operation) if !is_cut || operation.members as usize == size => {
                Membership::InOperation(operation.root())
            }
            _ => Membership::AtEdge,
        }
    }
}
