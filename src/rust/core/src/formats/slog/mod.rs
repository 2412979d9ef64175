//! SLOG version 1, the interval trace of Jumpshot-3.
//!
//! The file has `tables` of threads and interval types, and `frames` of `records`. A record is a
//! finished state, a piece of one, or an arrow for a message. The builder's `intervals` nests them.

mod frames;
mod header;
mod records;
mod tables;

use super::format::{Format, Job, Reader};
use crate::base::pipe::Pass;
use crate::base::problems::{Problem, Problems};
use crate::base::table::NA;
use crate::base::{Control, FilePosition, Result};
use crate::ingest::{
    Argument, Assembler, IntervalStream, Intervals, KindId, Part, Process, Setup, SizeEstimate,
    TraceInfo,
};
use crate::io::Blob;
use crate::model::Run;
use crate::model::Topic;
use header::Header;
use records::Record;
use tables::Tables;

/// The most arguments that are listed as missing for a lost piece. A damaged file can promise
/// 65535, and real calls have about ten.
const MOST_LOST_ARGUMENTS: usize = 64;

/// The file's size divided by these gives about its numbers of states and of arrows.
const STATE_BYTES: usize = 40;
const ARROW_BYTES: usize = 128;
/// A batch of records should be worth waking a thread for, and still fit in the cache.
const BATCH_RECORDS: usize = 1 << 13;

fn recognise(head: &[u8]) -> bool {
    Header::parse(head).is_some()
}

pub const FORMAT: Format = Format::trace("slog", "SLOG", Reader::Stream { recognise, read });

fn read(blob: &Blob, job: &Job) -> Result<Run> {
    let Job { selection, control, sink, .. } = *job;
    let mut run = Run::new(Problems::default());
    let header = Header::read(blob, &mut run.problems)?;
    let tables = Tables::read(blob, &header, control)?;
    run.processes = Some(control.checked_processes(tables.ranks().len() as u64)?);
    run.detail("version", format!("0.{}", header.minor_version));

    let setup = Setup { kinds: &tables.kinds, selection, control };
    let trace_info = TraceInfo { peers_are_local: true, ..TraceInfo::default() };
    let mut assembler = Assembler::new(setup, &trace_info, &run, sink);
    let bytes = blob.size() as usize;
    let estimate = SizeEstimate { states: bytes / STATE_BYTES, messages: bytes / ARROW_BYTES };
    job.announce(estimate)?;
    let frames = frames::locate(blob, &header, control, &mut run.problems)?;
    let file = File { blob, header: &header, tables: &tables, frames: &frames, control };
    let (built, sends_without_arrow) = match assembler.chunk_size() {
        Some(size) => file.stream(&mut assembler, size, &mut run.problems)?,
        None => file.collect(setup, estimate, &mut run.problems)?,
    };
    if sends_without_arrow > 0 {
        let message = format!(
            "{sends_without_arrow} sending calls have no arrow: SLOG drops unmatched messages, so some may be missing."
        );
        run.caveat(Topic::Peers, message);
    }
    assembler.finish(built, &mut run)?;
    if !tables.ranks().into_iter().eq(0..run.processes.unwrap_or(0)) {
        let message = "The thread table's ranks do not run from 0 without gaps, so `processes` counts those it has.";
        run.problems.add(
            Problem::MissingRanks,
            FilePosition::Named("thread table".into()),
            message,
        );
    }
    tables.store(&mut run);
    Ok(run)
}

struct File<'a> {
    blob: &'a Blob<'a>,
    header: &'a Header,
    tables: &'a Tables,
    frames: &'a [u64],
    control: &'a Control,
}

impl File<'_> {
    /// Builds the whole trace. Returns the processes, and how many sending calls have no arrow.
    fn collect<'p>(
        &self,
        setup: Setup<'p>,
        estimate: SizeEstimate,
        problems: &mut Problems,
    ) -> Result<(Vec<Process<'p>>, i64)> {
        let mut intervals = Intervals::new(setup, self.tables.threads());
        intervals.reserve(estimate);
        if setup.selection.from.is_finite() {
            self.scan(&mut Problems::default(), |record| {
                if let Record::State { track, part, interval, .. } = record {
                    intervals.preview(track, part, interval);
                }
            })?;
            intervals.end_preview();
        }
        let add = |batch: Vec<Record>| {
            for record in batch {
                match record {
                    Record::State { track, part, interval, arguments } => {
                        intervals.add(track, part, interval, arguments)
                    }
                    Record::Arrow(arrow) => intervals.add_arrow(arrow),
                }
            }
            Ok(())
        };
        self.control.pipe(|pass| self.scan_in_batches(problems, pass), add)?;
        intervals.join_pieces(|kind, part| self.lost_arguments(kind, part));
        let sends_without_arrow = intervals.sends_without_arrow;
        Ok((intervals.into_processes()?, sends_without_arrow))
    }

    /// Like `collect`, but hands chunks over on the way and returns only the rest.
    fn stream<'p>(
        &self,
        assembler: &mut Assembler<'p>,
        chunk_size: usize,
        problems: &mut Problems,
    ) -> Result<(Vec<Process<'p>>, i64)> {
        let intervals = Intervals::new(assembler.setup(), self.tables.threads());
        let mut stream = IntervalStream::new(intervals, chunk_size);
        let mut pass = |stream: &mut IntervalStream, problems: &mut Problems| {
            let mut outcome = Ok(());
            self.scan(problems, |record| {
                match record {
                    _ if outcome.is_err() => return,
                    Record::State { track, part, interval, arguments } => {
                        stream.add(track, part, interval, arguments)
                    }
                    Record::Arrow(arrow) => stream.add_arrow(arrow),
                }
                outcome = stream.offer(assembler);
            })?;
            outcome
        };
        pass(&mut stream, &mut Problems::default())?;
        stream.end_preview(|kind, part| self.lost_arguments(kind, part));
        pass(&mut stream, problems)?;
        stream.finish()
    }

    fn lost_arguments(&self, kind: KindId, part: Part) -> Vec<Argument> {
        self.tables.labelled(kind, part, std::iter::repeat_n(NA, MOST_LOST_ARGUMENTS))
    }

    fn scan_in_batches(&self, problems: &mut Problems, pass: Pass<Vec<Record>>) -> Result<()> {
        let new_batch = || Vec::with_capacity(BATCH_RECORDS);
        let (mut batch, mut outcome) = (new_batch(), Ok(()));
        self.scan(
            problems,
            #[inline(always)]
            |record| {
                batch.push(record);
                if batch.len() == BATCH_RECORDS {
                    let full = std::mem::replace(&mut batch, new_batch());
                    outcome = outcome.clone().and_then(|()| pass(full));
                }
            },
        )?;
        outcome.and_then(|()| pass(batch))
    }

    fn scan(&self, problems: &mut Problems, mut visit: impl FnMut(Record)) -> Result<()> {
        let Self { blob, header, tables, frames, control } = *self;
        control.begin_stage(blob.size());
        frames::for_each_record(
            blob,
            header,
            frames,
            control,
            problems,
            #[inline(always)]
            |bytes| {
                visit(records::decode(bytes, header, tables)?);
                Some(())
            },
        )
    }
}
