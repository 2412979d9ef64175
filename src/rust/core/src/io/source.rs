//! From a path or bytes, plain or compressed, to something that a format can read.

use super::stream::Stream;
use super::text::{is_utf16, normalise};
use super::{Blob, Input};
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, ErrorKind, Result};
use std::path::Path;

/// What a file's first bytes say.
pub enum Sniffed<F> {
    Stream(F),
    /// It holds a report, whatever else is around it.
    Text,
    Unknown,
}

pub enum Content<'a, F> {
    Stream(F, Blob<'a>),
    /// With line feeds for line ends, and without UTF-16 or a byte-order mark.
    Text(Vec<u8>),
    Foreign,
}

pub fn open<'a, F>(
    input: Input<'a>,
    scratch: Option<&Path>,
    sniff: impl FnOnce(&[u8]) -> Result<Sniffed<F>>,
    control: &Control,
    problems: &mut Problems,
) -> Result<Content<'a, F>> {
    let mut stream = Stream::open(input, control)?;
    let content = match sniff(stream.head())? {
        Sniffed::Stream(format) if stream.can_seek() => Content::Stream(format, Blob::of(input)?),
        Sniffed::Stream(format) => Content::Stream(format, stream.spool(scratch)?),
        Sniffed::Unknown if is_binary(stream.head()) => Content::Foreign,
        _ => Content::Text(normalise(stream.load_text()?, control)?),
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

/// The first bytes of the content.
pub fn head(input: Input, control: &Control) -> Result<Vec<u8>> {
    Stream::open(input, control).map(|stream| stream.head().to_vec())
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
        "the archive is cut short or damaged before anything readable. Copy or download it again.";
    Error::new(ErrorKind::Archive, message)
}

/// Spares loading gigabytes of some other binary file to look for a report in it.
fn is_binary(head: &[u8]) -> bool {
    let nuls = memchr::memchr_iter(0, head).count();
    nuls * 20 > head.len() && !is_utf16(head)
}
