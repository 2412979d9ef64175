//! Files that are related to ours but that we do not read, each with the way out.

use crate::base::{Error, ErrorKind};

/// The refusal of a file that is related to ours but cannot be read as it is.
pub fn refusal(head: &[u8]) -> Option<Error> {
    let has =
        |offset: usize, magic: &[u8]| head.get(offset..).is_some_and(|h| h.starts_with(magic));
    let message = if has(2, b"SLOG 2") || has(0, b"SLOG 2") {
        "it is an SLOG-2 file, Jumpshot-4's drawing format, which is not supported. Read the CLOG2 \
         file that it was converted from."
    } else if has(257, b"ustar\0") || has(257, b"ustar  \0") {
        "it is a tar archive. Unpack it, for example with untar(), and read the file or folder inside."
    } else if has(0, b"PK\x03\x04") {
        "it is a zip archive. Unpack it, for example with unzip(), and read the file or folder inside."
    } else if has(0, b"\x28\xb5\x2f\xfd") {
        "it is compressed with zstd. Unpack it first: only gzip, bzip2 and xz are read directly."
    } else {
        return None;
    };
    Some(Error::new(ErrorKind::Unsupported, message))
}
