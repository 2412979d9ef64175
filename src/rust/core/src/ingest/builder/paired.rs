//! Messages whose two ends the file has already paired, as in Paraver.
//!
//! Such a file gives a message's times but not its calls, so the calls are found from the times. A
//! message sent at 1.0 s belongs to the sending call that starts then or is running then.

use super::lane::NO_STATE;
use super::process::StateRef;
use crate::base::id_map::IdMap;
use crate::base::{Control, Result};
use crate::ingest::Process;
use crate::model::mpi::Role;

/// How many states before a message's time are tried as its call, and how many after it are
/// searched for a wait.
const CALL_SEARCH: usize = 4;
const WAIT_SEARCH: usize = 64;

#[derive(Debug, Clone, Copy)]
pub struct PairedMessage {
    pub sender_thread: i32,
    /// A world rank.
    pub receiver: i32,
    pub receiver_thread: i32,
    pub tag: i32,
    pub bytes: f64,
    /// A time at the start of the sending call, or inside it.
    pub sent: f64,
    /// A time in the call that posts the receive.
    pub posted: f64,
    /// A time at the end of the completing call, or inside it.
    pub received: f64,
}

/// The calls of one message.
#[derive(Debug, Clone, Copy)]
pub struct Calls {
    pub sent_in: StateRef,
    pub send_blocks: bool,
    /// The position of the receiver among the processes.
    pub receiver: Option<u32>,
    pub posted_in: StateRef,
    pub received_in: StateRef,
}

impl Process<'_> {
    /// Records a message on its sender's process, at any point of the read. Its bytes count for the
    /// sending call.
    #[inline]
    pub fn paired_message(&mut self, message: PairedMessage) {
        self.sends_to_self += usize::from(message.receiver == self.rank);
        self.paired.push(message);
    }

    /// Whether a thread has logged enough states after `time` for the search for a call at that
    /// time to be final. Without `has_call` the search goes on to a later wait.
    pub(crate) fn is_past(&self, thread: i32, time: f64, has_call: bool) -> bool {
        self.lane_of(thread).is_some_and(|lane| {
            let later = if has_call { 1 } else { WAIT_SEARCH };
            self.lanes[lane]
                .states
                .start
                .iter()
                .nth_back(later - 1)
                .is_some_and(|&start| start > time)
        })
    }

    /// Drops the messages that the selection does not need. A message outside it stays if its bytes
    /// count for a call that is kept, or for one that has not been logged yet.
    pub(crate) fn forget_paired(&mut self) {
        let (mut paired, selection) = (std::mem::take(&mut self.paired), self.setup.selection);
        let mut finder = Finder::default();
        paired.retain(|message| {
            let is_wanted = selection.has_either(self.rank, message.receiver)
                && selection.touches(message.sent, message.received);
            let is_ahead = |lane: usize| self.lanes[lane].activity.last <= message.sent;
            is_wanted
                || self.lane_of(message.sender_thread).is_none_or(is_ahead)
                || finder.sending_call(self, message).is_some()
        });
        self.paired = paired;
    }
}

fn is_blocking(role: Role) -> bool {
    matches!(role, Role::BlockingReceive | Role::SendReceive)
}

/// The state at an index of a lane, and its role.
fn call_at(process: &Process, lane: usize, index: usize) -> (StateRef, Role) {
    let thread = &process.lanes[lane];
    let serial = thread.serial_at(index);
    (
        StateRef { lane: lane as u32, serial },
        process.setup.kinds.get(thread.states.kind[index]).role,
    )
}

/// Finds the state at a time. Messages come nearly in order of time, so each search starts where
/// the last one ended.
#[derive(Default, Clone)]
pub struct Finder {
    hint: usize,
}

impl Finder {
    /// The latest state that has started by `time` and that `fits` accepts by its role, start and
    /// end.
    #[inline]
    pub fn call(
        &mut self,
        process: &Process,
        lane: usize,
        time: f64,
        fits: impl Fn(Role, f64, f64) -> bool,
    ) -> Option<(StateRef, Role)> {
        let states = &process.lanes[lane].states;
        let has_started = |start: &f64| start.is_nan() || *start <= time;
        let near = self.hint.saturating_sub(8)..(self.hint + 24).min(states.len());
        let is_near = states.start.get(near.start).is_some_and(has_started)
            && !states.start.get(near.end).is_some_and(has_started);
        let searched = if is_near { near } else { 0..states.len() };
        self.hint = searched.start + states.start[searched].partition_point(has_started);
        let role = |index: usize| process.setup.kinds.get(states.kind[index]).role;
        let index = (self.hint.saturating_sub(CALL_SEARCH)..self.hint)
            .rfind(|&index| fits(role(index), states.start[index], states.end[index]))?;
        Some(call_at(process, lane, index))
    }

    /// The first wait or test that starts at this time or soon after.
    fn next_wait(&self, process: &Process, lane: usize, time: f64) -> Option<(StateRef, Role)> {
        let starts = &process.lanes[lane].states.start;
        let first = starts.partition_point(|start| start.is_nan() || *start < time);
        let mut calls =
            (first..starts.len()).take(WAIT_SEARCH).map(|index| call_at(process, lane, index));
        calls.find(|(_, role)| matches!(role, Role::Wait | Role::Test))
    }

    fn sending_call(
        &mut self,
        sender: &Process,
        &PairedMessage { sender_thread, sent, .. }: &PairedMessage,
    ) -> Option<(StateRef, Role)> {
        self.call(sender, sender.lane_of(sender_thread)?, sent, |role, start, end| {
            role.sends_to_a_peer() && (start == sent || sent < end || end.is_nan())
        })
    }

    /// The calls that post and that complete the receive.
    fn receiving_calls(
        &mut self,
        receiver: &Process,
        &PairedMessage { receiver_thread, posted, received, .. }: &PairedMessage,
    ) -> Option<[Option<StateRef>; 2]> {
        let lane = receiver.lane_of(receiver_thread)?;
        // In a simulated trace a message can arrive before the call that completes it begins.
        let done = received.max(posted);
        let covering = self.call(receiver, lane, done, |role, start, end| {
            let covers = end == done || (start != done && (done < end || end.is_nan()));
            role.completes_receives()
                && covers
                && (!is_blocking(role) || start <= posted || posted.is_nan())
        });
        let completing = covering.filter(|_| done == received).or_else(|| {
            let is_blocking_call = |role, start, _| is_blocking(role) && start == posted;
            self.call(receiver, lane, posted, is_blocking_call)
                .or_else(|| self.next_wait(receiver, lane, done))
        });
        let posting = match completing {
            Some((_, role)) if is_blocking(role) => completing,
            _ => self.call(receiver, lane, posted, |role, _, end| {
                matches!(role, Role::NonblockingReceive | Role::Start) && posted <= end
            }),
        };
        Some([posting, completing].map(|call| call.map(|(state, _)| state)))
    }
}

/// Finds the calls of each process's paired messages.
pub fn locate_calls(
    all: &[&Process],
    positions: &IdMap<usize>,
    control: &Control,
) -> Result<Vec<Vec<Calls>>> {
    control.map(all.to_vec(), |sender| {
        // There are fewer finders than receivers. Sharing one only makes a search longer.
        let (mut on_sender, mut on_receivers) = (Finder::default(), vec![Finder::default(); 64]);
        let calls = |message: &PairedMessage| {
            control.check()?;
            let send = on_sender.sending_call(sender, message);
            let receiver = positions.get(message.receiver as u32);
            let [posted_in, received_in] = receiver
                .and_then(|position| {
                    on_receivers[position % 64].receiving_calls(all[position], message)
                })
                .unwrap_or_default()
                .map(|state| state.unwrap_or(StateRef::NONE));
            Ok(Calls {
                sent_in: send.map_or(StateRef::NONE, |(state, _)| state),
                send_blocks: matches!(send, Some((_, Role::BlockingSend | Role::SendReceive))),
                receiver: receiver.map(|position| position as u32),
                posted_in,
                received_in,
            })
        };
        sender.paired.iter().map(calls).collect::<Result<Vec<Calls>>>()
    })
}

/// Like `locate_calls`, and adds each message's bytes to its sending call.
pub fn find_calls(
    processes: &mut [Process],
    positions: &IdMap<usize>,
    control: &Control,
) -> Result<Vec<Vec<Calls>>> {
    if processes.iter().all(|process| process.paired.is_empty()) {
        return Ok(vec![Vec::new(); processes.len()]);
    }
    let found = locate_calls(&processes.iter().collect::<Vec<_>>(), positions, control)?;
    for (sender, calls) in processes.iter_mut().zip(&found) {
        for (message, Calls { sent_in, .. }) in sender.paired.iter().zip(calls) {
            if sent_in.serial != NO_STATE {
                sender.lanes[sent_in.lane as usize].add_bytes(sent_in.serial, message.bytes);
            }
        }
    }
    Ok(found)
}
