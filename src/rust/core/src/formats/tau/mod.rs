//! TAU's profiles: totals per function and thread, as text files or XML.

mod folder;
mod frame;
mod messages;
mod metadata;
mod profile;
mod ranks;
mod tables;
mod text_file;
mod xml_file;

use super::format::{FolderReader, Format, Job, Reader};
use crate::base::problems::{Problem, Problems};
use crate::base::table::{Column, NA_INT};
use crate::base::{Control, Place, Result};
use crate::model::Run;
use profile::{Profile, ThreadId};
use std::collections::BTreeSet;
use std::path::Path;

pub const FORMAT: Format = Format {
    folder: Some(FolderReader {
        find: |path| Ok(folder::holds_run(path).then(|| path.to_owned())),
        read: read_folder,
    }),
    ..Format::new("tau", "TAU", Reader::Text { locate, read: read_file })
};

fn locate(text: &[u8]) -> Option<usize> {
    text_file::SIGNATURE.starts(text).next().or_else(|| xml_file::locate(text))
}

/// One file. Unless it is a merged profile, it cannot tell how many ranks the run had.
fn read_file(text: &[u8], &Job { name, control, .. }: &Job) -> Result<Run> {
    let mut problems = Problems::default();
    let (profiles, is_whole_run) = parse(text, name, control, &mut problems)?;
    let is_serial = profiles.iter().all(|profile| {
        let ThreadId { rank, thread } = profile.thread;
        rank <= 0 && thread <= 0 && !profile.lost_functions && !profile.calls_mpi()
    });
    into_run(profiles, is_whole_run || is_serial, problems, control)
}

fn read_folder(path: &Path, &Job { control, .. }: &Job) -> Result<Run> {
    let mut problems = Problems::default();
    let profiles = folder::read(path, control, &mut problems)?;
    into_run(profiles, true, problems, control)
}

/// The profiles in one file, and whether they are those of a whole run.
fn parse(
    text: &[u8],
    name: &str,
    control: &Control,
    problems: &mut Problems,
) -> Result<(Vec<Profile>, bool)> {
    if text_file::SIGNATURE.starts(text).next().is_none() && xml_file::locate(text).is_some() {
        return xml_file::parse(text, control, problems);
    }
    let thread = ThreadId::in_file_name(name)
        .map_or(ThreadId { rank: NA_INT, thread: NA_INT }, |(_, id)| id);
    Ok((vec![text_file::parse(text, thread, control, problems)?], false))
}

fn into_run(
    mut profiles: Vec<Profile>,
    is_whole_run: bool,
    problems: Problems,
    control: &Control,
) -> Result<Run> {
    profiles.sort_by(|a, b| (a.thread, &a.metric).cmp(&(b.thread, &b.metric)));
    let mut run = Run::new(problems);
    messages::notice_lost_events(&mut profiles, &mut run.problems);
    let ranks: BTreeSet<i32> = profiles.iter().map(|profile| profile.thread.rank).collect();
    let world =
        control.checked_processes(ranks.last().map_or(0, |&last| last.max(0) as u64 + 1))?;
    // The ranks of a cut merged file come in any order, so its highest says nothing.
    let lost_ranks = run.problems.has(Problem::CutShort)
        && profiles.iter().any(|profile| profile.is_merged)
        && !profiles.iter().any(Profile::ends_merge);
    if is_whole_run && !lost_ranks && world > 0 {
        let world = world
            .max(profiles.iter().map(|profile| profile.files_up_to_rank + 1).max().unwrap_or(0));
        run.processes = Some(control.checked_processes(world as u64)?);
        if ranks.len() < world as usize {
            let message =
                format!("Only {} of ranks 0 to {} have a profile.", ranks.len(), world - 1);
            run.problems.add(Problem::MissingRanks, Place::Whole, message);
        }
    }

    let threads = frame::main_profiles(&profiles, &mut run);
    describe(&threads, &mut run);
    frame::store(&threads, control, &mut run)?;
    messages::store_traffic(&threads, &mut run);
    tables::store(&profiles, &threads, control, &mut run)?;
    Ok(run)
}

fn describe(threads: &[&Profile], run: &mut Run) {
    let first = |key: &str| threads.iter().find_map(|thread| thread.metadata(key));
    run.date = first("Local Time").or(first("UTC Time")).map(str::to_owned);
    for (name, key) in
        [("version", "TAU Version"), ("command", "Command Line"), ("executable", "Executable")]
    {
        if let Some(value) = first(key) {
            run.detail(name, value);
        }
    }
    let ranks = threads.chunk_by(|a, b| a.thread.rank == b.thread.rank);
    let hosts: Vec<_> =
        ranks.map(|rank| rank.iter().find_map(|thread| thread.metadata("Hostname"))).collect();
    if run.processes == Some(hosts.len() as i32) {
        run.detail_column("hosts", Column::texts(hosts));
    }
}
