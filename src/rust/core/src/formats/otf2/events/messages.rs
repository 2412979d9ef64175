//! The records of MPI's messages and collectives.

use super::Reader;
use crate::base::problems::{Problem, Problems};
use crate::base::table::{NA, NA_INT};
use crate::base::FilePosition;
use crate::formats::otf2::chunks::{Cursor, UNDEFINED};
use crate::ingest::{Collective, Envelope, EventPosition, KindId, Process};

/// On an intercommunicator, the root logs this value as the root. The other members of its group
/// log `ROOT_IS_IN_OWN_GROUP`.
const ROOT_IS_SELF: u32 = UNDEFINED - 1;
const ROOT_IS_IN_OWN_GROUP: u32 = UNDEFINED - 2;

/// What an MPI record tells the builder. Each `u64` identifies a request, or a message that a probe
/// has matched.
pub enum Action {
    Send(Envelope, Option<u64>),
    Receive(Envelope, Option<u64>),
    CompleteSend(u64),
    PostReceive(u64),
    Cancel(u64),
    MatchProbe(Envelope, u64),
    ReceiveProbed(u64, f64),
    PostProbed(u64, u64),
    CompleteProbed(u64, f64),
    Collective(Collective),
    StartCollective(u64),
    CompleteCollective(Collective, u64),
}

/// An MPI record that is held back until the rank's other threads have been read up to its time.
pub struct MpiRecord {
    pub at: EventPosition,
    pub lane: usize,
    action: Action,
}

impl MpiRecord {
    #[inline(always)]
    pub fn feed(self, process: &mut Process) {
        let at = self.at;
        match self.action {
            Action::Send(envelope, request) => process.send(at, envelope, request),
            Action::Receive(envelope, request) => process.receive(at, envelope, request),
            Action::CompleteSend(request) => process.complete_send(at, request),
            Action::PostReceive(request) => process.post_receive(at, request),
            Action::Cancel(request) => process.cancel(request),
            Action::MatchProbe(envelope, message) => process.match_probe(at, envelope, message),
            Action::ReceiveProbed(message, bytes) => process.receive_probed(at, message, bytes),
            Action::PostProbed(message, request) => process.post_probed(message, request),
            Action::CompleteProbed(request, bytes) => process.complete_probed(at, request, bytes),
            Action::Collective(operation) => process.collective(at, operation),
            Action::StartCollective(request) => process.start_collective(at, request),
            Action::CompleteCollective(operation, request) => {
                process.complete_collective(at, operation, request)
            }
        }
    }
}

impl Reader<'_, '_> {
    #[inline(always)]
    pub(super) fn note_mpi(&mut self, kind: u8, mut body: Cursor) -> Option<()> {
        let at = self.here()?;
        let action = match kind {
            14 | 15 | 18 | 19 => {
                let (peer, mut envelope) = self.address(&mut body)?;
                envelope.bytes = byte_count(body.c64()?);
                let request = if kind % 2 == 1 { Some(body.c64()?) } else { None };
                // MPI_PROC_NULL is negative in every MPI, and nothing arrives from it.
                let is_null = peer < 0 && (kind < 18 || envelope.bytes == 0.0);
                self.unknown_peers += usize::from(peer >= 0 && envelope.peer == NA_INT);
                match (is_null, request) {
                    (true, Some(request)) if kind == 19 => Action::Cancel(request),
                    (true, _) => return Some(()),
                    (false, _) if kind < 18 => Action::Send(envelope, request),
                    (false, _) => Action::Receive(envelope, request),
                }
            }
            16 => Action::CompleteSend(body.c64()?),
            17 => Action::PostReceive(body.c64()?),
            21 => Action::Cancel(body.c64()?),
            22 => {
                if let Some(kind) = self.process.starter_at(at) {
                    self.begin_without_request(at, kind);
                }
                return Some(());
            }
            23 if !self.begun.is_empty() => self.end_without_request(at, body)?,
            23 => {
                let operation = self.collective(&mut body)?;
                if !self.archive.communicators.joins_groups(operation.communicator) {
                    self.process.leave_collective(at, operation.communicator);
                }
                Action::Collective(operation)
            }
            _ => return self.note_rare_mpi(kind, at, body),
        };
        self.act(at, action);
        Some(())
    }

    #[inline(never)]
    fn note_rare_mpi(&mut self, kind: u8, at: EventPosition, mut body: Cursor) -> Option<()> {
        let action = match kind {
            85 => {
                self.process.expect_logged_completions();
                Action::StartCollective(body.c64()?)
            }
            86 => Action::CompleteCollective(self.collective(&mut body)?, body.c64()?),
            89 => match (self.address(&mut body)?, body.c64()?) {
                // A plain probe leaves the message where it is.
                ((..0, _), _) | (_, u64::MAX) => return Some(()),
                ((_, envelope), message) => Action::MatchProbe(envelope, message),
            },
            90 => Action::ReceiveProbed(body.c64()?, byte_count(body.c64()?)),
            91 => Action::PostProbed(body.c64()?, body.c64()?),
            _ => Action::CompleteProbed(body.c64()?, byte_count(body.c64()?)),
        };
        self.act(at, action);
        Some(())
    }

    /// EZTrace logs a non-blocking collective like a blocking one, but ends it in a later call.
    #[cold]
    fn begin_without_request(&mut self, at: EventPosition, kind: KindId) {
        // The made-up requests count down from the largest number, where no writer's own are.
        let request = u64::MAX - ((self.lane as u64) << 40) - self.begun_count;
        self.begun_count += 1;
        self.begun.push_back((kind, request));
        self.process.expect_logged_completions();
        self.act(at, Action::StartCollective(request));
    }

    /// Completes the earliest non-blocking collective of the record's kind that has begun. A record
    /// inside a blocking call belongs to that call instead.
    #[cold]
    fn end_without_request(&mut self, at: EventPosition, mut body: Cursor) -> Option<Action> {
        const OPERATIONS: &str = "barrier bcast gather gatherv scatter scatterv allgather allgatherv \
            alltoall alltoallv alltoallw allreduce reduce reduce_scatter scan exscan reduce_scatter_block";
        const SEARCHED: usize = 256;
        let name = OPERATIONS.split(' ').nth(Cursor::u8(&mut { body })?.into());
        let operation = self.collective(&mut body)?;
        if !at.completes_requests() && self.process.starter_at(at).is_none() {
            return Some(Action::Collective(operation));
        }
        let kinds = &self.archive.regions.kinds;
        let fits = |&(kind, _): &(KindId, u64)| kinds.name(kind).strip_prefix("MPI_I") == name;
        let position = self.begun.iter().take(SEARCHED).position(fits).unwrap_or(0);
        let (_, request) = self.begun.remove(position)?;
        Some(Action::CompleteCollective(operation, request))
    }

    #[inline(always)]
    pub(super) fn act(&mut self, at: EventPosition, action: Action) {
        let record = MpiRecord { at, lane: self.lane, action };
        match &mut self.records {
            Some(records) => records.push(record),
            None => record.feed(&mut self.process),
        }
    }

    #[inline(always)]
    pub(super) fn world_rank(&mut self, communicator: u32, rank: u32) -> i32 {
        if communicator != self.peers.communicator {
            self.peers = self.archive.peers(communicator, self.rank);
        }
        self.peers.world_rank(rank).unwrap_or(NA_INT)
    }

    /// Reads the peer's rank in its communicator, and the envelope without its size.
    #[inline(always)]
    fn address(&mut self, body: &mut Cursor) -> Option<(i32, Envelope)> {
        let (peer, communicator) = (body.c32()?, self.local.communicators.global(body.c32()?));
        let envelope = Envelope {
            peer: self.world_rank(communicator, peer),
            tag: body.c32()? as i32,
            bytes: NA,
            communicator: (communicator as i32, communicator as i32),
        };
        Some((peer as i32, envelope))
    }

    fn collective(&mut self, body: &mut Cursor) -> Option<Collective> {
        let (_operation, communicator) = (body.u8()?, self.local.communicators.global(body.c32()?));
        let root = match body.c32()? {
            UNDEFINED | ROOT_IS_IN_OWN_GROUP => NA_INT,
            ROOT_IS_SELF => self.rank,
            root => self.world_rank(communicator, root),
        };
        let is_defined = self.archive.definitions.communicators.contains_key(&communicator);
        self.unknown_peers +=
            usize::from(self.archive.is_exact && !is_defined && communicator != UNDEFINED);
        Some(Collective {
            communicator: communicator as i32,
            root,
            bytes_sent: byte_count(body.c64()?),
            bytes_received: byte_count(body.c64()?),
        })
    }

    pub(super) fn report_unknown_peers(&self, problems: &mut Problems) {
        if self.unknown_peers > 0 {
            let message = format!(
                "Records that name a rank or a communicator which the definitions lack: {}.",
                self.unknown_peers
            );
            problems.add(Problem::DoubtfulPeers, FilePosition::Whole, message);
        }
    }
}

fn byte_count(value: u64) -> f64 {
    if value == u64::MAX {
        NA
    } else {
        value as f64
    }
}
