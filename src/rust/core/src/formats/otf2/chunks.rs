//! Chunks, records and the values in them.

use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, Place, Result};
use crate::io::binary::Fields;
use crate::io::text::decode;
use crate::io::{Blob, Blocks};
use std::cmp::Ordering;
use std::ops::ControlFlow;

const CHUNK_HEADER_BYTES: usize = 18;
const PADDING: u8 = 0;
pub const TIMESTAMP: u8 = 5;
const ATTRIBUTES: u8 = 6;
pub const ENTER: u8 = 12;
pub const LEAVE: u8 = 13;
pub const UNDEFINED: u32 = u32::MAX;

/// Whether the bytes, which start an anchor or a chunk, are big-endian.
pub fn byte_order(bytes: &[u8]) -> Option<bool> {
    match bytes {
        [0x03, 0x42, ..] => Some(false),
        [0x03, 0x23, ..] => Some(true),
        _ => None,
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(rest: &'a [u8], big_endian: bool) -> Self {
        Self { rest, big_endian }
    }

    #[inline(always)]
    fn take(&mut self, length: usize) -> Option<Fields<'a>> {
        let (bytes, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(Fields { bytes, big_endian: self.big_endian })
    }

    #[inline(always)]
    pub fn u8(&mut self) -> Option<u8> {
        self.take(1)?.u8(0)
    }

    pub fn fixed32(&mut self) -> Option<u32> {
        self.take(4)?.u32(0)
    }

    #[inline(always)]
    pub fn fixed64(&mut self) -> Option<u64> {
        self.take(8)?.u64(0)
    }

    /// A byte count and that many low bytes. The count 255 stands for all ones: "undefined".
    #[inline(always)]
    fn compressed(&mut self, most_bytes: u8) -> Option<u64> {
        match self.u8()? {
            255 => Some(u64::MAX),
            count if count > most_bytes => None,
            count => {
                let bytes = self.take(count.into())?.bytes.iter();
                let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
                Some(if self.big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
            }
        }
    }

    #[inline(always)]
    pub fn c32(&mut self) -> Option<u32> {
        self.compressed(4).map(|value| value as u32)
    }

    #[inline(always)]
    pub fn c64(&mut self) -> Option<u64> {
        self.compressed(8)
    }

    pub fn text(&mut self) -> Option<String> {
        let length = memchr::memchr(0, self.rest)?;
        Some(decode(&self.take(length + 1)?.bytes[..length]).into_owned())
    }

    /// The body of a record whose type has just been read.
    #[inline(always)]
    fn body(&mut self, kind: u8, in_events: bool) -> Option<Self> {
        let length = match kind {
            TIMESTAMP if in_events => 8,
            // These events are one compressed integer, and have no length of their own.
            ENTER | LEAVE | 16 | 17 | 20 | 21 | 24 | 28 | 29 | 30 if in_events => {
                1 + self
                    .rest
                    .first()
                    .map(|&count| if count == 255 { 0 } else { usize::from(count) })?
            }
            _ => match self.u8()? {
                255 => self.fixed64()?.try_into().ok()?,
                length => length.into(),
            },
        };
        Some(Self { rest: self.take(length)?.bytes, ..*self })
    }
}

/// Takes a record's body and visits it. `None` if it runs past the chunk.
#[inline(always)]
fn step(
    cursor: &mut Cursor,
    kind: u8,
    in_events: bool,
    visit: &mut impl FnMut(u8, Cursor) -> Option<Result<()>>,
) -> Option<Option<Result<()>>> {
    Some(visit(kind, cursor.body(kind, in_events)?))
}

/// A chunk's header has the numbers of its first and last event.
fn announced_events(bytes: &[u8], big_endian: bool) -> u64 {
    let header = Fields { bytes, big_endian };
    let numbers = header.u64(2).zip(header.u64(10));
    numbers.map_or(0, |(first, last)| last.saturating_add(1).saturating_sub(first))
}

/// Visits the type and body of each record. `visit` returns `None` for a body that is too short
/// or makes no sense. Gives the number of events or definitions, if the file was whole and sound.
#[inline]
pub fn for_each_record<const IN_EVENTS: bool>(
    blob: &Blob,
    chunk_bytes: u64,
    control: &Control,
    problems: &mut Problems,
    mut visit: impl FnMut(u8, Cursor) -> Option<Result<()>>,
) -> Result<Option<u64>> {
    let (mut ended, mut sound, mut total) = (false, true, 0);
    Blocks::new(blob, 0..blob.size(), chunk_bytes).for_each(control, |position, chunk| {
        let is_last = position + chunk.len() as u64 == blob.size();
        let mut corrupt = |cursor: Cursor, message: &str| {
            sound = false;
            problems.add(
                Problem::Corrupt,
                Place::Byte(position + (chunk.len() - cursor.rest.len()) as u64),
                message,
            );
        };
        let Some(big_endian) = byte_order(chunk) else {
            if position == 0 {
                return Err(Error::parse(Place::Byte(0), "the header of an OTF2 chunk"));
            }
            corrupt(Cursor::new(chunk, false), "A chunk without a header was skipped.");
            return Ok(ControlFlow::Continue(()));
        };
        let mut cursor = Cursor::new(chunk.get(CHUNK_HEADER_BYTES..).unwrap_or(&[]), big_endian);
        let (mut events, mut is_closed) = (0, false);
        while let Some(kind) = cursor.u8() {
            // The commonest types get code of their own, which tests the type only once.
            let visited = match kind {
                TIMESTAMP => step(&mut cursor, TIMESTAMP, IN_EVENTS, &mut visit),
                ENTER => step(&mut cursor, ENTER, IN_EVENTS, &mut visit),
                LEAVE => step(&mut cursor, LEAVE, IN_EVENTS, &mut visit),
                PADDING => {
                    is_closed = !is_last;
                    break;
                }
                1 | 2 => {
                    (ended, is_closed) = (true, is_last);
                    if !is_last || cursor.rest.len() > 16 {
                        corrupt(cursor, "The data ends here, although the file goes on.");
                    }
                    break;
                }
                _ => step(&mut cursor, kind, IN_EVENTS, &mut visit),
            };
            match visited {
                Some(Some(outcome)) => outcome?,
                Some(None) => corrupt(cursor, &damaged(kind)),
                None if is_last => break,
                None => {
                    corrupt(cursor, "A record runs past its chunk, the rest of which was skipped.");
                    break;
                }
            }
            events += u64::from(!IN_EVENTS || (kind != TIMESTAMP && kind != ATTRIBUTES));
        }
        // A stretch of zeros passes for padding, and a damaged record can pass for another or hide
        // one. Only the header's count shows that.
        match (IN_EVENTS && is_closed).then(|| events.cmp(&announced_events(chunk, big_endian))) {
            Some(Ordering::Less) => {
                corrupt(cursor, "The chunk holds fewer events than its header counts.")
            }
            Some(Ordering::Greater) => {
                corrupt(cursor, "The chunk holds more events than its header counts.")
            }
            _ => {}
        }
        total += events;
        Ok(if ended { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    if !ended {
        let message = "The file ends before its end record. Whole records up to here were read.";
        problems.add(Problem::CutShort, Place::Byte(blob.size()), message);
    }
    Ok((ended && sound).then_some(total))
}

#[cold]
fn damaged(kind: u8) -> String {
    format!("A damaged record of type {kind} was skipped.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compressed_integers_follow_the_byte_order() {
        assert_eq!(Cursor::new(&[2, 1, 2], false).c32(), Some(0x0201));
        assert_eq!(Cursor::new(&[2, 1, 2], true).c32(), Some(0x0102));
        assert_eq!(Cursor::new(&[255], true).c32(), Some(UNDEFINED));
        assert_eq!(Cursor::new(&[5, 1, 1, 1, 1, 1], true).c32(), None);
    }
}
