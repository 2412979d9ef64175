//! Which files of a folder make up the run.

use super::profile::{Profile, ThreadId};
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, ErrorKind, Place, Result};
use crate::io::{source::open_text, Input};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Clocks of different hosts may disagree by this much.
const HOST_SKEW_MICROSECONDS: f64 = 60e6;

/// In the order in which they are preferred.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layout {
    Profiles,
    Metrics,
    Merged,
    Snapshots,
    Spawned,
}

struct File {
    layout: Layout,
    path: PathBuf,
    /// Relative to the folder.
    name: String,
    thread: Option<ThreadId>,
}

fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))
}

fn list(folder: &Path) -> Vec<File> {
    let mut files = Vec::new();
    for (path, name) in entries(folder) {
        let (layout, thread) = match ThreadId::in_file_name(&name) {
            Some(("profile", thread)) => (Layout::Profiles, Some(thread)),
            Some(("snapshot", thread)) => (Layout::Snapshots, Some(thread)),
            _ if ["", ".gz", ".bz2", ".xz"]
                .iter()
                .any(|end| name.strip_prefix("tauprofile.xml") == Some(end)) =>
            {
                (Layout::Merged, None)
            }
            _ if name.starts_with("spawn-") => (Layout::Spawned, None),
            _ if name.starts_with("MULTI__") => {
                for (path, inner) in entries(&path) {
                    if let Some(("profile", thread)) = ThreadId::in_file_name(&inner) {
                        files.push(File {
                            layout: Layout::Metrics,
                            path,
                            name: format!("{name}/{inner}"),
                            thread: Some(thread),
                        });
                    }
                }
                continue;
            }
            _ => continue,
        };
        files.push(File { layout, path, name, thread });
    }
    files.sort_by(|a, b| (a.layout, a.thread, &a.name).cmp(&(b.layout, b.thread, &b.name)));
    files
}

pub fn holds_run(folder: &Path) -> bool {
    list(folder).first().is_some_and(|file| file.layout != Layout::Spawned)
}

pub fn read(folder: &Path, control: &Control, problems: &mut Problems) -> Result<Vec<Profile>> {
    let mut files = list(folder);
    let chosen = files.partition_point(|file| file.layout == files[0].layout);
    for other in files.split_off(chosen).chunk_by(|a, b| a.layout == b.layout) {
        let message =
            "This and its like were not read: they are another run, or this one in another layout.";
        problems.add(Problem::SeveralReports, Place::Named(other[0].name.clone()), message);
    }
    // A file beside its compressed copy would count twice.
    files.dedup_by(|copy, file| {
        copy.name.strip_prefix(&file.name).is_some_and(|suffix| suffix.starts_with('.'))
    });

    control.begin_stage(
        files.iter().filter_map(|file| file.path.metadata().ok()).map(|m| m.len()).sum(),
    );
    let outcomes = control.map(files.iter().collect(), |file| {
        let mut found = Problems::default();
        match read_one(file, control, &mut found) {
            Err(error) if error.is_fatal() => Err(error.within(&file.name)),
            outcome => Ok((outcome, found)),
        }
    })?;
    let (mut profiles, mut first_error, mut highest_unread) = (Vec::new(), None, -1);
    for (file, (outcome, found)) in files.iter().zip(outcomes) {
        problems.absorb_from(&file.name, found);
        match outcome.map_err(|error| error.within(&file.name)) {
            Ok(own) => profiles.extend(own),
            Err(error) => {
                problems.add(
                    Problem::UnreadableFile,
                    error.place.clone(),
                    format!("This thread was left out: {}", error.message),
                );
                highest_unread = highest_unread.max(file.thread.map_or(-1, |thread| thread.rank));
                first_error.get_or_insert(error);
            }
        }
    }
    if let Some(error) = first_error.filter(|_| profiles.is_empty()) {
        return Err(error);
    }
    control.checked_processes((i64::from(highest_unread) + 1) as u64)?;
    drop_leftovers(&mut profiles, problems);
    profiles.iter_mut().for_each(|profile| profile.files_up_to_rank = highest_unread);
    Ok(profiles)
}

fn read_one(file: &File, control: &Control, problems: &mut Problems) -> Result<Vec<Profile>> {
    if !file.path.is_file() {
        return Err(Error::new(ErrorKind::Io, "it is not a regular file."));
    }
    let text = open_text(Input::Path(&file.path), control, problems)?;
    Ok(super::parse(&text, file.name.rsplit('/').next().unwrap_or(""), control, problems)?.0)
}

/// TAU never cleans up, so a wider run leaves its highest ranks behind, and its highest threads.
/// They show by not having run at the same time as rank 0.
fn drop_leftovers(profiles: &mut Vec<Profile>, problems: &mut Problems) -> Option<()> {
    let lifetime = |profile: &Profile| {
        let start: f64 = profile.metadata("Starting Timestamp")?.parse().ok()?;
        let is_whole = &*profile.metric == "TIME" && !profile.lost_functions && !profile.is_merged;
        is_whole.then(|| (start, start + profile.elapsed()))
    };
    let (reference, (start, end)) =
        profiles.iter().find_map(|profile| Some((profile, lifetime(profile)?)))?;
    let is_stale = |profile: &Profile| {
        let (own_start, own_end) = lifetime(profile)?;
        let is_same_host = profile.metadata("Hostname") == reference.metadata("Hostname");
        let slack = if is_same_host { 0.1 * (end - start) } else { HOST_SKEW_MICROSECONDS };
        Some(own_end + slack < start || own_start - slack > end)
    };
    let main_threads = || profiles.iter().filter(|profile| profile.thread.thread == 0);
    let highest_fresh =
        main_threads().filter(|p| is_stale(p) == Some(false)).map(|p| p.thread.rank).max()?;
    let is_left_over = |p: &&Profile| {
        is_stale(p) == Some(true) && (p.thread.rank > highest_fresh || p.thread.thread > 0)
    };
    let threads: BTreeSet<ThreadId> =
        profiles.iter().filter(is_left_over).map(|profile| profile.thread).collect();
    let first = *threads.first()?;
    let message = format!(
        "{} threads did not run at the same time as rank 0. They are left over from another run and were left out.",
        threads.len()
    );
    problems.add(Problem::SeveralReports, first.place(), message);
    let is_gone =
        |id: ThreadId| threads.contains(&id) || threads.contains(&ThreadId { thread: 0, ..id });
    profiles.retain(|profile| !is_gone(profile.thread));
    Some(())
}
