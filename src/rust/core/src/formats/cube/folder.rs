//! An experiment folder, which can hold several reports of one run.

use crate::base::problems::Problems;
use crate::base::Result;
use crate::formats::Job;
use crate::io::source::{self, Content, Sniffed};
use crate::io::text::is_utf16;
use crate::io::{Blob, Input};
use crate::model::Run;
use std::path::{Path, PathBuf};

/// The names that Score-P and Scalasca give. Those that tell most come first, and of these the one
/// that was not remapped.
const STEMS: [&str; 6] = ["scout", "trace", "trace+summary", "profile", "epitome", "summary"];

/// The best report, unless one with a name of its own may be another run.
pub fn find(folder: &Path) -> Result<Option<PathBuf>> {
    let mut reports = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name = name.strip_suffix(".gz").unwrap_or(&name);
        let stem = name.strip_suffix(".cubex").or(name.strip_suffix(".cube"));
        if let Some(stem) = stem.filter(|stem| !stem.starts_with('.') && path.is_file()) {
            reports.push((STEMS.iter().position(|&known| known == stem), path));
        }
    }
    Ok(reports.into_iter().min().and_then(|(place, path)| place.map(|_| path)))
}

pub fn read(path: &Path, job: &Job, read_report: fn(&Blob, &Job) -> Result<Run>) -> Result<Run> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut problems = Problems::default();
    let sniff = |head: &[u8]| Ok(if is_utf16(head) { Sniffed::Text } else { Sniffed::Stream(()) });
    let content = source::open(Input::Path(path), None, sniff, job.control, &mut problems);
    let mut run = content
        .and_then(|content| match content {
            Content::Stream((), blob) => read_report(&blob, job),
            Content::Text(text) => read_report(&Blob::of_bytes(text), job),
            Content::Foreign => unreachable!("it was sniffed as a stream or as text"),
        })
        .map_err(|error| source::blame_archive(error, &problems).within(&name))?;
    problems.absorb(std::mem::take(&mut run.problems));
    run.problems.absorb_from(&name, problems);
    run.detail("report", name);
    Ok(run)
}
