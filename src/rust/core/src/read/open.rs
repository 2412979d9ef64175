//! From an input to the reader of its format.

use super::request::Request;
use crate::base::problems::Problems;
use crate::base::{Error, ErrorKind, Result};
use crate::formats::refusals::refusal;
use crate::formats::registry::{not_recognised, stream_format, text_format, wrong_type};
use crate::formats::{Format, Job, Reader, FORMATS};
use crate::io::source::{self, Content, Sniffed};
use crate::io::tar_headers::{find_in_headers, is_tar};
use crate::io::Input;
use crate::model::Run;
use std::path::Path;

impl Request {
    /// Lets `read` read a run of the format that was found, if that is what was asked for.
    fn accept(&self, found: &Format, read: impl FnOnce() -> Result<Run>) -> Result<Run> {
        if let Some(wanted) = self.format.as_deref().filter(|wanted| !found.answers_to(wanted)) {
            return Err(wrong_type(wanted, found));
        }
        if self.report.is_some_and(|n| n > 1) && !found.has_reports {
            let message =
                "it holds one run. `report` is for job logs with several mpiP or fpMPI reports.";
            return Err(Error::new(ErrorKind::Parse, message));
        }
        read().map(|run| Run { format: found.name, ..run })
    }
}

pub fn open(input: Input, request: &Request, job: &Job) -> Result<Run> {
    match job.path.filter(|path| path.is_dir()) {
        Some(folder) => read_folder(folder, request, job),
        None => read_file(input, request, job),
    }
}

/// A tar file that no format claims by its first member is a stream without a format.
fn sniff(head: &[u8]) -> Result<Sniffed<Option<&'static Format>>> {
    let format = stream_format(head);
    if format.is_some() || is_tar(head) {
        return Ok(Sniffed::Stream(format));
    }
    refusal(head).map_or(Ok(()), Err)?;
    Ok(text_format(head, None).map_or(Sniffed::Unknown, |_| Sniffed::Text))
}

fn read_file(input: Input, request: &Request, job: &Job) -> Result<Run> {
    let mut problems = Problems::default();
    let content = source::open(input, request.spool.as_deref(), sniff, job.control, &mut problems)?;
    let wanted = request.format.as_deref();
    let format = match &content {
        Content::Stream(None, blob) => match find_in_headers(blob, job.control, stream_format)? {
            None => refusal(&blob.read(0, 512)?).map_or(Ok(None), Err)?,
            found => found,
        },
        Content::Stream(format, _) => *format,
        Content::Text(text) => text_format(text, wanted),
        Content::Foreign => None,
    };
    let run = format.ok_or_else(|| not_recognised(wanted)).and_then(|format| {
        request.accept(format, || match (&format.file, &content) {
            (Reader::Stream { read, .. }, Content::Stream(_, blob)) => read(blob, job),
            (Reader::Text { read, .. }, Content::Text(text)) => read(text, job),
            _ => unreachable!("a format is found only in its own kind of content"),
        })
    });
    let mut run = run.map_err(|error| source::blame_archive(error, &problems))?;
    run.problems.absorb(problems);
    Ok(run)
}

fn read_folder(folder: &Path, request: &Request, job: &Job) -> Result<Run> {
    let wanted = FORMATS.iter().filter(|format| request.format.as_deref() == Some(format.name));
    for format in wanted.chain(FORMATS) {
        let Some(reader) = &format.folder else { continue };
        if let Some(path) = (reader.find)(folder)? {
            return request.accept(format, || (reader.read)(&path, job));
        }
    }
    Err(Error::new(
        ErrorKind::Type,
        "it is a folder that holds neither TAU profiles (profile.N.C.T, tauprofile.xml) nor an \
         OTF2 anchor file (*.otf2). For any other profiler, name the file itself.",
    ))
}
