//! The profiles of a folder.

use super::listing::{self, File, Listing};
use super::profile::{Profile, ThreadId};
use super::unselected::Thinner;
use super::vocabulary::Vocabulary;
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, ErrorKind, FilePosition, Result};
use crate::formats::Job;
use crate::io::{source::open_text, Input};
use std::collections::BTreeSet;
use std::path::Path;

/// The files of one task share their timers' names.
const MOST_FILES_PER_TASK: usize = 64;
/// Clocks of different hosts may disagree by this much.
const HOST_SKEW_MICROSECONDS: f64 = 60e6;

pub fn read(folder: &Path, job: &Job, problems: &mut Problems) -> Result<Vec<Profile>> {
    let Job { selection, control, .. } = *job;
    let Listing { files, earlier_dump } = listing::choose(folder, problems)?;
    control.begin_stage(
        files.iter().filter_map(|file| file.path.metadata().ok()).map(|m| m.len()).sum(),
    );
    let per_task = files.len().div_ceil(control.threads().max(1)).clamp(1, MOST_FILES_PER_TASK);
    let ranks = files.iter().filter_map(|file| Some(file.thread?.rank));
    let last_wanted = ranks.filter(|&rank| selection.has_rank(rank)).max().unwrap_or(i32::MAX);
    let outcomes = control.map(files.chunks(per_task).collect(), |files| {
        let mut vocabulary = Vocabulary::default();
        let mut thinner = Thinner::new(selection, last_wanted);
        let read = |file: &File| {
            let mut found = Problems::default();
            match read_one(file, &mut vocabulary, control, &mut found) {
                Err(error) if error.is_fatal() => Err(error.within(&file.name)),
                outcome => Ok((outcome.map(|own| thinner.thin(own)), found)),
            }
        };
        files.iter().map(read).collect::<Result<Vec<_>>>()
    })?;
    let (mut profiles, mut first_error, mut highest_unread) = (Vec::new(), None, -1);
    for (file, (outcome, found)) in files.iter().zip(outcomes.into_iter().flatten()) {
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
    if let Some(dump) = earlier_dump {
        notice_later_run(&dump, &profiles, control, problems);
    }
    profiles.iter_mut().for_each(|profile| profile.files_up_to_rank = highest_unread);
    Ok(profiles)
}

fn read_one(
    file: &File,
    vocabulary: &mut Vocabulary,
    control: &Control,
    problems: &mut Problems,
) -> Result<Vec<Profile>> {
    if !file.path.is_file() {
        return Err(Error::new(ErrorKind::Io, "it is not a regular file."));
    }
    let text = open_text(Input::Path(&file.path), control, problems)?;
    Ok(super::file::parse(
        &text,
        file.name.rsplit('/').next().unwrap_or(""),
        vocabulary,
        control,
        problems,
    )?
    .0)
}

/// A run that hangs leaves its dumps beside the final profiles of the run before it.
fn notice_later_run(
    dump: &File,
    profiles: &[Profile],
    control: &Control,
    problems: &mut Problems,
) -> Option<()> {
    let started = read_one(dump, &mut Vocabulary::default(), control, &mut Problems::default())
        .ok()?
        .first()?
        .started()?;
    let ended = profiles.iter().find(|profile| Some(profile.thread) == dump.thread)?;
    (started > ended.started()?).then_some(())?;
    let message = "The dumps were not read, but are of a later run than the profiles. To read \
                   them, give them a folder of their own.";
    problems.add(Problem::SeveralReports, FilePosition::Named(dump.name.clone()), message);
    Some(())
}

/// TAU never cleans up, so a wider run leaves its highest ranks behind, and its highest threads.
/// They show by not having run at the same time as rank 0.
fn drop_leftovers(profiles: &mut Vec<Profile>, problems: &mut Problems) -> Option<()> {
    let lifetime = |profile: &Profile| {
        let start = profile.started()?;
        let is_whole = profile.is_wall_clock() && !profile.lost_functions && !profile.is_merged;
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
