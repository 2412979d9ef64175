//! The locations of one rank.

use super::anchor::{open_part, Anchor};
use super::definitions::Location;
use super::events::{Archive, MpiRecord, Reader};
use super::local::LocalDefinitions;
use super::topology::{Rank, DEVICE_STREAM};
use crate::base::problems::{Problem, Problems};
use crate::base::{Error, ErrorKind, Place, Result};
use crate::build::{Guess, Process, Setup};

/// A guess, by which room is made.
pub const STATES_PER_MESSAGE: usize = 4;

/// A damaged definition can announce any number of events, but each takes room in the file.
pub fn most_states(location: &Location, file_bytes: u64) -> usize {
    (location.events / 2).min(file_bytes / 4) as usize
}

/// A file that cannot be opened or is no OTF2 costs its thread, not the run.
pub fn read_rank<'a>(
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
        let (before, mut found) = (records.len(), Problems::default());
        let read = |local: LocalDefinitions| {
            let blob = open_part(&path, &name)?;
            let states = most_states(location, blob.size());
            let messages = if thread == 0 { states / STATES_PER_MESSAGE } else { 0 };
            process.expect(Guess { states, messages });
            let lane = process.lane(thread);
            if location.kind == DEVICE_STREAM {
                process.mark_device(lane);
            }
            let waiting = (rank.locations.len() > 1).then_some(&mut records);
            Reader::new(archive, (&local, &blob), rank.number, lane, &mut process, waiting)
                .read(setup.control, &mut found)
                .map_err(|error| error.within(&name))
        };
        let outcome = LocalDefinitions::read(anchor, location.id, setup.control, &mut problems)
            .and_then(read);
        problems.absorb_from(&name, found);
        match outcome {
            // The file has changed under the read, or the disk is failing.
            Err(error) if error.is_fatal() || error.kind == ErrorKind::Io => return Err(error),
            Err(Error { place, message, .. }) => {
                let place = if place == Place::Whole { Place::Named(name) } else { place };
                let message = format!("This thread was left out: {message}");
                problems.add(Problem::UnreadableFile, place, message);
            }
            Ok(Some(events)) if archive.is_exact && events != location.events => {
                let message = format!(
                    "It has {events} events, but the definitions count {}.",
                    location.events
                );
                problems.add(Problem::Doubtful, Place::Named(name), message);
            }
            Ok(_) => {}
        }
        threads_with_records += usize::from(records.len() > before);
    }
    if rank.locations[0].events > 0 {
        process.require_thread(0);
    }
    // Requests and the order of matching belong to the process, not to the thread.
    if threads_with_records > 1 {
        records.sort_by(|a, b| a.at.time.total_cmp(&b.at.time));
    }
    records.into_iter().for_each(|record| record.feed(&mut process));
    process.finish(|communicator| archive.communicators.joins_groups(communicator));
    Ok((process, problems))
}
