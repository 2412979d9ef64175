//! Finds out from the trace which members of a collective operation wait for each other.
//!
//! MPI demands little of a broadcast, a reduction or a scan: most members may leave at once. But
//! libraries pass the data along a tree, or wait until a receiver is ready. So a member depends on
//! the last other member that arrived while its call was running.
//!
//! For example, rank 1 is in `MPI_Reduce` from 1 to 3.001 s, though rank 0 is the root, and rank 3
//! enters at 3 s. Rank 1 relays for rank 3. It then depends on rank 3 in every like operation, so a
//! replay holds it whenever it makes rank 3 late.

use super::collectives::Member;
use super::draft::{Dependency, Draft, GroupId};
use crate::model::{StateId, WaitKind};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A member that was held by more others than this is taken to need all of them.
const MOST_HOLDERS: usize = 4;
/// A call of these seconds has waited for something.
const LONG_WAIT: f64 = 0.05;

/// Operations with the same key take the same way through the library.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Likeness {
    group: GroupId,
    routine: i32,
    root: Option<usize>,
}

struct Operation {
    likeness: Likeness,
    /// The positions of its members in `HeldMembers::members`.
    members: Range<usize>,
}

#[derive(Default)]
pub struct HeldMembers {
    operations: Vec<Operation>,
    members: Vec<Member>,
    /// For a member of like operations, the positions of the members that plainly held it.
    holders: FxHashMap<(Likeness, usize), Vec<usize>>,
    /// The positions of one operation's members, in the order of their arrival.
    arrivals: Vec<usize>,
}

impl HeldMembers {
    /// Adds what one operation shows.
    pub fn observe(&mut self, draft: &mut Draft, members: &[Member], group: GroupId) {
        let states = &draft.trace.states;
        let start = |position: usize| states.start[members[position].start];
        let root = members.iter().position(|member| member.is_root);
        let likeness = Likeness { group, routine: states.routine[members[0].start], root };
        self.arrivals.clear();
        self.arrivals.extend(0..members.len());
        self.arrivals.sort_by(|&a, &b| start(a).total_cmp(&start(b)));
        for (position, member) in members.iter().enumerate() {
            let Some(finish) = member.finish else { continue };
            let (entry, exit) = (states.start[finish], states.end[finish]);
            // Where clocks are uncertain, the member that ended a long wait can seem to come after
            // it.
            let is_long = exit - entry > LONG_WAIT.max(4.0 * draft.clock_slack);
            let slack = if is_long { draft.clock_slack } else { 0.0 };
            let arrived = self.arrivals.partition_point(|&other| start(other) < exit + slack);
            let last = self.arrivals[..arrived].last().filter(|&&last| start(last) > entry);
            let Some(&last) = last else { continue };
            let held = draft.observed(WaitKind::LateMember, finish, members[last].start);
            draft.add(Dependency { until: held.until.min(exit), ..held });
            if start(last) - entry > exit - start(last) {
                let holders = self.holders.entry((likeness, position)).or_default();
                if holders.len() <= MOST_HOLDERS && !holders.contains(&last) {
                    holders.push(last);
                }
            }
        }
        let first = self.members.len();
        self.members.extend(members);
        self.operations.push(Operation { likeness, members: first..self.members.len() });
    }

    /// Lets each member depend on those that held it in any like operation.
    pub fn generalise(self, draft: &mut Draft) {
        let states = &draft.trace.states;
        for Operation { likeness, members } in self.operations {
            let (members, mut everybody) = (&self.members[members], None);
            let starts = || members.iter().map(|member| member.start);
            let later = |a: StateId, b| if states.start[b] > states.start[a] { b } else { a };
            let Some(last) = starts().reduce(later) else { continue };
            for (position, member) in members.iter().enumerate() {
                let Some((finish, holders)) =
                    member.finish.zip(self.holders.get(&(likeness, position)))
                else {
                    continue;
                };
                if holders.len() > MOST_HOLDERS && states.start[last] <= states.end[finish] {
                    let gate = Some(*everybody.get_or_insert_with(|| draft.gate(starts(), None)));
                    let on_last = draft.observed(WaitKind::LateMember, finish, last);
                    draft.add(Dependency { gate, ..on_last });
                    continue;
                }
                for &holder in holders {
                    draft.add(draft.observed(WaitKind::LateMember, finish, members[holder].start));
                }
            }
        }
    }
}
