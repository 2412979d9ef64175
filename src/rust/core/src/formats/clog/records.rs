//! Blocks and records.

use crate::binary::{is_plausible_time, Fields};
use crate::problems::{Problem, Problems};
use crate::source::Blob;
use crate::{Place, Result};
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
const SMALL_BLOCK: usize = 1024;
const LARGE_BLOCK: u64 = 65536;

/// In units of 8 bytes.
#[inline]
fn length_of(kind: i32) -> Option<i32> {
    const LENGTHS: [i32; 11] = [3, 3, 0, 7, 6, 6, 5, 6, 10, 9, 4];
    LENGTHS.get(usize::try_from(kind.checked_add(2)?).ok()?).copied().filter(|&length| length > 0)
}

/// There is no magic, but every file starts with a source location and a communicator record.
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

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub big_endian: bool,
    pub block_size: u64,
}

impl Layout {
    /// The block size is stored nowhere: small blocks show by an end of block in the first 1024 bytes.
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

    /// Visits a block's records, and breaks at the end of the file. What follows an end record is
    /// rubbish.
    #[inline]
    pub fn walk(
        &self,
        position: u64,
        block: &[u8],
        problems: &mut Problems,
        mut visit: impl FnMut(Record) -> Result<()>,
    ) -> Result<ControlFlow<()>> {
        let block = Fields { bytes: block, big_endian: self.big_endian };
        let mut offset = 0;
        let place = |offset: usize| Place::Byte(position + offset as u64);
        while let Some(header) = block.part(offset, HEADER_BYTES) {
            let field = |at| header.i32(at).unwrap_or(0);
            let (time, kind, length, rank) =
                (header.f64(0).unwrap_or(0.0), field(8), field(12), field(16));
            if length_of(kind) != Some(length) {
                let message = format!("No record has type {kind} and length {length}. The rest of its block was skipped.");
                problems.add(Problem::Corrupt, place(offset), message);
                return Ok(ControlFlow::Continue(()));
            }
            match kind {
                END_OF_FILE => return Ok(ControlFlow::Break(())),
                END_OF_BLOCK => return Ok(ControlFlow::Continue(())),
                _ => {}
            }
            let Some(body) = block.part(offset + HEADER_BYTES, 8 * length as usize - HEADER_BYTES)
            else {
                break;
            };
            if rank >= 0 && is_plausible_time(time) {
                visit(Record { time, kind, rank, body })?;
            } else {
                problems.add(
                    Problem::Corrupt,
                    place(offset),
                    "A record with an impossible rank or time was skipped.",
                );
            }
            offset += 8 * length as usize;
        }
        if block.bytes.len() as u64 == self.block_size {
            problems.add(Problem::Corrupt, place(offset), "The block has no end record.");
        }
        Ok(ControlFlow::Continue(()))
    }
}
