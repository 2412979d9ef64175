//! CLOG, the event trace of MPE in MPICH 1.
//!
//! The file is blocks of records, with all ranks merged in order of time. A state is two numbered
//! events, and definitions say which numbers belong together. They can come last, so the file is
//! read twice: by `survey` for the definitions, and by `feeder` for the events.

mod feeder;
mod records;
mod survey;

use super::format::{Format, Job, Reader};
use crate::base::problems::Problem;
use crate::base::{FilePosition, Result};
use crate::ingest::{estimate_merged, Assembler, Setup, TraceInfo};
use crate::io::{Blob, Blocks};
use crate::model::Run;
use feeder::Feeder;
use records::{recognise, Layout};
use survey::Survey;

pub const FORMAT: Format = Format::trace("clog", "CLOG", Reader::Stream { recognise, read });

fn read(blob: &Blob, job: &Job) -> Result<Run> {
    let Job { selection, control, sink, .. } = *job;
    let layout = Layout::of(blob)?;
    let blocks = Blocks::new(blob, 0..blob.size(), layout.block_size);
    job.announce(estimate_merged(&blocks))?;
    let mut survey = Survey::of(&blocks, layout, control)?;
    let mut run = Run::new(std::mem::take(&mut survey.problems));
    let processes = control.checked_processes(survey.ranks)?;
    run.processes = Some(processes);
    run.detail("byte_order", if layout.big_endian { "big" } else { "little" });

    let meanings = survey.meanings(&mut run.problems);
    let setup = Setup { kinds: &meanings.kinds, selection, control };
    let trace_info = TraceInfo {
        peers_are_local: true,
        recorder: "MPE",
        event_name: &|event| survey.event_names.get(&event).cloned(),
        ..TraceInfo::default()
    };
    let mut assembler = Assembler::new(setup, &trace_info, &run, sink);
    let origin = survey.origin.unwrap_or(0.0);
    let new_feeder = || Feeder::new(layout, &meanings, origin, processes);
    let (built, _) = assembler.build_merged(&blocks, processes as usize, new_feeder)?;

    assembler.finish(built, &mut run)?;
    if survey.doubtful_sizes > 0 {
        let message = format!(
            "The text of {} sends fills its 15 characters, so their sizes may have lost their last digits.",
            survey.doubtful_sizes
        );
        run.problems.add(Problem::Doubtful, FilePosition::Named("messages".into()), message);
    }
    survey.store(&meanings, &mut run);
    Ok(run)
}
