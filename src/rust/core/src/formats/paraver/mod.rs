//! Paraver traces, as Extrae and Dimemas write them: text, with one record on each line.
//!
//! The file is walked twice. A survey finds the routines, the ranks and the roots of collectives,
//! and then a feeder builds the states.

mod calls;
mod caveats;
mod collectives;
mod edges;
mod feeder;
mod header;
mod instants;
mod labels;
mod lines;
mod listener;
mod regions;
mod side_files;
mod sites;
mod survey;
mod tables;
mod vocabulary;
mod walk;
mod world;

use super::format::{Format, Job, Reader};
use crate::base::problems::Problems;
use crate::base::Result;
use crate::ingest::{Assembler, Setup, SizeEstimate, TraceInfo};
use crate::io::Blob;
use crate::model::Run;
use edges::Edges;
use feeder::{Feeder, TraceFacts};
use header::{recognise, Header};
use regions::Regions;
use side_files::SideFiles;
use survey::Survey;
use vocabulary::Vocabulary;
use walk::{walk, Source};
use world::World;

pub const FORMAT: Format = Format {
    pasted: Some(header::PASTED),
    ..Format::trace("paraver", "Paraver", Reader::Stream { recognise, read })
};

fn read(blob: &Blob, job: &Job) -> Result<Run> {
    let Job { selection, path, control, sink, .. } = *job;
    let mut run = Run::new(Problems::default());
    let header = &Header::read(blob, control)?;
    let side_files = &SideFiles::read(path, header, control, &mut run.problems)?;
    let labels = &side_files.labels;
    let vocabulary = &Vocabulary::new(labels);
    let source = Source { blob, header, vocabulary, control };

    control.begin_stage(2 * blob.size());
    let survey = &Survey::of(source, &mut run.problems)?;
    let world = &World::of(header, survey);
    let regions = &Regions::of(survey, vocabulary, labels, &mut run.problems);
    let edges = Edges::of(survey);
    let facts = TraceFacts { header, side_files, vocabulary, survey, world, regions, edges };
    run.processes = Some(world.tasks.len() as i32);
    facts.report_damage(&mut run);
    let states = survey.threads.iter().map(|thread| thread.entries).sum();
    job.announce(SizeEstimate { states, messages: survey.messages })?;

    let setup = Setup { kinds: &regions.kinds, selection, control };
    let trace_info = TraceInfo {
        communicators: facts.communicators(),
        event_name: &|event| labels.event(event.into()).map(str::to_owned),
        counter_name: &|counter| Some(labels.counter(counter.into())),
        ..TraceInfo::default()
    };
    let mut feeder = Feeder::new(facts, Assembler::new(setup, &trace_info, &run, sink));
    let outcome = walk(source, survey.is_cut.then_some(survey.last_time), &mut feeder)?;
    let (assembler, processes, stacks) = feeder.finish();
    run.model.sites = stacks.into_table(labels);
    assembler.finish(processes, &mut run)?;
    facts.describe(&mut run);
    facts.report_limits(outcome.most_clipped, &mut run);
    Ok(run)
}
