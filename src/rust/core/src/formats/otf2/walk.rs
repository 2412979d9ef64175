//! Goes through the records of a file, all at once or a few at a time.

use super::chunks::{byte_order, Cursor, ENTER, LEAVE, TIMESTAMP};
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, FilePosition, Result};
use crate::io::binary::Fields;
use crate::io::Blob;
use std::cmp::Ordering;

const CHUNK_HEADER_BYTES: usize = 18;
const PADDING: u8 = 0;
const ATTRIBUTES: u8 = 6;
/// Small enough to stay in the processor's cache between reading and decoding.
const PIECE_BYTES: u64 = 1 << 18;

/// Reads a record's body and visits it. Returns `None` if the body runs past the bytes at hand.
#[inline(always)]
fn step(
    cursor: &mut Cursor,
    kind: u8,
    in_events: bool,
    visit: &mut impl FnMut(u8, Cursor) -> Option<Result<()>>,
) -> Option<Option<Result<()>>> {
    Some(visit(kind, cursor.body(kind, in_events)?))
}

/// The number of events in a chunk. Its header has the numbers of the first and the last one.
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
    visit: impl FnMut(u8, Cursor) -> Option<Result<()>>,
) -> Result<Option<u64>> {
    let mut walk = Walk::new(chunk_bytes);
    walk.advance::<IN_EVENTS>(blob, u64::MAX, control, problems, visit)?;
    Ok(walk.count())
}

#[derive(Clone, Copy)]
pub struct Walk {
    chunk_bytes: u64,
    /// The offset in the file of the next record or chunk.
    position: u64,
    /// The byte order of the current chunk, the events that its header counts, and those seen so
    /// far.
    big_endian: bool,
    announced: u64,
    events: u64,
    total: u64,
    has_ended: bool,
    is_sound: bool,
    pub is_over: bool,
}

impl Walk {
    pub fn new(chunk_bytes: u64) -> Self {
        let (position, big_endian, announced, events, total, has_ended, is_over) =
            Default::default();
        Self {
            chunk_bytes,
            position,
            big_endian,
            announced,
            events,
            total,
            has_ended,
            is_sound: true,
            is_over,
        }
    }

    /// The number of events or definitions, if the file was whole and sound.
    pub fn count(&self) -> Option<u64> {
        (self.has_ended && self.is_sound).then_some(self.total)
    }

    /// Visits the records in about the next `bytes`.
    #[inline]
    pub fn advance<const IN_EVENTS: bool>(
        &mut self,
        blob: &Blob,
        bytes: u64,
        control: &Control,
        problems: &mut Problems,
        mut visit: impl FnMut(u8, Cursor) -> Option<Result<()>>,
    ) -> Result<()> {
        let (start, mut buffer) = (self.position, Vec::new());
        let mut length = bytes.clamp(CHUNK_HEADER_BYTES as u64, PIECE_BYTES);
        while self.position - start <= bytes / 2 && self.position < blob.size() && !self.has_ended {
            let before = self.position;
            let chunk_end = (before + 1).next_multiple_of(self.chunk_bytes).min(blob.size());
            blob.read_into(before, length.min(chunk_end - before), &mut buffer)?;
            self.read_piece::<IN_EVENTS>(&buffer, (chunk_end, blob.size()), problems, &mut visit)?;
            control.advance(self.position - before)?;
            // No progress means that a record is longer than the piece, so the next piece is
            // longer.
            length *= if self.position == before { 2 } else { 1 };
        }
        self.is_over = self.has_ended || self.position >= blob.size();
        if self.is_over && !self.has_ended {
            let message =
                "The file ends before its end record. Whole records up to here were read.";
            problems.add(Problem::CutShort, FilePosition::Byte(blob.size()), message);
        }
        Ok(())
    }

    #[cold]
    fn corrupt(&mut self, position: u64, message: &str, problems: &mut Problems) {
        self.is_sound = false;
        problems.add(Problem::Corrupt, FilePosition::Byte(position), message);
    }

    /// Visits the records of a piece, which lies within one chunk. A record that runs past the
    /// piece is left for the next piece.
    #[inline(always)]
    fn read_piece<const IN_EVENTS: bool>(
        &mut self,
        mut piece: &[u8],
        (chunk_end, file_end): (u64, u64),
        problems: &mut Problems,
        visit: &mut impl FnMut(u8, Cursor) -> Option<Result<()>>,
    ) -> Result<()> {
        let (piece_end, is_last) = (self.position + piece.len() as u64, chunk_end == file_end);
        if self.position % self.chunk_bytes == 0 {
            let Some(big_endian) = byte_order(piece) else {
                if self.position == 0 {
                    return Err(Error::parse(FilePosition::Byte(0), "the header of an OTF2 chunk"));
                }
                self.corrupt(self.position, "A chunk without a header was skipped.", problems);
                self.position = chunk_end;
                return Ok(());
            };
            (self.big_endian, self.announced, self.events) =
                (big_endian, announced_events(piece, big_endian), 0);
            piece = piece.get(CHUNK_HEADER_BYTES..).unwrap_or(&[]);
        }
        let mut cursor = Cursor::new(piece, self.big_endian);
        let at = |cursor: Cursor| piece_end - cursor.rest.len() as u64;
        let (mut events, mut is_closed, mut next) = (0, false, chunk_end);
        loop {
            let record = cursor;
            let Some(kind) = cursor.u8() else {
                next = piece_end;
                break;
            };
            // The commonest types get code of their own, which tests the type only once.
            let visited = match kind {
                TIMESTAMP => step(&mut cursor, TIMESTAMP, IN_EVENTS, visit),
                ENTER => step(&mut cursor, ENTER, IN_EVENTS, visit),
                LEAVE => step(&mut cursor, LEAVE, IN_EVENTS, visit),
                PADDING => {
                    is_closed = !is_last;
                    break;
                }
                1 | 2 => {
                    (self.has_ended, is_closed) = (true, is_last);
                    if !is_last || file_end - at(cursor) > 16 {
                        self.corrupt(
                            at(cursor),
                            "The data ends here, although the file goes on.",
                            problems,
                        );
                    }
                    break;
                }
                _ => step(&mut cursor, kind, IN_EVENTS, visit),
            };
            match visited {
                Some(Some(outcome)) => outcome?,
                Some(None) => self.corrupt(at(cursor), &damaged(kind), problems),
                None => {
                    if piece_end < chunk_end {
                        next = at(record);
                    } else if !is_last {
                        let message =
                            "A record runs past its chunk, the rest of which was skipped.";
                        self.corrupt(at(cursor), message, problems);
                    }
                    break;
                }
            }
            events += u64::from(!IN_EVENTS || (kind != TIMESTAMP && kind != ATTRIBUTES));
        }
        (self.position, self.events, self.total) =
            (next, self.events + events, self.total + events);
        // Zeroed bytes look like padding, and a damaged record can look like another or hide one.
        // Only the header's count shows that.
        let message = match (IN_EVENTS && is_closed).then(|| self.events.cmp(&self.announced)) {
            Some(Ordering::Less) => "The chunk holds fewer events than its header counts.",
            Some(Ordering::Greater) => "The chunk holds more events than its header counts.",
            _ => return Ok(()),
        };
        self.corrupt(at(cursor), message, problems);
        Ok(())
    }
}

#[cold]
fn damaged(kind: u8) -> String {
    format!("A damaged record of type {kind} was skipped.")
}
