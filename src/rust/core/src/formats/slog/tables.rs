//! The tables at the start of a file: the threads, the interval types (which SLOG calls the
//! profile) and the layouts of records.

use super::header::Header;
use crate::base::id_map::IdMap;
use crate::base::table::{Table, NA_INT};
use crate::base::{Control, Error, FilePosition, Result};
use crate::formats::mpe::call_labelled;
use crate::ingest::{Argument, KindId, Kinds, Part};
use crate::io::binary::Fields;
use crate::io::Blob;
use crate::model::mpi::{is_spelt_like_a_call, Group};
use crate::model::Run;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const THREAD_BYTES: u64 = 18;
const DEFINITION_BYTES: u64 = 7;

pub fn part_of(piece: u8) -> Option<Part> {
    [Part::Middle, Part::Begin, Part::End, Part::Whole].get(usize::from(piece)).copied()
}

fn piece_name(part: Option<Part>) -> Option<String> {
    part.map(|part| format!("{part:?}").to_lowercase())
}

struct ThreadEntry {
    node: u16,
    thread: u32,
    os_process: u32,
    os_thread: u32,
    rank: i32,
}

struct ProfileEntry {
    interval_type: u16,
    part: Option<Part>,
    class: String,
    label: String,
    colour: String,
    argument_labels: Vec<String>,
}

struct RecordDefinition {
    interval_type: u16,
    piece: u8,
    links: u16,
    arguments: u16,
}

#[derive(Debug, Clone, Copy)]
pub struct IntervalType {
    pub kind: KindId,
    pub is_backward: bool,
}

#[derive(Default)]
pub struct Tables {
    pub kinds: Kinds,
    pub types: IdMap<IntervalType>,
    /// The track of each node's thread 0, and of the other threads. A record names a node, which is
    /// not its rank.
    first_threads: IdMap<usize>,
    other_threads: FxHashMap<(u16, u32), usize>,
    /// How many links to other records precede the arguments, by interval type and piece.
    pub link_counts: FxHashMap<(u16, u8), usize>,
    lanes: Vec<(i32, i32)>,
    thread_entries: Vec<ThreadEntry>,
    profile: Vec<ProfileEntry>,
    entry_of: FxHashMap<(KindId, u8), usize>,
    definitions: Vec<RecordDefinition>,
}

fn count_at(blob: &Blob, position: u64, what: &str) -> Result<u64> {
    let count = Fields::big(&blob.read(position, 4)?).u32(0).filter(|_| position != 0);
    count
        .map(u64::from)
        .ok_or_else(|| Error::parse(FilePosition::Byte(position.min(blob.size())), what))
}

fn fixed_rows<T>(
    blob: &Blob,
    position: u64,
    width: u64,
    what: &str,
    row: fn(Fields) -> Option<T>,
) -> Result<Vec<T>> {
    let length = count_at(blob, position, what)? * width;
    let rows = if position + 4 + length <= blob.size() {
        blob.read(position + 4, length)?
            .chunks_exact(width as usize)
            .map(|bytes| row(Fields::big(bytes)))
            .collect()
    } else {
        None
    };
    rows.ok_or_else(|| Error::parse(FilePosition::Byte(position), what))
}

impl Tables {
    pub fn read(blob: &Blob, header: &Header, control: &Control) -> Result<Self> {
        let thread_entries =
            fixed_rows(blob, header.thread_table, THREAD_BYTES, "the whole thread table", |f| {
                let (rank, thread) = (
                    f.i32(14).filter(|&rank| rank >= 0)?,
                    f.u32(2).filter(|&t| t <= i32::MAX as u32)?,
                );
                Some(ThreadEntry {
                    node: f.u16(0)?,
                    thread,
                    os_process: f.u32(6)?,
                    os_thread: f.u32(10)?,
                    rank,
                })
            })?;
        let definitions = fixed_rows(
            blob,
            header.record_definitions,
            DEFINITION_BYTES,
            "the record definitions",
            |f| {
                Some(RecordDefinition {
                    interval_type: f.u16(0)?,
                    piece: f.u8(2)?,
                    links: f.u16(3)?,
                    arguments: f.u16(5)?,
                })
            },
        )?;
        let profile = read_profile(blob, header, control)?;
        let mut tables = Self { thread_entries, definitions, profile, ..Self::default() };
        for entry in &tables.thread_entries {
            control.checked_processes(entry.rank as u64 + 1)?;
            if entry.thread == 0 {
                tables.first_threads.insert(entry.node.into(), tables.lanes.len());
            } else {
                tables.other_threads.insert((entry.node, entry.thread), tables.lanes.len());
            }
            tables.lanes.push((entry.rank, entry.thread as i32));
        }
        for definition in tables.definitions.iter().filter(|definition| definition.links > 0) {
            tables
                .link_counts
                .insert((definition.interval_type, definition.piece), definition.links.into());
        }
        for (index, entry) in tables.profile.iter().enumerate() {
            let known = tables.types.get(entry.interval_type.into()).unwrap_or_else(|| {
                let name = call_labelled(&entry.label, None).unwrap_or(&entry.label);
                let group = if is_spelt_like_a_call(name) { Group::Mpi } else { Group::User };
                IntervalType {
                    kind: tables.kinds.add_named(name, group),
                    is_backward: name.to_lowercase().contains("backward"),
                }
            });
            tables.types.insert(entry.interval_type.into(), known);
            tables.entry_of.insert((known.kind, entry.part.unwrap_or(Part::Whole) as u8), index);
        }
        tables.kinds.set_unmeasured(|_| true);
        Ok(tables)
    }

    /// The position among `threads()` of the one that a record names.
    #[inline(always)]
    pub fn track(&self, node: u16, thread: u32) -> Option<usize> {
        match thread {
            0 => self.first_threads.get(node.into()),
            _ => self.other_threads.get(&(node, thread)).copied(),
        }
    }

    /// The rank and thread of each track.
    pub fn threads(&self) -> &[(i32, i32)] {
        &self.lanes
    }

    pub fn ranks(&self) -> BTreeSet<i32> {
        self.lanes.iter().map(|(rank, _)| *rank).collect()
    }

    pub fn argument_labels(&self, kind: KindId, part: Part) -> &[String] {
        self.entry_of
            .get(&(kind, part as u8))
            .map_or(&[], |&index| &self.profile[index].argument_labels)
    }

    /// As many of `values` as the profile has labels for.
    pub fn labelled(
        &self,
        kind: KindId,
        part: Part,
        values: impl Iterator<Item = f64>,
    ) -> Vec<Argument> {
        let labels = self.argument_labels(kind, part).iter();
        labels.zip(values).map(|(label, value)| Argument { label: label.clone(), value }).collect()
    }

    pub fn store(&self, run: &mut Run) {
        let table = Table::of(&self.profile)
            .int("Type", |e| e.interval_type.into())
            .optional_text("Piece", |e| piece_name(e.part))
            .text("Class", |e| &e.class)
            .text("Name", |e| &e.label)
            .text("Colour", |e| &e.colour)
            .text("Arguments", |e| e.argument_labels.join(", "));
        run.table("definitions", table.done());
        let table = Table::of(&self.thread_entries)
            .int("Rank", |e| e.rank)
            .int("Thread", |e| e.thread.try_into().unwrap_or(NA_INT))
            .int("Node", |e| e.node.into())
            .real("OS.Process", |e| e.os_process.into())
            .real("OS.Thread", |e| e.os_thread.into());
        run.table("threads", table.done());
        let table = Table::of(&self.definitions)
            .int("Type", |d| d.interval_type.into())
            .optional_text("Piece", |d| piece_name(part_of(d.piece)))
            .int("Links", |d| d.links.into())
            .int("Arguments", |d| d.arguments.into());
        run.table("record_definitions", table.done());
    }
}

/// An entry is a run of text fields of one width, and a line feed.
fn read_profile(blob: &Blob, header: &Header, control: &Control) -> Result<Vec<ProfileEntry>> {
    let width = if header.is_old() { 21 } else { 35 };
    let mut position = header.profile + 4;
    let mut entries = Vec::new();
    for _ in 0..count_at(blob, header.profile, "the profile")? {
        control.check()?;
        let start = position;
        let damaged =
            || Error::parse(FilePosition::Byte(start.min(blob.size())), "an entry of the profile");
        let mut field = || {
            let bytes = blob.read(position, width)?;
            position += width;
            // The last byte is a tab, even after a text that fills the field.
            Fields::big(&bytes).text(0, width as usize - 1).ok_or_else(damaged)
        };
        let interval_type = field()?.parse().map_err(|_| damaged())?;
        let part = if header.is_old() { None } else { field()?.parse().ok().and_then(part_of) };
        let (class, label, colour) = (field()?, field()?, field()?);
        let has_labels = !header.is_old() && field()? == "1";
        let count: u16 = if has_labels { field()?.parse().map_err(|_| damaged())? } else { 0 };
        let argument_labels = (0..count).map(|_| field()).collect::<Result<_>>()?;
        entries.push(ProfileEntry { interval_type, part, class, label, colour, argument_labels });
        position += b"\n".len() as u64;
    }
    Ok(entries)
}
