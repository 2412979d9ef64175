//! Unpacks a tar or zip archive into a scratch folder.

mod scratch;

use super::tar_headers::{is_tar, label_bytes};
use super::Blob;
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, ErrorKind, FilePosition, Result};
use scratch::{Failure, Scratch};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use tar::EntryType;
use tempfile::TempDir;
use zip::read::ZipFile;
use zip::result::ZipError;

const TAR_BLOCK_BYTES: u64 = 512;
const LONGEST_LINK: u64 = 4096;

/// Tells by a member's name, its size and its first bytes whether it may be part of a run.
pub type IsWanted = fn(&str, u64, &[u8]) -> bool;

pub fn is_archive(head: &[u8]) -> bool {
    is_tar(head) || head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

/// What comes before any damage is kept. The folder lasts as long as the result.
pub fn unpack(
    blob: &Blob,
    (parent, is_wanted): (Option<&Path>, IsWanted),
    control: &Control,
    problems: &mut Problems,
) -> Result<TempDir> {
    let mut scratch = Scratch::new(parent, is_wanted, control)?;
    control.begin_stage(blob.size());
    let unpack = if is_tar(&blob.read(0, TAR_BLOCK_BYTES)?) { unpack_tar } else { unpack_zip };
    match unpack(blob, &mut scratch) {
        Err(Failure::Fatal(error)) => return Err(error),
        Err(Failure::Damage(reason)) => {
            let message = format!("The archive is damaged ({reason}); what came before was read.");
            problems.add(
                Problem::BrokenArchive,
                FilePosition::Named("end of the archive".into()),
                message,
            );
        }
        Ok(()) => {}
    }
    scratch.finish(problems)
}

fn unpack_tar(blob: &Blob, scratch: &mut Scratch) -> std::result::Result<(), Failure> {
    let mut members = reader(blob);
    members.seek(SeekFrom::Start(label_bytes(&blob.read(0, TAR_BLOCK_BYTES)?)))?;
    let mut archive = tar::Archive::new(members);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let name = entry.path_bytes().into_owned();
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        match entry.header().entry_type() {
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                scratch.write(&name, entry.size(), &mut entry)?;
            }
            EntryType::Link => scratch.hard_link(&name, &target),
            EntryType::Symlink => scratch.symbolic_link(&name, &target),
            _ => scratch.control.check()?,
        }
    }
    let end = blob.read(blob.size().saturating_sub(TAR_BLOCK_BYTES), TAR_BLOCK_BYTES)?;
    let is_ended = end.iter().all(|&byte| byte == 0);
    is_ended.then_some(()).ok_or_else(|| Failure::Damage("it is cut short".into()))
}

fn unpack_zip(blob: &Blob, scratch: &mut Scratch) -> std::result::Result<(), Failure> {
    let Ok(mut archive) = zip::ZipArchive::new(reader(blob)) else {
        // The list of members is at the end. Without it, they are taken as they come.
        let mut reader = reader(blob);
        while let Ok(Some(member)) = zip::read::read_zipfile_from_stream(&mut reader) {
            unpack_member(member, scratch)?;
        }
        return Err(Failure::Damage("it is cut short".into()));
    };
    (0..archive.len()).try_for_each(|index| match archive.by_index(index) {
        Ok(member) => unpack_member(member, scratch),
        Err(ZipError::UnsupportedArchive(reason)) => Err(unsupported_zip(reason).into()),
        Err(error) => Err(Failure::Damage(error.to_string())),
    })
}

fn unsupported_zip(reason: &str) -> Error {
    let message = format!(
        "it is a zip archive that cannot be read directly ({reason}). Unpack it, and read the folder."
    );
    Error::new(ErrorKind::Unsupported, message)
}

fn unpack_member(
    mut member: ZipFile<impl Read>,
    scratch: &mut Scratch,
) -> std::result::Result<(), Failure> {
    let name = member.name_raw().to_vec();
    if member.is_symlink() {
        let mut target = Vec::new();
        member.take(LONGEST_LINK).read_to_end(&mut target)?;
        scratch.symbolic_link(&name, &target);
    } else if member.is_file() {
        // A wrong checksum shows only at the end, and any of the bytes may be the wrong ones.
        scratch
            .write(&name, member.size(), &mut member)
            .or_else(|failure| scratch.discard(&name, failure))?;
    }
    Ok(())
}

fn reader<'a>(blob: &'a Blob<'a>) -> BufReader<Cursor<'a>> {
    BufReader::with_capacity(1 << 16, Cursor { blob, position: 0 })
}

struct Cursor<'a> {
    blob: &'a Blob<'a>,
    position: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.position.min(self.blob.size());
        let count = (self.blob.size() - start).min(buffer.len() as u64);
        self.blob.fill(&mut buffer[..count as usize], start).map_err(io::Error::other)?;
        self.position += count;
        Ok(count as usize)
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.blob.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
