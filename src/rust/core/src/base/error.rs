//! Failures that end a read or an analysis.

use std::{fmt, io};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Io,
    /// Not the format that was asked for, or none at all.
    Type,
    Parse,
    Unsupported,
    Archive,
    Limit,
    /// The caller asked for something that the run lacks.
    Argument,
    Interrupted,
}

impl ErrorKind {
    /// The suffix of the R condition class.
    pub fn label(self) -> &'static str {
        match self {
            Self::Io => "io",
            Self::Type => "type",
            Self::Parse => "parse",
            Self::Unsupported => "unsupported",
            Self::Archive => "archive",
            Self::Limit => "limit",
            Self::Argument => "argument",
            Self::Interrupted => "interrupted",
        }
    }
}

/// Where in the input something was found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FilePosition {
    Whole,
    Line(usize),
    Byte(u64),
    Named(String),
}

impl FilePosition {
    /// The same place, inside one file of a folder.
    pub fn within(self, file: &str) -> Self {
        match self {
            Self::Whole => Self::Named(file.to_owned()),
            place => Self::Named(format!("{file}, {place}")),
        }
    }
}

impl fmt::Display for FilePosition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => out.write_str("whole file"),
            Self::Line(line) => write!(out, "line {line}"),
            Self::Byte(byte) => write!(out, "byte {byte}"),
            Self::Named(name) => out.write_str(name),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Error {
    pub kind: ErrorKind,
    pub place: FilePosition,
    pub message: String,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, place: FilePosition::Whole, message: message.into() }
    }

    pub fn parse(place: FilePosition, expected: &str) -> Self {
        let message = format!(
            "expected {expected}. The file is damaged or cut short: copy it again, or repeat the run."
        );
        Self::new(ErrorKind::Parse, message).at(place)
    }

    pub fn limit(what: &str, limit: u64, option: &str) -> Self {
        let message = format!(
            "{what} is over the limit of {limit}. If the file is sound, raise the limit with \
             options(mpiprof.{option} = ...)."
        );
        Self::new(ErrorKind::Limit, message)
    }

    pub fn no_room() -> Self {
        let message = "there is not enough memory. Read a part, with `ranks`, `from` and `to`, or \
                       only a trace's totals, with `detail = \"totals\"`.";
        Self::new(ErrorKind::Limit, message)
    }

    /// For a worker that reads only its own ranks, where that could give other tables.
    pub fn needs_all_ranks() -> Self {
        Self::new(ErrorKind::Unsupported, "its ranks cannot be read apart.")
    }

    /// R takes a failure of a stream for one of reading the trace, unless it is marked so.
    pub fn in_export(self) -> Self {
        match self.kind {
            ErrorKind::Io => {
                Self::new(self.kind, self.to_string()).at(FilePosition::Named("the export".into()))
            }
            _ => self,
        }
    }

    pub fn at(self, place: FilePosition) -> Self {
        Self { place, ..self }
    }

    pub fn within(self, file: &str) -> Self {
        Self { place: self.place.within(file), ..self }
    }

    /// Whether this ends the whole read even when only one file of a folder caused it.
    pub fn is_fatal(&self) -> bool {
        matches!(self.kind, ErrorKind::Interrupted | ErrorKind::Limit | ErrorKind::Unsupported)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::OutOfMemory => Self::no_room(),
            _ => Self::new(ErrorKind::Io, format!("{error}.")),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            FilePosition::Whole => out.write_str(&self.message),
            _ => write!(out, "{}: {}", self.place, self.message),
        }
    }
}

impl std::error::Error for Error {}
