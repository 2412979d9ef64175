//! The headers of a tar file, read leniently: Cube's have wrong checksums and stray padding.

use super::Blob;
use crate::base::{Control, Result};
use tar::{Header, PaxExtensions};

const BLOCK_BYTES: u64 = 512;
const MOST_EXTENSION_BYTES: u64 = 1 << 16;

/// What follows the header that `head` starts with.
pub fn after_header(head: &[u8]) -> &[u8] {
    head.get(BLOCK_BYTES as usize..).unwrap_or_default()
}

/// Old-style headers and the labels of volumes have no magic number, only their checksum.
pub fn is_tar(head: &[u8]) -> bool {
    let has_checksum = |block: &[u8]| {
        let (stated, mut header) =
            (Header::from_byte_slice(block), Header::from_byte_slice(block).clone());
        header.set_cksum();
        stated.cksum().is_ok_and(|sum| header.cksum().is_ok_and(|own| own == sum))
    };
    head.get(257..262) == Some(b"ustar")
        || head.get(..BLOCK_BYTES as usize).is_some_and(has_checksum)
}

/// The bytes of the label with which `tar --label` starts an archive, or 0.
pub fn label_bytes(head: &[u8]) -> u64 {
    BLOCK_BYTES * u64::from(head.get(156) == Some(&b'V'))
}

pub struct Member {
    pub header: Header,
    /// Where its content starts.
    pub start: u64,
    /// As stated, which may be more than the file has left.
    pub size: u64,
}

/// A walk over the members.
pub struct Members<'a> {
    blob: &'a Blob<'a>,
    control: &'a Control,
    position: u64,
    /// Whether the last block read was one of zeros, as at the end of a whole archive.
    is_after_zeros: bool,
}

impl<'a> Members<'a> {
    pub fn new(blob: &'a Blob<'a>, control: &'a Control) -> Self {
        Self { blob, control, position: 0, is_after_zeros: false }
    }

    /// `None` at the end of the file, and at a block that is no header.
    pub fn next_member(&mut self) -> Result<Option<Member>> {
        let (mut block, mut extended_size) = (Vec::new(), None);
        while self.position < self.blob.size() {
            self.control.check()?;
            self.blob.read_into(self.position, BLOCK_BYTES, &mut block)?;
            self.is_after_zeros = block.iter().all(|&byte| byte == 0);
            if self.is_after_zeros || (self.position == 0 && label_bytes(&block) > 0) {
                self.position += block.len() as u64;
                continue;
            }
            if block.len() < BLOCK_BYTES as usize || !is_tar(&block) {
                break;
            }
            let header = Header::from_byte_slice(&block).clone();
            let Some(size) = extended_size.take().or(header.entry_size().ok()) else { break };
            let start = self.position + BLOCK_BYTES;
            let padded = size.div_ceil(BLOCK_BYTES).saturating_mul(BLOCK_BYTES);
            self.position = start.saturating_add(padded);
            if !header.entry_type().is_pax_local_extensions() {
                return Ok(Some(Member { header, start, size }));
            }
            extended_size = size_in(&self.blob.read(start, size.min(MOST_EXTENSION_BYTES))?);
        }
        Ok(None)
    }

    /// After the walk: where it stopped, unless that was the archive's proper end.
    pub fn early_end(&self) -> Option<u64> {
        (!self.is_after_zeros).then(|| self.position.min(self.blob.size()))
    }
}

/// The size of a member of 8 GiB or more is in the extension before it.
fn size_in(extension: &[u8]) -> Option<u64> {
    let size = PaxExtensions::new(extension).flatten().find(|pair| pair.key_bytes() == b"size")?;
    size.value().ok()?.parse().ok()
}

/// The first answer of `find`, which is shown each member's header and first block.
pub fn find_in_headers<T>(
    blob: &Blob,
    control: &Control,
    find: impl Fn(&[u8]) -> Option<T>,
) -> Result<Option<T>> {
    let mut members = Members::new(blob, control);
    while let Some(member) = members.next_member()? {
        if let Some(found) = find(&blob.read(member.start - BLOCK_BYTES, 2 * BLOCK_BYTES)?) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
