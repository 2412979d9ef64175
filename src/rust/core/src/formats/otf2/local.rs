//! The definitions of one location: how its ids map to global ones, and the offsets of its clock.

use super::anchor::{open_part, Anchor};
use super::chunks::Cursor;
use super::clock::Offset;
use super::walk::for_each_record;
use crate::base::id_map::IdMap;
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, FilePosition, Result};

/// Maps local ids to global ones. An id without an entry is global already.
#[derive(Default)]
pub struct Mapping(IdMap<u32>);

impl Mapping {
    #[inline(always)]
    pub fn global(&self, local: u32) -> u32 {
        self.0.get(local).unwrap_or(local)
    }
}

#[derive(Default)]
pub struct LocalDefinitions {
    pub regions: Mapping,
    pub communicators: Mapping,
    pub contexts: Mapping,
    pub groups: Mapping,
    pub metrics: Mapping,
    pub windows: Mapping,
    pub files: Mapping,
    /// The measured offsets of the location's clock, in order of time.
    pub offsets: Vec<Offset>,
}

impl LocalDefinitions {
    /// Damaged definitions are an error: with them the events would get wrong names and times.
    pub fn read(
        anchor: &Anchor,
        location: u64,
        control: &Control,
        problems: &mut Problems,
    ) -> Result<Self> {
        let (path, name) = anchor.part(location, "def");
        let mut local = Self::default();
        if !path.exists() {
            if anchor.is_score_p() && anchor.part(location, "evt").0.exists() {
                let message =
                    "The file is missing, so this thread's names, peers and clock may be wrong.";
                problems.add(Problem::UnreadableFile, FilePosition::Named(name), message);
            }
            return Ok(local);
        }
        let blob = open_part(&path, &name)?;
        let visit = |kind, body: Cursor| local.note(kind, body).map(Ok);
        let count = for_each_record::<false>(
            &blob,
            anchor.definition_chunk_bytes,
            control,
            &mut Problems::default(),
            visit,
        )
        .map_err(|error| error.within(&name))?;
        if count.is_none() {
            return Err(Error::parse(FilePosition::Named(name), "whole local definitions"));
        }
        Ok(local)
    }

    fn note(&mut self, kind: u8, mut body: Cursor) -> Option<()> {
        match kind {
            5 => {
                let mapping = match body.u8()? {
                    3 => &mut self.regions,
                    4 => &mut self.groups,
                    5 => &mut self.metrics,
                    6 => &mut self.communicators,
                    8 => &mut self.windows,
                    10 => &mut self.contexts,
                    13 => &mut self.files,
                    _ => return Some(()),
                };
                let (count, is_sparse) = (body.c64()?, body.u8()? == 1);
                for position in 0..count {
                    let local = if is_sparse { body.c64()? } else { position };
                    mapping.0.insert(local as u32, body.c64()? as u32);
                }
            }
            6 => {
                let (time, ticks) = (body.fixed64()?, body.c64()? as i64);
                self.offsets
                    .last()
                    .is_none_or(|last| last.time < time)
                    .then(|| self.offsets.push(Offset { time, ticks }))?;
            }
            _ => {}
        }
        Some(())
    }
}
