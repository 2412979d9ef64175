//! The headers of a tar file, read leniently: Cube's have wrong checksums and stray padding.

use super::Blob;
use crate::base::{Control, Result};

const BLOCK_BYTES: u64 = 512;

pub fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

/// The first answer of `find`, which is shown each member's header.
pub fn find_in_headers<T>(
    blob: &Blob,
    control: &Control,
    find: impl Fn(&[u8]) -> Option<T>,
) -> Result<Option<T>> {
    let (mut position, mut header) = (0, Vec::new());
    while position < blob.size() {
        control.check()?;
        blob.read_into(position, BLOCK_BYTES, &mut header)?;
        position += BLOCK_BYTES;
        if header.iter().all(|&byte| byte == 0) {
            continue;
        }
        if header.len() < BLOCK_BYTES as usize || !is_tar(&header) {
            break;
        }
        if let Some(found) = find(&header) {
            return Ok(Some(found));
        }
        let Ok(size) = tar::Header::from_byte_slice(&header).entry_size() else { break };
        position = position.saturating_add(size.div_ceil(BLOCK_BYTES).saturating_mul(BLOCK_BYTES));
    }
    Ok(None)
}
