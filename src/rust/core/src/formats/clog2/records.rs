//! Blocks and records.

use super::preamble::Preamble;
use crate::binary::{is_plausible_time, Fields};
use crate::problems::{Problem, Problems};
use crate::{Place, Result};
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

/// By record type. Records carry no length.
const BODY_BYTES: [u8; 12] = [0, 0, 112, 104, 40, 8, 40, 24, 16, 48, 48, 8];
const OLD_BODY_BYTES: [u8; 12] = [0, 0, 112, 104, 40, 8, 40, 24, 16, 16, 48, 8];

#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    pub time: f64,
    pub communicator: i32,
    /// In that communicator.
    pub rank: i32,
    pub thread: i32,
    pub kind: i32,
    pub body: Fields<'a>,
}

/// The end of the log has type 0, so only its time tells it from a stretch of zeros.
fn is_end_time(time: f64, preamble: &Preamble) -> bool {
    if preamble.is_finalized {
        time == END_TIME
    } else {
        time != 0.0
    }
}

/// Visits a block's records, and breaks at the end of the log. What follows an end record is junk.
#[inline]
pub fn walk(
    preamble: &Preamble,
    position: u64,
    block: &[u8],
    problems: &mut Problems,
    visit: impl FnMut(Record) -> Result<()>,
) -> Result<ControlFlow<()>> {
    if preamble.big_endian && preamble.has_communicators {
        walk_layout::<true>(preamble, position, block, problems, visit)
    } else {
        walk_layout::<false>(preamble, position, block, problems, visit)
    }
}

/// Nearly every file has the usual layout, and its loop is compiled without tests for the others.
#[inline(never)]
fn walk_layout<const IS_USUAL: bool>(
    preamble: &Preamble,
    position: u64,
    block: &[u8],
    problems: &mut Problems,
    mut visit: impl FnMut(Record) -> Result<()>,
) -> Result<ControlFlow<()>> {
    let block = Fields { bytes: block, big_endian: IS_USUAL || preamble.big_endian };
    let (header_bytes, body_bytes) = if IS_USUAL || preamble.has_communicators {
        (24, &BODY_BYTES)
    } else {
        (16, &OLD_BODY_BYTES)
    };
    let place = |offset: usize| Place::Byte(position + offset as u64);
    let mut offset = 0;
    while let Some(header) = block.part(offset, header_bytes) {
        let field = |at| header.i32(at).unwrap_or(0);
        let (time, rank) = (header.f64(0).unwrap_or(0.0), field(12));
        let (communicator, thread, kind) = if IS_USUAL || preamble.has_communicators {
            (field(8), field(16), field(20))
        } else {
            (WORLD, 0, field(8))
        };
        // Nearly all records are events. A branch, unlike a look-up, lets the processor run ahead.
        let length = if kind == EVENT {
            8
        } else {
            match (kind, body_bytes.get(kind as usize)) {
                (END_OF_LOG, _) if is_end_time(time, preamble) => {
                    return Ok(ControlFlow::Break(()))
                }
                (END_OF_BLOCK, _) => return Ok(ControlFlow::Continue(())),
                (_, Some(&length @ 1..)) => usize::from(length),
                _ => {
                    let message = format!("Expected a record, but found type {kind}. The rest of its block was skipped.");
                    problems.add(Problem::Corrupt, place(offset), message);
                    return Ok(ControlFlow::Continue(()));
                }
            }
        };
        let Some(body) = block.part(offset + header_bytes, length) else { break };
        if thread >= 0 && is_plausible_time(time) {
            visit(Record { time, communicator, rank, thread, kind, body })?;
        } else {
            problems.add(
                Problem::Corrupt,
                place(offset),
                "A record with an impossible thread or time was skipped.",
            );
        }
        offset += header_bytes + length;
    }
    if block.bytes.len() as u64 == preamble.block_size {
        problems.add(Problem::Corrupt, place(offset), "The block has no end record.");
    }
    Ok(ControlFlow::Continue(()))
}
