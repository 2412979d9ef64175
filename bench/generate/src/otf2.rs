//! An OTF2 3.0 archive with one thread for each rank, and the world as the only communicator.
//! Messages are plain send and receive records, without requests.

use crate::trace::{Event, Log, State, MESSAGE_BYTES};
use std::io::{Result, Write};
use std::path::{Path, PathBuf};
use std::{fs, fs::File};

const CHUNK_BYTES: usize = 1 << 20;
/// More than the records of any one event take.
const RESERVE_BYTES: usize = 64;
const CHUNK_MAGIC: [u8; 2] = [0x03, 0x42];
const END_OF_DATA: [u8; 2] = [2, 1];
const TICKS_PER_SECOND: u64 = 1_000_000_000;
const UNDEFINED: u64 = u64::MAX;
const WORLD: u64 = 0;

mod event {
    pub const TIME: u8 = 5;
    pub const ENTER: u8 = 12;
    pub const LEAVE: u8 = 13;
    pub const SEND: u8 = 14;
    pub const RECEIVE: u8 = 18;
    pub const COLLECTIVE_BEGIN: u8 = 22;
    pub const COLLECTIVE_END: u8 = 23;
    pub const ALLREDUCE_OPERATION: u8 = 11;
}

mod definition {
    pub const CLOCK: u8 = 5;
    pub const STRING: u8 = 10;
    pub const SYSTEM_NODE: u8 = 12;
    pub const PROCESS: u8 = 13;
    pub const LOCATION: u8 = 14;
    pub const REGION: u8 = 15;
    pub const GROUP: u8 = 18;
    pub const COMMUNICATOR: u8 = 22;
    pub const LOCATIONS_GROUP: u8 = 4;
    pub const RANKS_GROUP: u8 = 5;
    pub const USER_PARADIGM: u8 = 1;
    pub const MPI_PARADIGM: u8 = 4;
}

/// The fields of one record.
#[derive(Default)]
struct Fields(Vec<u8>);

impl Fields {
    fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// Compressed integers: a length, then that many low bytes.
    fn numbers(self, values: impl IntoIterator<Item = u64>) -> Self {
        values.into_iter().fold(self, |fields, value| {
            if value == UNDEFINED {
                return fields.bytes(&[255]);
            }
            let length = 8 - value.leading_zeros() as usize / 8;
            fields.bytes(&[length as u8]).bytes(&value.to_le_bytes()[..length])
        })
    }
}

fn numbers(values: impl IntoIterator<Item = u64>) -> Fields {
    Fields::default().numbers(values)
}

/// A file of records in chunks.
struct Chunks {
    file: File,
    chunk: Vec<u8>,
    records: u64,
    records_before_chunk: u64,
}

impl Chunks {
    const HEADER_BYTES: usize = 18;

    fn create(path: PathBuf) -> Result<Self> {
        let (file, chunk) = (File::create(path)?, vec![0; Self::HEADER_BYTES]);
        Ok(Self { file, chunk, records: 0, records_before_chunk: 0 })
    }

    fn make_room(&mut self, bytes: usize) -> Result<()> {
        if self.chunk.len() + bytes + RESERVE_BYTES > CHUNK_BYTES {
            self.chunk.resize(CHUNK_BYTES, 0);
            self.write_chunk()?;
        }
        Ok(())
    }

    fn push_bare(&mut self, kind: u8, fields: Fields) {
        self.records += 1;
        self.chunk.push(kind);
        self.chunk.extend(fields.0);
    }

    fn push(&mut self, kind: u8, fields: Fields) {
        let length = match u8::try_from(fields.0.len()) {
            Ok(short) if short < 255 => Fields(vec![short]),
            _ => Fields(vec![255]).bytes(&(fields.0.len() as u64).to_le_bytes()),
        };
        self.push_bare(kind, length.bytes(&fields.0));
    }

    fn define(&mut self, kind: u8, fields: Fields) -> Result<()> {
        self.make_room(fields.0.len())?;
        self.push(kind, fields);
        Ok(())
    }

    fn write_chunk(&mut self) -> Result<()> {
        let (first, last) = (self.records_before_chunk + 1, self.records);
        let header = [&CHUNK_MAGIC[..], &first.to_le_bytes(), &last.to_le_bytes()].concat();
        self.chunk[..Self::HEADER_BYTES].copy_from_slice(&header);
        self.file.write_all(&self.chunk)?;
        self.chunk.truncate(Self::HEADER_BYTES);
        self.records_before_chunk = last;
        Ok(())
    }

    /// Returns the number of records.
    fn close(mut self) -> Result<u64> {
        self.chunk.extend(END_OF_DATA);
        self.write_chunk()?;
        Ok(self.records)
    }
}

pub struct Otf2 {
    folder: PathBuf,
    locations: Vec<Chunks>,
}

impl Otf2 {
    pub fn create(folder: &Path, ranks: i32) -> Result<Self> {
        fs::create_dir_all(folder.join("traces"))?;
        let location = |rank| {
            Chunks::create(folder.join(format!("traces/{rank}.def")))?.close()?;
            Chunks::create(folder.join(format!("traces/{rank}.evt")))
        };
        let locations = (0..ranks).map(location).collect::<Result<_>>()?;
        Ok(Self { folder: folder.to_owned(), locations })
    }
}

impl Log for Otf2 {
    fn write(&mut self, time: f64, rank: i32, event: Event) -> Result<()> {
        let out = &mut self.locations[rank as usize];
        out.make_room(0)?;
        out.chunk.push(event::TIME);
        out.chunk.extend(ticks(time).to_le_bytes());
        let message = |peer, tag| numbers([peer as u64, WORLD, tag as u64, MESSAGE_BYTES as u64]);
        match event {
            Event::Enter(state) => {
                out.push_bare(event::ENTER, numbers([state as u64]));
                if matches!(state, State::Allreduce) {
                    out.push(event::COLLECTIVE_BEGIN, Fields::default());
                }
            }
            Event::Leave(state) => {
                if matches!(state, State::Allreduce) {
                    let operation = Fields(vec![event::ALLREDUCE_OPERATION]);
                    out.push(event::COLLECTIVE_END, operation.numbers([WORLD, UNDEFINED, 8, 8]));
                }
                out.push_bare(event::LEAVE, numbers([state as u64]));
            }
            Event::Send { peer, tag } => out.push(event::SEND, message(peer, tag)),
            Event::Receive { peer, tag } => out.push(event::RECEIVE, message(peer, tag)),
        }
        Ok(())
    }

    fn close(self, time: f64) -> Result<()> {
        let events: Vec<_> =
            self.locations.into_iter().map(Chunks::close).collect::<Result<_>>()?;
        let mut out = Chunks::create(self.folder.join("traces.def"))?;
        out.define(definition::CLOCK, numbers([TICKS_PER_SECOND, 0, ticks(time), UNDEFINED]))?;
        define_regions(&mut out)?;
        define_ranks(&mut out, &events)?;
        fs::write(self.folder.join("traces.otf2"), anchor(events.len() as u64, out.close()?))
    }
}

fn ticks(seconds: f64) -> u64 {
    (seconds * TICKS_PER_SECOND as f64).round() as u64
}

/// The id of the empty string, which follows the names of the regions.
const NO_NAME: u64 = State::ALL.len() as u64;

fn define_regions(out: &mut Chunks) -> Result<()> {
    let mut names = State::ALL.map(|state| (state as u64, state.name())).to_vec();
    names.push((NO_NAME, ""));
    for (id, name) in names {
        out.define(definition::STRING, numbers([id]).bytes(name.as_bytes()).bytes(&[0]))?;
    }
    State::ALL.into_iter().try_for_each(|state| {
        let (id, function_role) = (state as u64, 1);
        let paradigm = match state {
            State::Compute | State::Refine => definition::USER_PARADIGM,
            _ => definition::MPI_PARADIGM,
        };
        let fields = numbers([id, id, NO_NAME]).bytes(&[0]).numbers([NO_NAME, 0, 0, id]);
        out.define(definition::REGION, fields.bytes(&[function_role, paradigm]).numbers([0]))
    })
}

fn define_ranks(out: &mut Chunks, events: &[u64]) -> Result<()> {
    let (ranks, node, process_kind, thread_kind) = (events.len() as u64, 0, 1, 1);
    out.define(definition::SYSTEM_NODE, numbers([node, NO_NAME, NO_NAME, UNDEFINED]))?;
    for (rank, &count) in (0..).zip(events) {
        let named = |kind| numbers([rank, NO_NAME]).bytes(&[kind]);
        out.define(definition::PROCESS, named(process_kind).numbers([node, UNDEFINED]))?;
        out.define(definition::LOCATION, named(thread_kind).numbers([count, rank]))?;
    }
    for (id, kind) in [(0, definition::LOCATIONS_GROUP), (1, definition::RANKS_GROUP)] {
        let members = numbers([id, NO_NAME]).bytes(&[0]).numbers([ranks]).numbers(0..ranks);
        out.define(
            definition::GROUP,
            members.bytes(&[kind, definition::MPI_PARADIGM]).numbers([0]),
        )?;
    }
    out.define(definition::COMMUNICATOR, numbers([WORLD, NO_NAME, 1, UNDEFINED, 0]))
}

fn anchor(locations: u64, definitions: u64) -> Vec<u8> {
    let (formats, version, plain_files) = ([3, 2], [3, 0, 0], [1, 1]);
    let chunk_bytes = (CHUNK_BYTES as u64).to_le_bytes();
    // No properties, trace id, snapshots or thumbnails.
    let nothing_else = [0; 20];
    [
        &CHUNK_MAGIC[..],
        b"OTF2\0",
        &formats,
        &version,
        &chunk_bytes,
        &chunk_bytes,
        &plain_files,
        &locations.to_le_bytes(),
        &definitions.to_le_bytes(),
        b"\0mpiprof-generate\0\0",
        &nothing_else,
        &END_OF_DATA,
    ]
    .concat()
}
