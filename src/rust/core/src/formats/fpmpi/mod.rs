//! fpMPI's text reports: means over the ranks, per routine.

mod completeness;
mod details;
mod facts;
mod header;
mod phases;
mod tables;

use super::format::{Format, Job, Reader};
use crate::base::problems::Problems;
use crate::base::Result;
use crate::io::text::{Report, Signature};
use crate::model::Run;

const SIGNATURE: Signature = Signature {
    marker: "MPI Routine Statistics",
    confirm: |_, after| after.is_empty() || after.starts_with(b"(FPMPI"),
};

pub const FORMAT: Format =
    Format { has_reports: true, ..Format::new("fpmpi", "fpMPI", Reader::Text { locate, read }) };

fn locate(text: &[u8]) -> Option<usize> {
    SIGNATURE.starts(text).next()
}

fn read(text: &[u8], &Job { report: wanted, control, .. }: &Job) -> Result<Run> {
    let mut problems = Problems::default();
    let report = Report::pick(text, &SIGNATURE, wanted, &mut problems)?;
    let mut run = Run::new(problems);
    run.means = true;

    let mut lines = report.lines().filled().peekable();
    let header = header::read(&mut lines, &mut run, control)?;
    let mut phases = phases::read(lines, &mut run, control)?;
    completeness::check(&mut phases, report.last_line(), &mut run);
    facts::store(&phases, &header, &mut run);
    tables::store(&phases, &mut run);
    Ok(run)
}
