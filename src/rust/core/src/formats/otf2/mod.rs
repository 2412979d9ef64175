//! OTF2, the trace archives of Score-P, EZTrace and others.
//!
//! An archive is an anchor file, a file of global definitions, and a folder with the events and
//! local definitions of each location (a thread or a GPU stream). `anchor` and `definitions` read
//! the first two. `topology` assigns the locations to ranks, `schedule` decides in which order
//! their files are read, and `events` gives their records to the builder.

mod anchor;
mod chunks;
mod clock;
mod communicators;
mod definitions;
mod events;
mod local;
mod metrics;
mod rank;
mod region_roles;
mod regions;
mod schedule;
mod topology;
mod walk;

use super::format::{FolderReader, Format, Job, Reader};
use crate::base::problems::Problems;
use crate::base::{Error, ErrorKind, Result};
use crate::ingest::{Assembler, Process, Setup, SizeEstimate, TraceInfo};
use crate::model::Run;
use anchor::Anchor;
use communicators::Communicators;
use definitions::Definitions;
use events::Archive;
use rank::{most_states, STATES_PER_MESSAGE};
use regions::Regions;
use schedule::EventFiles;
use std::path::Path;
use topology::Topology;

pub const FORMAT: Format = Format {
    has_rank_files: true,
    folder: Some(FolderReader { find: anchor::anchor_in, read }),
    ..Format::trace(
        "otf2",
        "OTF2",
        Reader::Stream {
            recognise: anchor::recognise,
            read: |_, job| read(job.path.ok_or_else(needs_folder)?, job),
        },
    )
};

fn needs_folder() -> Error {
    let message = "it is the anchor of an OTF2 archive, whose events are in the files beside it. Give the path \
                   of the anchor or of its folder, uncompressed.";
    Error::new(ErrorKind::Unsupported, message)
}

fn read(path: &Path, job: &Job) -> Result<Run> {
    let Job { selection, control, sink, .. } = *job;
    let anchor = Anchor::read(path)?;
    let mut run = Run::new(Problems::default());
    let definitions = Definitions::read(&anchor, control, &mut run.problems)?;
    let topology = Topology::of(&definitions);
    run.processes =
        Some(control.checked_processes(topology.processes as u64)?).filter(|&count| count > 0);

    let regions = Regions::of(&definitions, &anchor);
    let setup = Setup { kinds: &regions.kinds, selection, control };
    let communicators = Communicators::of(&definitions);
    let archive = Archive {
        definitions: &definitions,
        regions: &regions,
        topology: &topology,
        communicators: &communicators,
        chunk_bytes: anchor.event_chunk_bytes,
        first_unknown_event: anchor.first_unknown_event(),
        is_exact: anchor.is_score_p(),
    };
    let ranks: Vec<_> = topology.ranks.iter().filter(|rank| job.reads_rank(rank.number)).collect();
    let locations = ranks.iter().flat_map(|rank| &rank.locations);
    let (mut bytes, mut states) = (0, 0);
    for location in locations {
        let size = anchor.part(location.id, "evt").0.metadata().map_or(0, |file| file.len());
        (bytes, states) = (bytes + size, states + most_states(location, size));
    }
    // About a quarter of the events are neither starts nor ends.
    let states = states / 4 * 3;
    job.announce(SizeEstimate { states, messages: states / STATES_PER_MESSAGE })?;

    let counter_name = |member: i32| {
        let name = definitions.string(definitions.metrics.counter(member as u32)?.name)?;
        Some(metrics::papi_name(name).to_owned())
    };
    let trace_info = TraceInfo {
        communicators: communicators.list.clone(),
        side: &|communicator, rank| communicators.side(communicator, rank),
        position: &|communicator, rank| communicators.position(communicator, rank),
        recorder: anchor.recorder(),
        event_name: &events::solo_event_name,
        counter_name: &counter_name,
        share: job.share,
        ..TraceInfo::default()
    };
    let mut assembler = Assembler::new(setup, &trace_info, &run, sink);
    let files = EventFiles { anchor: &anchor, archive: &archive, ranks: &ranks, bytes };
    let processes = match assembler.chunk_size() {
        Some(size) => schedule::in_step(files, (&mut assembler, size), &mut run.problems)?,
        None => schedule::rank_by_rank(files, setup, &mut run.problems)?,
    };
    if run.problems.lost_data() && processes.iter().all(Process::is_empty) {
        let message = format!(
            "none of its event files could be read. They belong in the folder {}, beside it.",
            anchor.name
        );
        return Err(Error::new(ErrorKind::Io, message));
    }
    assembler.finish(processes, &mut run)?;
    anchor.store(&mut run);
    run.date = definitions.start_date();
    run.table("definitions", regions::table(&definitions));
    topology.store(&definitions, &mut run);
    Ok(run)
}
