//! The formats, and how content tells them apart.

use super::format::{Format, Reader};
use super::{clog, clog2, cube, fpmpi, ipm, mpip, otf2, paraver, record, slog, tau};
use crate::base::{Error, ErrorKind};

/// The first that fits wins. So the weakest signatures come last, and traces before profiles.
pub static FORMATS: &[Format] = &[
    clog2::FORMAT,
    otf2::FORMAT,
    record::FORMAT,
    paraver::FORMAT,
    cube::FORMAT,
    clog::FORMAT,
    slog::FORMAT,
    mpip::FORMAT,
    fpmpi::FORMAT,
    ipm::FORMAT,
    tau::FORMAT,
];

/// The format that starts with `head`.
pub fn stream_format(head: &[u8]) -> Option<&'static Format> {
    FORMATS.iter().find(|f| matches!(f.file, Reader::Stream { recognise, .. } if recognise(head)))
}

/// The format in `text`. A job log can hold several: then `wanted`, or else the first.
pub fn text_format(text: &[u8], wanted: Option<&str>) -> Option<&'static Format> {
    let locate = |format: &Format, text: &[u8]| match format.file {
        Reader::Text { locate, .. } => locate(text),
        Reader::Stream { .. } => None,
    };
    let asked = FORMATS.iter().find(|f| Some(f.name) == wanted && locate(f, text).is_some());
    asked.or_else(|| {
        let (mut first, mut searched) = (None, text);
        for format in FORMATS {
            if let Some(start) = locate(format, searched) {
                (first, searched) = (Some(format), &searched[..start]);
            }
        }
        first.or_else(|| pasted_format(text))
    })
}

fn pasted_format(text: &[u8]) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.pasted.is_some_and(|own| own.starts(text).next().is_some()))
}

pub fn not_recognised(wanted: Option<&str>) -> Error {
    let asked = wanted.map_or(String::new(), |name| format!("it is not of type \"{name}\", and "));
    let titles: Vec<&str> = FORMATS.iter().map(|format| format.title).collect();
    let message = format!(
        "{asked}its content is not recognised as the output of a known profiler ({}). Check that \
         this is the file that the profiler wrote.",
        titles.join(", ")
    );
    Error::new(ErrorKind::Type, message)
}

pub fn wrong_type(wanted: &str, found: &Format) -> Error {
    let found = found.name;
    let message = format!(
        "it is not of type \"{wanted}\" but looks like \"{found}\". Use type = \"{found}\", or leave \
         `type` out."
    );
    Error::new(ErrorKind::Type, message)
}
