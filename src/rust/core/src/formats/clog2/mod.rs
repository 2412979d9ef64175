//! CLOG2, the event trace of MPE2.
//!
//! The file is a text `preamble` and blocks of `records`, with all ranks merged in order of time. A
//! state is two numbered events. Definitions and communicators can come after their use, so the
//! file is read twice: by `survey` for those, and by `feeder` for the events.

mod definitions;
mod feeder;
mod info;
mod preamble;
mod records;
mod survey;

use super::format::{Format, Job, Reader};
use crate::base::problems::Problem;
use crate::base::{FilePosition, Result};
use crate::ingest::{estimate_merged, Assembler, Setup, TraceInfo};
use crate::io::{Blob, Blocks};
use crate::model::Run;
use feeder::Feeder;
use preamble::{Preamble, PREAMBLE_BYTES};
use survey::Survey;

fn recognise(head: &[u8]) -> bool {
    head.starts_with(b"CLOG-02.")
}

pub const FORMAT: Format = Format {
    family: Some("clog"),
    ..Format::trace("clog2", "CLOG2", Reader::Stream { recognise, read })
};

fn read(blob: &Blob, job: &Job) -> Result<Run> {
    let preamble = Preamble::parse(&blob.read(0, PREAMBLE_BYTES)?)?;
    if records::is_usual(&preamble) {
        read_blocks::<true>(blob, &preamble, job)
    } else {
        read_blocks::<false>(blob, &preamble, job)
    }
}

fn read_blocks<const IS_USUAL: bool>(blob: &Blob, preamble: &Preamble, job: &Job) -> Result<Run> {
    let Job { selection, control, sink, .. } = *job;
    let blocks = Blocks::new(blob, PREAMBLE_BYTES..preamble.blocks_end, preamble.block_size);
    job.announce(estimate_merged(&blocks))?;
    let mut survey = Survey::of::<IS_USUAL>(&blocks, preamble, blob.size(), control)?;
    let mut run = Run::new(std::mem::take(&mut survey.problems));
    let processes = control.checked_processes(preamble.world_size.unwrap_or(survey.ranks_seen))?;
    run.processes = Some(processes).filter(|&count| count > 0);

    let meanings = survey.definitions.meanings();
    let setup = Setup { kinds: &meanings.kinds, selection, control };
    let trace_info = TraceInfo {
        communicators: survey.communicators(processes, preamble),
        peers_are_local: !preamble.has_communicators,
        recorder: "MPE",
        unmatched_reason: "Logging may have been paused, which leaves no trace.",
        event_name: &|event| survey.definitions.event_name(event),
        ..TraceInfo::default()
    };
    let mut assembler = Assembler::new(setup, &trace_info, &run, sink);
    let (built, feeder) =
        assembler.build_merged(&blocks, processes as usize, || Feeder::<IS_USUAL> {
            preamble,
            survey: &survey,
            meanings: &meanings,
            processes,
            strays: 0,
        })?;
    if let strays @ 1.. = feeder.strays {
        let message = format!("{strays} records of an unknown rank or communicator were skipped.");
        run.problems.add(Problem::Corrupt, FilePosition::Whole, message);
    }

    assembler.finish(built, &mut run)?;
    preamble.store(&mut run);
    survey.store(processes, &mut run);
    Ok(run)
}
