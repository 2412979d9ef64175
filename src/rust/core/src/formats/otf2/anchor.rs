//! The anchor file, which says how the other files of the archive are stored.

use super::chunks::{byte_order, Cursor};
use crate::base::table::Table;
use crate::base::{Error, ErrorKind, FilePosition, Result};
use crate::io::Blob;
use crate::model::Run;
use std::path::{Path, PathBuf};

const LARGEST_ANCHOR: u64 = 1 << 24;
const CHUNK_SIZES: std::ops::RangeInclusive<u64> = 64..=1 << 30;

pub fn recognise(head: &[u8]) -> bool {
    byte_order(head).is_some() && head[2..].starts_with(b"OTF2\0")
}

/// The one anchor file in a folder.
pub fn anchor_in(folder: &Path) -> Result<Option<PathBuf>> {
    let mut anchors: Vec<PathBuf> = folder
        .read_dir()?
        .filter_map(|entry| Some(entry.ok()?.path()))
        .filter(|path| {
            path.extension().is_some_and(|e| e.eq_ignore_ascii_case("otf2")) && path.is_file()
        })
        // macOS leaves a "._" twin of each file on foreign disks.
        .filter(|path| {
            !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
        })
        .collect();
    if anchors.len() > 1 {
        let message = format!(
            "it is a folder with {} OTF2 archives. Name the anchor file of one.",
            anchors.len()
        );
        return Err(Error::new(ErrorKind::Type, message));
    }
    Ok(anchors.pop())
}

/// Opens one of a location's files. A file that cannot be opened counts as damage to the archive,
/// which costs only that thread. An error while reading it later on ends the read.
pub fn open_part(path: &Path, name: &str) -> Result<Blob<'static>> {
    Blob::open(path).map_err(|error| Error { kind: ErrorKind::Archive, ..error.within(name) })
}

pub struct Anchor {
    folder: PathBuf,
    /// The archive's name. The global definitions are `NAME.def`, and the events are in `NAME/`.
    pub name: String,
    pub event_chunk_bytes: u64,
    pub definition_chunk_bytes: u64,
    pub definition_count: u64,
    version: [u8; 3],
    machine: String,
    creator: String,
    description: String,
    properties: Vec<(String, String)>,
}

impl Anchor {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = Blob::open(path)?.read(0, LARGEST_ANCHOR)?;
        let refuse = |message: &str| Err(Error::new(ErrorKind::Unsupported, message));
        match Self::parse(&bytes, path).filter(|_| recognise(&bytes)) {
            None => Err(Error::parse(FilePosition::Whole, "a whole, uncompressed OTF2 anchor")),
            Some((_, 2, _)) => refuse(
                "its events are in SIONlib containers, which are not supported. Record with \
                 SCOREP_TRACING_USE_SION=false.",
            ),
            Some((_, substrate, _)) if substrate != 1 => refuse("it was written without event files (no substrate)."),
            Some((_, _, compression)) if compression != 1 => {
                refuse("it is a compressed OTF2 archive, which is not supported. Record without compression.")
            }
            Some((anchor, _, _)) => Ok(anchor),
        }
    }

    /// Returns the anchor, and the codes of its substrate and of its compression.
    fn parse(bytes: &[u8], path: &Path) -> Option<(Self, u8, u8)> {
        let mut cursor = Cursor::new(bytes.get(7..)?, byte_order(bytes)?);
        let (anchor_format, _trace_format) = (cursor.u8()?, cursor.u8()?);
        let version = [cursor.u8()?, cursor.u8()?, cursor.u8()?];
        let mut chunk_size = || cursor.fixed64().filter(|size| CHUNK_SIZES.contains(size));
        let (event_chunk_bytes, definition_chunk_bytes) = (chunk_size()?, chunk_size()?);
        let (substrate, compression) = (cursor.u8()?, cursor.u8()?);
        let (_locations, definition_count) = (cursor.fixed64()?, cursor.fixed64()?);
        let (machine, creator, description) = (cursor.text()?, cursor.text()?, cursor.text()?);
        let count = if anchor_format >= 2 { cursor.fixed32().unwrap_or(0) } else { 0 };
        let properties = (0..count).map_while(|_| cursor.text().zip(cursor.text())).collect();
        let anchor = Self {
            folder: path.parent()?.to_owned(),
            name: path.file_stem()?.to_string_lossy().into_owned(),
            event_chunk_bytes,
            definition_chunk_bytes,
            definition_count,
            version,
            machine,
            creator,
            description,
            properties,
        };
        Some((anchor, substrate, compression))
    }

    /// The path of the global definitions, and their name for messages.
    pub fn global_definitions(&self) -> (PathBuf, String) {
        let name = format!("{}.def", self.name);
        (self.folder.join(&name), name)
    }

    /// The path of one of a location's files, and its name for messages.
    pub fn part(&self, location: u64, extension: &str) -> (PathBuf, String) {
        let name = format!("{}/{location}.{extension}", self.name);
        (self.folder.join(&name), name)
    }

    pub fn is_eztrace(&self) -> bool {
        self.name.starts_with("eztrace") || self.creator.to_lowercase().contains("eztrace")
    }

    pub fn is_score_p(&self) -> bool {
        self.creator.starts_with("Score-P")
    }

    pub fn recorder(&self) -> &'static str {
        match (self.is_eztrace(), self.is_score_p()) {
            (true, _) => "EZTrace",
            (_, true) => "Score-P",
            _ => "The tracer",
        }
    }

    /// The lowest type of event that the archive's version does not define. Versions after 3.2 may
    /// define any type.
    pub fn first_unknown_event(&self) -> u8 {
        if self.version < [3, 3, 0] {
            93
        } else {
            u8::MAX
        }
    }

    pub fn store(&self, run: &mut Run) {
        run.detail("version", self.version.map(|part| part.to_string()).join("."));
        for (name, text) in [
            ("creator", &self.creator),
            ("machine", &self.machine),
            ("description", &self.description),
        ] {
            if !text.is_empty() {
                run.detail(name, text);
            }
        }
        run.table(
            "properties",
            Table::of(&self.properties)
                .text("Key", |(key, _)| key)
                .text("Value", |(_, value)| value)
                .done(),
        );
    }
}
