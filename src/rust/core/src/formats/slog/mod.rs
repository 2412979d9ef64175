//! SLOG version 1, the interval trace of Jumpshot-3.

mod frames;
mod header;
mod records;
mod tables;

use super::format::{Format, Job, Reader};
use crate::base::problems::{Problem, Problems};
use crate::base::table::NA;
use crate::base::{Control, Place, Result};
use crate::build::{assemble, Guess, Intervals, Outline, Setup};
use crate::io::Blob;
use crate::model::Run;
use crate::model::Topic;
use header::Header;
use records::Record;
use tables::Tables;

/// The profile can promise 65535 arguments for every missing piece; real calls have about ten.
const MOST_LOST_ARGUMENTS: usize = 64;

/// About what a state and an arrow take of a file, the others' share included.
const STATE_BYTES: usize = 40;
const ARROW_BYTES: usize = 128;

fn recognise(head: &[u8]) -> bool {
    Header::parse(head).is_some()
}

pub const FORMAT: Format = Format::new("slog", "SLOG", Reader::Stream { recognise, read });

fn read(blob: &Blob, &Job { selection, control, .. }: &Job) -> Result<Run> {
    let mut run = Run::new(Problems::default());
    let header = Header::read(blob, &mut run.problems)?;
    let tables = Tables::read(blob, &header, control)?;
    run.processes = Some(control.checked_processes(tables.ranks().len() as u64)?);
    run.detail("version", format!("0.{}", header.minor_version));

    let setup = Setup { kinds: &tables.kinds, selection, control };
    let mut intervals = Intervals::new(setup, tables.threads());
    let bytes = blob.size() as usize;
    let guess = Guess { states: bytes / STATE_BYTES, messages: bytes / ARROW_BYTES };
    guess.announce(selection, control)?;
    intervals.expect(guess);
    let frames = frames::locate(blob, &header, control, &mut run.problems)?;
    let file = File { blob, header: &header, tables: &tables, frames: &frames, control };
    if selection.from.is_finite() {
        file.scan(&mut Problems::default(), |record| {
            if let Record::State { track, part, interval, .. } = record {
                intervals.preview(track, part, interval);
            }
        })?;
        intervals.end_preview();
    }
    file.scan(
        &mut run.problems,
        #[inline(always)]
        |record| match record {
            Record::State { track, part, interval, arguments } => {
                intervals.add(track, part, interval, arguments)
            }
            Record::Arrow(arrow) => intervals.add_arrow(arrow),
        },
    )?;

    if intervals.sends_without_arrow > 0 {
        let message = format!(
            "{} sending calls have no arrow: SLOG drops unmatched messages, so some may be missing.",
            intervals.sends_without_arrow
        );
        run.caveat(Topic::Peers, message);
    }
    let built = intervals.into_processes(|kind, part| {
        tables.labelled(kind, part, std::iter::repeat_n(NA, MOST_LOST_ARGUMENTS))
    })?;
    let outline = Outline { peers_are_local: true, ..Outline::default() };
    assemble(built, setup, &outline, &mut run)?;
    if !tables.ranks().into_iter().eq(0..run.processes.unwrap_or(0)) {
        let message = "The thread table's ranks do not run from 0 without gaps, so `processes` counts those it has.";
        run.problems.add(Problem::MissingRanks, Place::Named("thread table".into()), message);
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
