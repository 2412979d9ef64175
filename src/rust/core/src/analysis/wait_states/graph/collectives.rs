//! The edges that MPI demands of collective operations. `held_members` adds those that are
//! observed.

use super::draft::{Basis, Dependency, Draft, GroupId, Meeting};
use super::held_members::HeldMembers;
use crate::analysis::index::call::{Call, Pattern};
use crate::base::statistics::ordered_by;
use crate::base::table::{NA, NA_INT};
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use crate::model::{Id, StateId, WaitKind};
use rustc_hash::FxHashMap;

/// Operations that follow each other are numbered in runs of this many. Hashing each on its own
/// would miss the cache for every call of a long trace.
const RUN: u64 = 16;

/// One rank's part in an operation.
#[derive(Debug, Clone, Copy)]
pub struct Member {
    /// The call that starts the operation.
    pub start: StateId,
    /// The call that completes it, if that is known. A blocking call does both.
    pub finish: Option<StateId>,
    pub is_root: bool,
    /// Its rank in the communicator, if that is logged.
    pub position: i32,
    pub side: i32,
    pub sent: f64,
    pub received: f64,
}

impl Member {
    pub fn plain(start: StateId, finish: Option<StateId>) -> Self {
        Self {
            start,
            finish,
            is_root: false,
            position: NA_INT,
            side: NA_INT,
            sent: NA,
            received: NA,
        }
    }
}

pub fn add_logged(draft: &mut Draft, control: &Control) -> Result<()> {
    let (model, tree) = (draft.trace.model, draft.tree);
    let (collectives, known) = (&model.collectives, &model.communicators);
    let in_step = (0..known.len()).filter(|&row| known.is_in_step[row] || known.size[row] == 1);
    let groups: FxHashMap<i32, (i32, GroupId)> =
        in_step.map(|row| (known.id[row], (known.size[row], draft.new_group()))).collect();

    let (mut runs, mut numbered) = (FxHashMap::default(), Vec::with_capacity(collectives.len()));
    for (row, &state) in collectives.state.iter().enumerate() {
        let is_collective = |&state: &StateId| pattern_of(tree.call(state)).is_some();
        let Some(state) = StateId::from_link(state).filter(is_collective) else { continue };
        let (communicator, sequence) =
            (collectives.communicator[row], collectives.sequence[row] as u64);
        StateId::from_link(collectives.completed_in[row])
            .into_iter()
            .for_each(|state| draft.marks[state].completes = true);
        match groups.get(&communicator) {
            Some((1, _)) => draft.marks[state].is_linked = true,
            Some(_) => {
                let next = runs.len() as u32;
                let run = *runs.entry((communicator, sequence / RUN)).or_insert(next);
                numbered.push((run * RUN as u32 + (sequence % RUN) as u32, row as u32));
            }
            None => {}
        }
    }
    let numbered = ordered_by(&numbered, runs.len() * RUN as usize, |(operation, _)| *operation);
    let (mut members, mut held) = (Vec::new(), HeldMembers::default());
    for rows in numbered.chunk_by(|a, b| a.0 == b.0) {
        control.check()?;
        let (size, group) = groups[&collectives.communicator[rows[0].1 as usize]];
        members.clear();
        members.extend(rows.iter().map(|&(_, row)| member(draft, row as usize)));
        if members.len() != size as usize {
            continue;
        }
        if !members.is_sorted_by_key(|member| member.position) {
            members.sort_by_key(|member| member.position);
        }
        add_operation(draft, &members, group);
        let first = members[0].start;
        if draft.marks[first].is_linked && tree.call(first).lets_members_leave() {
            held.observe(draft, &members, group);
        } else if is_loose_and_open(draft, &members) {
            members
                .iter()
                .flat_map(|own| [own.start].into_iter().chain(own.finish))
                .for_each(|state| draft.marks[state].is_linked = true);
            held.observe(draft, &members, group);
        }
    }
    held.generalise(draft);
    Ok(())
}

/// `MPI_Start` does not say which persistent collective it starts.
fn pattern_of(call: Call) -> Option<Pattern> {
    match call {
        Call::Collective(pattern) | Call::CollectiveStart(pattern) => Some(pattern),
        Call::Request { .. } => Some(Pattern::Loose(WaitKind::AllToAll)),
        _ => None,
    }
}

fn are_alike(draft: &Draft, members: &[Member]) -> bool {
    let (states, first) = (&draft.trace.states, members[0].start);
    members.iter().all(|own| {
        states.routine[own.start] == states.routine[first] && !states.start[own.start].is_nan()
    })
}

/// Whether some members left an operation such as `MPI_Alltoallv` before the last had come. Only
/// the times can then tell who needed whom.
fn is_loose_and_open(draft: &Draft, members: &[Member]) -> bool {
    let pattern = pattern_of(draft.tree.call(members[0].start));
    matches!(pattern, Some(Pattern::Loose(WaitKind::AllToAll | WaitKind::Neighbours)))
        && members.iter().all(|member| member.finish.is_some())
        && are_alike(draft, members)
        && !held_all(draft, members)
}

#[inline]
fn member(draft: &Draft, row: usize) -> Member {
    let logged = draft.trace.model.collectives.row(row);
    let start = StateId::new(logged.state as usize - 1);
    let is_blocking = matches!(draft.tree.call(start), Call::Collective(_));
    Member {
        start,
        finish: if is_blocking { Some(start) } else { StateId::from_link(logged.completed_in) },
        is_root: logged.root != NA_INT && logged.root == draft.trace.states.rank[start],
        position: logged.position,
        side: logged.side,
        sent: logged.bytes_sent,
        received: logged.bytes_received,
    }
}

fn last<'m>(draft: &Draft, members: impl Iterator<Item = &'m Member>) -> Option<&'m Member> {
    let start = |member: &Member| draft.trace.states.start[member.start];
    members.reduce(|last, member| if start(member) > start(last) { member } else { last })
}

fn earliest_exit(draft: &Draft, members: &[Member]) -> f64 {
    let finishes = members.iter().filter_map(|member| member.finish);
    finishes.map(|finish| draft.trace.states.end[finish]).fold(f64::INFINITY, f64::min)
}

/// Whether nobody left before the last had come.
pub fn held_all(draft: &Draft, members: &[Member]) -> bool {
    last(draft, members.iter())
        .is_some_and(|last| draft.trace.states.start[last.start] <= earliest_exit(draft, members))
}

/// `members` are in the order of their ranks.
pub fn add_operation(draft: &mut Draft, members: &[Member], group: GroupId) {
    let first = members[0].start;
    let Some(pattern) = pattern_of(draft.tree.call(first)).filter(|_| are_alike(draft, members))
    else {
        return;
    };
    // On an intercommunicator a member needs only the other group.
    let faces = |a: &Member, b: &Member| a.side == NA_INT || a.side != b.side;
    match (pattern, members.iter().find(|member| member.is_root)) {
        (Pattern::Loose(_), _) if !held_all(draft, members) => return,
        (Pattern::All(kind) | Pattern::Loose(kind), _) if members[0].side == NA_INT => {
            meet(draft, members, kind, group)
        }
        (Pattern::All(kind) | Pattern::Loose(kind), _) => {
            for side in [0, 1] {
                let on = |wanted: bool| {
                    members.iter().filter(move |member| (member.side == side) == wanted)
                };
                await_all(draft, kind, on(true), on(false), None);
            }
        }
        (Pattern::FromRoot, Some(root)) => {
            let takers = members.iter().filter(|m| {
                !m.is_root && faces(m, root) && !(m.received == 0.0 && root.sent > 0.0)
            });
            takers.for_each(|taker| await_one(draft, WaitKind::LateBroadcast, taker, root));
        }
        (Pattern::ToRoot, Some(root)) => {
            let givers = members.iter().filter(|m| {
                (m.is_root || faces(m, root)) && !(m.sent == 0.0 && root.received > 0.0)
            });
            await_all(draft, WaitKind::EarlyReduce, [root].into_iter(), givers, None);
        }
        (Pattern::Scan, _) => scan(draft, members),
        (_, None) => {
            draft.coverage.rootless_collectives += members.len();
            return members
                .iter()
                .for_each(|member| draft.marks[member.start].has_unknown_partner = true);
        }
    }
    for member in members {
        draft.marks[member.start].is_linked = true;
        if member.finish.is_none() {
            draft.marks[member.start].has_unknown_partner = true;
        }
    }
}

fn await_one(draft: &mut Draft, kind: WaitKind, waiting: &Member, awaited: &Member) {
    if let Some(finish) = waiting.finish {
        draft.add(draft.dependency(kind, finish, awaited.start));
    }
}

fn await_all<'m>(
    draft: &mut Draft,
    kind: WaitKind,
    waiting: impl Iterator<Item = &'m Member>,
    awaited: impl Iterator<Item = &'m Member> + Clone,
    meeting: Option<Meeting>,
) {
    let Some(last) = last(draft, awaited.clone()) else { return };
    let gate = Some(draft.gate(awaited.map(|member| member.start), meeting));
    for finish in waiting.filter_map(|member| member.finish) {
        draft.add(Dependency { gate, ..draft.dependency(kind, finish, last.start) });
    }
}

fn meet(draft: &mut Draft, members: &[Member], kind: WaitKind, group: GroupId) {
    // Somebody who leaves early has no data to wait for, or none to wait for from the last.
    let is_left_early = !held_all(draft, members);
    let is_sparse = is_left_early && members.iter().any(|member| member.sent > 0.0);
    let pattern = draft.tree.call(members[0].start);
    if is_left_early && matches!(pattern, Call::Collective(Pattern::All(_))) {
        note_backward(draft, members, kind);
    }
    let takers = members.iter().filter(|member| !is_sparse || member.received != 0.0);
    let givers = members.iter().filter(|member| !is_sparse || member.sent != 0.0);
    await_all(
        draft,
        kind,
        takers,
        givers,
        Some(Meeting { group, earliest_exit: earliest_exit(draft, members) }),
    );
    if members.iter().all(|member| member.finish.is_some_and(|finish| finish != member.start)) {
        await_progress(draft, members, kind);
    }
}

/// If every member needs every other, only the clocks can show one leaving early.
#[cold]
fn note_backward(draft: &mut Draft, members: &[Member], kind: WaitKind) {
    const ROUNDING: f64 = 1e-9;
    let states = &draft.trace.states;
    let name = &states.names[states.routine[members[0].start] as usize];
    // Where each member has a count of its own, some may be 0.
    let has_one_count = !name.ends_with('v') && !name.ends_with("_scatter");
    let is_bound = |member: &Member| {
        kind == WaitKind::Barrier || (has_one_count && member.sent != 0.0 && member.received != 0.0)
    };
    let latest =
        last(draft, members.iter()).map_or(NA, |last| draft.trace.states.start[last.start]);
    let backward = latest - earliest_exit(draft, members);
    if backward > ROUNDING && members.iter().all(is_bound) {
        draft.coverage.backward_collectives += 1;
        draft.coverage.most_backward = draft.coverage.most_backward.max(backward);
    }
}

/// Many libraries advance a non-blocking collective only while its members wait for it.
fn await_progress(draft: &mut Draft, members: &[Member], kind: WaitKind) {
    let states = &draft.trace.states;
    let mut finishes: Vec<StateId> = members.iter().filter_map(|member| member.finish).collect();
    finishes.sort_by(|&a, &b| states.start[a].total_cmp(&states.start[b]));
    let everybody = draft.gate(finishes.iter().copied(), None);
    for &own in &finishes {
        let begun = finishes.partition_point(|&other| states.start[other] <= states.end[own]);
        if let Some(&last) = finishes[..begun].last() {
            let gate = (begun == finishes.len()).then_some(everybody);
            draft.add(Dependency {
                gate,
                basis: Basis::Progress,
                ..draft.dependency(kind, own, last)
            });
        }
    }
}

/// Only the latest of those before a member, and its neighbour, become edges: all of them would
/// grow with the square of the members.
fn scan(draft: &mut Draft, members: &[Member]) {
    let mut latest = &members[0];
    for pair in members.windows(2) {
        latest = last(draft, [latest, &pair[0]].into_iter()).unwrap_or(latest);
        await_all(
            draft,
            WaitKind::EarlyScan,
            [&pair[1]].into_iter(),
            [latest, &pair[0]].into_iter(),
            None,
        );
    }
}
