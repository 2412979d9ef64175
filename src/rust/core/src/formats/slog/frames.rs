//! Finds the frames, which hold the records of one period of time, from the directories that list
//! them.

use super::header::Header;
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, FilePosition, Result};
use crate::io::binary::Fields;
use crate::io::Blob;
use std::collections::BTreeMap;

const DIRECTORY_HEADER_BYTES: u64 = 20;
const SLOT_BYTES: u64 = 24;
const FRAME_HEADER_BYTES: usize = 32;
/// An interval that crosses frames is stored in each of them. The sections "inside" and "incoming"
/// together hold it exactly once.
const INCOMING: usize = 1;
const INSIDE: usize = 0;

/// The parts of the file that were read. Nothing is read twice, which ends loops and bounds the
/// work by the file's size.
#[derive(Default)]
struct Visited(BTreeMap<u64, u64>);

impl Visited {
    fn claim(&mut self, start: u64, length: u64) -> bool {
        let end = start.saturating_add(length.max(1));
        let is_free =
            self.0.range(..end).next_back().is_none_or(|(_, &earlier_end)| earlier_end <= start);
        if is_free {
            self.0.insert(start, end);
        }
        is_free
    }
}

/// The positions of all frames, in file order.
pub fn locate(
    blob: &Blob,
    header: &Header,
    control: &Control,
    problems: &mut Problems,
) -> Result<Vec<u64>> {
    let (mut frames, mut visited) = (Vec::new(), Visited::default());
    let mut position = header.first_directory;
    while position != 0 {
        control.check()?;
        let head = blob.read(position, DIRECTORY_HEADER_BYTES)?;
        let Some((next, slots)) = Fields::big(&head).u64(8).zip(Fields::big(&head).u32(16)) else {
            problems.add(
                Problem::CutShort,
                FilePosition::Byte(blob.size()),
                "The file ends before a directory of frames.",
            );
            break;
        };
        let length = u64::from(slots) * SLOT_BYTES;
        if !visited.claim(position, DIRECTORY_HEADER_BYTES + length) {
            problems.add(
                Problem::Corrupt,
                FilePosition::Byte(position),
                "The directories form a loop; each was read once.",
            );
            break;
        }
        let slots = blob.read(position + DIRECTORY_HEADER_BYTES, length)?;
        if (slots.len() as u64) < length {
            problems.add(
                Problem::CutShort,
                FilePosition::Byte(blob.size()),
                "The file ends inside a directory of frames.",
            );
        }
        frames.extend(
            slots.chunks_exact(SLOT_BYTES as usize).filter_map(|slot| Fields::big(slot).u64(0)),
        );
        position = next;
    }
    if frames.is_empty() && !problems.lost_data() {
        let place = FilePosition::Byte(header.first_directory);
        problems.add(Problem::Corrupt, place, "The directory lists no frames.");
    }
    Ok(frames)
}

/// Visits each real record once. `visit` returns `None` for one that makes no sense.
#[inline]
pub fn for_each_record(
    blob: &Blob,
    header: &Header,
    frames: &[u64],
    control: &Control,
    problems: &mut Problems,
    mut visit: impl FnMut(Fields) -> Option<()>,
) -> Result<()> {
    let (mut buffer, mut visited) = (Vec::new(), Visited::default());
    for &position in frames {
        control.advance(header.frame_bytes)?;
        let head = blob.read(position, FRAME_HEADER_BYTES as u64)?;
        let section = |index: usize| Fields::big(&head).u32(8 * index).map(|bytes| bytes as usize);
        let (Some(inside), Some(incoming), true) =
            (section(INSIDE), section(INCOMING), head.len() == FRAME_HEADER_BYTES)
        else {
            report_cut(blob, problems);
            continue;
        };
        let length = (FRAME_HEADER_BYTES + inside + incoming) as u64;
        // A blank frame is damage, since a writer begins a further frame only when it has a record
        // for it.
        let is_blank = frames.len() > 1 && head.iter().all(|&byte| byte == 0);
        if is_blank || length > header.frame_bytes || !visited.claim(position, length) {
            problems.add(
                Problem::Corrupt,
                FilePosition::Byte(position),
                "A frame is blank, too long or listed twice, and was skipped.",
            );
            continue;
        }
        blob.read_into(position, length, &mut buffer)?;
        let is_cut = (buffer.len() as u64) < length;
        if is_cut {
            report_cut(blob, problems);
        }
        for (index, start, length) in [
            (INCOMING, FRAME_HEADER_BYTES + inside, incoming),
            (INSIDE, FRAME_HEADER_BYTES, inside),
        ] {
            let bytes = Fields::big(&buffer[..buffer.len().min(start + length)]);
            let (mut offset, mut count) = (start, 0);
            while let Some(record) = bytes
                .u16(offset)
                .filter(|&size| size >= 2)
                .and_then(|s| bytes.part(offset, s.into()))
            {
                if visit(record).is_none() {
                    let message = "A record with an unknown type or thread, or an impossible time, was skipped.";
                    problems.add(
                        Problem::Corrupt,
                        FilePosition::Byte(position + offset as u64),
                        message,
                    );
                }
                (offset, count) = (offset + record.bytes.len(), count + 1);
            }
            if !is_cut
                && (offset != start + length
                    || Fields::big(&head).u32(8 * index + 4) != Some(count))
            {
                let message =
                    "A frame's records do not add up to its size or count. Some may be lost.";
                problems.add(
                    Problem::Corrupt,
                    FilePosition::Byte(position + offset as u64),
                    message,
                );
            }
        }
    }
    Ok(())
}

fn report_cut(blob: &Blob, problems: &mut Problems) {
    if !problems.has(Problem::CutShort) {
        let message =
            "The file ends before its last frame does. Whole records up to here were read.";
        problems.add(Problem::CutShort, FilePosition::Byte(blob.size()), message);
    }
}
