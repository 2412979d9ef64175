//! TAU's profiles: totals per function and thread, as text files or XML.

mod call_paths;
mod costs;
mod file;
mod file_name;
mod folder;
mod frame;
mod function;
mod label;
mod listing;
mod messages;
mod metadata;
mod profile;
mod ranks;
mod routines;
mod samples;
mod shares;
mod tables;
mod text_file;
mod threads;
mod unselected;
mod vocabulary;
mod xml_file;

use super::format::{FolderReader, Format, Job, Reader};
use crate::base::problems::{Problem, Problems};
use crate::base::table::{Column, NA_INT};
use crate::base::{FilePosition, Result};
use crate::model::{Run, Topic};
use profile::{Profile, ThreadId};
use std::collections::BTreeSet;
use std::path::Path;

pub const FORMAT: Format = Format {
    folder: Some(FolderReader {
        find: |path| Ok(listing::holds_run(path).then(|| path.to_owned())),
        read: read_folder,
    }),
    ..Format::new("tau", "TAU", Reader::Text { locate: file::locate, read: read_file })
};

/// One file. Unless it is a merged profile, it cannot tell how many ranks the run had.
fn read_file(text: &[u8], job @ &Job { name, control, .. }: &Job) -> Result<Run> {
    let mut problems = Problems::default();
    let (profiles, is_whole_run) =
        file::parse(text, name, &mut Default::default(), control, &mut problems)?;
    let is_serial = profiles.iter().all(|profile| {
        let ThreadId { rank, thread } = profile.thread;
        rank <= 0 && thread <= 0 && !profile.lost_functions && !profile.calls_mpi()
    });
    into_run(profiles, is_whole_run || is_serial, problems, job)
}

fn read_folder(path: &Path, job: &Job) -> Result<Run> {
    let mut problems = Problems::default();
    let profiles = folder::read(path, job, &mut problems)?;
    into_run(profiles, true, problems, job)
}

fn into_run(
    mut profiles: Vec<Profile>,
    is_whole_run: bool,
    mut problems: Problems,
    job @ &Job { control, .. }: &Job,
) -> Result<Run> {
    let is_whole_run = rank_lone_process(&mut profiles, &mut problems) && is_whole_run;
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
            run.problems.add(Problem::MissingRanks, FilePosition::Whole, message);
        }
    }

    let threads = frame::main_profiles(&profiles, &mut run);
    describe(&threads, &mut run);
    report_dumps(&threads, &mut run);
    ranks::store(&threads, &mut run);
    frame::store(&threads, control, &mut run)?;
    costs::store(&profiles, &threads, job, &mut run)?;
    messages::store_traffic(&threads, &mut run);
    tables::store(&profiles, &threads, control, &mut run)?;
    Ok(run)
}

/// Node -1 is rank 0 of a serial program. Returns false if it is some rank of an MPI program.
fn rank_lone_process(profiles: &mut [Profile], problems: &mut Problems) -> bool {
    if !profiles.iter().all(|p| p.thread.rank == NA_INT && p.thread.thread != NA_INT) {
        return true;
    }
    if profiles.iter().any(Profile::calls_mpi) {
        let message =
            "The process calls MPI, but TAU never learnt its rank, so all ranks may have \
                       written this one file. Use a TAU that was built with -mpi.";
        problems.add(Problem::Doubtful, FilePosition::Whole, message);
        return false;
    }
    profiles.iter_mut().for_each(|profile| profile.thread.rank = 0);
    true
}

fn report_dumps(threads: &[&Profile], run: &mut Run) {
    let dumps = threads.iter().filter(|profile| profile.is_dump).count();
    if dumps > 0 {
        let message = format!(
            "The run had not ended when {dumps} of its {} profiles were dumped, each at its own \
             moment. Times are those up to then.",
            threads.len()
        );
        run.caveat(Topic::Span, &message);
        run.problems.add(Problem::Doubtful, FilePosition::Whole, message);
    }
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
