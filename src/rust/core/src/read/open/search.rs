//! Finds the runs in a folder and below it.

use crate::base::problems::Problems;
use crate::base::{Control, Error, ErrorKind, Result};
use crate::formats::refusals::refusal;
use crate::formats::registry::{stream_format, text_format};
use crate::formats::{Format, FORMATS};
use crate::io::archive::is_archive;
use crate::io::source::{self, Content, Sniffed};
use crate::io::stream::is_compressed;
use crate::io::{Input, COMPRESSED};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

/// A search ends at this many runs, and gives up at this many files and folders.
pub const MOST_RUNS: usize = 12;
const MOST_ENTRIES: usize = 200_000;
/// Longer texts are not searched to their ends for a report.
const MOST_LOG_BYTES: u64 = 1 << 26;

pub struct Found {
    pub path: PathBuf,
    /// From the top folder.
    pub name: String,
    /// `None` for an archive.
    pub format: Option<&'static Format>,
    /// Whether the format takes the whole folder for one run.
    pub is_claimed: bool,
    /// The folder in which it was found, from the top one.
    pub folder: PathBuf,
}

#[derive(Default)]
pub struct Findings {
    pub runs: Vec<Found>,
    /// Those of other types than the wanted one.
    pub others: Vec<Found>,
    pub archives: Vec<Found>,
    /// The first file that we know and do not read.
    pub refusal: Option<Error>,
}

struct Search<'a> {
    top: &'a Path,
    wanted: Option<&'a str>,
    control: &'a Control,
    findings: Findings,
    /// Files whose first bytes told nothing.
    unknown: Vec<PathBuf>,
    entries: usize,
}

pub fn search(top: &Path, wanted: Option<&str>, control: &Control) -> Result<Findings> {
    let (findings, unknown) = Default::default();
    let mut search = Search { top, wanted, control, findings, unknown, entries: 0 };
    top.read_dir()?;
    let mut folders = VecDeque::from([top.to_owned()]);
    while let Some(folder) = folders.pop_front().filter(|_| !search.has_enough()) {
        folders.extend(search.folder(&folder)?);
    }
    // Once there is a run, only files that are named like it are worth reading to their ends.
    let runs = &search.findings.runs;
    let mut logs = std::mem::take(&mut search.unknown);
    logs.retain(|path| {
        runs.is_empty() || runs.iter().any(|run| !run.is_claimed && is_named_alike(path, &run.path))
    });
    logs.into_iter().try_for_each(|path| search.job_log(path))?;
    Ok(search.findings)
}

/// Version control, snapshots, and the twins that macOS leaves of each file.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == "__MACOSX" || name.as_encoded_bytes()[0] == b'.')
}

/// Whether it is a compressed copy of one of the files, which are sorted.
fn is_copy(path: &Path, files: &[PathBuf]) -> bool {
    path.extension().is_some_and(|extension| COMPRESSED.iter().any(|own| extension == *own))
        && files.binary_search(&path.with_extension("")).is_ok()
}

/// What the names of a run's many files have in common.
fn shape(path: &Path) -> Vec<u8> {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.iter().copied().filter(|byte| !byte.is_ascii_digit()).collect()
}

fn is_named_alike(path: &Path, other: &Path) -> bool {
    shape(path) == shape(other)
        || path.extension().is_some_and(|own| other.extension() == Some(own))
}

/// A file that cannot be opened is no run, but an interrupt ends the search.
pub fn unless_unreadable<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind == ErrorKind::Interrupted => Err(error),
        outcome => Ok(outcome.ok()),
    }
}

impl Search<'_> {
    fn has_enough(&self) -> bool {
        self.findings.runs.len() >= MOST_RUNS
    }

    fn is_wanted(&self, format: &Format) -> bool {
        self.wanted.is_none_or(|wanted| format.answers_to(wanted))
    }

    fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.top).unwrap_or(path).to_owned()
    }

    fn name(&self, path: &Path) -> String {
        let name = self.relative(path).to_string_lossy().replace('\\', "/");
        if name.is_empty() {
            ".".into()
        } else {
            name
        }
    }

    fn note(&mut self, path: PathBuf, format: Option<&'static Format>, claimed: Option<&Path>) {
        let folder = self.relative(claimed.or(path.parent()).unwrap_or(self.top));
        let found =
            Found { name: self.name(&path), path, format, is_claimed: claimed.is_some(), folder };
        match format {
            None => self.findings.archives.push(found),
            Some(format) if self.is_wanted(format) => self.findings.runs.push(found),
            Some(_) => self.findings.others.push(found),
        }
    }

    /// Returns the folders to search next. Those below a run's own folder are parts of it.
    fn folder(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut claimants = Vec::new();
        for (format, reader) in FORMATS.iter().filter_map(|f| Some((f, f.folder.as_ref()?))) {
            // A folder with several runs of the format has them listed as files.
            if let Some(path) = unless_unreadable((reader.find)(folder))?.flatten() {
                self.note(path, Some(format), Some(folder));
                claimants.push(format);
            }
        }
        let (files, mut folders) = self.list(folder)?;
        let mut claimed_shapes = FxHashSet::default();
        for path in files.iter().filter(|path| !is_copy(path, &files)) {
            if self.has_enough() || claimed_shapes.contains(&shape(path)) {
                continue;
            }
            match self.file(path)? {
                Some(format) if claimants.iter().any(|own| own.name == format.name) => {
                    claimed_shapes.insert(shape(path));
                }
                Some(format) => self.note(path.clone(), Some(format), None),
                None => {}
            }
        }
        if claimants.iter().any(|format| self.is_wanted(format)) {
            folders.clear();
        }
        Ok(folders)
    }

    /// The files and the folders, sorted. Links to folders could lead in a circle, or far away.
    fn list(&mut self, folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let (mut files, mut folders, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            self.control.check()?;
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            match entry.path() {
                path if is_hidden(&path) => hidden.extend(is_folder.then_some(path)),
                path if is_folder => folders.push(path),
                path if path.is_file() => files.push(path),
                _ => {}
            }
        }
        // An archive can hold a run under its whole path.
        if files.is_empty() && folders.is_empty() && hidden.len() == 1 {
            folders = hidden;
        }
        if self.entries > MOST_ENTRIES {
            let message =
                "it holds too many files to search them all. Name the run's own folder or file.";
            return Err(Error::new(ErrorKind::Type, message));
        }
        self.entries += files.len() + folders.len();
        files.sort_unstable();
        folders.sort_unstable();
        Ok((files, folders))
    }

    /// The format that a file's first bytes show. Any other file is noted for what it is.
    fn file(&mut self, path: &Path) -> Result<Option<&'static Format>> {
        let Some(head) = unless_unreadable(source::head(Input::Path(path), self.control))? else {
            return Ok(None);
        };
        if let Some(format) = stream_format(&head) {
            return Ok(Some(format));
        }
        if is_archive(&head) {
            self.note(path.to_owned(), None, None);
            return Ok(None);
        }
        let (format, name) = (text_format(&head, self.wanted), self.name(path));
        if format.is_none() {
            match refusal(&name, &head) {
                Some(error) if self.findings.refusal.is_none() => {
                    self.findings.refusal = Some(error.within(&name));
                }
                Some(_) => {}
                None => self.unknown.push(path.to_owned()),
            }
        }
        Ok(format)
    }

    /// A report can be at the end of a job's long output, or be quoted, or be in UTF-16.
    fn job_log(&mut self, path: PathBuf) -> Result<()> {
        if self.has_enough() || path.metadata().is_ok_and(|file| file.len() > MOST_LOG_BYTES) {
            return Ok(());
        }
        let unknown = |_: &[u8]| Ok(Sniffed::<()>::Unknown);
        let opened =
            source::open(Input::Path(&path), None, unknown, self.control, &mut Problems::default());
        if let Some(Content::Text(text)) = unless_unreadable(opened)? {
            if let Some(format) = text_format(&text, self.wanted) {
                self.note(path.clone(), Some(format), None);
            }
        }
        Ok(())
    }
}

/// A large member of an archive is unpacked only if something shows it to be part of a run.
pub fn may_belong_to_a_run(name: &str, size: u64, head: &[u8]) -> bool {
    const PARTS: [&str; 6] = ["evt", "def", "pcf", "row", "data", "index"];
    let ending = name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    size <= MOST_LOG_BYTES
        || PARTS.contains(&&*ending)
        || stream_format(head).is_some()
        || text_format(head, None).is_some()
        || is_archive(head)
        || is_compressed(head)
}
