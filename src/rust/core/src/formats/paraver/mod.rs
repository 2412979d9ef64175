//! Paraver traces, as Extrae writes them.

use super::format::{Format, Job, Reader};
use crate::base::{Error, ErrorKind, Result};
use crate::io::Blob;
use crate::model::Run;

pub const FORMAT: Format = Format::new("paraver", "Paraver", Reader::Stream { recognise, read });

fn recognise(head: &[u8]) -> bool {
    head.starts_with(b"#Paraver")
}

fn read(_: &Blob, _: &Job) -> Result<Run> {
    Err(Error::new(ErrorKind::Unsupported, "it is a Paraver trace, which is not supported."))
}
