//! The global definitions. Their ids can be sparse, huge and out of order.

use super::anchor::Anchor;
use super::chunks::{Cursor, UNDEFINED};
use super::metrics::Metrics;
use super::walk::for_each_record;
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, ErrorKind, FilePosition, Result};
use crate::formats::date::utc_date;
use crate::io::Blob;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub const PARADIGM_MPI: u8 = 4;
pub const SELF_GROUP: u8 = 6;
const LOCATION_LIST: u8 = 4;
/// The most bytes of names that may be copied for each byte of the file. A region takes over 16
/// bytes, so even a path of 4096 bytes in every region stays below this.
const MOST_NAME_REUSE: u64 = 256;

#[derive(Debug, Default, Clone, Copy)]
pub struct Clock {
    pub ticks_per_second: u64,
    pub offset: u64,
    pub length: u64,
    pub unix_nanoseconds: Option<u64>,
}

pub struct LocationGroup {
    pub kind: u8,
    pub system_node: u32,
    pub creator: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Location {
    pub id: u64,
    pub name: u32,
    pub kind: u8,
    pub events: u64,
    pub group: u32,
}

pub struct Region {
    pub name: u32,
    pub file: u32,
    pub line: u32,
    pub role: Option<u8>,
    pub paradigm: Option<u8>,
}

pub struct Group {
    pub kind: u8,
    pub flags: u32,
    pub members: Vec<u64>,
}

pub struct Comm {
    pub name: u32,
    pub group: u32,
    /// The second group of an intercommunicator.
    pub remote_group: Option<u32>,
}

#[derive(Default)]
pub struct Definitions {
    pub clock: Clock,
    strings: FxHashMap<u32, String>,
    pub system_node_names: FxHashMap<u32, u32>,
    pub location_groups: BTreeMap<u32, LocationGroup>,
    pub locations: BTreeMap<u64, Location>,
    pub regions: BTreeMap<u32, Region>,
    /// The main location of each rank, in order of rank. This list is kept apart from `groups`,
    /// because EZTrace gives its id to another group too.
    pub mpi_locations: Vec<u64>,
    /// MPI's groups. Those of other paradigms are skipped.
    pub groups: FxHashMap<u32, Group>,
    pub communicators: BTreeMap<u32, Comm>,
    pub window_communicators: BTreeMap<u32, u32>,
    pub file_communicators: BTreeMap<u32, u32>,
    pub metrics: Metrics,
    pub context_regions: FxHashMap<u32, u32>,
}

impl Definitions {
    pub fn read(anchor: &Anchor, control: &Control, problems: &mut Problems) -> Result<Self> {
        let (path, name) = anchor.global_definitions();
        let blob = Blob::open(&path).map_err(|error| {
            let message = format!(
                "its definitions, {name}, must lie beside it and cannot be opened: {error}"
            );
            Error::new(ErrorKind::Io, message)
        })?;
        let (mut definitions, mut found) = (Self::default(), Problems::default());
        let count = for_each_record::<false>(
            &blob,
            anchor.definition_chunk_bytes,
            control,
            &mut found,
            |kind, body| definitions.note(kind, body).map(Ok),
        )
        .map_err(|error| error.within(&name))?;
        // Zeroed bytes look like padding, and a wrong length can swallow a record. Only the
        // anchor's count shows such a loss.
        if let Some(count) = count.filter(|&count| count < anchor.definition_count) {
            let message =
                format!("Only {count} of {} definitions were found.", anchor.definition_count);
            found.add(Problem::Corrupt, FilePosition::Whole, message);
        }
        if let dangling @ 1.. = definitions.dangling_references() {
            let message = format!("References to definitions that do not exist: {dangling}.");
            found.add(Problem::Doubtful, FilePosition::Whole, message);
        }
        problems.absorb_from(&name, found);
        if definitions.clock.ticks_per_second == 0 || definitions.locations.is_empty() {
            return Err(Error::parse(
                FilePosition::Named(name),
                "the clock and the locations among the definitions",
            ));
        }
        if definitions.bytes_of_names() > MOST_NAME_REUSE * blob.size() {
            return Err(Error::parse(
                FilePosition::Named(name),
                "names in proportion to the file's size",
            ));
        }
        Ok(definitions)
    }

    fn dangling_references(&self) -> usize {
        let strings = (self.regions.values().flat_map(|region| [region.name, region.file]))
            .chain(self.locations.values().map(|location| location.name));
        let groups = self.locations.values().map(|location| location.group);
        strings.filter(|id| *id != UNDEFINED && !self.strings.contains_key(id)).count()
            + groups.filter(|id| *id != UNDEFINED && !self.location_groups.contains_key(id)).count()
            + self.mpi_locations.iter().filter(|id| !self.locations.contains_key(id)).count()
    }

    /// The memory that the names will take, since each use of a string becomes a copy of it.
    fn bytes_of_names(&self) -> u64 {
        let regions = self.regions.values().flat_map(|region| [region.name, region.file]);
        let locations = self.locations.values();
        let hosts = locations.clone().filter_map(|location| self.host(location));
        regions
            .chain(locations.map(|location| location.name))
            .chain(self.communicators.values().map(|comm| comm.name))
            .chain(self.metrics.name_ids())
            .filter_map(|id| self.string(id))
            .chain(hosts)
            .map(|name| name.len() as u64)
            .sum()
    }

    pub fn host(&self, location: &Location) -> Option<&str> {
        let node = self.location_groups.get(&location.group)?.system_node;
        self.string(*self.system_node_names.get(&node)?)
    }

    /// Stores one definition. Fields that older versions of OTF2 lack are read without `?`.
    fn note(&mut self, kind: u8, mut body: Cursor) -> Option<()> {
        match kind {
            5 => {
                let (ticks_per_second, offset, length) = (body.c64()?, body.c64()?, body.c64()?);
                let unix_nanoseconds = body.c64().filter(|&time| time != u64::MAX && time != 0);
                self.clock = Clock { ticks_per_second, offset, length, unix_nanoseconds };
            }
            10 => drop(self.strings.insert(body.c32()?, body.text()?)),
            12 => drop(self.system_node_names.insert(body.c32()?, body.c32()?)),
            13 => {
                let (id, _name, kind, system_node) =
                    (body.c32()?, body.c32()?, body.u8()?, body.c32()?);
                self.location_groups.insert(
                    id,
                    LocationGroup { kind, system_node, creator: body.c32().unwrap_or(UNDEFINED) },
                );
            }
            14 => {
                let (id, name, kind) = (body.c64()?, body.c32()?, body.u8()?);
                self.locations.insert(
                    id,
                    Location { id, name, kind, events: body.c64()?, group: body.c32()? },
                );
            }
            15 => {
                let (id, name, _description, _old_kind) =
                    (body.c32()?, body.c32()?, body.c32()?, body.u8()?);
                let (file, line, _last_line) = (body.c32()?, body.c32()?, body.c32()?);
                let (_canonical_name, role, paradigm) = (body.c32(), body.u8(), body.u8());
                self.regions.insert(id, Region { name, file, line, role, paradigm });
            }
            18 => self.note_group(body)?,
            22 | 43 => {
                let (id, name, group) = (body.c32()?, body.c32()?, body.c32()?);
                let remote_group = if kind == 43 { Some(body.c32()?) } else { None };
                self.communicators.insert(id, Comm { name, group, remote_group });
            }
            19 => self.metrics.note_member(body)?,
            20 => self.metrics.note_class(body)?,
            24 => {
                let (id, _name) = (body.c32()?, body.c32()?);
                self.window_communicators.insert(id, body.c32()?);
            }
            40 => {
                let (id, _name, _file) = (body.c32()?, body.c32()?, body.c32()?);
                let (_paradigm, _flags) = (body.u8()?, body.c32()?);
                self.file_communicators.insert(id, body.c32()?);
            }
            34 => drop(self.context_regions.insert(body.c32()?, body.c32()?)),
            _ => {}
        }
        Some(())
    }

    fn note_group(&mut self, mut body: Cursor) -> Option<()> {
        let (id, _name, old_kind) = (body.c32()?, body.c32()?, body.u8()?);
        let members: Vec<u64> = (0..body.c32()?).map(|_| body.c64()).collect::<Option<_>>()?;
        let (kind, paradigm) = match (body.u8().zip(body.u8()), old_kind) {
            (Some(new), _) => new,
            (None, 4) => (5, PARADIGM_MPI),
            (None, 5) => (6, PARADIGM_MPI),
            (None, 6) => (LOCATION_LIST, PARADIGM_MPI),
            (None, _) => return Some(()),
        };
        match (kind, paradigm) {
            (LOCATION_LIST, PARADIGM_MPI) => self.mpi_locations = members,
            (_, PARADIGM_MPI) => drop(
                self.groups.insert(id, Group { kind, flags: body.c32().unwrap_or(0), members }),
            ),
            _ => {}
        }
        Some(())
    }

    /// `None` for an undefined or empty string.
    pub fn string(&self, id: u32) -> Option<&str> {
        self.strings.get(&id).map(String::as_str).filter(|text| !text.is_empty())
    }

    /// When the run started, in ISO 8601 and UTC.
    pub fn start_date(&self) -> Option<String> {
        utc_date(self.clock.unix_nanoseconds? / 1_000_000_000)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_date_counts_leap_days() {
        let clock = Clock { unix_nanoseconds: Some(1_709_251_199_000_000_000), ..Clock::default() };
        let definitions = Definitions { clock, ..Definitions::default() };
        assert_eq!(definitions.start_date().unwrap(), "2024-02-29T23:59:59Z");
    }
}
