//! Decodes the events of one location, which is OTF2's word for a thread, and gives them to the
//! builder.

mod counters;
mod distortions;
mod messages;
mod times;
mod windows_and_files;

pub use distortions::solo_event_name;
pub use messages::MpiRecord;

use super::chunks::{Cursor, ENTER, LEAVE, TIMESTAMP, UNDEFINED};
use super::communicators::Communicators;
use super::definitions::Definitions;
use super::local::LocalDefinitions;
use super::regions::Regions;
use super::topology::{Peers, Topology};
use super::walk::Walk;
use crate::base::problems::Problems;
use crate::base::{Control, Result};
use crate::ingest::{EventPosition, KindId, Process, Setup};
use crate::io::Blob;
use distortions::Distortions;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::path::Path;
use times::Times;

const CONTEXT_ENTER: u8 = 66;
const CONTEXT_LEAVE: u8 = 67;
const METRIC: u8 = 31;

pub struct Archive<'a> {
    pub definitions: &'a Definitions,
    pub regions: &'a Regions,
    pub topology: &'a Topology,
    pub communicators: &'a Communicators,
    pub chunk_bytes: u64,
    /// The types from this one on do not exist in the archive's version.
    pub first_unknown_event: u8,
    /// Whether the archive's writer is known to state the true counts of events and the true span
    /// of time. Score-P does.
    pub is_exact: bool,
}

impl<'a> Archive<'a> {
    fn peers(&self, communicator: u32, rank: i32) -> Peers<'a> {
        self.topology.peers((self.definitions, self.communicators), communicator, rank)
    }
}

pub struct Reader<'a, 'p> {
    archive: &'a Archive<'a>,
    local: &'a LocalDefinitions,
    walk: Walk,
    times: Times<'a>,
    /// The peers in the communicator that was used last, which the next record probably uses too.
    peers: Peers<'a>,
    rank: i32,
    lane: usize,
    /// The rank's process while this reader runs, and otherwise an empty one. The readers of a
    /// rank's threads take turns with it.
    process: Process<'p>,
    /// The MPI records that are held back. `None` if the rank has only one thread.
    records: Option<Vec<MpiRecord>>,
    /// The current time. It is missing before the first timestamp, and after a damaged one.
    time: Option<f64>,
    distortions: Distortions,
    /// The last value of each counter that accumulates.
    counts: FxHashMap<u32, f64>,
    /// The non-blocking collectives that were logged without a request, each with a made-up one.
    begun: VecDeque<(KindId, u64)>,
    begun_count: u64,
    unknown_peers: usize,
}

impl<'a, 'p> Reader<'a, 'p> {
    pub fn new(
        archive: &'a Archive<'a>,
        (local, path): (&'a LocalDefinitions, &'a Path),
        rank: i32,
        lane: usize,
        setup: Setup<'p>,
    ) -> Self {
        Self {
            archive,
            local,
            walk: Walk::new(archive.chunk_bytes),
            times: Times::new(archive, path, &local.offsets),
            peers: archive.peers(UNDEFINED, rank),
            rank,
            lane,
            process: Process::new(rank, setup),
            records: None,
            time: None,
            distortions: Distortions::default(),
            counts: FxHashMap::default(),
            begun: VecDeque::new(),
            begun_count: 0,
            unknown_peers: 0,
        }
    }

    /// Reads about the next `bytes` of the file. MPI records that must wait for the rank's other
    /// threads go to `records`.
    pub fn advance(
        &mut self,
        (blob, bytes): (&Blob, u64),
        (process, records): (&mut Process<'p>, &mut Option<Vec<MpiRecord>>),
        control: &Control,
        problems: &mut Problems,
    ) -> Result<Walk> {
        let mut exchange = |reader: &mut Self| {
            std::mem::swap(&mut reader.process, process);
            std::mem::swap(&mut reader.records, records);
        };
        exchange(self);
        let mut walk = self.walk;
        let outcome = walk.advance::<true>(
            blob,
            bytes,
            control,
            problems,
            #[inline(always)]
            |kind, body| {
                let noted = self.note(kind, body);
                if noted.is_none() {
                    self.process.mark_lost_records(self.lane);
                }
                noted
            },
        );
        exchange(self);
        outcome?;
        self.walk = walk;
        if walk.is_over {
            self.times.report(problems);
            self.distortions.report(problems);
            self.report_unknown_peers(problems);
        }
        Ok(walk)
    }

    /// The time of the last timestamp that was read.
    pub fn time(&self) -> Option<f64> {
        self.time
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
    fn here(&mut self) -> Option<EventPosition> {
        Some(self.process.here(self.lane, self.time?))
    }

    #[inline(always)]
    fn note(&mut self, kind: u8, mut body: Cursor) -> Option<Result<()>> {
        match kind {
            TIMESTAMP => {
                self.time = self.times.seconds(body.fixed64()?);
                self.process.touch(self.lane, self.time?);
            }
            ENTER | CONTEXT_ENTER => {
                let region = self.region(kind, body.c32()?)?;
                return Some(self.process.enter(self.lane, region, self.time?).map(drop));
            }
            LEAVE | CONTEXT_LEAVE => {
                let region = self.region(kind, body.c32()?)?;
                return Some(self.process.leave(self.lane, region, self.time?).map(drop));
            }
            14..=19 | 21..=23 | 85 | 86 | 89..=92 => self.note_mpi(kind, body)?,
            10 | 11 => self.note_distortion(kind, body)?,
            METRIC => self.note_metric(body)?,
            38..=50 => self.note_one_sided(kind, body)?,
            69 | 70 | 75 => self.note_file(kind, body)?,
            3 | 4 | 7..=9 => return None,
            _ => (kind < self.archive.first_unknown_event).then_some(())?,
        }
        Some(Ok(()))
    }
}
