//! Walks the blocks of a file and decodes their records.

use crate::base::problems::{Problem, Problems};
use crate::base::{FilePosition, Result};
use crate::io::binary::{is_plausible_time, Fields};
use crate::io::Blob;
use std::ops::ControlFlow;

const END_OF_FILE: i32 = -2;
const END_OF_BLOCK: i32 = -1;
pub const RAW_EVENT: i32 = 1;
pub const LOGGING_BEGAN: i32 = 4;
pub const EVENT_DEFINITION: i32 = 5;
pub const STATE_DEFINITION: i32 = 6;
const SOURCE_LOCATION: i32 = 7;

pub const SEND: i32 = -101;
pub const RECEIVE: i32 = -102;
pub const CONSTANT: i32 = -201;

const HEADER_BYTES: usize = 24;
const RAW_EVENT_BYTES: usize = 56;
const SMALL_BLOCK: usize = 1024;
const LARGE_BLOCK: u64 = 65536;

/// The length of a type of record, in units of 8 bytes.
#[inline]
fn length_of(kind: i32) -> Option<i32> {
    const LENGTHS: [i32; 11] = [3, 3, 0, 7, 6, 6, 5, 6, 10, 9, 4];
    LENGTHS.get(usize::try_from(kind.checked_add(2)?).ok()?).copied().filter(|&length| length > 0)
}

/// Whether the file is big-endian, or `None` if it is no CLOG. The format has no magic number, but
/// every file starts with a source location and a communicator record.
fn byte_order(head: &[u8]) -> Option<bool> {
    [true, false].into_iter().find(|&big_endian| {
        let fields = Fields { bytes: head, big_endian };
        let is = |offset: usize, kind| {
            fields.i32(offset + 8) == Some(kind) && fields.i32(offset + 12) == length_of(kind)
        };
        is(0, SOURCE_LOCATION) && is(72, LOGGING_BEGAN)
    })
}

pub fn recognise(head: &[u8]) -> bool {
    byte_order(head).is_some()
}

#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    pub time: f64,
    pub kind: i32,
    pub rank: i32,
    pub body: Fields<'a>,
}

impl Record<'_> {
    #[inline(always)]
    fn is_possible(&self) -> bool {
        self.rank >= 0 && is_plausible_time(self.time)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub big_endian: bool,
    pub block_size: u64,
}

impl Layout {
    /// Finds the byte order and the block size. The file does not state the size, but small blocks
    /// show by an end record within the first 1024 bytes.
    pub fn of(blob: &Blob) -> Result<Self> {
        let head = blob.read(0, SMALL_BLOCK as u64)?;
        let big_endian = byte_order(&head).unwrap_or(true);
        let fields = Fields { bytes: &head, big_endian };
        let mut offset = 0;
        let ends_early = std::iter::from_fn(|| {
            let kind = fields.i32(offset + 8)?;
            offset += 8 * length_of(kind)? as usize;
            Some(kind)
        })
        .any(|kind| kind < 0);
        Ok(Self {
            big_endian,
            block_size: if ends_early { SMALL_BLOCK as u64 } else { LARGE_BLOCK },
        })
    }

    /// The record that `bytes` start with, and the length that its header states. The body is
    /// empty if that length does not fit the type.
    #[inline(always)]
    pub fn first_in<'a>(&self, bytes: &'a [u8]) -> Option<(Record<'a>, i32)> {
        let fields = Fields { bytes, big_endian: self.big_endian };
        let header = fields.part(0, HEADER_BYTES)?;
        let (time, kind, rank) = (header.f64(0)?, header.i32(8)?, header.i32(16)?);
        let stated = header.i32(12)?;
        let body_bytes =
            if length_of(kind) == Some(stated) { 8 * stated as usize - HEADER_BYTES } else { 0 };
        Some((Record { time, kind, rank, body: fields.part(HEADER_BYTES, body_bytes)? }, stated))
    }

    /// The raw event that `bytes` start with, if they do.
    #[inline(always)]
    pub fn raw_event<'a>(&self, bytes: &'a [u8]) -> Option<Record<'a>> {
        let fields = Fields { bytes: bytes.get(..RAW_EVENT_BYTES)?, big_endian: self.big_endian };
        (fields.i32(8)? == RAW_EVENT && fields.i32(12)? == RAW_EVENT_BYTES as i32 / 8)
            .then_some(())?;
        let body = fields.part(HEADER_BYTES, RAW_EVENT_BYTES - HEADER_BYTES)?;
        Some(Record { time: fields.f64(0)?, kind: RAW_EVENT, rank: fields.i32(16)?, body })
    }

    /// Visits a block's records with their offsets, and breaks at the end of the file. The bytes
    /// after an end record are leftovers of the writer's buffer.
    #[inline(always)]
    pub fn walk(
        &self,
        position: u64,
        block: &[u8],
        problems: &mut Problems,
        mut visit: impl FnMut(Record, usize),
    ) -> ControlFlow<()> {
        let file_position = |offset: usize| FilePosition::Byte(position + offset as u64);
        let mut offset = 0;
        loop {
            // Nearly all records are raw events. Their length is known before they are read.
            while let Some(record) = self.raw_event(&block[offset..]).filter(Record::is_possible) {
                visit(record, offset);
                offset += RAW_EVENT_BYTES;
            }
            let Some((record, length)) = self.first_in(&block[offset..]) else { break };
            let kind = record.kind;
            if length_of(kind) != Some(length) {
                problems.add(Problem::Corrupt, file_position(offset), unknown_record(kind, length));
                return ControlFlow::Continue(());
            }
            match kind {
                END_OF_FILE => return ControlFlow::Break(()),
                END_OF_BLOCK => return ControlFlow::Continue(()),
                _ => {}
            }
            if record.is_possible() {
                visit(record, offset);
            } else {
                let message = "A record with an impossible rank or time was skipped.";
                problems.add(Problem::Corrupt, file_position(offset), message);
            }
            offset += 8 * length as usize;
        }
        if block.len() as u64 == self.block_size {
            problems.add(Problem::Corrupt, file_position(offset), "The block has no end record.");
        }
        ControlFlow::Continue(())
    }
}

#[cold]
fn unknown_record(kind: i32, length: i32) -> String {
    format!("No record has type {kind} and length {length}. The rest of its block was skipped.")
}
