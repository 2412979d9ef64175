//! The recordings of mpiprof's own recorder: a folder with a file for each rank.
//!
//! `survey` reads all but the events. `symbols`, `frames` and `stacks` then name the functions, and
//! `communicators` and `clocks` join the ranks. In a second pass `thread` decodes the events,
//! `calls` makes messages of them, and `bursts` makes states of the samples. `file` describes the
//! bytes.

mod binaries;
mod bursts;
mod calls;
mod clocks;
mod communicators;
mod examples;
mod file;
mod frames;
mod rank;
mod speeds;
mod stacks;
mod standstill;
mod survey;
mod symbols;
mod tables;
mod thread;

use super::format::{FolderReader, Format, Job, Reader};
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, Error, ErrorKind, FilePosition, Result};
use crate::ingest::{Assembler, Process, Setup, TraceInfo};
use crate::io::Blob;
use crate::model::schema::Rows;
use crate::model::Run;
use calls::Routine;
use clocks::Clock;
use communicators::Communicators;
use rank::{RankOutcome, RankReader, Recording};
use stacks::Stacks;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::{Path, PathBuf};
use survey::RankSurvey;
use symbols::Symbols;

/// The recorder explains in this file why it left a process alone.
const REFUSAL: &str = "not-recorded.txt";

pub const FORMAT: Format = Format {
    has_rank_files: true,
    folder: Some(FolderReader { find, read }),
    ..Format::trace(
        "record",
        "mpiprof's recorder",
        Reader::Stream { recognise: |head| head.starts_with(file::MAGIC), read: read_beside },
    )
};

fn rank_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_rank_file = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("rank-") && name.ends_with(".mpiprof")
    };
    let mut files: Vec<PathBuf> =
        folder.read_dir()?.flatten().map(|own| own.path()).filter(is_rank_file).collect();
    files.sort();
    Ok(files)
}

fn find(folder: &Path) -> Result<Option<PathBuf>> {
    Ok((!rank_files(folder)?.is_empty() || folder.join(REFUSAL).is_file())
        .then(|| folder.to_owned()))
}

/// One rank's file stands for the whole recording.
fn read_beside(_: &Blob, job: &Job) -> Result<Run> {
    let path = job.path.map(std::path::absolute).transpose()?;
    let folder = path.as_deref().and_then(Path::parent);
    match folder.map(find).transpose()?.flatten() {
        Some(folder) => read(&folder, job),
        None => {
            let message =
                "it is one rank's part of a recording. Give the folder that holds the files \
                           rank-0.mpiprof and so on, under these names and uncompressed.";
            Err(Error::new(ErrorKind::Unsupported, message))
        }
    }
}

/// The ranks whose files can be read, in their order. There is at least one.
fn survey_ranks(
    folder: &Path,
    control: &Control,
    problems: &mut Problems,
) -> Result<Vec<RankSurvey>> {
    let survey = |path: PathBuf| {
        let (mut found, name) =
            (Problems::default(), path.file_name().unwrap_or_default().to_string_lossy());
        match RankSurvey::of(&path, control, &mut found) {
            Err(error) if error.is_fatal() || error.kind == ErrorKind::Unsupported => Err(error),
            outcome => Ok((outcome, name.into_owned(), found)),
        }
    };
    let (mut surveys, mut first_error) = (Vec::<RankSurvey>::new(), None);
    for (outcome, name, found) in control.map(rank_files(folder)?, survey)? {
        problems.absorb_from(&name, found);
        match outcome {
            Ok(own)
                if surveys.first().is_none_or(|first| first.header.ranks == own.header.ranks) =>
            {
                surveys.push(own)
            }
            Ok(_) => problems.add(
                Problem::UnreadableFile,
                FilePosition::Named(name),
                "It is from another run, so it was left out.",
            ),
            Err(error) => {
                let message = format!("This rank was left out: {}", error.message);
                problems.add(Problem::UnreadableFile, FilePosition::Named(name.clone()), message);
                first_error.get_or_insert(error.within(&name));
            }
        }
    }
    surveys.sort_by_key(RankSurvey::rank);
    surveys.dedup_by_key(|survey| survey.rank());
    let refusal =
        std::fs::read_to_string(folder.join(REFUSAL)).ok().map(|text| text.trim().to_owned());
    match (surveys.is_empty(), refusal) {
        (true, Some(reason)) => {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format!("nothing was recorded. {reason}"),
            ))
        }
        (true, None) => {
            return Err(first_error.unwrap_or(Error::new(ErrorKind::Io, "it holds no recording.")))
        }
        (false, Some(reason)) => {
            problems.add(Problem::Skipped, FilePosition::Named(REFUSAL.into()), reason)
        }
        (false, None) => {}
    }
    let (found, expected) = (surveys.len(), surveys[0].header.ranks as usize);
    if found < expected {
        let message = format!("Only {found} of its {expected} ranks have a file.");
        problems.add(Problem::MissingRanks, FilePosition::Whole, message);
    }
    Ok(surveys)
}

/// The ranks' clocks, on an axis that starts at the first record of any rank.
fn clocks_from_start(surveys: &[RankSurvey]) -> Result<Vec<Clock>> {
    let (clocks, mut start) = (clocks::of_ranks(surveys), f64::INFINITY);
    for (survey, clock) in surveys.iter().zip(&clocks) {
        let Some(block) = survey.threads.get(&0).map(|main| main.events[0]) else { continue };
        let bytes = Blob::open(&survey.path)?.read(block.start + 1, block.length.min(10))?;
        start = file::Cursor(&bytes).number().map_or(start, |time| start.min(clock.seconds(time)));
    }
    Ok(clocks
        .into_iter()
        .map(|clock| clock.counted_from(if start.is_finite() { start } else { 0.0 }))
        .collect())
}

fn read(folder: &Path, job: &Job) -> Result<Run> {
    let Job { selection, control, sink, .. } = *job;
    let mut run = Run::new(Problems::default());
    let surveys = &survey_ranks(folder, control, &mut run.problems)?;
    let processes = control.checked_processes(surveys[0].header.ranks.into())?;
    run.processes = Some(processes);
    let own: Vec<usize> =
        (0..surveys.len()).filter(|&position| job.reads_rank(surveys[position].rank())).collect();
    let bytes = own.iter().map(|&position| rank::event_bytes(&surveys[position])).sum();
    job.announce(rank::estimate(bytes))?;

    let symbols = Symbols::of(folder, surveys, control, &mut run.problems)?;
    let (stacks, communicators) =
        (&Stacks::of(surveys, &symbols, control)?, &Communicators::of(surveys, processes)?);
    let routines: Vec<Routine> =
        stacks.kinds.names().iter().map(|name| Routine::named(name)).collect();
    let clocks = &clocks_from_start(surveys)?;
    let recording = Recording { surveys, clocks, stacks, routines: &routines, communicators };
    let trace_info = TraceInfo {
        communicators: communicators.list(),
        side: &|id, rank| communicators.side(id, rank),
        position: &|id, rank| communicators.position(id, rank),
        recorder: "The recorder",
        is_complete: true,
        share: job.share,
        ..TraceInfo::default()
    };
    let setup = Setup { kinds: &stacks.kinds, selection, control };
    let mut assembler = Assembler::new(setup, &trace_info, &run, sink);
    control.begin_stage(bytes);
    let (ranks, processes): (Vec<_>, Vec<_>) = match assembler.chunk_size() {
        Some(size) => in_step(recording, &own, &mut assembler, size)?,
        None => control.map(own, |position| {
            let (mut reader, mut process) = RankReader::new(recording, position, setup, true);
            reader.advance(usize::MAX, &mut process, control)?;
            Ok((reader.finish(&mut process)?, process))
        })?,
    }
    .into_iter()
    .unzip();
    tables::report_losses(&ranks, &mut run.problems);
    assembler.finish(processes, &mut run)?;
    run.model.sites = Some(stacks.sites.clone()).filter(|sites| !sites.is_empty());
    run.model.standstills = standstill::table(&ranks, stacks, communicators);
    tables::store(recording, &ranks, &mut run);
    Ok(run)
}

/// Reads the ranks of the surveys at `positions` in step, so that chunks can be handed over on the way.
fn in_step<'a>(
    recording: Recording<'a>,
    positions: &[usize],
    assembler: &mut Assembler<'a>,
    chunk_size: usize,
) -> Result<Vec<(RankOutcome<'a>, Process<'a>)>> {
    let (setup, count) = (assembler.setup(), positions.len());
    let new = |&position| RankReader::new(recording, position, setup, false);
    let (mut readers, mut processes): (Vec<_>, Vec<_>) = positions.iter().map(new).unzip();
    let slice = (8 * chunk_size / count.max(1)).clamp(512, 1 << 18);
    let mut behind: BinaryHeap<_> =
        (0..count).map(|position| Reverse((i64::MIN, position))).collect();
    for turn in 1.. {
        let Some(Reverse((_, position))) = behind.pop() else { break };
        let time = readers[position].advance(slice, &mut processes[position], setup.control)?;
        behind.extend(time.map(|time| Reverse(((time * 1e9) as i64, position))));
        if turn % count == 0 {
            assembler.offer(&mut processes)?;
        }
    }
    let finish =
        |(reader, mut process): (RankReader<'a>, _)| Ok((reader.finish(&mut process)?, process));
    readers.into_iter().zip(processes).map(finish).collect()
}
