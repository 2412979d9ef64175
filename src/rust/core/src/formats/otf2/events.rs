//! One location's events.

use super::chunks::{for_each_record, Cursor, ENTER, LEAVE, TIMESTAMP, UNDEFINED};
use super::clock::LocalClock;
use super::definitions::Definitions;
use super::local::LocalDefinitions;
use super::regions::Regions;
use super::topology::{Peers, Topology};
use crate::base::problems::{Problem, Problems};
use crate::base::table::{NA, NA_INT};
use crate::base::{Control, Place, Result};
use crate::build::{Collective, Envelope, KindId, Process, Spot};
use crate::io::Blob;

const BUFFER_FLUSH: u8 = 10;
const MEASUREMENT_SWITCH: u8 = 11;
const MEASUREMENT_OFF: u8 = 2;

pub fn solo_event_name(number: i32) -> Option<String> {
    Some(
        if number == i32::from(BUFFER_FLUSH) { "buffer flush" } else { "measurement switch" }
            .to_owned(),
    )
}

pub struct Archive<'a> {
    pub definitions: &'a Definitions,
    pub regions: &'a Regions,
    pub topology: &'a Topology,
}

enum Action {
    Send(Envelope, Option<u64>),
    Receive(Envelope, Option<u64>),
    CompleteSend(u64),
    PostReceive(u64),
    Cancel(u64),
    Collective(Collective),
}

/// An MPI record that waits for those of the process's other threads.
pub struct MpiRecord {
    pub at: Spot,
    action: Action,
}

impl MpiRecord {
    #[inline(always)]
    pub fn feed(self, process: &mut Process) {
        match self.action {
            Action::Send(envelope, request) => process.send(self.at, envelope, request),
            Action::Receive(envelope, request) => process.receive(self.at, envelope, request),
            Action::CompleteSend(request) => process.complete_send(self.at, request),
            Action::PostReceive(request) => process.post_receive(self.at, request),
            Action::Cancel(request) => process.cancel(request),
            Action::Collective(operation) => process.collective(self.at, operation),
        }
    }
}

pub struct Reader<'a, 'p> {
    archive: &'a Archive<'a>,
    local: &'a LocalDefinitions,
    clock: LocalClock<'a>,
    /// Those in the communicator that was used last.
    peers: Peers<'a>,
    rank: i32,
    lane: usize,
    process: &'a mut Process<'p>,
    /// `None` if the process has no other thread to wait for.
    records: Option<&'a mut Vec<MpiRecord>>,
    /// Missing until the first timestamp, and after a damaged one.
    time: Option<f64>,
    flush_seconds: f64,
    was_switched_off: bool,
}

impl<'a, 'p> Reader<'a, 'p> {
    pub fn new(
        archive: &'a Archive<'a>,
        local: &'a LocalDefinitions,
        rank: i32,
        lane: usize,
        process: &'a mut Process<'p>,
        records: Option<&'a mut Vec<MpiRecord>>,
    ) -> Self {
        Self {
            archive,
            local,
            clock: LocalClock::new(archive.definitions.clock, &local.offsets),
            peers: archive.topology.peers(archive.definitions, UNDEFINED, rank),
            rank,
            lane,
            process,
            records,
            time: None,
            flush_seconds: 0.0,
            was_switched_off: false,
        }
    }

    pub fn read(
        &mut self,
        blob: &Blob,
        chunk_bytes: u64,
        control: &Control,
        problems: &mut Problems,
    ) -> Result<()> {
        for_each_record::<true>(
            blob,
            chunk_bytes,
            control,
            problems,
            #[inline(always)]
            |kind, body| self.note(kind, body),
        )?;
        if self.flush_seconds > 0.0 {
            let message = format!(
                "The tracer spent {:.3} s flushing its buffer, which distorts the run. See prof_tables(x)$events.",
                self.flush_seconds
            );
            problems.add(Problem::Doubtful, Place::Whole, message);
        }
        if self.was_switched_off {
            let message = "Measurement was switched off for a time, which counts as computing. See prof_tables(x)$events.";
            problems.add(Problem::Doubtful, Place::Whole, message);
        }
        Ok(())
    }

    #[inline(always)]
    fn region(&self, kind: u8, id: u32) -> Option<KindId> {
        let region = match kind {
            ENTER | LEAVE => self.local.regions.global(id),
            _ => *self.archive.definitions.context_regions.get(&self.local.contexts.global(id))?,
        };
        self.archive.regions.by_id.get(region)
    }

    #[inline(always)]
    fn note(&mut self, kind: u8, mut body: Cursor) -> Option<Result<()>> {
        let action = match kind {
            TIMESTAMP => {
                self.time = self.clock.seconds(body.fixed64()?);
                self.process.touch(self.lane, self.time?);
                return Some(Ok(()));
            }
            ENTER | 66 => {
                return Some(
                    self.process
                        .enter(self.lane, self.region(kind, body.c32()?)?, self.time?)
                        .map(drop),
                )
            }
            LEAVE | 67 => {
                return Some(
                    self.process
                        .leave(self.lane, self.region(kind, body.c32()?)?, self.time?)
                        .map(drop),
                )
            }
            14 => Action::Send(self.envelope(&mut body)?, None),
            15 => Action::Send(self.envelope(&mut body)?, Some(body.c64()?)),
            16 => Action::CompleteSend(body.c64()?),
            17 => Action::PostReceive(body.c64()?),
            18 => Action::Receive(self.envelope(&mut body)?, None),
            19 => Action::Receive(self.envelope(&mut body)?, Some(body.c64()?)),
            21 => Action::Cancel(body.c64()?),
            23 => Action::Collective(self.collective(body)?),
            BUFFER_FLUSH | MEASUREMENT_SWITCH => return self.note_distortion(kind, body).map(Ok),
            _ => return Some(Ok(())),
        };
        let record = MpiRecord { at: self.process.here(self.lane, self.time?), action };
        match &mut self.records {
            Some(records) => records.push(record),
            None => record.feed(self.process),
        }
        Some(Ok(()))
    }

    #[inline(always)]
    fn world_rank(&mut self, communicator: u32, rank: u32) -> i32 {
        if communicator != self.peers.communicator {
            let Archive { definitions, topology, .. } = self.archive;
            self.peers = topology.peers(definitions, communicator, self.rank);
        }
        self.peers.world_rank(rank).unwrap_or(NA_INT)
    }

    #[inline(always)]
    fn envelope(&mut self, body: &mut Cursor) -> Option<Envelope> {
        let (peer, communicator) = (body.c32()?, self.local.communicators.global(body.c32()?));
        let (tag, bytes) = (body.c32()? as i32, byte_count(body.c64()?));
        Some(Envelope {
            peer: self.world_rank(communicator, peer),
            tag,
            bytes,
            communicator: (communicator as i32, communicator as i32),
        })
    }

    fn collective(&mut self, mut body: Cursor) -> Option<Collective> {
        let (_operation, communicator, root) =
            (body.u8()?, self.local.communicators.global(body.c32()?), body.c32()?);
        Some(Collective {
            communicator: communicator as i32,
            root: if root == UNDEFINED { NA_INT } else { self.world_rank(communicator, root) },
            bytes_sent: byte_count(body.c64()?),
            bytes_received: byte_count(body.c64()?),
        })
    }

    #[cold]
    fn note_distortion(&mut self, kind: u8, mut body: Cursor) -> Option<()> {
        let time = self.time?;
        let (value, text) = if kind == BUFFER_FLUSH {
            let seconds = self.clock.seconds(body.fixed64()?)? - time;
            self.flush_seconds += seconds;
            (seconds, None)
        } else {
            let is_off = body.u8()? == MEASUREMENT_OFF;
            self.was_switched_off |= is_off;
            (NA, Some(if is_off { "off" } else { "on" }.to_owned()))
        };
        self.process.solo_event(self.lane, time, kind.into(), value, text);
        Some(())
    }
}

fn byte_count(value: u64) -> f64 {
    if value == u64::MAX {
        NA
    } else {
        value as f64
    }
}
