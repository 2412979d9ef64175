//! mpiP's text reports: totals per call site and rank.

mod callsites;
mod cells;
mod costs;
mod doubts;
mod grid;
mod header;
mod places;
mod rows;
mod sections;
mod task_times;

use super::format::{Format, Job, Reader};
use crate::base::problems::{Problem, Problems};
use crate::base::Result;
use crate::io::text::{Report, Signature};
use crate::model::Run;
use sections::Sections;
use task_times::TaskTimes;

const SIGNATURE: Signature = Signature { marker: "@ mpiP", confirm: |_, after| after.is_empty() };

pub const FORMAT: Format =
    Format { has_reports: true, ..Format::new("mpip", "mpiP", Reader::Text { locate, read }) };

fn locate(text: &[u8]) -> Option<usize> {
    SIGNATURE.starts(text).next()
}

fn read(text: &[u8], &Job { report: wanted, control, .. }: &Job) -> Result<Run> {
    let mut problems = Problems::default();
    let report = Report::pick(text, &SIGNATURE, wanted, &mut problems)?;
    control.begin_stage(report.text.len() as u64);
    let sections = Sections::parse(&report, control, &mut problems)?;
    if !sections.complete {
        let message =
            "The report stops before \"End of Report\". Whole rows up to here were read, so \
                       sums may be too small.";
        problems.add(Problem::CutShort, report.last_line(), message);
    }

    let mut run = Run::new(problems);
    let header = header::read(sections.header.clone(), !sections.is_empty(), &mut run, control)?;
    let times = TaskTimes::read(&sections, &header, &mut run, control)?;
    doubts::check(&sections, &header, &mut run);
    let rows = rows::Rows::derive(&sections, &times, control, &mut run.problems)?;
    places::describe(&sections, &rows, &mut run);
    control.check()?;
    costs::store(&rows, &mut run.model);
    rows.store(&mut run);
    control.check()?;
    sections.store(&mut run);
    Ok(run)
}
