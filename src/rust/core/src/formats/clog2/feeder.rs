//! The second pass, which gives each record to the builder.

use super::definitions::{Meaning, Meanings, Purpose, COMM_FINALIZE, COMM_INIT};
use super::info;
use super::preamble::Preamble;
use super::records::{self, Record, EVENT, EVENT_WITH_INFO, MESSAGE, WORLD};
use super::survey::Survey;
use crate::base::problems::Problems;
use crate::base::table::{NA, NA_INT};
use crate::base::Result;
use crate::ingest::{self, Collective, Envelope, Process};
use std::ops::ControlFlow;

const SEND: i32 = -101;
const RECEIVE: i32 = -102;
/// A process's temporary file has this in place of the peer's communicator.
const NO_COMMUNICATOR: i32 = -999_999_999;

pub struct Feeder<'a, const IS_USUAL: bool> {
    pub preamble: &'a Preamble,
    pub survey: &'a Survey,
    pub meanings: &'a Meanings,
    pub processes: i32,
    /// How many records had an unknown rank or communicator.
    pub strays: usize,
}

impl<const IS_USUAL: bool> ingest::Feeder for Feeder<'_, IS_USUAL> {
    #[inline(never)]
    fn locate(&mut self, block: &[u8], mut visit: impl FnMut(i32, usize)) -> ControlFlow<()> {
        // The survey has reported what is wrong with the blocks.
        let reported = &mut Problems::default();
        records::walk::<IS_USUAL>(self.preamble, 0, block, reported, |record, offset| {
            match self.world_rank(record.communicator, record.rank) {
                Some(rank) => visit(rank, offset),
                None => {
                    self.strays +=
                        usize::from(matches!(record.kind, EVENT | EVENT_WITH_INFO | MESSAGE))
                }
            }
        })
    }

    #[inline(always)]
    fn feed(&mut self, record: &[u8], process: &mut Process) -> Result<()> {
        let Some((record, _)) = records::first_in::<IS_USUAL>(record, self.preamble) else {
            return Ok(());
        };
        let lane = process.lane(record.thread);
        match (record.kind, record.body.i32(0)) {
            (EVENT | EVENT_WITH_INFO, Some(event)) => {
                self.feed_event(record, event, process, lane)?
            }
            (MESSAGE, _) => drop(self.feed_message(record, process, lane)),
            _ => {}
        }
        Ok(())
    }
}

impl<const IS_USUAL: bool> Feeder<'_, IS_USUAL> {
    #[inline(always)]
    fn names_communicators(&self) -> bool {
        IS_USUAL || self.preamble.has_communicators
    }

    #[inline(always)]
    fn world_rank(&self, communicator: i32, rank: i32) -> Option<i32> {
        let rank =
            if communicator == WORLD { rank } else { self.survey.member(communicator, rank)? };
        (0..self.processes).contains(&rank).then_some(rank)
    }

    #[inline(always)]
    fn feed_event(
        &self,
        record: Record,
        event: i32,
        process: &mut Process,
        lane: usize,
    ) -> Result<()> {
        let Record { time, communicator, .. } = record;
        let buffer = record.body.part(8, 32).map(|buffer| buffer.bytes);
        let text = move || info::render(self.survey.definitions.format(event), buffer?);
        let at = match self.meanings.of(event) {
            Some(Meaning { kind, opens: true, purpose }) => {
                let at = process.enter(lane, kind, time)?;
                match purpose {
                    Purpose::Collective if self.names_communicators() => {
                        process.collective(at, Collective::on(communicator))
                    }
                    Purpose::Flush => process.begin_pause(lane, time, true),
                    _ => {}
                }
                at
            }
            Some(Meaning { kind, opens: false, purpose }) => {
                let at = process.leave(lane, kind, time)?;
                match purpose {
                    Purpose::Collective if self.names_communicators() => {
                        process.leave_collective(at, communicator)
                    }
                    Purpose::Flush => process.end_pause(lane, time),
                    _ => {}
                }
                at
            }
            None => {
                match (event, communicator) {
                    (COMM_INIT, WORLD) => process.mark_init_end(lane, time),
                    (COMM_FINALIZE, WORLD) => process.mark_finalize_start(lane, time),
                    _ => {}
                }
                process.solo_event(lane, time, event, NA, text());
                return Ok(());
            }
        };
        if record.kind == EVENT_WITH_INFO {
            if let Some(text) = text() {
                process.annotate(at, "info", NA, Some(text));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn feed_message(&self, record: Record, process: &mut Process, lane: usize) -> Option<()> {
        let body = record.body;
        let (local, remote, peer, tag) = if self.names_communicators() {
            let remote =
                body.i32(4).filter(|&c| c != NO_COMMUNICATOR).unwrap_or(record.communicator);
            (record.communicator, remote, body.i32(8)?, body.i32(12)?)
        } else {
            (NA_INT, NA_INT, body.i32(8)?, body.i32(4)?)
        };
        let at = process.here(lane, record.time);
        // MPI_PROC_NULL is negative in every MPI.
        (peer >= 0).then_some(())?;
        let peer = self
            .world_rank(if self.names_communicators() { remote } else { WORLD }, peer)
            .unwrap_or(NA_INT);
        let bytes = body.i32(16).filter(|&bytes| bytes >= 0).map_or(NA, f64::from);
        match body.i32(0)? {
            SEND => {
                process.send(at, Envelope { peer, tag, bytes, communicator: (local, remote) }, None)
            }
            RECEIVE => process.receive(
                at,
                Envelope { peer, tag, bytes, communicator: (remote, local) },
                None,
            ),
            _ => {}
        }
        Some(())
    }
}
