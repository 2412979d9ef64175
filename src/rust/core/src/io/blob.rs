//! Random access to a binary file. It is read, not mapped: a mapped file that shrinks would kill R.

use super::Input;
use crate::base::memory::has_room;
use crate::base::{Control, Error, ErrorKind, Result};
use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::Path;

enum Store<'a> {
    File(File),
    Memory(Cow<'a, [u8]>),
}

pub struct Blob<'a> {
    store: Store<'a>,
    size: u64,
}

pub fn shrank() -> Error {
    let message =
        "the file shrank while it was being read. Read it again when nothing writes to it.";
    Error::new(ErrorKind::Io, message)
}

impl<'a> Blob<'a> {
    pub fn of(input: Input<'a>) -> Result<Self> {
        match input {
            Input::Path(path) => Self::open(path),
            Input::Bytes(bytes) => Ok(Self::of_bytes(bytes)),
        }
    }

    pub fn open(path: &Path) -> Result<Self> {
        // Opening a pipe would block, with no way to interrupt it.
        if !path.metadata()?.is_file() {
            return Err(Error::new(ErrorKind::Io, "it is not a regular file."));
        }
        Self::of_file(File::open(path)?)
    }

    pub fn of_file(file: File) -> Result<Self> {
        Ok(Self { size: file.metadata()?.len(), store: Store::File(file) })
    }

    pub fn of_bytes(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        let bytes = bytes.into();
        Self { size: bytes.len() as u64, store: Store::Memory(bytes) }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Fills `buffer` with `length` bytes from `start`, or with as many as the file has.
    pub fn read_into(&self, start: u64, length: u64, buffer: &mut Vec<u8>) -> Result<()> {
        let start = start.min(self.size);
        let length = length.min(self.size - start) as usize;
        let room = length.saturating_sub(buffer.len());
        buffer.try_reserve(room).map_err(|_| io::Error::from(io::ErrorKind::OutOfMemory))?;
        buffer.resize(length, 0);
        self.fill(buffer, start)
    }

    pub(super) fn fill(&self, buffer: &mut [u8], start: u64) -> Result<()> {
        let length = buffer.len();
        match &self.store {
            Store::Memory(bytes) => buffer.copy_from_slice(&bytes[start as usize..][..length]),
            Store::File(file) => read_exact_at(file, buffer, start).map_err(|error| {
                if error.kind() == io::ErrorKind::UnexpectedEof {
                    shrank()
                } else {
                    error.into()
                }
            })?,
        }
        Ok(())
    }

    pub fn read(&self, start: u64, length: u64) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        self.read_into(start, length, &mut buffer)?;
        Ok(buffer)
    }

    /// Mapping new pages costs more than filling them, so the threads share both.
    pub fn read_all(&self, control: &Control) -> Result<Vec<u8>> {
        const PART_BYTES: usize = 1 << 21;
        if !has_room(self.size) {
            return Err(io::Error::from(io::ErrorKind::OutOfMemory).into());
        }
        let mut bytes = vec![0; self.size as usize];
        let parts = (0..).step_by(PART_BYTES).zip(bytes.chunks_mut(PART_BYTES)).collect();
        control.map(parts, |(start, part)| {
            self.fill(part, start)?;
            control.advance(part.len() as u64)
        })?;
        Ok(bytes)
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, buffer: &mut [u8], start: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, start)
}

#[cfg(windows)]
fn read_exact_at(file: &File, mut buffer: &mut [u8], mut start: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, buffer, start)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => (buffer, start) = (&mut buffer[count..], start + count as u64),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_shrinks_is_an_error() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        std::fs::write(&path, [7; 4096]).unwrap();
        let blob = Blob::open(&path).unwrap();
        std::fs::write(&path, [7; 100]).unwrap();
        let error = blob.read(0, 4096).unwrap_err();
        assert!(error.message.contains("shrank"));
    }
}
