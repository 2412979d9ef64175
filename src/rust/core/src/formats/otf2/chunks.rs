//! Decodes the values of OTF2's files. A file is a series of chunks of equal size, and a chunk is a
//! header followed by records. A record is a type byte, usually a length, and a body.

use crate::io::binary::Fields;
use crate::io::text::decode;

pub const TIMESTAMP: u8 = 5;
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
    pub rest: &'a [u8],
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

    /// Reads a compressed integer: a count of bytes, and then that many low bytes of the value. The
    /// count 255 stands for a value of all ones, which means "undefined".
    #[inline(always)]
    fn compressed(&mut self, most_bytes: u8) -> Option<u64> {
        match self.u8()? {
            255 => Some(u64::MAX),
            count if count > most_bytes => None,
            count => {
                let bytes = self.take(count.into())?.bytes.iter();
                let append = |value: u64, &byte: &u8| (value << 8) | u64::from(byte);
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
    pub fn body(&mut self, kind: u8, in_events: bool) -> Option<Self> {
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
