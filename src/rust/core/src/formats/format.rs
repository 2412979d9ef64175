//! What a format tells the registry about itself.

use crate::base::{Control, Result};
use crate::ingest::{Sink, SizeEstimate};
use crate::io::text::Signature;
use crate::io::Blob;
use crate::model::{RankShare, Run, Selection};
use std::path::{Path, PathBuf};

/// One read, as a format sees it.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// What a reader must keep. It may keep more.
    pub selection: &'a Selection,
    /// The only ranks to read, for a format that `has_rank_files`. It comes with a `sink`.
    pub share: Option<RankShare>,
    /// Which report of a job log to read, from 1.
    pub report: Option<usize>,
    /// The file's own name, which in TAU holds its rank.
    pub name: &'a str,
    /// Where the file lies, for formats that have side files. `None` for bytes.
    pub path: Option<&'a Path>,
    pub control: &'a Control,
    /// Takes a trace in chunks, from a format that can stream it.
    pub sink: Option<&'a dyn Sink>,
}

impl Job<'_> {
    pub fn reads_rank(&self, rank: i32) -> bool {
        self.share.is_none_or(|share| share.has(rank))
    }

    /// Refuses a trace that is to be held whole and is too large for that.
    pub fn announce(&self, estimate: SizeEstimate) -> Result<()> {
        self.sink.map_or_else(|| estimate.announce(self.selection, self.control), |_| Ok(()))
    }
}

pub enum Reader {
    /// Known by its first bytes, and read piece by piece.
    Stream { recognise: fn(&[u8]) -> bool, read: fn(&Blob, &Job) -> Result<Run> },
    /// Found anywhere in a text, such as a job's log. `locate` gives its offset.
    Text { locate: fn(&[u8]) -> Option<usize>, read: fn(&[u8], &Job) -> Result<Run> },
}

/// For a run that is several files.
pub struct FolderReader {
    /// What `read` takes, if the folder holds such a run.
    pub find: fn(&Path) -> Result<Option<PathBuf>>,
    pub read: fn(&Path, &Job) -> Result<Run>,
}

pub struct Format {
    /// The `type` of `read.prof()`.
    pub name: &'static str,
    /// As its makers spell it.
    pub title: &'static str,
    /// Another `type` that takes this format too.
    pub family: Option<&'static str>,
    /// Whether one file can hold several runs, among which `Job::report` picks.
    pub has_reports: bool,
    /// A trace goes before a profile of the same run.
    pub is_trace: bool,
    /// Whether each rank's events have files of their own, so that workers can share the reading.
    pub has_rank_files: bool,
    pub file: Reader,
    /// For a stream that is text: how to find a copy that was quoted, indented or saved as UTF-16.
    pub pasted: Option<Signature>,
    pub folder: Option<FolderReader>,
    /// Whether the first report is only a summary of the second, and so no run of its own.
    pub sums_up: Option<fn(&Run, &Run) -> bool>,
}

impl Format {
    pub const fn new(name: &'static str, title: &'static str, file: Reader) -> Self {
        Self {
            name,
            title,
            family: None,
            has_reports: false,
            is_trace: false,
            has_rank_files: false,
            file,
            pasted: None,
            folder: None,
            sums_up: None,
        }
    }

    pub const fn trace(name: &'static str, title: &'static str, file: Reader) -> Self {
        Self { is_trace: true, ..Self::new(name, title, file) }
    }

    pub fn answers_to(&self, wanted: &str) -> bool {
        self.name == wanted || self.family == Some(wanted)
    }
}
