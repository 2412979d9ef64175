//! Gives the builder the messages, collectives and epochs of a rank's MPI calls.

use super::communicators::{Communicators, Handle, Handles};
use super::file::Code;
use crate::base::table::{NA, NA_INT};
use crate::ingest::{Collective, Envelope, EventPosition, Process, RmaStep};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// What the letters of a call's arguments leave open about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    Persistent,
    Start,
    FreeRequest,
    /// A probe that leaves the message where it is.
    Probe,
    /// A collective whose data come from its root.
    FromRoot,
    /// A collective in which all members have the same count, so that none waits if that is 0.
    Uniform,
    Group,
    Lock,
    Unlock,
    Finalize,
    Other,
}

impl Routine {
    pub fn named(name: &str) -> Self {
        match name.strip_prefix("MPI_").unwrap_or(name) {
            call if call.ends_with("_init") => Self::Persistent,
            "Start" | "Startall" => Self::Start,
            "Request_free" => Self::FreeRequest,
            "Probe" | "Iprobe" => Self::Probe,
            "Bcast" | "Ibcast" | "Scatter" | "Iscatter" | "Scatterv" | "Iscatterv" => {
                Self::FromRoot
            }
            "Allreduce" | "Allgather" | "Alltoall" | "Reduce_scatter_block" => Self::Uniform,
            "Win_post" | "Win_start" | "Win_complete" | "Win_wait" | "Win_test" => Self::Group,
            "Win_lock" | "Win_lock_all" => Self::Lock,
            "Win_unlock" | "Win_unlock_all" => Self::Unlock,
            "Finalize" => Self::Finalize,
            _ => Self::Other,
        }
    }
}

/// A request that a call has completed.
#[derive(Debug, Clone, Copy)]
pub struct Done {
    pub request: u64,
    pub source: Code,
    pub tag: Code,
    pub was_cancelled: bool,
}

#[derive(Debug, Clone, Copy, Default)]
struct Values {
    /// A communicator, or a window or file.
    handle: Option<u64>,
    is_collective: bool,
    is_window: bool,
    is_exclusive: bool,
    destination: Option<Code>,
    send_tag: Option<Code>,
    source: Option<Code>,
    receive_tag: Option<Code>,
    root: Option<Code>,
    target: Option<Code>,
    bytes: Option<u64>,
    new_request: Option<u64>,
    new_message: Option<u64>,
    message: Option<u64>,
}

/// The logged arguments and results of one call.
#[derive(Debug, Default)]
pub struct Arguments {
    values: Values,
    /// The requests that it starts, frees or waits for.
    requests: Vec<u64>,
    group: Vec<i32>,
    pub done: Vec<Done>,
}

impl Arguments {
    #[inline]
    pub fn clear(&mut self) {
        self.values = Values::default();
        self.requests.clear();
        self.group.clear();
        self.done.clear();
    }

    /// `calls.h` explains the letters. Gives `None` for one that is not there.
    #[inline(always)]
    pub fn set(&mut self, letter: u8, value: u64) -> Option<()> {
        let (own, code) = (&mut self.values, Some(Code::of(value)));
        match letter {
            b'c' => own.handle = Some(value),
            b'C' | b'W' | b'F' => (own.handle, own.is_collective) = (Some(value), true),
            b'w' => (own.handle, own.is_window) = (Some(value), true),
            b'd' => own.destination = code,
            b'g' => own.send_tag = code,
            b's' => own.source = code,
            b'h' => own.receive_tag = code,
            b'r' => own.root = code,
            b'k' => own.target = code,
            b'x' => own.is_exclusive = value != 0,
            b'n' => own.bytes = Some(value),
            b'q' => own.new_request = Some(value),
            b'M' => own.new_message = Some(value),
            b'm' => own.message = Some(value),
            b'Q' | b'R' => self.requests.push(value),
            b'G' => self.group.push(number(code)),
            b'1'..=b'4' => {}
            _ => return None,
        }
        Some(())
    }
}

fn number(code: Option<Code>) -> i32 {
    match code {
        Some(Code::Number(number)) => number,
        _ => NA_INT,
    }
}

/// What a call or a request does. One that exchanges data both sends and receives.
#[derive(Debug, Clone, Copy, Default)]
struct Operation {
    handle: Option<Handle>,
    send: Option<Envelope>,
    /// The source and the tag.
    receive: Option<(Code, Option<Code>)>,
    collective: Option<Collective>,
    takes_probed: bool,
}

/// Whom a call that has not returned is waiting for.
#[derive(Debug, Clone, Copy)]
pub enum Awaited {
    Rank(i32),
    /// Any member of this communicator.
    Anyone(i32),
    /// The members of a communicator that have not begun so many collectives on it.
    Members(i32, u64),
}

pub struct Calls<'a> {
    rank: i32,
    communicators: &'a Communicators,
    handles: &'a Handles,
    persistent: FxHashMap<u64, Operation>,
    /// The active operations, each with the builder's number for its request. MPI may give one
    /// handle to all requests that are complete at once, so a handle can have several.
    active: FxHashMap<u64, VecDeque<(u64, Operation)>>,
    requests_made: u64,
    /// The ranks to which each window is exposed.
    origins: FxHashMap<i32, Vec<i32>>,
    /// How many collectives the rank has begun on each communicator.
    pub collectives: FxHashMap<i32, u64>,
}

impl<'a> Calls<'a> {
    pub fn new(rank: i32, communicators: &'a Communicators, handles: &'a Handles) -> Self {
        let (persistent, active, origins, collectives) = Default::default();
        Self {
            rank,
            communicators,
            handles,
            persistent,
            active,
            requests_made: 0,
            origins,
            collectives,
        }
    }

    #[inline(always)]
    fn envelope(
        &self,
        handle: Option<Handle>,
        peer: Code,
        tag: Option<Code>,
        bytes: f64,
    ) -> Envelope {
        let (peer, id) =
            (self.communicators.world_rank(handle, peer), handle.map_or(NA_INT, |own| own.id));
        Envelope { peer, tag: number(tag), bytes, communicator: (id, id) }
    }

    #[inline(always)]
    fn operation(&self, routine: Routine, values: &Values, time: u64) -> Operation {
        let handle = values.handle.and_then(|handle| self.handles.get(handle, time));
        let bytes = values.bytes.map_or(NA, |bytes| bytes as f64);
        let is_collective = values.is_collective && !(routine == Routine::Uniform && bytes == 0.0);
        let collective = handle.filter(|_| is_collective).map(|own| {
            let root = match values.root {
                Some(Code::RootItself) => self.rank,
                root => self.communicators.world_rank(handle, root.unwrap_or(Code::Nobody)),
            };
            let (bytes_sent, bytes_received) =
                if routine == Routine::FromRoot { (NA, bytes) } else { (bytes, NA) };
            Collective { communicator: own.id, root, bytes_sent, bytes_received }
        });
        let is_somebody = |peer: &Code| *peer != Code::Nobody;
        let send = |peer| self.envelope(handle, peer, values.send_tag, bytes);
        Operation {
            handle,
            send: values.destination.filter(is_somebody).map(send),
            receive: values.source.filter(is_somebody).map(|source| (source, values.receive_tag)),
            collective,
            takes_probed: values.message.is_some(),
        }
    }

    /// Adds a call that has succeeded. `time` is the recorder's, and lies within the call.
    #[inline]
    pub fn add(
        &mut self,
        (routine, arguments, time): (Routine, &Arguments, u64),
        (start, end): (EventPosition, EventPosition),
        process: &mut Process,
    ) {
        let values = &arguments.values;
        let operation = self.operation(routine, values, time);
        match (routine, values.new_request) {
            (Routine::Probe, _) => {}
            (Routine::Persistent, Some(request)) => {
                self.persistent.insert(request, operation);
            }
            (Routine::Start, _) => {
                for &request in &arguments.requests {
                    let operation = self.persistent.get(&request).copied().unwrap_or_default();
                    self.begin(request, operation, start, process);
                }
            }
            (Routine::FreeRequest, _) => {
                for request in &arguments.requests {
                    self.persistent.remove(request);
                    self.active.get_mut(request).map(VecDeque::pop_back);
                }
            }
            (_, Some(request)) => {
                let number = self.begin(request, operation, start, process);
                values.message.into_iter().for_each(|message| process.post_probed(message, number));
            }
            (_, None) => self.add_blocking(operation, values, (start, end), process),
        }
        arguments.done.iter().for_each(|done| self.complete(done, end, process));
        if let Some(window) = operation.handle.filter(|_| values.is_window) {
            self.add_one_sided((routine, arguments), window, end, process);
        }
    }

    #[inline(always)]
    fn add_blocking(
        &mut self,
        Operation { handle, send, receive, collective, .. }: Operation,
        values: &Values,
        (start, end): (EventPosition, EventPosition),
        process: &mut Process,
    ) {
        send.into_iter().for_each(|envelope| process.send(start, envelope, None));
        match (
            receive.map(|(source, tag)| self.envelope(handle, source, tag, NA)),
            values.new_message,
        ) {
            (Some(envelope), Some(message)) => process.match_probe(end, envelope, message),
            (Some(envelope), None) => process.receive(end, envelope, None),
            (None, _) => {}
        }
        values.message.into_iter().for_each(|message| process.receive_probed(end, message, NA));
        if let Some(operation) = collective {
            *self.collectives.entry(operation.communicator).or_default() += 1;
            if self.communicators.side(operation.communicator, self.rank).is_none() {
                process.leave_collective(end, operation.communicator);
            }
            process.collective(end, operation);
        }
    }

    /// Gives the builder's number for the request. Its receive has the next one.
    #[inline]
    fn begin(
        &mut self,
        request: u64,
        operation: Operation,
        at: EventPosition,
        process: &mut Process,
    ) -> u64 {
        self.requests_made += 2;
        let number = self.requests_made;
        operation.send.into_iter().for_each(|envelope| process.send(at, envelope, Some(number)));
        operation.receive.into_iter().for_each(|_| process.post_receive(at, number + 1));
        if let Some(collective) = operation.collective {
            *self.collectives.entry(collective.communicator).or_default() += 1;
            process.start_collective(at, number);
        }
        self.active.entry(request).or_default().push_back((number, operation));
        number
    }

    #[inline]
    fn complete(&mut self, done: &Done, at: EventPosition, process: &mut Process) {
        let oldest = self.active.get_mut(&done.request).and_then(VecDeque::pop_front);
        let Some((number, operation)) = oldest else { return };
        if done.was_cancelled {
            return [number, number + 1].into_iter().for_each(|own| process.cancel(own));
        }
        operation.send.into_iter().for_each(|_| process.complete_send(at, number));
        if let Some((source, tag)) = operation.receive {
            // Some libraries leave the status empty where the call has named its partner.
            let source = if source == Code::Any { done.source } else { source };
            let tag = if tag == Some(Code::Any) { Some(done.tag) } else { tag };
            process.receive(at, self.envelope(operation.handle, source, tag, NA), Some(number + 1));
        }
        if operation.takes_probed {
            process.complete_probed(at, number, NA);
        }
        operation
            .collective
            .into_iter()
            .for_each(|own| process.complete_collective(at, own, number));
    }

    #[cold]
    fn add_one_sided(
        &mut self,
        (routine, Arguments { values, group, .. }): (Routine, &Arguments),
        window: Handle,
        at: EventPosition,
        process: &mut Process,
    ) {
        let target =
            self.communicators.world_rank(Some(window), values.target.unwrap_or(Code::Any));
        let step = match routine {
            _ if values.target == Some(Code::Nobody) => return,
            Routine::Group => {
                // `MPI_Win_wait` names no group. It waits for that of the last `MPI_Win_post`.
                let origins = self.origins.entry(window.id).or_default();
                if process.is_post(at) {
                    origins.clone_from(group);
                }
                let peers =
                    if group.is_empty() && !process.is_epoch_start(at) { origins } else { group };
                return process.synchronise_group(at, window.id, peers.iter().copied());
            }
            Routine::Lock => RmaStep::Lock { target, is_exclusive: values.is_exclusive },
            Routine::Unlock => RmaStep::Unlock { target },
            _ => RmaStep::Access { target },
        };
        process.epoch_step(at, window.id, step);
    }

    /// Whom a call that has not returned is waiting for, as far as its arguments tell.
    pub fn awaited(&mut self, routine: Routine, arguments: &Arguments, time: u64) -> Vec<Awaited> {
        let mut own = self.operation(routine, &arguments.values, time);
        if routine == Routine::Finalize {
            own.collective = Some(Collective::on(0));
        }
        if let Some(collective) = own.collective {
            // `MPI_Finalize` matches no other collective.
            let step = if routine == Routine::Finalize { 0 } else { 1 };
            *self.collectives.entry(collective.communicator).or_default() += step;
        }
        let active =
            arguments.requests.iter().filter_map(|request| self.active.get(request)?.front());
        let of_operation = |operation: Operation| {
            let receiver = operation.send.map(|envelope| Awaited::Rank(envelope.peer));
            let sender =
                operation.receive.zip(operation.handle).map(|((source, _), handle)| match source {
                    Code::Any => Awaited::Anyone(handle.id),
                    _ => Awaited::Rank(self.communicators.world_rank(Some(handle), source)),
                });
            let members = operation.collective.map(|Collective { communicator, .. }| {
                let begun = self.collectives.get(&communicator).copied().unwrap_or(0);
                Awaited::Members(
                    communicator,
                    if routine == Routine::Finalize { u64::MAX } else { begun },
                )
            });
            // A call that also receives has mostly sent its own message long ago.
            [sender.or(receiver), members].into_iter().flatten()
        };
        let mut operations: Vec<Operation> =
            active.map(|&(_, operation)| operation).chain([own]).collect();
        if operations.iter().any(|operation| operation.receive.is_some()) {
            operations
                .retain(|operation| operation.receive.is_some() || operation.collective.is_some());
        }
        operations.into_iter().flat_map(of_operation).collect()
    }
}
