//! Finds out from the trace which sends wait for their receivers.
//!
//! MPI lets a library choose whether a send waits, and libraries choose by size, transport and
//! load. So no size is assumed to be sent at once. A send is *held* if the receive is posted while
//! the call that completes the send is running, and nothing else that the call needs comes later. A
//! send *escapes* if it completes before the receive is posted.
//!
//! For example, rank 0 is in `MPI_Wait` for a send of 1 KiB from 1 to 3.001 s, and rank 1 posts the
//! receive at 3 s. That send was held. If sends of this size are held more often than they escape,
//! all of them depend on their receives, so a replay holds them whenever it makes a receiver late.
//!
//! Some libraries move data only inside MPI calls. One end of a message can then be held until the
//! other end *waits* for it, and that is found in the same way.

use super::draft::{Dependency, Draft};
use super::messages::call_at;
use crate::analysis::index::call::Call;
use crate::base::statistics::leading_count;
use crate::base::{Control, Result};
use crate::model::schema::Rows;
use crate::model::{Id, Message, StateId, WaitKind};

/// Where a trace shows nothing either way, a send of this many bytes waits, as in POP's
/// simulations.
const EAGER_LIMIT: f64 = 32768.0;
/// Clocks that differ by less than these seconds need not make any message run backwards.
const UNNOTICED_SKEW: f64 = 1e-4;
/// Sizes are classed by their number of binary digits.
const SIZE_CLASSES: usize = 65;

fn size_class(bytes: f64) -> usize {
    (u64::BITS - (bytes as u64).leading_zeros()) as usize
}

/// A send whose completion and posting are both known.
struct Send {
    completion: StateId,
    posting: StateId,
    size_class: usize,
    always_waits: bool,
}

/// When each call had all that it is known to need.
struct Readiness<'a> {
    ready: Vec<f64>,
    starts: &'a [f64],
    ends: &'a [f64],
}

impl<'a> Readiness<'a> {
    fn of(draft: &Draft<'a>) -> Self {
        let states = &draft.trace.states;
        let mut ready = states.start.to_vec();
        for dependency in &draft.dependencies {
            ready[dependency.waiting] = ready[dependency.waiting].max(dependency.until);
        }
        Self { ready, starts: states.start, ends: states.end }
    }

    /// Whether `partner` started while `call` was running and needed nothing else.
    #[inline(always)]
    fn is_held(&self, call: StateId, partner: StateId) -> bool {
        self.ready[call] < self.starts[partner] && self.starts[partner] < self.ends[call]
    }

    /// Whether the call also lasted longer before the partner came than after, as chance seldom has
    /// it.
    #[inline(always)]
    fn is_plainly_held(&self, call: StateId, partner: StateId) -> bool {
        let arrival = self.starts[partner];
        self.is_held(call, partner) && arrival - self.ready[call] > self.ends[call] - arrival
    }
}

pub fn add(draft: &mut Draft, control: &Control) -> Result<()> {
    let messages = &draft.trace.model.messages;
    if messages.is_empty() {
        return Ok(());
    }
    let matched = || {
        let all = (0..messages.len()).map(|row| messages.row(row));
        all.filter(|message| !(message.sent - message.received).is_nan())
    };
    let mut readiness = Readiness::of(draft);
    let sends: Vec<Send> =
        matched().filter_map(|message| send_of(draft, &message, &readiness)).collect();
    control.check()?;
    let waits = sizes_that_wait(&sends, &readiness);
    for send in &sends {
        let binds = send.always_waits
            || waits[send.size_class]
            || readiness.is_held(send.completion, send.posting);
        add_send(draft, send, binds);
    }
    for Send { completion, posting, .. } in sends {
        readiness.ready[completion] = readiness.ready[completion].max(readiness.starts[posting]);
    }
    control.check()?;
    matched().for_each(|message| add_progress(draft, &message, &readiness));
    Ok(())
}

/// Also notes what is unknown about the send.
#[inline(always)]
fn send_of(draft: &mut Draft, message: &Message, readiness: &Readiness) -> Option<Send> {
    let (start, logged) = (call_at(draft, message.sent_in), call_at(draft, message.completed_in));
    let posting = call_at(draft, message.posted_in).map(|(posting, _)| posting);
    draft.coverage.unlinked_requests += usize::from(logged.is_none() || posting.is_none());
    let completion = match (logged, start.zip(posting)) {
        (Some((completion, _)), _) => completion,
        (None, Some(((start, _), posting))) => {
            draft.ranks_with_inferred_sends.insert(message.from);
            wait_at(draft, start, readiness.starts[posting])
                .filter(|&wait| readiness.is_plainly_held(wait, posting))?
        }
        (None, None) => {
            draft.ranks_with_loose_requests.insert(message.from);
            return None;
        }
    };
    draft.marks[completion].is_linked = true;
    let Some(posting) = posting else {
        // The receive was posted by the time that its completing call started.
        let was_posted = StateId::from_link(message.received_in)
            .is_some_and(|receive| readiness.starts[receive] <= readiness.ready[completion]);
        draft.marks[completion].has_unknown_partner |= !was_posted;
        return None;
    };
    let is_synchronous = matches!(
        start,
        Some((_, Call::Send { is_synchronous: true } | Call::Request { is_synchronous: true }))
    );
    let always_waits = is_synchronous || message.bytes >= EAGER_LIMIT;
    Some(Send { completion, posting, size_class: size_class(message.bytes), always_waits })
}

/// The `MPI_Wait` or like call that the thread of `send` was in at a later instant.
fn wait_at(draft: &Draft, send: StateId, instant: f64) -> Option<StateId> {
    let (trace, first) = (draft.trace, send.index() + 1);
    let later = &trace.states.start[first..trace.threads[trace.thread_of(send)].rows.end];
    let state =
        StateId::new(first + leading_count(later, |&start| start < instant).checked_sub(1)?);
    (draft.tree.call(state) == Call::Wait).then_some(state)
}

/// For each class of sizes, whether its sends wait. A class with no evidence follows the one below.
fn sizes_that_wait(sends: &[Send], readiness: &Readiness) -> Vec<bool> {
    let mut balance = [None; SIZE_CLASSES];
    for &Send { completion, posting, size_class, always_waits } in sends {
        let has_escaped = readiness.ends[completion] < readiness.starts[posting];
        if !always_waits && (has_escaped || readiness.is_plainly_held(completion, posting)) {
            *balance[size_class].get_or_insert(0_i64) += if has_escaped { -1 } else { 1 };
        }
    }
    let mut waits = false;
    let decide = |holds_less_escapes: Option<i64>| {
        waits = holds_less_escapes.map_or(waits, |surplus| surplus > 0);
        waits
    };
    balance.into_iter().map(decide).collect()
}

#[inline(always)]
fn add_send(
    draft: &mut Draft,
    &Send { completion, posting, always_waits, .. }: &Send,
    binds: bool,
) {
    let (states, window, call) =
        (&draft.trace.states, draft.trace.window, draft.tree.call(completion));
    let (start, end, posted) =
        (states.start[completion], states.end[completion], states.start[posting]);
    // The part of a call outside the window may hold the late sender that outranks this wait.
    let is_clipped = start <= window.0 || end >= window.1;
    let is_classic = matches!(call, Call::Send { .. }) || (call == Call::Wait && !is_clipped);
    if is_classic && start < posted && posted < end {
        let late_receiver = draft.dependency(WaitKind::LateReceiver, completion, posting);
        draft.add(Dependency { binds, ..late_receiver });
    } else if binds && call != Call::BufferedSend {
        let held = draft.observed(WaitKind::LatePartner, completion, posting);
        // A send that must wait cannot end before the posting, unless the clocks disagree.
        let slack = draft.clock_slack + if always_waits { UNNOTICED_SKEW } else { 0.0 };
        let is_skewed = posted - end <= slack;
        draft.add(Dependency { until: if is_skewed { posted.min(end) } else { posted }, ..held });
    }
}

/// Adds the dependency of one end of a message on the call in which the other end waits for it.
#[inline(always)]
fn add_progress(draft: &mut Draft, message: &Message, readiness: &Readiness) {
    let ends = [message.completed_in, message.received_in].map(StateId::from_link);
    let [Some(sender), Some(receiver)] = ends else { return };
    for (held, partner) in [(sender, receiver), (receiver, sender)] {
        if readiness.is_plainly_held(held, partner)
            && draft.tree.call(partner) == Call::Wait
            && draft.tree.call(held) != Call::None
        {
            draft.add(draft.observed(WaitKind::LatePartner, held, partner));
        }
    }
}
