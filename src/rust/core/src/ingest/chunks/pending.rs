//! Finds which messages and collectives among the held calls are resolved, which means that no
//! later record can change them. The calls of all others are deferred to a later chunk.

use super::held::{HeldStates, NO_SLOT};
use super::retention::{Retention, Retentions};
use super::{unlogged_receives, Plan};
use crate::base::{Control, Result};
use crate::ingest::builder::collectives::UNLOGGED_COMMUNICATOR;
use crate::ingest::builder::ends::{Channel, End, Request};
use crate::ingest::builder::paired;
use crate::ingest::matching::lost_records::is_too_large;
use crate::ingest::matching::matcher::{positions_by_rank, Matcher};
use crate::ingest::{Process, TraceInfo};
use crate::model::mpi::Role;
use rustc_hash::{FxHashMap, FxHashSet};

/// A resolved message.
struct Message {
    sender: usize,
    index: usize,
    receive: Receive,
    /// The slots of the calls that begin and complete the send, and post and complete the receive.
    calls: [u32; 4],
}

enum Receive {
    /// The positions of the receiver and of its receive.
    Matched(usize, usize),
    PairedByFile,
    NotLogged,
}

#[derive(Default)]
pub struct PendingDependencies {
    retentions: Vec<Retentions>,
    messages: Vec<Message>,
    /// Each rank's part in a collective operation.
    members: Vec<(usize, [u32; 2])>,
    operations: usize,
    /// The channel of each send that this chunk is the first to release, with its receiver's position.
    pub newly_released: Vec<(Channel, usize)>,
}

fn calls_of(held: &HeldStates, position: usize, end: &End) -> [u32; 2] {
    [end.begun_in, end.completed_in].map(|state| held.slot(position, state))
}

/// The positions of the non-blocking sends that have yet to complete.
fn pending_sends(process: &Process) -> FxHashSet<usize> {
    let position = |request: &Request| match *request {
        Request::Send(index) => Some(index),
        _ => None,
    };
    process.requests.values().filter_map(position).collect()
}

impl PendingDependencies {
    pub fn of(
        held: &mut HeldStates,
        trace_info: &TraceInfo,
        plan: &Plan,
        control: &Control,
    ) -> Result<Self> {
        let mut dependencies = Self::default();
        // This comes first, since it is the only step that takes back a deferral.
        dependencies.find_operations(held, trace_info, plan);
        let certain_until = dependencies.list_ends(held);
        match trace_info.share {
            Some(_) => dependencies.release_ends(held, plan, &certain_until),
            None => dependencies.find_messages(held, plan, &certain_until, control)?,
        }
        dependencies.defer_unresolved(held);
        dependencies.find_paired(held, control)?;
        let completing = dependencies
            .messages
            .iter()
            .flat_map(|&Message { calls: [_, send, _, receive], .. }| [send, receive]);
        held.change(
            completing.chain(dependencies.members.iter().map(|&(_, [_, completion])| completion)),
            |slot| slot.completes = true,
        );
        defer_to_the_end(held, plan);
        Ok(dependencies)
    }

    /// Gives each end a retention that leaves it out of the chunk. Returns, for each process, the
    /// position of the first receive whose place in its channel is not certain yet.
    fn list_ends(&mut self, held: &HeldStates) -> Vec<usize> {
        let mut certain_until = Vec::new();
        for process in held.processes {
            let retention =
                |end: &End| if end.happened() { Retention::Unresolved } else { Retention::Void };
            let [sends, mut receives] = [&process.sends, &process.receives]
                .map(|ends| ends.iter().map(retention).collect::<Vec<_>>());
            let mut first_pending = usize::MAX;
            for index in process.pending_receive_positions() {
                receives[index] = Retention::Unresolved;
                // A pending receive may take the message that a later receive seems to have. Once
                // it has been pending for a whole chunk, that is assumed not to happen.
                if !process.carry.receives[index].was_pending {
                    first_pending = first_pending.min(index);
                }
            }
            certain_until.push(first_pending);
            self.retentions.push(Retentions {
                sends,
                receives,
                paired: vec![Retention::Unresolved; process.paired.len()],
            });
        }
        certain_until
    }

    /// For a worker that reads only its own ranks. Each end that no later record can change goes
    /// into the chunk without its partner, but never before an earlier end of its channel.
    fn release_ends(&mut self, held: &HeldStates, plan: &Plan, certain_until: &[usize]) {
        for (position, process) in held.processes.iter().enumerate() {
            let Retentions { sends, receives, .. } = &mut self.retentions[position];
            let release = |ends: &[End],
                           retentions: &mut [Retention],
                           channel_of: fn(&End, i32) -> Channel,
                           is_final: &dyn Fn(usize) -> bool| {
                let mut blocked = plan.whole_channels.clone();
                for (index, end) in ends.iter().enumerate().filter(|(_, end)| end.happened()) {
                    let channel = channel_of(end, process.rank);
                    let is_settled =
                        is_final(index) && held.are_closed(calls_of(held, position, end));
                    if is_settled && !blocked.contains(&channel) {
                        retentions[index] = Retention::Finished;
                    } else {
                        blocked.insert(channel);
                    }
                }
            };
            let pending = pending_sends(process);
            release(&process.sends, sends, End::channel_of_send, &|at| !pending.contains(&at));
            let is_certain = |index| index < certain_until[position];
            release(&process.receives, receives, End::channel_of_receive, &is_certain);
        }
    }

    fn find_messages(
        &mut self,
        held: &HeldStates,
        plan: &Plan,
        certain_until: &[usize],
        control: &Control,
    ) -> Result<()> {
        let processes = held.processes;
        let matcher = Matcher::new(processes, control)?;
        let positions = positions_by_rank(processes);
        for (sender, process) in processes.iter().enumerate() {
            let pending = pending_sends(process);
            for (index, send) in
                process.sends.iter().enumerate().filter(|(_, send)| send.happened())
            {
                let (channel, [a, b]) =
                    (send.channel_of_send(process.rank), calls_of(held, sender, send));
                let is_complete = !pending.contains(&index) && held.are_closed([a, b]);
                let (receive, [c, d]) = match matcher.take_receive(process.rank, send) {
                    Some((receiver, position)) => {
                        let receive = &processes[receiver].receives[position];
                        let calls = calls_of(held, receiver, receive);
                        let is_ambiguous = position >= certain_until[receiver]
                            || is_too_large(send, receive)
                            || plan.holds_whole(channel);
                        if is_ambiguous || !is_complete || !held.are_closed(calls) {
                            continue;
                        }
                        self.retentions[receiver].receives[position] = Retention::Kept;
                        (Receive::Matched(receiver, position), calls)
                    }
                    None => {
                        let releases = |&at: &usize| {
                            is_complete
                                && unlogged_receives::is_released(
                                    send,
                                    channel,
                                    processes[at],
                                    plan,
                                )
                        };
                        let receiver = positions.get(channel.receiver as u32).filter(releases);
                        let Some(receiver) = receiver else { continue };
                        if !process.carry.sends_in_chunks[index] {
                            self.newly_released.push((channel, receiver));
                        }
                        (Receive::NotLogged, [NO_SLOT; 2])
                    }
                };
                self.retentions[sender].sends[index] = Retention::Kept;
                self.messages.push(Message { sender, index, receive, calls: [a, b, c, d] });
            }
        }
        Ok(())
    }

    fn defer_unresolved(&self, held: &mut HeldStates) {
        let processes = held.processes;
        for (position, (process, retentions)) in processes.iter().zip(&self.retentions).enumerate()
        {
            let ends = process
                .sends
                .iter()
                .zip(&retentions.sends)
                .chain(process.receives.iter().zip(&retentions.receives));
            ends.filter(|(_, &retention)| retention == Retention::Unresolved)
                .for_each(|(end, _)| held.defer(calls_of(held, position, end)));
        }
    }

    fn find_paired(&mut self, held: &mut HeldStates, control: &Control) -> Result<()> {
        let processes = held.processes;
        if !processes.iter().any(|process| process.carry.has_paired) {
            return Ok(());
        }
        let found = paired::locate_calls(processes, &positions_by_rank(processes), control)?;
        let mut is_claimed = vec![false; held.slots.len()];
        for (sender, (process, found)) in processes.iter().zip(found).enumerate() {
            for (index, (message, located)) in process.paired.iter().zip(found).enumerate() {
                let receiver = located.receiver.map(|position| position as usize);
                let [posted, received] = [located.posted_in, located.received_in]
                    .map(|state| receiver.map_or(NO_SLOT, |at| held.slot(at, state)));
                let calls = [held.slot(sender, located.sent_in), NO_SLOT, posted, received];
                is_claimed.get_mut(posted as usize).into_iter().for_each(|claimed| *claimed = true);
                let has_arrived = |at: usize| {
                    let time = message.received.max(message.posted);
                    processes[at].is_past(message.receiver_thread, time, received != NO_SLOT)
                };
                let has_left = process.is_past(message.sender_thread, message.sent, true);
                let was_in_chunk = process.carry.paired_in_chunks.get(index) == Some(&true);
                if was_in_chunk
                    || (has_left && receiver.is_none_or(has_arrived) && held.are_closed(calls))
                {
                    self.messages.push(Message {
                        sender,
                        index,
                        receive: Receive::PairedByFile,
                        calls,
                    });
                } else {
                    held.defer(calls);
                }
            }
        }
        held.keep_unclaimed(&is_claimed);
        Ok(())
    }

    fn find_operations(&mut self, held: &mut HeldStates, trace_info: &TraceInfo, plan: &Plan) {
        // A worker that reads only its own ranks does not wait for the other members.
        let matched = trace_info.communicators.iter().filter(|communicator| {
            communicator.size > 1
                && trace_info.share.is_none()
                && !plan.out_of_step.contains(&communicator.id)
        });
        let mut sizes: FxHashMap<i32, i32> =
            matched.map(|communicator| (communicator.id, communicator.size)).collect();
        sizes.insert(UNLOGGED_COMMUNICATOR, i32::MAX);
        // `missing` counts, for each operation, the members that have yet to finish it.
        let (mut numbers, mut missing) = (FxHashMap::default(), Vec::new());
        for (position, process) in held.processes.iter().enumerate() {
            for (index, part) in process.collectives.iter().enumerate() {
                let calls = [part.state, part.completed_in].map(|state| held.slot(position, state));
                held.change(calls, |slot| slot.is_deferred = false);
                let communicator = part.operation.communicator;
                let mut new = |size: i32| {
                    missing.push(size);
                    missing.len() - 1
                };
                let number = match sizes.get(&communicator) {
                    _ if index >= process.numbered => new(i32::MAX),
                    Some(&size) => *numbers
                        .entry((communicator, part.sequence as u64))
                        .or_insert_with(|| new(size)),
                    None => new(1),
                };
                missing[number] -= i32::from(held.are_closed(calls));
                self.members.push((number, calls));
            }
        }
        // If an earlier chunk owned a member, the operation was resolved then, and the rest of it
        // is held only as context.
        let was_owned =
            |calls: &[u32; 2]| held.slots.get(calls[0] as usize).is_some_and(|slot| slot.was_owned);
        self.members
            .iter()
            .filter(|(_, calls)| was_owned(calls))
            .for_each(|&(number, _)| missing[number] = 0);
        self.members
            .iter()
            .filter(|(number, _)| missing[*number] > 0)
            .for_each(|(_, calls)| held.defer(*calls));
        self.operations = missing.len();
    }

    /// Decides what becomes of each message, once the cuts are chosen. A message or collective is
    /// kept, with all its calls, as long as a later chunk will own one of those calls.
    pub fn retentions(mut self, held: &mut HeldStates) -> Vec<Retentions> {
        for Message { sender, index, receive, calls } in self.messages {
            let retention =
                if held.are_done(calls) { Retention::Finished } else { Retention::Kept };
            held.keep(calls.into_iter().filter(|_| retention == Retention::Kept));
            match receive {
                Receive::Matched(receiver, position) => {
                    self.retentions[sender].sends[index] = retention;
                    self.retentions[receiver].receives[position] = retention;
                }
                Receive::PairedByFile => self.retentions[sender].paired[index] = retention,
                Receive::NotLogged => self.retentions[sender].sends[index] = retention,
            }
        }
        let mut stays = vec![false; self.operations];
        self.members.iter().for_each(|&(number, calls)| stays[number] |= !held.are_done(calls));
        self.members
            .iter()
            .filter(|(number, _)| stays[*number])
            .for_each(|(_, calls)| held.keep(*calls));
        self.retentions
    }
}

/// Defers the calls that can be linked only when the whole run is known: those of one-sided epochs,
/// and those that logged nothing but may have taken a message or completed a collective.
fn defer_to_the_end(held: &mut HeldStates, plan: &Plan) {
    let processes = held.processes;
    let with_record = processes.iter().fold(0, |all, process| all | process.unrecorded.with_record);
    for (position, process) in processes.iter().enumerate() {
        let epochs = process.epochs.calls.iter().map(|call| call.state);
        let completions = process.unlogged.completions.iter().map(|&(_, completion)| completion);
        let without_record = process.unrecorded.calls.iter().filter(|call| {
            call.routine.completes_receive()
                && with_record & call.routine.bit() == 0
                && plan.doubts(process.rank)
        });
        for state in epochs
            .chain(completions)
            .chain(without_record.flat_map(|call| [call.state, call.posted_in]))
        {
            held.defer([held.slot(position, state)]);
        }
        if process.unlogged.signature != 0 {
            for (lane, range) in held.lanes(position) {
                let waits = |&kind: &i32| process.setup.kinds.get(kind).role == Role::Wait;
                for (slot, _) in held.slots[range]
                    .iter_mut()
                    .zip(&lane.states.kind)
                    .filter(|(_, kind)| waits(kind))
                {
                    slot.is_deferred |= !slot.completes;
                }
            }
        }
    }
}
