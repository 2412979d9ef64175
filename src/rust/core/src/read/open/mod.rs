//! From an input to the reader of its format.

mod choice;
mod search;

use super::request::Request;
use crate::base::problems::{Problem, Problems};
use crate::base::{Error, ErrorKind, FilePosition, Result};
use crate::formats::refusals::refusal;
use crate::formats::registry::{not_recognised, stream_format, text_format, wrong_type};
use crate::formats::{Format, Job, Reader};
use crate::io::archive::{is_archive, unpack};
use crate::io::source::{self, Content, Sniffed};
use crate::io::tar_headers::find_in_headers;
use crate::io::text::Report;
use crate::io::{Blob, Input};
use crate::model::Run;
use search::{search, Found};
use std::path::Path;

/// An archive in an archive is how a download or a mail may arrive.
const MOST_ARCHIVES: usize = 2;

pub fn open(input: Input, request: &Request, job: &Job) -> Result<Run> {
    let door = Door { request, archives: 0 };
    match job.path.filter(|path| path.is_dir()) {
        Some(folder) => door.read_folder(folder, "a folder", job),
        None => door.read_file(input, job),
    }
}

/// An archive that no format claims by its first member is a stream without a format.
fn sniff(name: &str, head: &[u8]) -> Result<Sniffed<Option<&'static Format>>> {
    let format = stream_format(head);
    if format.is_some() || is_archive(head) {
        return Ok(Sniffed::Stream(format));
    }
    match text_format(head, None) {
        Some(_) => Ok(Sniffed::Text),
        None => refusal(name, head).map_or(Ok(Sniffed::Unknown), Err),
    }
}

#[derive(Clone, Copy)]
struct Door<'a> {
    request: &'a Request,
    /// How many archives have been unpacked on the way.
    archives: usize,
}

impl Door<'_> {
    fn scratch(&self) -> Option<&Path> {
        self.request.spool.as_deref().and_then(Path::parent)
    }

    /// Lets `read` read a run of the format that was found, if that is what was asked for.
    fn accept(
        &self,
        found: &Format,
        job: &Job,
        read: impl FnOnce(&Job) -> Result<Run>,
    ) -> Result<Run> {
        let Request { format, report, selection, .. } = self.request;
        if let Some(wanted) = format.as_deref().filter(|wanted| !found.answers_to(wanted)) {
            return Err(wrong_type(wanted, found));
        }
        if report.is_some_and(|n| n > 1) && !found.has_reports {
            let message = "it holds one run. `report` is for job logs with several mpiP, fpMPI or \
                           IPM reports.";
            return Err(Error::new(ErrorKind::Parse, message));
        }
        if job.share.is_some() && !found.has_rank_files {
            return Err(Error::needs_all_ranks());
        }
        // A stream asks for all of a trace, but a profile is never streamed.
        let selection = if found.is_trace { job.selection } else { selection };
        read(&Job { selection, ..*job }).map(|run| Run { format: found.name, ..run })
    }

    fn read_file(self, input: Input, job: &Job) -> Result<Run> {
        let mut problems = Problems::default();
        let sniff = |head: &[u8]| sniff(job.name, head);
        let content = source::open(input, self.scratch(), sniff, job.control, &mut problems)?;
        let outcome = self.read_content(content, job, &mut problems);
        let mut run = outcome.map_err(|error| source::blame_archive(error, &problems))?;
        run.problems.absorb(problems);
        Ok(run)
    }

    fn read_content(
        self,
        content: Content<Option<&'static Format>>,
        job: &Job,
        problems: &mut Problems,
    ) -> Result<Run> {
        let wanted = self.request.format.as_deref();
        let format = match &content {
            Content::Stream(None, blob) => find_in_headers(blob, job.control, stream_format)?,
            Content::Stream(format, _) => *format,
            Content::Text(text) => text_format(text, wanted),
            Content::Foreign => None,
        };
        match (format, content) {
            (Some(format @ Format { pasted: Some(signature), .. }), Content::Text(text)) => {
                let report = Report::pick(&text, signature, job.report, problems)?;
                let clean = Content::Stream(Some(format), Blob::of_bytes(report.unindented()));
                drop(text);
                let request = &Request { report: None, ..self.request.clone() };
                Door { request, ..self }.read_content(clean, job, problems)
            }
            (Some(format), content) => {
                self.accept(format, job, |job| match (&format.file, &content) {
                    (Reader::Stream { read, .. }, Content::Stream(_, blob)) => read(blob, job),
                    (Reader::Text { read, .. }, Content::Text(text)) => read(text, job),
                    _ => unreachable!("a format is found only in its own kind of content"),
                })
            }
            (None, Content::Stream(..)) if self.archives == MOST_ARCHIVES => {
                let message = "it is an archive inside two others. Unpack it, and read the folder.";
                Err(Error::new(ErrorKind::Unsupported, message))
            }
            (None, Content::Stream(_, blob)) => {
                let folder = unpack(
                    &blob,
                    (self.scratch(), search::may_belong_to_a_run),
                    job.control,
                    problems,
                )?;
                drop(blob);
                let inner = Self { archives: self.archives + 1, ..self };
                inner.read_folder(folder.path(), "an archive", job)
            }
            (None, _) => Err(not_recognised(wanted)),
        }
    }

    /// `what` is how messages speak of the folder.
    fn read_folder(self, folder: &Path, what: &str, job: &Job) -> Result<Run> {
        let wanted = self.request.format.as_deref();
        let findings = search(folder, wanted, job.control)?;
        match choice::fuller_of_two(&findings.runs, |found| self.read_found(found, job))? {
            Some(run) => Ok(run),
            None => self.read_chosen(choice::choose(findings, wanted, what)?, job),
        }
    }

    /// People often commit a run's profile with its trace's anchor, but without the events.
    fn read_chosen(self, (chosen, profile): (Found, Option<Found>), job: &Job) -> Result<Run> {
        match (self.read_found(&chosen, job), profile) {
            (Err(error), Some(profile)) if error.kind == ErrorKind::Io => {
                let mut run = self.read_found(&profile, job)?;
                let message =
                    format!("The profile was read, since the trace cannot be: {}", error.message);
                run.problems.add(Problem::Doubtful, FilePosition::Named(chosen.name), message);
                Ok(run)
            }
            (outcome, _) => outcome,
        }
    }

    fn read_found(self, found: &Found, job: &Job) -> Result<Run> {
        let Found { path, name, format, is_claimed, .. } = found;
        let own_name = path.file_name().unwrap_or_default().to_string_lossy();
        let job = &Job { name: &own_name, path: Some(path), ..*job };
        job.control.begin_stage(0);
        let reader = format.filter(|_| *is_claimed).and_then(|f| Some((f, f.folder.as_ref()?)));
        match reader {
            Some((format, reader)) => self.accept(format, job, |job| (reader.read)(path, job)),
            None => self.read_file(Input::Path(path), job).map_err(|error| error.within(name)),
        }
    }
}
