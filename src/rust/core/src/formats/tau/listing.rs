//! Which files of a folder make up the run.

use super::file_name::{FileName, MERGED};
use super::profile::ThreadId;
use crate::base::problems::{Problem, Problems};
use crate::base::table::NA_INT;
use crate::base::{Error, ErrorKind, FilePosition, Result};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// In the order in which they are preferred.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layout {
    Profiles,
    Metrics,
    Merged,
    Snapshots,
    Unranked,
    Spawned,
}

pub struct File {
    layout: Layout,
    prefix: String,
    pub is_dump: bool,
    pub path: PathBuf,
    /// Relative to the folder.
    pub name: String,
    pub thread: Option<ThreadId>,
}

impl File {
    fn of(path: PathBuf, name: String, metric_folder: Option<&str>) -> Option<Self> {
        let FileName { prefix, stem, thread } = FileName::parse(&name);
        let layout = match stem {
            _ if name.starts_with("spawn-") && path.is_dir() => Layout::Spawned,
            None => return None,
            _ if thread.is_some_and(|thread| thread.rank == NA_INT) => Layout::Unranked,
            Some(MERGED) => Layout::Merged,
            Some("snapshot") => Layout::Snapshots,
            _ if metric_folder.is_some() => Layout::Metrics,
            _ => Layout::Profiles,
        };
        let (prefix, is_dump) = (prefix.to_owned(), stem == Some("dump"));
        let name = metric_folder.map_or(name.clone(), |folder| format!("{folder}/{name}"));
        Some(Self { layout, prefix, is_dump, path, name, thread })
    }

    fn run(&self) -> (&str, Layout) {
        (&self.prefix, self.layout)
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))
}

fn list(folder: &Path) -> Vec<File> {
    let mut files = Vec::new();
    for (path, name) in entries(folder) {
        if name.starts_with("MULTI__") {
            files.extend(entries(&path).filter_map(|(path, own)| File::of(path, own, Some(&name))));
        } else {
            files.extend(File::of(path, name, None));
        }
    }
    files.sort_by(|a, b| (a.run(), a.thread, &a.name).cmp(&(b.run(), b.thread, &b.name)));
    files
}

pub fn holds_run(folder: &Path) -> bool {
    list(folder).iter().any(|file| file.layout != Layout::Spawned)
}

pub struct Listing {
    pub files: Vec<File>,
    /// The first dump that is not among them, because its thread has a final profile.
    pub earlier_dump: Option<File>,
}

pub fn choose(folder: &Path, problems: &mut Problems) -> Result<Listing> {
    let files = list(folder);
    // Dumps of a run that went on to its end are no second run.
    let is_final = |file: &&File| !file.is_dump && file.layout < Layout::Unranked;
    let is_ranked = |file: &&File| file.layout < Layout::Unranked;
    let first = (files.iter().find(is_final))
        .or_else(|| files.iter().find(is_ranked))
        .or_else(|| files.iter().find(|file| file.layout == Layout::Unranked))
        .ok_or_else(|| Error::new(ErrorKind::Io, "its TAU profiles are gone."))?;
    let (prefix, layout) = (first.prefix.clone(), first.layout);
    let (own, mut others): (Vec<File>, Vec<File>) =
        files.into_iter().partition(|file| file.run() == (&prefix, layout));
    others.retain(|file| !file.is_dump);
    others.dedup_by(|a, b| a.run() == b.run());
    if !prefix.is_empty() {
        refuse_rivals(&own[0], &others)?;
    }
    others.iter().for_each(|other| report_unread(other, problems));

    let ended: BTreeSet<_> = own.iter().filter(|f| !f.is_dump).map(|file| file.thread).collect();
    let (dumps, mut files): (Vec<File>, Vec<File>) =
        own.into_iter().partition(|file| file.is_dump && ended.contains(&file.thread));
    // A file beside its compressed copy would count twice.
    files.dedup_by(|copy, file| {
        copy.name.strip_prefix(&file.name).is_some_and(|suffix| suffix.starts_with('.'))
    });
    Ok(Listing { files, earlier_dump: dumps.into_iter().next() })
}

/// Among runs that all have a prefix, none is the obvious one.
fn refuse_rivals(chosen: &File, others: &[File]) -> Result<()> {
    let is_rival = |file: &&File| file.prefix != chosen.prefix && file.layout < Layout::Unranked;
    let rivals: Vec<&str> = others.iter().filter(is_rival).map(|file| &*file.name).collect();
    if rivals.is_empty() {
        return Ok(());
    }
    let message = format!(
        "it holds several TAU runs: {}, {}. Name a merged file itself, or give each run a folder.",
        chosen.name,
        rivals.join(", ")
    );
    Err(Error::new(ErrorKind::Type, message))
}

fn report_unread(file: &File, problems: &mut Problems) {
    let message = if file.layout == Layout::Unranked {
        "This was not read: its process never learnt a rank. It is a launcher or a helper, or a \
         rank that ended before MPI_Init."
    } else {
        "This and its like were not read: they are another run, or this one in another layout."
    };
    problems.add(Problem::SeveralReports, FilePosition::Named(file.name.clone()), message);
}
