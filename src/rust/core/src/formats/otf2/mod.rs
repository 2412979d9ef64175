//! OTF2, the trace archives of Score-P, EZTrace and others.

mod anchor;
mod chunks;
mod clock;
mod definitions;
mod events;
mod local;
mod regions;
mod topology;

use super::format::{FolderReader, Format, Job, Reader};
use crate::base::problems::{Problem, Problems};
use crate::base::{Error, ErrorKind, Place, Result};
use crate::build::{assemble, Census, Guess, Outline, Process, Setup};
use crate::io::Blob;
use crate::model::Run;
use anchor::Anchor;
use definitions::{Definitions, Location};
use events::{Archive, MpiRecord};
use local::LocalDefinitions;
use regions::Regions;
use std::path::Path;
use topology::{Rank, Topology};

pub const FORMAT: Format = Format {
    folder: Some(FolderReader { find: anchor::anchor_in, read }),
    ..Format::new(
        "otf2",
        "OTF2",
        Reader::Stream {
            recognise: anchor::recognise,
            read: |_, job| read(job.path.ok_or_else(needs_folder)?, job),
        },
    )
};

/// A guess, by which room is made.
const STATES_PER_MESSAGE: usize = 4;

fn needs_folder() -> Error {
    let message = "it is the anchor of an OTF2 archive, whose events are in the files beside it. Give the path \
                   of the anchor or of its folder, uncompressed.";
    Error::new(ErrorKind::Unsupported, message)
}

fn read(path: &Path, &Job { selection, control, .. }: &Job) -> Result<Run> {
    let anchor = Anchor::read(path)?;
    let mut run = Run::new(Problems::default());
    let definitions = Definitions::read(&anchor, control, &mut run.problems)?;
    let topology = Topology::of(&definitions);
    run.processes =
        Some(control.checked_processes(topology.processes as u64)?).filter(|&count| count > 0);

    let regions = Regions::of(&definitions, &anchor);
    let setup = Setup { kinds: &regions.kinds, selection, control };
    let archive = Archive { definitions: &definitions, regions: &regions, topology: &topology };
    let locations = topology.ranks.iter().flat_map(|rank| &rank.locations);
    let (mut bytes, mut states) = (0, 0);
    for location in locations {
        let size = anchor.part(location.id, "evt").0.metadata().map_or(0, |file| file.len());
        (bytes, states) = (bytes + size, states + most_states(location, size));
    }
    // About a quarter of the events are neither starts nor ends.
    let states = states / 4 * 3;
    Guess { states, messages: states / STATES_PER_MESSAGE }.announce(selection, control)?;
    // Ranks that are all read at once are all held at once anyway.
    let has_census = selection.is_partial() && topology.ranks.len() > control.threads();
    let passes = 1 + u64::from(has_census);
    control.begin_stage(passes * bytes);
    let ranks = || topology.ranks.iter().collect();
    let read = |rank| read_rank(rank, &anchor, &archive, setup);
    let count = || control.map(ranks(), |rank| Ok(Census::of(&read(rank)?.0))).map(Census::join);
    let census = has_census.then(count).transpose()?;
    let built = control.map(ranks(), |rank| {
        let (mut process, problems) = read(rank)?;
        census.iter().for_each(|census| census.drop_unwanted(&mut process));
        Ok((process, problems))
    })?;
    let mut processes = Vec::new();
    for (process, problems) in built {
        processes.push(process);
        run.problems.absorb(problems);
    }
    if run.problems.lost_data() && processes.iter().all(Process::is_empty) {
        let message = format!(
            "none of its event files could be read. They belong in the folder {}, beside it.",
            anchor.name
        );
        return Err(Error::new(ErrorKind::Io, message));
    }

    let outline = Outline {
        communicators: topology.communicators(&definitions),
        peers_are_local: false,
        unmatched_reason: if anchor.is_eztrace() {
            "EZTrace logs no receive for MPI_Waitall."
        } else {
            ""
        },
        event_name: &events::solo_event_name,
        ..Outline::default()
    };
    assemble(processes, setup, &outline, &mut run)?;
    anchor.store(&mut run);
    run.date = definitions.start_date();
    run.table("definitions", regions::table(&definitions));
    topology.store(&definitions, &mut run);
    Ok(run)
}

/// A damaged definition can announce any number of events, but each takes room in the file.
fn most_states(location: &Location, file_bytes: u64) -> usize {
    (location.events / 2).min(file_bytes / 4) as usize
}

/// A file that cannot be read costs its thread, not the run.
fn read_rank<'a>(
    rank: &Rank,
    anchor: &Anchor,
    archive: &Archive,
    setup: Setup<'a>,
) -> Result<(Process<'a>, Problems)> {
    let mut process = Process::new(rank.number, setup);
    let mut problems = Problems::default();
    let mut records: Vec<MpiRecord> = Vec::new();
    let mut threads_with_records = 0;
    for (thread, location) in (0..).zip(&rank.locations) {
        let (path, name) = anchor.part(location.id, "evt");
        if location.events == 0 && !path.exists() {
            continue;
        }
        let before = records.len();
        let mut found = Problems::default();
        let outcome = LocalDefinitions::read(anchor, location.id, setup.control, &mut problems)
            .and_then(|local| {
                let blob = Blob::open(&path).map_err(|error| error.within(&name))?;
                let states = most_states(location, blob.size());
                let messages = if thread == 0 { states / STATES_PER_MESSAGE } else { 0 };
                process.expect(Guess { states, messages });
                let lane = process.lane(thread);
                let mut reader = events::Reader::new(
                    archive,
                    &local,
                    rank.number,
                    lane,
                    &mut process,
                    (rank.locations.len() > 1).then_some(&mut records),
                );
                reader
                    .read(&blob, anchor.event_chunk_bytes, setup.control, &mut found)
                    .map_err(|error| error.within(&name))
            });
        problems.absorb_from(&name, found);
        match outcome {
            Err(error) if error.is_fatal() || error.message.contains("shrank") => {
                return Err(error)
            }
            Err(Error { place, message, .. }) => {
                let place = if place == Place::Whole { Place::Named(name) } else { place };
                problems.add(
                    Problem::UnreadableFile,
                    place,
                    format!("This thread was left out: {message}"),
                );
            }
            Ok(()) => {}
        }
        threads_with_records += usize::from(records.len() > before);
    }
    // Requests and the order of matching belong to the process, not to the thread.
    if threads_with_records > 1 {
        records.sort_by(|a, b| a.at.time.total_cmp(&b.at.time));
    }
    records.into_iter().for_each(|record| record.feed(&mut process));
    Ok((process, problems))
}
