//! Cube reports, from Score-P and Scalasca: a value for each metric, call path and thread.

mod call_paths;
mod caveats;
mod container;
mod costs;
mod definitions;
mod folder;
mod members;
mod metrics;
mod ranks;
mod regions;
mod scalasca;
mod severity;
mod system;
mod tables;
mod tree;
mod values;
mod xml;

use super::date::utc_date;
use super::format::{FolderReader, Format, Job, Reader};
use crate::base::problems::Problems;
use crate::base::table::Column;
use crate::base::{Error, ErrorKind, Result};
use crate::io::tar_headers::is_tar;
use crate::io::Blob;
use crate::model::Run;
use container::Container;
use definitions::Definitions;
use system::System;
use tree::CallTree;
use values::{Measurements, Store};

pub const FORMAT: Format = Format {
    folder: Some(FolderReader {
        find: folder::find,
        read: |path, job| folder::read(path, job, read),
    }),
    pasted: Some(xml::PASTED),
    ..Format::new("cube", "Cube", Reader::Stream { recognise, read })
};

fn recognise(head: &[u8]) -> bool {
    container::is_own_member(head) || xml::starts_report(head)
}

fn read(blob: &Blob, job: &Job) -> Result<Run> {
    let (control, mut problems) = (job.control, Problems::default());
    if is_tar(&blob.read(0, 512)?) {
        let container = Container::open(blob, control, &mut problems)?;
        let (definitions, _) = container.parse_anchor(control, &mut problems)?;
        let run = Run { date: container.written().and_then(utc_date), ..Run::new(problems) };
        return fill(run, &definitions, &container, job);
    }
    xml::check_size(blob.size(), control)?;
    let (definitions, severity) = xml::parse(&blob.read_all(control)?, control, &mut problems)?;
    let severity = severity.ok_or_else(|| {
        let message =
            "it has a Cube report's definitions but no values. If it is the anchor.xml of \
                       an unpacked .cubex file, read that file itself.";
        Error::new(ErrorKind::Parse, message)
    })?;
    fill(Run::new(problems), &definitions, &severity, job)
}

fn fill(mut run: Run, definitions: &Definitions, store: &impl Store, job: &Job) -> Result<Run> {
    let system = System::of(definitions, job.control)?;
    let tree = CallTree::of(definitions, job.control)?;
    let measured = Measurements::read(definitions, &system, &tree, store, job, &mut run.problems)?;
    run.processes = Some(system.hosts.len() as i32);
    if let Some(creator) = definitions.attribute("Creator") {
        run.detail("version", creator);
    }
    if system.hosts.iter().any(Option::is_some) {
        run.detail_column("hosts", Column::texts(system.hosts.iter().copied()));
    }
    costs::store(&measured, &mut run, job.control)?;
    ranks::store(&measured, job.selection, &mut run);
    caveats::check(&measured, &mut run);
    tables::store(&measured, &mut run, job.control)?;
    Ok(run)
}
