//! The front door: from an input to the reader of its format.

use crate::detect::{not_recognised, text_format, wrong_type};
use crate::formats::{clog, clog2, fpmpi, mpip, otf2, slog, tau};
use crate::problems::Problems;
use crate::source::{self, Content, Input};
use crate::text::{decode, Lines};
use crate::{Control, Error, ErrorKind, Format, Result, Run, Selection};
use std::path::{Path, PathBuf};

#[derive(Debug, Default)]
pub struct Request {
    pub format: Option<Format>,
    /// Which report of a job log to read, from 1.
    pub report: Option<usize>,
    /// What a trace reader must keep. It may keep more.
    pub selection: Selection,
    /// The file's own name, which in TAU holds its rank.
    pub name: String,
    /// A scratch file, removed by the caller, for traces that have to be unpacked.
    pub spool: Option<PathBuf>,
}

impl Request {
    fn accept(&self, found: Option<Format>) -> Result<Format> {
        let found = found.ok_or_else(|| not_recognised(self.format))?;
        if let Some(wanted) = self.format.filter(|wanted| !wanted.accepts(found)) {
            return Err(wrong_type(wanted, found));
        }
        if self.report.is_some_and(|n| n > 1) && !matches!(found, Format::Mpip | Format::Fpmpi) {
            let message =
                "it holds one run. `report` is for job logs with several mpiP or fpMPI reports.";
            return Err(Error::new(ErrorKind::Parse, message));
        }
        Ok(found)
    }
}

pub fn read(input: Input, request: &Request, control: &Control) -> Result<Run> {
    match input {
        Input::Path(path) if path.is_dir() => read_folder(path, request, control),
        _ => read_file(input, request, control),
    }
}

fn read_file(input: Input, request: &Request, control: &Control) -> Result<Run> {
    let mut problems = Problems::default();
    let content = source::open(input, request.spool.as_deref(), control, &mut problems)?;
    let run = match content {
        Content::Binary(format, blob) => match (request.accept(Some(format))?, input) {
            (Format::Clog, _) => clog::read(&blob, &request.selection, control),
            (Format::Clog2, _) => clog2::read(&blob, &request.selection, control),
            (Format::Slog, _) => slog::read(&blob, &request.selection, control),
            (_, Input::Path(anchor)) => otf2::read(anchor, &request.selection, control),
            (_, Input::Bytes(_)) => Err(otf2::needs_folder()),
        },
        Content::Text(text) => {
            request.accept(text_format(&text, request.format)).and_then(|format| match format {
                Format::Mpip => mpip::read(&text, request.report, control),
                Format::Fpmpi => fpmpi::read(&text, request.report, control),
                _ => tau::read_file(&text, &request.name, control),
            })
        }
        Content::Foreign => Err(not_recognised(request.format)),
    };
    let mut run = run.map_err(|error| source::blame_archive(error, &problems))?;
    run.problems.absorb(problems);
    Ok(run)
}

fn read_folder(folder: &Path, request: &Request, control: &Control) -> Result<Run> {
    let anchor = if request.format == Some(Format::Tau) && tau::holds_run(folder) {
        None
    } else {
        otf2::anchor_in(folder)?
    };
    let has_tau = tau::holds_run(folder);
    match anchor {
        Some(anchor) => {
            request.accept(Some(Format::Otf2))?;
            otf2::read(&anchor, &request.selection, control)
        }
        None if has_tau => {
            request.accept(Some(Format::Tau))?;
            tau::read_folder(folder, control)
        }
        None => Err(Error::new(
            ErrorKind::Type,
            "it is a folder that holds neither TAU profiles (profile.N.C.T, tauprofile.xml) nor an \
             OTF2 anchor file (*.otf2). For any other profiler, name the file itself.",
        )),
    }
}

/// The lines of a text file in any encoding and compression, for a user's own parser.
pub fn read_lines(input: Input, control: &Control) -> Result<(Vec<String>, Problems)> {
    let mut problems = Problems::default();
    let text = source::open_text(input, control, &mut problems)?;
    let lines = Lines::new(&text, 1).map(|line| decode(line.raw).into_owned()).collect();
    Ok((lines, problems))
}
