//! From a path or bytes, plain or compressed, to something that a format can read.

mod blob;
mod blocks;
mod stream;

pub use blob::Blob;
pub use blocks::Blocks;

use crate::detect::{binary_format, refusal, text_format};
use crate::problems::{Problem, Problems};
use crate::text::{is_utf16, normalise};
use crate::{Control, Error, ErrorKind, Format, Result};
use std::path::Path;
use stream::Stream;

#[derive(Debug, Clone, Copy)]
pub enum Input<'a> {
    Path(&'a Path),
    Bytes(&'a [u8]),
}

pub enum Content<'a> {
    Binary(Format, Blob<'a>),
    /// With line feeds for line ends, and without UTF-16 or a byte-order mark.
    Text(Vec<u8>),
    Foreign,
}

pub fn open<'a>(
    input: Input<'a>,
    spool: Option<&Path>,
    control: &Control,
    problems: &mut Problems,
) -> Result<Content<'a>> {
    let mut stream = Stream::open(input, control)?;
    let head = stream.head();
    let content = if let Some(error) = refusal(head) {
        return Err(error);
    } else if let Some(format) = binary_format(head) {
        let blob = if stream.can_seek() { Blob::of(input)? } else { stream.spool(spool)? };
        Content::Binary(format, blob)
    } else if is_foreign_binary(head) {
        Content::Foreign
    } else {
        Content::Text(normalise(stream.load_text()?, control)?)
    };
    stream.report(problems);
    if matches!(&content, Content::Text(text) if text.trim_ascii().is_empty()) {
        let message =
            "it is empty. Profilers write their output in MPI_Finalize: check that the run \
                       got there and that the disk had room.";
        return Err(blame_archive(Error::new(ErrorKind::Type, message), problems));
    }
    Ok(content)
}

pub fn open_text(input: Input, control: &Control, problems: &mut Problems) -> Result<Vec<u8>> {
    let mut stream = Stream::open(input, control)?;
    let text = normalise(stream.load_text()?, control)?;
    stream.report(problems);
    Ok(text)
}

/// What could not be read because its archive was cut short is the archive's fault.
pub fn blame_archive(error: Error, problems: &Problems) -> Error {
    if error.is_fatal() || !problems.has(Problem::BrokenArchive) {
        return error;
    }
    let message =
        "the compressed archive is cut short before anything readable. Copy or download it again.";
    Error::new(ErrorKind::Archive, message)
}

/// Spares loading gigabytes of some other binary file to look for a report in it.
fn is_foreign_binary(head: &[u8]) -> bool {
    let nuls = memchr::memchr_iter(0, head).count();
    nuls * 20 > head.len() && !is_utf16(head) && text_format(head, None).is_none()
}
