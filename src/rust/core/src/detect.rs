//! Tells the formats apart by content.

use crate::formats::{clog, clog2, fpmpi, mpip, otf2, slog, tau};
use crate::{Error, ErrorKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Fpmpi,
    Mpip,
    Clog,
    Clog2,
    Slog,
    Tau,
    Otf2,
}

impl Format {
    pub const ALL: [Self; 7] =
        [Self::Fpmpi, Self::Mpip, Self::Clog, Self::Clog2, Self::Slog, Self::Tau, Self::Otf2];

    /// The `type` of `read.prof()`.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name)
    }

    /// Whether asking for `self` accepts a file of format `found`.
    pub fn accepts(self, found: Self) -> bool {
        self == found || (self, found) == (Self::Clog, Self::Clog2)
    }
}

/// The binary format that starts with `head`.
pub fn binary_format(head: &[u8]) -> Option<Format> {
    type Rule = (Format, fn(&[u8]) -> bool);
    const RULES: [Rule; 4] = [
        (Format::Clog2, clog2::recognise),
        (Format::Otf2, otf2::recognise),
        (Format::Clog, clog::recognise),
        (Format::Slog, slog::recognise),
    ];
    RULES.iter().find(|(_, recognise)| recognise(head)).map(|(format, _)| *format)
}

/// The text format in `text`. A job log can hold several: then `wanted`, or else the first.
pub fn text_format(text: &[u8], wanted: Option<Format>) -> Option<Format> {
    type Rule = (Format, fn(&[u8]) -> Option<usize>);
    const RULES: [Rule; 3] =
        [(Format::Mpip, mpip::locate), (Format::Fpmpi, fpmpi::locate), (Format::Tau, tau::locate)];
    let mut first = None;
    let mut searched = text;
    if RULES.iter().any(|(format, locate)| Some(*format) == wanted && locate(text).is_some()) {
        return wanted;
    }
    for (format, locate) in RULES {
        if let Some(start) = locate(searched) {
            (first, searched) = (Some(format), &searched[..start]);
        }
    }
    first
}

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

pub fn not_recognised(wanted: Option<Format>) -> Error {
    let asked =
        wanted.map_or(String::new(), |f| format!("it is not of type \"{}\", and ", f.name()));
    let message = format!(
        "{asked}its content is not recognised as the output of a known profiler (mpiP, fpMPI, CLOG, \
         CLOG2, SLOG, TAU or OTF2). Check that this is the file that the profiler wrote."
    );
    Error::new(ErrorKind::Type, message)
}

pub fn wrong_type(wanted: Format, found: Format) -> Error {
    let (wanted, found) = (wanted.name(), found.name());
    let message = format!(
        "it is not of type \"{wanted}\" but looks like \"{found}\". Use type = \"{found}\", or leave \
         `type` out."
    );
    Error::new(ErrorKind::Type, message)
}
