//! The edges from each receive to its send. `held_sends` adds those in the other direction.

use super::draft::Draft;
use crate::analysis::index::call::Call;
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use crate::model::{Id, Message, StateId, WaitKind};

/// How many states may lie between a probe and its receive.
const PROBE_REACH: usize = 16;

pub fn add(draft: &mut Draft, control: &Control) -> Result<()> {
    let messages = &draft.trace.model.messages;
    for link in messages.received_in.iter().chain(messages.completed_in.iter()) {
        StateId::from_link(*link).into_iter().for_each(|state| draft.marks[state].completes = true);
    }
    let has_probes = draft.tree.calls.iter().any(|call| matches!(call, Call::Probe | Call::Peek));
    for message in (0..messages.len()).map(|row| messages.row(row)) {
        control.check()?;
        let backward = message.sent - message.received;
        if backward.is_nan() {
            add_unmatched(draft, &message);
            continue;
        }
        if backward > 0.0 {
            draft.coverage.backward_messages += 1;
            draft.coverage.most_backward = draft.coverage.most_backward.max(backward);
        }
        add_receive(draft, &message, has_probes);
    }
    Ok(())
}

#[inline(always)]
pub fn call_at(draft: &Draft, link: i32) -> Option<(StateId, Call)> {
    StateId::from_link(link)
        .map(|state| (state, draft.tree.call(state)))
        .filter(|(_, call)| *call != Call::None)
}

fn add_unmatched(draft: &mut Draft, message: &Message) {
    draft.coverage.unmatched_messages += 1;
    for state in
        [message.completed_in, message.received_in].into_iter().filter_map(StateId::from_link)
    {
        draft.marks[state].has_unknown_partner = true;
    }
    if !message.sent.is_nan() {
        draft.ranks_with_loose_requests.insert(message.to);
        if StateId::from_link(message.completed_in).is_none() {
            draft.ranks_with_loose_requests.insert(message.from);
        }
    }
}

#[inline(always)]
fn add_receive(draft: &mut Draft, message: &Message, has_probes: bool) {
    let Some((receive, call)) = call_at(draft, message.received_in) else {
        draft.coverage.unplaced_receives += 1;
        draft.ranks_with_loose_requests.insert(message.to);
        return;
    };
    let send = call_at(draft, message.sent_in);
    let wait_in = |draft: &mut Draft, waiting: StateId| {
        draft.marks[waiting].is_linked = true;
        draft.add(match send {
            Some((send, _)) => draft.dependency(WaitKind::LateSender, waiting, send),
            None => draft.dependency_at(WaitKind::LateSender, waiting, message.from, message.sent),
        });
    };
    if matches!(call, Call::Receive | Call::SendReceive | Call::Wait | Call::Test) {
        wait_in(draft, receive);
    }
    if !has_probes {
        return;
    }
    // A probe leaves no record of the message that it found.
    let probe = probe_before(draft, StateId::from_link(message.posted_in).unwrap_or(receive));
    let sent = send.map_or(message.sent, |(send, _)| draft.trace.states.start[send]);
    if let Some(probe) = probe.filter(|&probe| sent <= draft.trace.states.end[probe]) {
        wait_in(draft, probe);
    }
}

/// The probe that is the last communication before a receive is posted, or that posts it.
#[inline(always)]
fn probe_before(draft: &Draft, posting: StateId) -> Option<StateId> {
    let states = &draft.trace.states;
    let is_probe = |&state: &StateId| matches!(draft.tree.call(state), Call::Probe | Call::Peek);
    let earlier = || {
        let mut rows =
            StateId::range(posting.index().saturating_sub(PROBE_REACH)..posting.index()).rev();
        rows.find(|&state| !matches!(draft.tree.call(state), Call::None | Call::Local))
    };
    let is_own = |&probe: &StateId| {
        (states.rank[probe], states.thread[probe]) == (states.rank[posting], states.thread[posting])
    };
    Some(posting).filter(is_probe).or_else(|| earlier().filter(is_probe).filter(is_own))
}
