//! The 74 bytes at the start of the file.

use crate::base::problems::{Problem, Problems};
use crate::base::{Error, FilePosition, Result};
use crate::io::binary::Fields;
use crate::io::Blob;

const HEADER_BYTES: u64 = 74;
/// Positions are not checked against the file's size, so that a file that was cut short is still
/// recognised.
const LARGEST_POSITION: u64 = 1 << 48;

pub struct Header {
    pub minor_version: u32,
    pub frame_bytes: u64,
    statistics: u64,
    pub profile: u64,
    pub thread_table: u64,
    pub record_definitions: u64,
    pub first_directory: u64,
}

impl Header {
    pub fn parse(head: &[u8]) -> Option<Self> {
        let fields = Fields::big(head);
        let position = |at| {
            fields.u64(at).filter(|&p| p == 0 || (HEADER_BYTES..LARGEST_POSITION).contains(&p))
        };
        let flags_are_flags =
            [20, 22, 24].into_iter().all(|at| fields.u16(at).is_some_and(|flag| flag <= 1));
        (fields.u32(0)? == 0 && flags_are_flags && position(34).is_some()).then_some(())?;
        Some(Self {
            minor_version: fields.u32(4).filter(|version| (7..=9).contains(version))?,
            frame_bytes: fields.u32(8)?.into(),
            statistics: position(26)?,
            profile: position(42)?,
            thread_table: position(50)?,
            record_definitions: position(58)?,
            first_directory: position(66)?,
        })
    }

    pub fn read(blob: &Blob, problems: &mut Problems) -> Result<Self> {
        let header = Self::parse(&blob.read(0, HEADER_BYTES)?)
            .ok_or_else(|| Error::parse(FilePosition::Byte(0), "an SLOG header"))?;
        if header.statistics == 0 {
            let message = "The writer stopped before it finished the file, so frames are missing.";
            problems.add(Problem::CutShort, FilePosition::Byte(26), message);
        }
        Ok(header)
    }

    /// Version 0.7 has shorter profile entries and no code addresses.
    pub fn is_old(&self) -> bool {
        self.minor_version == 7
    }
}
