//! The folder that an archive is unpacked into. It only ever holds plain files and folders, so no
//! name and no link can lead out of it.

use super::IsWanted;
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, FilePosition, Result};
use crate::io::stream::{no_scratch_space, over_unpacked_limit};
use crate::io::text::decode;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use tempfile::TempDir;

const STEP_BYTES: usize = 1 << 18;
/// What a file or a folder is charged beside its content, so that empty ones cannot fill the disk.
const ENTRY_BYTES: u64 = 512;
const MOST_LEVELS: usize = 64;
const HEAD_BYTES: u64 = 1 << 16;

pub enum Failure {
    /// The rest of the archive cannot be read, for this reason.
    Damage(String),
    Fatal(Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Damage(error.to_string())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

pub struct Scratch<'a> {
    folder: TempDir,
    pub control: &'a Control,
    is_wanted: IsWanted,
    bytes: u64,
    entries: u64,
    buffer: Vec<u8>,
    /// Each with its target. They are made last, so that nothing is written through them.
    links: Vec<(PathBuf, PathBuf)>,
    problems: Problems,
}

/// Follows `name` from `start`. Neither a leading slash nor `..` leads above the archive's top.
fn follow(mut start: PathBuf, name: &[u8]) -> PathBuf {
    // Some zip programs of Windows write backslashes.
    for part in Path::new(&decode(name).replace('\\', "/")).components() {
        match part {
            Component::Normal(part) if cfg!(windows) => {
                start.push(part.to_string_lossy().replace(':', "_"));
            }
            Component::Normal(part) => start.push(part),
            Component::ParentDir => drop(start.pop()),
            Component::RootDir | Component::Prefix(_) => start.clear(),
            Component::CurDir => {}
        }
    }
    start
}

impl<'a> Scratch<'a> {
    pub fn new(parent: Option<&Path>, is_wanted: IsWanted, control: &'a Control) -> Result<Self> {
        let folder = parent.map_or_else(TempDir::new, TempDir::new_in).map_err(no_scratch_space)?;
        let (links, problems) = Default::default();
        Ok(Self {
            folder,
            control,
            is_wanted,
            bytes: 0,
            entries: 0,
            buffer: vec![0; STEP_BYTES],
            links,
            problems,
        })
    }

    fn charge(&mut self, bytes: u64) -> Result<()> {
        self.bytes += bytes;
        if self.bytes > self.control.limits.unpacked_bytes {
            return Err(over_unpacked_limit(self.control));
        }
        self.control.advance(bytes)
    }

    /// Where a member goes, with the folders above it made, if that can be done.
    fn prepare(&mut self, name: &Path) -> Result<Option<PathBuf>> {
        let path = self.folder.path().join(name);
        let levels = name.components().count();
        let Some(parent) = path.parent().filter(|_| (1..=MOST_LEVELS).contains(&levels)) else {
            return Ok(None);
        };
        let missing = parent.ancestors().take_while(|folder| !folder.exists()).count();
        self.entries += 1 + missing as u64;
        if self.entries > self.control.limits.members {
            return Err(Error::limit(
                "the number of an archive's members",
                self.control.limits.members,
                "max_members",
            ));
        }
        self.charge(ENTRY_BYTES * (1 + missing as u64))?;
        Ok(fs::create_dir_all(parent).is_ok().then_some(path))
    }

    pub fn write(
        &mut self,
        name: &[u8],
        size: u64,
        content: &mut impl Read,
    ) -> std::result::Result<(), Failure> {
        let mut head = Vec::new();
        let outcome = content.take(HEAD_BYTES).read_to_end(&mut head);
        if outcome.is_ok() && !(self.is_wanted)(&decode(name), size, &head) {
            return Ok(());
        }
        let path = self.prepare(&follow(PathBuf::new(), name))?;
        let Some(mut file) = path.and_then(|path| File::create(path).ok()) else {
            self.leave_out(Problem::Skipped, name, "no file can be given its name");
            return Ok(());
        };
        self.charge(head.len() as u64)?;
        file.write_all(&head).map_err(no_scratch_space)?;
        outcome?;
        loop {
            let count = content.read(&mut self.buffer)?;
            if count == 0 {
                return Ok(());
            }
            self.charge(count as u64)?;
            file.write_all(&self.buffer[..count]).map_err(no_scratch_space)?;
        }
    }

    /// Takes back a member that turned out to be damaged.
    pub fn discard(&mut self, name: &[u8], failure: Failure) -> std::result::Result<(), Failure> {
        let Failure::Damage(reason) = failure else { return Err(failure) };
        fs::remove_file(self.folder.path().join(follow(PathBuf::new(), name)))?;
        self.leave_out(Problem::BrokenArchive, name, &reason);
        Ok(())
    }

    fn leave_out(&mut self, kind: Problem, name: &[u8], reason: &str) {
        let message = format!("This member of the archive was left out: {reason}.");
        self.problems.add(kind, FilePosition::Named(decode(name).into_owned()), message);
    }

    /// `target` is another member's name.
    pub fn hard_link(&mut self, name: &[u8], target: &[u8]) {
        self.links.push((follow(PathBuf::new(), name), follow(PathBuf::new(), target)));
    }

    pub fn symbolic_link(&mut self, name: &[u8], target: &[u8]) {
        let name = follow(PathBuf::new(), name);
        let target = follow(name.parent().map(Path::to_owned).unwrap_or_default(), target);
        self.links.push((name, target));
    }

    /// A link becomes a copy of the member that it points to. Any other link is left out.
    pub fn finish(mut self, problems: &mut Problems) -> Result<TempDir> {
        for (name, target) in std::mem::take(&mut self.links) {
            let target = self.folder.path().join(target);
            let Some(size) = target.metadata().ok().filter(|m| m.is_file()).map(|m| m.len()) else {
                continue;
            };
            if let Some(path) = self.prepare(&name)?.filter(|path| !path.exists()) {
                self.charge(size)?;
                fs::copy(target, path).map_err(no_scratch_space)?;
            }
        }
        problems.absorb(self.problems);
        Ok(self.folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leads_above_the_top() {
        for name in ["a/b", "/a/b", "../../a/b", "./a/x/../b", "..\\a\\b", "x/../../a//b"] {
            assert_eq!(follow(PathBuf::new(), name.as_bytes()), Path::new("a/b"), "{name}");
        }
        assert_eq!(follow("run/deep".into(), b"../../../etc"), Path::new("etc"));
    }
}
