//! What a caller asks of a read.

use crate::model::{RankShare, Selection};
use std::path::PathBuf;

#[derive(Debug, Clone)]
pub struct Request {
    /// The name of a format.
    pub format: Option<String>,
    /// Which report of a job log to read, from 1.
    pub report: Option<usize>,
    pub selection: Selection,
    /// The ranks whose files a worker reads, if it does not read all.
    pub share: Option<RankShare>,
    /// The file's name, for messages.
    pub name: String,
    /// A scratch file, removed by the caller, for traces that have to be unpacked.
    pub spool: Option<PathBuf>,
    /// Whether clocks that break causality are shifted.
    pub align: bool,
    /// Whether a trace is summed into a profile.
    pub wants_totals: bool,
    /// About how many records are held at a time where a trace is streamed.
    pub chunk_size: usize,
}

impl Default for Request {
    fn default() -> Self {
        let (format, report, selection, share, name, spool) = Default::default();
        Self {
            format,
            report,
            selection,
            share,
            name,
            spool,
            align: true,
            wants_totals: false,
            chunk_size: 1 << 16,
        }
    }
}
