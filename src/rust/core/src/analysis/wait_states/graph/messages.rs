//! The edges of point-to-point messages.

use super::draft::{Dependency, Draft};
use crate::analysis::index::call::Call;
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use crate::model::{Id, Message, StateId, WaitKind};

/// No common MPI library makes a send of at most this many bytes wait for its receive.
const ALWAYS_EAGER_BYTES: f64 = 4096.0;
/// From this size on a send is taken to wait, as in POP's simulations.
const EAGER_LIMIT: f64 = 32768.0;
/// A smaller send that was held up for this long did wait.
const PLAIN_WAIT: f64 = 1e-3;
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
        add_send(draft, &message);
    }
    Ok(())
}

#[inline(always)]
fn call_at(draft: &Draft, link: i32) -> Option<(StateId, Call)> {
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

#[inline(always)]
fn add_send(draft: &mut Draft, message: &Message) {
    let is_synchronous = matches!(
        call_at(draft, message.sent_in),
        Some((_, Call::Send { is_synchronous: true } | Call::Request { is_synchronous: true }))
    );
    let is_eager = message.bytes <= ALWAYS_EAGER_BYTES && !is_synchronous;
    let (complete, post) =
        (call_at(draft, message.completed_in), call_at(draft, message.posted_in));
    draft.coverage.unlinked_requests += usize::from(complete.is_none() || post.is_none());
    let Some((complete, call)) = complete else {
        if !is_eager {
            draft.ranks_with_loose_requests.insert(message.from);
        }
        return;
    };
    let marks = &mut draft.marks[complete];
    marks.is_linked = true;
    let Some((post, _)) = post else { return marks.has_unknown_partner |= !is_eager };

    let (states, window) = (&draft.trace.states, draft.trace.window);
    let (start, end, posted) = (states.start[complete], states.end[complete], states.start[post]);
    // The part of a call outside the window may hold the late sender that outranks this wait.
    let is_clipped = start <= window.0 || end >= window.1;
    let can_wait = matches!(call, Call::Send { .. }) || (call == Call::Wait && !is_clipped);
    let is_charged = can_wait && start < posted && posted < end;
    let was_held = is_charged && matches!(call, Call::Send { .. }) && posted - start > PLAIN_WAIT;
    let binds =
        (is_synchronous || message.bytes >= EAGER_LIMIT || was_held) && call != Call::BufferedSend;
    if is_charged || binds {
        draft.add(Dependency {
            is_charged,
            binds,
            ..draft.dependency(WaitKind::LateReceiver, complete, post)
        });
    }
}
