//! CLOG2, the event trace of MPE2.

mod definitions;
mod info;
mod preamble;
mod records;
mod survey;

use crate::problems::{Problem, Problems};
use crate::source::Blob;
use crate::table::{NA, NA_INT};
use crate::trace::{assemble, Builder, Collective, Envelope, Outline, Process, Setup};
use crate::{Control, Format, Place, Result, Run, Selection};
use definitions::{Meaning, Meanings, COMM_FINALIZE, COMM_INIT};
use preamble::{Preamble, PREAMBLE_BYTES};
use records::{Record, EVENT, EVENT_WITH_INFO, MESSAGE, WORLD};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use survey::Survey;

const SEND: i32 = -101;
const RECEIVE: i32 = -102;
/// The peer's communicator in a process's temporary file.
const NO_COMMUNICATOR: i32 = -999_999_999;

pub fn recognise(head: &[u8]) -> bool {
    head.starts_with(b"CLOG-02.")
}

pub fn read(blob: &Blob, selection: &Selection, control: &Control) -> Result<Run> {
    let preamble = Preamble::parse(&blob.read(0, PREAMBLE_BYTES)?)?;
    let mut survey = Survey::of(blob, &preamble, control)?;
    let mut run = Run::new(Format::Clog2, std::mem::take(&mut survey.problems));
    let processes = control.checked_processes(preamble.world_size.unwrap_or(survey.ranks_seen))?;
    run.processes = Some(processes).filter(|&count| count > 0);

    let meanings = survey.definitions.meanings();
    let setup = Setup { kinds: &meanings.kinds, selection, control };
    let feeder = Feeder {
        survey: &survey,
        meanings: &meanings,
        processes,
        names_communicators: preamble.has_communicators,
    };
    let strays = AtomicUsize::new(0);
    let built = Builder::run(setup, processes as usize, blob.size(), |builder| {
        let mut own_strays = 0;
        blob.for_each_block(
            PREAMBLE_BYTES..preamble.blocks_end,
            preamble.block_size,
            control,
            |position, block| {
                builder.tidy()?;
                // The survey has reported what is wrong with the blocks.
                records::walk(&preamble, position, block, &mut Problems::default(), |record| {
                    let Some(rank) = feeder.world_rank(record.communicator, record.rank) else {
                        own_strays +=
                            usize::from(matches!(record.kind, EVENT | EVENT_WITH_INFO | MESSAGE));
                        return Ok(());
                    };
                    match builder.route(rank, record.thread) {
                        Some((process, lane)) => {
                            feeder.feed(record, process, lane).unwrap_or(Ok(()))
                        }
                        None => Ok(()),
                    }
                })
            },
        )?;
        strays.store(own_strays, Relaxed);
        Ok(())
    })?;
    if let strays @ 1.. = strays.into_inner() {
        let message = format!("{strays} records of an unknown rank or communicator were skipped.");
        run.problems.add(Problem::Corrupt, Place::Whole, message);
    }

    let outline = Outline {
        communicators: survey.communicators(processes, &preamble),
        peers_are_local: !preamble.has_communicators,
        unmatched_reason:
            "MPE logs nothing for MPI_Ibsend, for MPI_Mrecv or while logging is paused.",
        event_name: &|event| survey.definitions.event_name(event),
    };
    assemble(built, setup, &outline, &mut run)?;
    preamble.store(&mut run);
    survey.store(processes, &mut run);
    Ok(run)
}

struct Feeder<'a> {
    survey: &'a Survey,
    meanings: &'a Meanings,
    processes: i32,
    names_communicators: bool,
}

impl Feeder<'_> {
    #[inline]
    fn world_rank(&self, communicator: i32, rank: i32) -> Option<i32> {
        let rank = if communicator == WORLD {
            rank
        } else {
            *self.survey.members.get(&(communicator, rank))?
        };
        (0..self.processes).contains(&rank).then_some(rank)
    }

    /// `None` for a record that says nothing to the builder.
    #[inline(always)]
    fn feed(&self, record: Record, process: &mut Process, lane: usize) -> Option<Result<()>> {
        match record.kind {
            EVENT | EVENT_WITH_INFO => {
                Some(self.feed_event(record, record.body.i32(0)?, process, lane))
            }
            MESSAGE => self.feed_message(record, process, lane).map(Ok),
            _ => None,
        }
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
        let text = || {
            let buffer = record.body.part(8, 32)?.bytes;
            info::render(self.survey.definitions.format(event), buffer)
        };
        let at = match self.meanings.of(event) {
            Some(Meaning { kind, opens: true }) => {
                let at = process.enter(lane, kind, time)?;
                if at.is_in_collective() && self.names_communicators {
                    process.collective(
                        at,
                        Collective {
                            communicator,
                            root: NA_INT,
                            bytes_sent: NA,
                            bytes_received: NA,
                        },
                    );
                }
                at
            }
            Some(Meaning { kind, opens: false }) => process.leave(lane, kind, time)?,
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
        let (own, theirs, peer, tag) = if self.names_communicators {
            let theirs =
                body.i32(4).filter(|&c| c != NO_COMMUNICATOR).unwrap_or(record.communicator);
            (record.communicator, theirs, body.i32(8)?, body.i32(12)?)
        } else {
            (NA_INT, NA_INT, body.i32(8)?, body.i32(4)?)
        };
        // MPI_PROC_NULL is negative in every MPI.
        (peer >= 0).then_some(())?;
        let peer = self
            .world_rank(if self.names_communicators { theirs } else { WORLD }, peer)
            .unwrap_or(NA_INT);
        let bytes = body.i32(16).filter(|&bytes| bytes >= 0).map_or(NA, f64::from);
        let at = process.here(lane, record.time);
        match body.i32(0)? {
            SEND => {
                process.send(at, Envelope { peer, tag, bytes, communicator: (own, theirs) }, None)
            }
            RECEIVE => process.receive(
                at,
                Envelope { peer, tag, bytes, communicator: (theirs, own) },
                None,
            ),
            _ => {}
        }
        Some(())
    }
}
