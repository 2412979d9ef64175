//! fpMPI's text reports: means over the ranks, per routine.

mod completeness;
mod details;
mod facts;
mod header;
mod phases;
mod tables;

use crate::problems::Problems;
use crate::text::{Report, Signature};
use crate::{Control, Format, Result, Run};

const SIGNATURE: Signature = Signature {
    marker: "MPI Routine Statistics",
    confirm: |_, after| after.is_empty() || after.starts_with(b"(FPMPI"),
};

pub fn locate(text: &[u8]) -> Option<usize> {
    SIGNATURE.starts(text).next()
}

pub fn read(text: &[u8], wanted: Option<usize>, control: &Control) -> Result<Run> {
    let mut problems = Problems::default();
    let report = Report::pick(text, &SIGNATURE, wanted, &mut problems)?;
    let mut run = Run::new(Format::Fpmpi, problems);
    run.means = true;

    let mut lines = report.lines().filled().peekable();
    let header = header::read(&mut lines, &mut run, control)?;
    let mut phases = phases::read(lines, &mut run, control)?;
    completeness::check(&mut phases, report.last_line(), &mut run);
    facts::store(&phases, &header, &mut run);
    tables::store(&phases, &mut run);
    Ok(run)
}
