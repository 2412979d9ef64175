//! Collective calls for which the tracer writes no record, as many do for non-blocking ones, file
//! access and new communicators.
//!
//! They are taken to be on all ranks if every rank makes as many, and nearly each time nobody
//! finishes before the last has begun.

use super::collectives::{add_operation, held_all, Member};
use super::draft::Draft;
use crate::analysis::index::call::{Call, Pattern};
use crate::analysis::index::trace::Thread;
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use crate::model::{Id, StateId};
use std::collections::{BTreeMap, VecDeque};

const LEAST_SHARE_HELD: f64 = 0.9;

pub fn add(draft: &mut Draft, control: &Control) -> Result<()> {
    let (trace, tree) = (draft.trace, draft.tree);
    let model = trace.model;
    // In a window, ranks may have the same count of different operations.
    if model.communicators.is_empty()
        || !model.window.is_empty()
        || !tree.calls.iter().any(|&call| is_candidate(call))
    {
        return Ok(());
    }
    let mut is_logged = vec![false; trace.states.len()];
    model
        .collectives
        .state
        .iter()
        .filter_map(|&link| StateId::from_link(link))
        .for_each(|state| is_logged[state] = true);
    let mut by_routine: BTreeMap<i32, Vec<Vec<Member>>> = BTreeMap::new();
    for &main in &trace.mains {
        control.check()?;
        let mut own: BTreeMap<i32, Vec<Member>> = BTreeMap::new();
        for member in members_on(draft, &trace.threads[main], &is_logged) {
            own.entry(trace.states.routine[member.start]).or_default().push(member);
        }
        own.into_iter()
            .for_each(|(routine, members)| by_routine.entry(routine).or_default().push(members));
    }
    let world = draft.new_group();
    for ranks in by_routine.into_values() {
        let count = ranks[0].len();
        if ranks.len() < trace.mains.len() || ranks.iter().any(|own| own.len() != count) {
            continue;
        }
        let operations = (0..count).map(|k| ranks.iter().map(|own| own[k]).collect::<Vec<_>>());
        let is_held = |members: &Vec<Member>| {
            members.iter().all(|member| member.finish.is_some()) && held_all(draft, members)
        };
        let held: Vec<Vec<Member>> = operations.filter(is_held).collect();
        if held.len() as f64 >= LEAST_SHARE_HELD * count as f64 {
            held.iter()
                .flatten()
                .filter_map(|member| member.finish)
                .for_each(|finish| draft.marks[finish].completes = true);
            held.iter().for_each(|members| add_operation(draft, members, world));
            draft.coverage.assumed_collectives += held.len() * ranks.len();
        }
    }
    Ok(())
}

fn is_candidate(call: Call) -> bool {
    let (Call::Collective(pattern) | Call::CollectiveStart(pattern)) = call else { return false };
    matches!(pattern, Pattern::All(_) | Pattern::Loose(_))
}

/// A non-blocking one ends in the next wait that completes nothing else, or in its last test.
fn members_on(draft: &Draft, thread: &Thread, is_logged: &[bool]) -> Vec<Member> {
    let (mut members, mut pending) = (Vec::<Member>::new(), VecDeque::<usize>::new());
    let states = &draft.trace.states;
    for state in thread.states().filter(|&state| !is_logged[state]) {
        let call = draft.tree.call(state);
        match call {
            Call::Collective(_) if is_candidate(call) => {
                members.push(Member::plain(state, Some(state)))
            }
            Call::CollectiveStart(_) => {
                pending.retain(|&earlier| members[earlier].finish.is_none());
                pending.push_back(members.len());
                members.push(Member::plain(state, None));
            }
            Call::Wait | Call::Test if !pending.is_empty() && !draft.marks[state].completes => {
                let takes_all = states.names[states.routine[state] as usize].ends_with("all");
                let taken = if takes_all { pending.len() } else { 1 };
                pending.iter().take(taken).for_each(|&member| members[member].finish = Some(state));
                if call == Call::Wait {
                    pending.drain(..taken);
                }
            }
            _ => {}
        }
    }
    members.retain(|member| is_candidate(draft.tree.call(member.start)));
    members
}
