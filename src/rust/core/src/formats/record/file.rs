//! The bytes of a rank's file: a header, and then blocks of records. `inst/recorder` writes them.
//!
//! | part | content |
//! |---|---|
//! | header | the magic number, then the version, rank, number of ranks and an error number |
//! | block | its stream and its length, then whole records |
//! | record | a tag, then numbers of 7 bits to a byte, low bits first |
//!
//! Stream 0 describes the process. Thread `t` has its events in stream `2t + 1`, and the
//! definitions that they use in stream `2t + 2`. The numbers of the two headers have 32 bits,
//! little-endian.

use crate::base::{Error, ErrorKind, FilePosition, Result};
use crate::io::Blob;
use byteorder::{ByteOrder, LittleEndian};

pub const MAGIC: &[u8] = b"\x89MPIPROF";
const VERSION: u32 = 1;
pub const HEADER_BYTES: u64 = 24;
const BLOCK_HEADER_BYTES: u64 = 8;
/// A block is one ring buffer of the recorder at most.
const LONGEST_BLOCK: u64 = 1 << 17;

/// These are the tags of `recorder.h`. A letter of `calls.h` is a tag too, and one number follows
/// it.
pub mod tag {
    pub const ENTER: u8 = 1;
    pub const RETURN: u8 = 2;
    pub const LEAVE: u8 = 3;
    pub const POLLS: u8 = 4;
    pub const SAMPLE: u8 = 5;
    pub const USAGE: u8 = 6;
    pub const PAUSE: u8 = 7;
    pub const DONE: u8 = 8;
    pub const BLOCKING_CALL: u8 = 9;
    pub const CORE_SPEED: u8 = 10;
    pub const NATIVE_FRAME: u8 = 16;
    pub const SCRIPT_FRAME: u8 = 17;
    pub const CALL_PATH: u8 = 18;
    pub const SAMPLED_BURST: u8 = 19;
    pub const MEMBERS: u8 = 20;
    pub const COMMUNICATOR: u8 = 21;
    pub const CORES: u8 = 22;
    pub const FACT: u8 = 24;
    pub const MODULE: u8 = 25;
    pub const CLOCKS: u8 = 26;
    pub const ALIVE: u8 = 27;
    pub const END: u8 = 28;
}

/// A rank or a tag as the recorder stores it, whatever numbers its MPI uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Any,
    Nobody,
    RootItself,
    Number(i32),
}

impl Code {
    #[inline]
    pub fn of(stored: u64) -> Self {
        match stored {
            0 => Self::Any,
            2 => Self::RootItself,
            _ => i32::try_from(stored.wrapping_sub(3)).map_or(Self::Nobody, Self::Number),
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Header {
    pub rank: u32,
    pub ranks: u32,
    /// The `errno` with which the recorder had to stop writing, or 0.
    pub error: u32,
}

impl Header {
    pub fn read(blob: &Blob) -> Result<Self> {
        let bytes = blob.read(0, HEADER_BYTES)?;
        if bytes.len() < HEADER_BYTES as usize || !bytes.starts_with(MAGIC) {
            return Err(Error::parse(FilePosition::Byte(0), "the header of a recording"));
        }
        let [version, rank, ranks, error] =
            [8, 12, 16, 20].map(|at| LittleEndian::read_u32(&bytes[at..]));
        if version > VERSION {
            let message = format!(
                "it is a recording of version {version}, and this mpiprof reads up to version \
                 {VERSION}. Update mpiprof."
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if rank >= ranks {
            return Err(Error::parse(FilePosition::Byte(12), "a rank below the number of ranks"));
        }
        Ok(Self { rank, ranks, error })
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Block {
    pub stream: u32,
    pub start: u64,
    /// It is shorter than its header says if the file ends inside it.
    pub length: u64,
}

impl Block {
    /// The block whose header is at `position`. `None` at the end of the file, and at damage.
    pub fn at(blob: &Blob, position: u64) -> Result<Option<Self>> {
        let header = blob.read(position, BLOCK_HEADER_BYTES)?;
        if header.len() < BLOCK_HEADER_BYTES as usize {
            return Ok(None);
        }
        let (start, stated) = (position + BLOCK_HEADER_BYTES, LittleEndian::read_u32(&header[4..]));
        Ok((1..=LONGEST_BLOCK).contains(&stated.into()).then(|| Self {
            stream: LittleEndian::read_u32(&header),
            start,
            length: u64::from(stated).min(blob.size() - start),
        }))
    }

    pub fn end(&self) -> u64 {
        self.start + self.length
    }
}

/// The unread part of a block. Each method gives `None` if the block ends too soon.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn byte(&mut self) -> Option<u8> {
        let (&first, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(first)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 127) << shift;
            if byte < 128 {
                return Some(value);
            }
        }
        None
    }

    /// The number of a definition, from 1. Zero stands for none.
    #[inline(always)]
    pub fn id(&mut self) -> Option<u32> {
        self.number()?.try_into().ok()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?.try_into().ok()?;
        let (bytes, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(bytes)
    }

    pub fn text(&mut self) -> Option<String> {
        Some(String::from_utf8_lossy(self.bytes()?).into_owned())
    }

    /// A text after the width of its characters, as Python stores them. A width of 0 means UTF-8.
    pub fn wide_text(&mut self) -> Option<String> {
        match self.number()? {
            0 => self.text(),
            width @ (1 | 2 | 4) => {
                let units = self.bytes()?.chunks_exact(width as usize);
                let code = |unit: &[u8]| LittleEndian::read_uint(unit, unit.len()) as u32;
                Some(units.filter_map(|unit| char::from_u32(code(unit))).collect())
            }
            _ => None,
        }
    }
}
