//! The two members of a Cube 4 metric: the index of its rows, and their data.

use super::metrics::{Metric, ValueType};
use super::values::{Row, Sheet};
use crate::base::memory::need_room;
use crate::base::{Control, Error, Result};
use crate::io::binary::Fields;
use flate2::{Decompress, FlushDecompress, Status};
use rustc_hash::FxHashMap;

const SPARSE: u8 = 1;
const DENSE: u8 = 3;

/// How a metric's values are laid out.
pub struct Layout<'a> {
    pub metric: &'a Metric,
    pub value_type: ValueType,
    /// The node at each position.
    pub order: &'a [usize],
    pub locations: usize,
}

impl Layout<'_> {
    fn row_bytes(&self) -> usize {
        self.locations * self.value_type.bytes()
    }

    fn row(&self, bytes: &[u8], big_endian: bool) -> Row {
        let values = bytes.chunks_exact(self.value_type.bytes());
        Row::Values(
            values.map(|bytes| self.value_type.read(Fields { bytes, big_endian })).collect(),
        )
    }
}

pub fn decode(index: &[u8], data: &[u8], layout: &Layout, control: &Control) -> Result<Sheet> {
    let Some((nodes, big_endian)) = read_index(index, layout.order) else {
        return Ok(Sheet::lost(Some("its index is missing or does not fit the call tree")));
    };
    let (size, limit) =
        (nodes.len() as u64 * layout.locations as u64, control.limits.unpacked_bytes);
    let rows = if let Some(bytes) = data.strip_prefix(b"ZCUBEX.DATA") {
        if size.saturating_mul(layout.value_type.bytes() as u64) > limit {
            return Err(Error::limit(
                "the decompressed size in bytes",
                limit,
                "max_unpacked_bytes",
            ));
        }
        need_room(size.saturating_mul(8))?;
        packed_rows(Fields { bytes, big_endian }, nodes.len(), layout, control)?
    } else {
        let bytes = data.strip_prefix(b"CUBEX.DATA").unwrap_or_default();
        let surplus =
            bytes.get(nodes.len().saturating_mul(layout.row_bytes())..).unwrap_or_default();
        // Rows of another length would give plausible numbers on the wrong threads.
        if surplus.iter().any(|&byte| byte != 0) {
            return Ok(Sheet::lost(Some("it has more values than call paths and threads")));
        }
        need_room(size.min(bytes.len() as u64) * 8)?;
        let rows = bytes.chunks_exact(layout.row_bytes()).take(nodes.len());
        rows.map(|row| control.check().map(|()| layout.row(row, big_endian)))
            .collect::<Result<_>>()?
    };
    let rows = rows.into_iter().chain(std::iter::repeat(Row::Lost));
    let rows: Vec<_> = nodes.into_iter().zip(rows).collect();
    let has_lost = rows.iter().any(|(_, row)| matches!(row, Row::Lost));
    Ok(Sheet { rows, others: Row::Zero, damage: has_lost.then_some("rows are missing or corrupt") })
}

/// The nodes that have a row, and whether numbers are big-endian.
fn read_index(index: &[u8], order: &[usize]) -> Option<(Vec<usize>, bool)> {
    let bytes = index.strip_prefix(b"CUBEX.INDEX")?;
    let mut orders = [false, true].into_iter().map(|big_endian| Fields { bytes, big_endian });
    let fields = orders.find(|fields| fields.u32(0) == Some(1))?;
    let nodes = match fields.u8(6)? {
        DENSE => order.to_vec(),
        SPARSE => {
            let listed = (0..fields.u32(7)? as usize).map(|row| fields.u32(11 + 4 * row));
            let positions: Vec<u32> = listed.collect::<Option<_>>()?;
            positions.is_sorted_by(|a, b| a < b).then_some(())?;
            positions.iter().map(|&at| order.get(at as usize).copied()).collect::<Option<_>>()?
        }
        _ => return None,
    };
    Some((nodes, fields.big_endian))
}

/// Each row is a zlib stream of its own, which a table locates.
fn packed_rows(data: Fields, count: usize, layout: &Layout, control: &Control) -> Result<Vec<Row>> {
    const ENTRY_BYTES: usize = 24;
    let size = |bytes: Option<u64>| bytes.and_then(|bytes| usize::try_from(bytes).ok());
    let table = size(data.u64(0)).and_then(|n| data.part(8, n.checked_mul(ENTRY_BYTES)?));
    let Some(table) = table else { return Ok(Vec::new()) };
    let streams = Fields { bytes: &data.bytes[8 + table.bytes.len()..], ..data };
    let (mut by_offset, mut empty_rows) = (FxHashMap::default(), 0);
    for entry in (0..table.bytes.len()).step_by(ENTRY_BYTES) {
        match [0, 8, 16].map(|field| size(table.u64(entry + field))) {
            [_, _, Some(0)] => empty_rows += 1,
            [Some(offset), Some(start), Some(length)] => {
                by_offset.extend(streams.part(start, length).map(|stream| (offset, stream.bytes)));
            }
            _ => {}
        }
    }
    let stream_of = |row: usize| by_offset.get(&row.saturating_mul(layout.row_bytes()));
    let unlisted = (0..count).filter(|&row| stream_of(row).is_none()).count();
    let (mut zlib, mut bytes) = (Decompress::new(true), vec![0; layout.row_bytes()]);
    let unpack = |row| {
        control.check()?;
        let Some(stream) = stream_of(row) else {
            return Ok(if unlisted <= empty_rows { Row::Zero } else { Row::Lost });
        };
        zlib.reset(true);
        let status = zlib.decompress(stream, &mut bytes, FlushDecompress::Finish);
        let is_whole =
            status.ok() == Some(Status::StreamEnd) && zlib.total_out() == bytes.len() as u64;
        Ok(if is_whole { layout.row(&bytes, data.big_endian) } else { Row::Lost })
    };
    (0..count).map(unpack).collect()
}
