//! Walks the blocks of a file and decodes their records.

use super::preamble::Preamble;
use crate::base::problems::{Problem, Problems};
use crate::base::FilePosition;
use crate::io::binary::{is_plausible_time, Fields};
use std::ops::ControlFlow;

const END_OF_LOG: i32 = 0;
const END_OF_BLOCK: i32 = 1;
pub const STATE_DEFINITION: i32 = 2;
pub const EVENT_DEFINITION: i32 = 3;
pub const CONSTANT: i32 = 4;
pub const EVENT: i32 = 5;
pub const EVENT_WITH_INFO: i32 = 6;
pub const MESSAGE: i32 = 7;
pub const COMMUNICATOR: i32 = 9;
pub const TIME_SHIFT: i32 = 11;

pub const WORLD: i32 = 0;
/// The time of a finished file's end record.
const END_TIME: f64 = 1e8;

/// The length of each type's body. A record does not state its own.
const BODY_BYTES: [u8; 12] = [0, 0, 112, 104, 40, 8, 40, 24, 16, 48, 48, 8];
const OLD_BODY_BYTES: [u8; 12] = [0, 0, 112, 104, 40, 8, 40, 24, 16, 16, 48, 8];

#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    pub time: f64,
    pub communicator: i32,
    /// The rank in that communicator.
    pub rank: i32,
    pub thread: i32,
    pub kind: i32,
    pub body: Fields<'a>,
}

/// Whether a record of type 0 is the end of the log. Only its time tells it from zeroed bytes.
fn is_end_time(time: f64, preamble: &Preamble) -> bool {
    if preamble.is_finalized {
        time == END_TIME
    } else {
        time != 0.0
    }
}

/// Nearly every file has the usual layout, and the loops for it are compiled without tests for
/// the others.
pub fn is_usual(preamble: &Preamble) -> bool {
    preamble.big_endian && preamble.has_communicators
}

/// The record that `bytes` start with, and its length. The body is empty for an end record and for
/// an unknown type.
#[inline(always)]
pub fn first_in<'a, const IS_USUAL: bool>(
    bytes: &'a [u8],
    preamble: &Preamble,
) -> Option<(Record<'a>, usize)> {
    let fields = Fields { bytes, big_endian: IS_USUAL || preamble.big_endian };
    let (communicator, thread, kind, header_bytes, body_bytes) =
        if IS_USUAL || preamble.has_communicators {
            let header = fields.part(0, 24)?;
            (header.i32(8)?, header.i32(16)?, header.i32(20)?, 24, &BODY_BYTES)
        } else {
            (WORLD, 0, fields.i32(8)?, 16, &OLD_BODY_BYTES)
        };
    let length = usize::from(body_bytes.get(kind as usize).copied().unwrap_or(0));
    let (time, rank, body) = (fields.f64(0)?, fields.i32(12)?, fields.part(header_bytes, length)?);
    Some((Record { time, communicator, rank, thread, kind, body }, header_bytes + length))
}

/// Visits a block's records with their offsets, and breaks at the end of the log. The bytes after
/// an end record are leftovers of the writer's buffer.
#[inline(always)]
pub fn walk<const IS_USUAL: bool>(
    preamble: &Preamble,
    position: u64,
    block: &[u8],
    problems: &mut Problems,
    mut visit: impl FnMut(Record, usize),
) -> ControlFlow<()> {
    let file_position = |offset: usize| FilePosition::Byte(position + offset as u64);
    let mut offset = 0;
    while let Some((record, length)) = first_in::<IS_USUAL>(&block[offset..], preamble) {
        if record.body.bytes.is_empty() {
            match record.kind {
                END_OF_LOG if is_end_time(record.time, preamble) => return ControlFlow::Break(()),
                END_OF_BLOCK => {}
                kind => {
                    let message = format!(
                        "Expected a record, but found type {kind}. The rest of its block was \
                         skipped."
                    );
                    problems.add(Problem::Corrupt, file_position(offset), message);
                }
            }
            return ControlFlow::Continue(());
        }
        if record.thread >= 0 && is_plausible_time(record.time) {
            visit(record, offset);
        } else {
            let message = "A record with an impossible thread or time was skipped.";
            problems.add(Problem::Corrupt, file_position(offset), message);
        }
        offset += length;
    }
    if block.len() as u64 == preamble.block_size {
        problems.add(Problem::Corrupt, file_position(offset), "The block has no end record.");
    }
    ControlFlow::Continue(())
}
