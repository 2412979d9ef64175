//! The text at the start of the file.

use crate::base::table::Table;
use crate::base::{Error, ErrorKind, FilePosition, Result};
use crate::io::text::decode;
use crate::model::Run;

pub const PREAMBLE_BYTES: u64 = 1024;
/// A block must hold the largest record and an end record.
const BLOCK_SIZES: std::ops::RangeInclusive<u64> = 128..=1 << 30;

pub struct Preamble {
    version: String,
    entries: Vec<(String, String)>,
    pub big_endian: bool,
    /// False for the temporary file of one process.
    pub is_finalized: bool,
    pub block_size: u64,
    pub world_size: Option<u64>,
    /// From 02.30 on, records name their communicator and thread.
    pub has_communicators: bool,
    /// Where the blocks end and the table of communicators starts.
    pub blocks_end: u64,
}

impl Preamble {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let damaged = |expected| Error::parse(FilePosition::Named("preamble".into()), expected);
        if (bytes.len() as u64) < PREAMBLE_BYTES {
            return Err(Error::parse(
                FilePosition::Byte(bytes.len() as u64),
                "a preamble of 1024 bytes",
            ));
        }
        let mut tokens =
            bytes.split(|&byte| byte == 0).map(|token| decode(token.trim_ascii()).into_owned());
        let version = tokens.next().unwrap_or_default().replace("CLOG-", "");
        let mut entries = Vec::new();
        while let Some(key) =
            tokens.next().and_then(|token| token.strip_suffix('=').map(str::to_owned))
        {
            let count = if key == "commtable_fptr" { 3 } else { 1 };
            entries.push((key, tokens.by_ref().take(count).collect::<Vec<_>>().join(" ")));
        }
        let value = |key: &str| {
            entries.iter().find(|(found, _)| found == key).map(|(_, value)| value.as_str())
        };
        let flag = |key| value(key).and_then(|value| value.to_lowercase().parse::<bool>().ok());
        let count = |key| value(key).and_then(|value| value.parse::<u64>().ok());

        let minor: u32 = version
            .strip_prefix("02.")
            .and_then(|v| v.parse().ok())
            .ok_or_else(|| damaged("a version"))?;
        if !(10..=44).contains(&minor) {
            let message = format!("it is CLOG version {version}; only 02.10 to 02.44 are known.");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let block_size = count("block_size").filter(|size| BLOCK_SIZES.contains(size));
        let table = value("commtable_fptr").and_then(table_position);
        Ok(Self {
            big_endian: flag("is_big_endian")
                .ok_or_else(|| damaged("is_big_endian=TRUE or FALSE"))?,
            is_finalized: flag("is_finalzed").unwrap_or(true),
            blocks_end: table
                .filter(|&at| {
                    at > PREAMBLE_BYTES
                        && block_size.is_some_and(|size| (at - PREAMBLE_BYTES) % size == 0)
                })
                .unwrap_or(u64::MAX),
            block_size: block_size.ok_or_else(|| damaged("a block_size between 128 and 2^30"))?,
            world_size: count("max_comm_world_size")
                .or(count("comm_world_size"))
                .filter(|&size| size > 0),
            has_communicators: minor >= 30,
            version,
            entries,
        })
    }

    pub fn store(&self, run: &mut Run) {
        run.detail("version", &self.version);
        run.table(
            "preamble",
            Table::of(&self.entries)
                .text("Key", |(key, _)| key)
                .text("Value", |(_, value)| value)
                .done(),
        );
    }
}

fn table_position(value: &str) -> Option<u64> {
    let parts: Vec<u64> = value.split(' ').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let [count, unit, rest] = parts[..] else { return None };
    count.checked_mul(unit)?.checked_add(rest)
}
