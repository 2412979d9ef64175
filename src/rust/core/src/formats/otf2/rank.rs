//! Reads the event files of one rank's threads into one process.

use super::anchor::{open_part, Anchor};
use super::definitions::Location;
use super::events::{Archive, MpiRecord, Reader};
use super::local::LocalDefinitions;
use super::topology::{Rank, DEVICE_STREAM};
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, ErrorKind, FilePosition, Result};
use crate::ingest::{Process, Setup, SizeEstimate};
use std::path::PathBuf;

/// A typical ratio, used only to reserve memory.
pub const STATES_PER_MESSAGE: usize = 4;

/// An upper bound of a location's states. A damaged definition can announce any number of events,
/// but each event takes room in the file.
pub fn most_states(location: &Location, file_bytes: u64) -> usize {
    (location.events / 2).min(file_bytes / 4) as usize
}

/// The event file of one location.
pub struct File<'a> {
    thread: i32,
    location: &'a Location,
    local: LocalDefinitions,
    path: PathBuf,
    name: String,
    bytes: u64,
}

/// Reports a file that cannot be opened or is no OTF2. Its thread is left out, and the read goes
/// on.
fn leave_out(error: Error, name: &str, problems: &mut Problems) -> Result<()> {
    // An I/O error means that the file changed during the read, or that the disk is failing.
    if error.is_fatal() || error.kind == ErrorKind::Io {
        return Err(error);
    }
    let Error { place, message, .. } = error;
    let place =
        if place == FilePosition::Whole { FilePosition::Named(name.to_owned()) } else { place };
    problems.add(Problem::UnreadableFile, place, format!("This thread was left out: {message}"));
    Ok(())
}

pub fn files_of<'a>(
    rank: &'a Rank,
    anchor: &Anchor,
    control: &Control,
    problems: &mut Problems,
) -> Result<Vec<File<'a>>> {
    let mut files = Vec::new();
    for (thread, location) in (0..).zip(&rank.locations) {
        let (path, name) = anchor.part(location.id, "evt");
        if location.events == 0 && !path.exists() {
            continue;
        }
        let local = LocalDefinitions::read(anchor, location.id, control, problems);
        match local.and_then(|local| Ok((local, open_part(&path, &name)?.size()))) {
            Ok((local, bytes)) => files.push(File { thread, location, local, path, name, bytes }),
            Err(error) => leave_out(error, &name, problems)?,
        }
    }
    Ok(files)
}

struct Thread<'a, 'p> {
    file: &'a File<'a>,
    /// `None` once the thread's last record has been read.
    reader: Option<Reader<'a, 'p>>,
    time: f64,
}

pub struct RankReader<'a, 'p> {
    rank: &'a Rank,
    archive: &'a Archive<'a>,
    threads: Vec<Thread<'a, 'p>>,
    /// The MPI records that wait for the rank's other threads. `None` if it has only one thread.
    records: Option<Vec<MpiRecord>>,
}

impl<'a, 'p> RankReader<'a, 'p> {
    /// With `holds_all`, memory is reserved for all of the rank's states.
    pub fn new(
        (rank, files): (&'a Rank, &'a [File]),
        archive: &'a Archive,
        setup: Setup<'p>,
        holds_all: bool,
    ) -> (Self, Process<'p>) {
        let mut process = Process::new(rank.number, setup);
        let thread = |file: &'a File| {
            let states = if holds_all { most_states(file.location, file.bytes) } else { 0 };
            let messages = if file.thread == 0 { states / STATES_PER_MESSAGE } else { 0 };
            process.reserve(SizeEstimate { states, messages });
            let lane = process.lane(file.thread);
            if file.location.kind == DEVICE_STREAM {
                process.mark_device(lane);
            }
            let reader = Reader::new(archive, (&file.local, &file.path), rank.number, lane, setup);
            Thread { file, reader: Some(reader), time: f64::NEG_INFINITY }
        };
        let (threads, records) =
            (files.iter().map(thread).collect(), (rank.locations.len() > 1).then(Vec::new));
        (Self { rank, archive, threads, records }, process)
    }

    /// Reads about `bytes` more of the file at `position`. Returns the time that the file has been
    /// read up to, or `None` at its end.
    pub fn advance(
        &mut self,
        (position, bytes): (usize, u64),
        process: &mut Process<'p>,
        control: &Control,
        problems: &mut Problems,
    ) -> Result<Option<f64>> {
        let thread = &mut self.threads[position];
        let (File { location, path, name, .. }, mut found) = (thread.file, Problems::default());
        let Some(reader) = &mut thread.reader else { return Ok(None) };
        // The file is opened each time, since a run can have more files than may be open at once.
        let outcome = open_part(path, name).and_then(|blob| {
            let walk =
                reader.advance((&blob, bytes), (process, &mut self.records), control, &mut found);
            walk.map_err(|error| error.within(name))
        });
        problems.absorb_from(name, found);
        match outcome.map(|walk| (walk.is_over, walk.count())) {
            Ok((false, _)) => {
                thread.time = reader.time().map_or(thread.time, |time| time.max(thread.time));
                return Ok(Some(thread.time));
            }
            Ok((_, Some(events))) if self.archive.is_exact && events != location.events => {
                let message = format!(
                    "It has {events} events, but the definitions count {}.",
                    location.events
                );
                problems.add(Problem::Doubtful, FilePosition::Named(name.clone()), message);
            }
            Ok(_) => {}
            Err(error) => leave_out(error, name, problems)?,
        }
        (thread.reader, thread.time) = (None, f64::INFINITY);
        Ok(None)
    }

    /// Gives the process its MPI records in order of time, up to the time that all its threads have
    /// reached. MPI's requests and its order of matching belong to the process, so the threads'
    /// records must be merged.
    pub fn catch_up(&mut self, process: &mut Process) {
        if self.rank.locations[0].events > 0 {
            process.require_thread(0);
        }
        let Some(records) = &mut self.records else { return };
        if records.iter().any(|record| record.lane != records[0].lane) {
            records.sort_by(|a, b| a.at.time.total_cmp(&b.at.time).then(a.lane.cmp(&b.lane)));
        }
        let until = self.threads.iter().map(|thread| thread.time).fold(f64::INFINITY, f64::min);
        let ready = records.iter().take_while(|record| record.at.time < until).count();
        records.drain(..ready).for_each(|record| record.feed(process));
        process.set_fed_until(until);
    }

    pub fn finish(mut self, process: &mut Process) {
        self.catch_up(process);
        process.finish(|communicator| self.archive.communicators.joins_groups(communicator));
    }
}

pub fn read_rank<'a>(
    rank: &Rank,
    anchor: &Anchor,
    archive: &Archive,
    setup: Setup<'a>,
) -> Result<(Process<'a>, Problems)> {
    let mut problems = Problems::default();
    let files = files_of(rank, anchor, setup.control, &mut problems)?;
    let (mut reader, mut process) = RankReader::new((rank, &files), archive, setup, true);
    for position in 0..files.len() {
        reader.advance((position, u64::MAX), &mut process, setup.control, &mut problems)?;
    }
    reader.finish(&mut process);
    Ok((process, problems))
}
