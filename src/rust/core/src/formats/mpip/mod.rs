//! mpiP's text reports, which have totals for each call site and rank.
//!
//! `outline` finds the report and splits it into sections, and `sections` parses each into a table
//! as it is printed. `rows` and `bytes` derive the data frame from those tables. `sites` and
//! `costs` fill the model.

mod bytes;
mod callsites;
mod caveats;
mod cells;
mod costs;
mod grid;
mod halves;
mod header;
mod outline;
mod rows;
mod sections;
mod sites;
mod stacks;
mod task_statistics;
mod task_times;

use super::format::{Format, Job, Reader};
use crate::base::problems::{Problem, Problems};
use crate::base::Result;
use crate::model::Run;
use outline::locate;
use sections::Sections;
use task_times::TaskTimes;

pub const FORMAT: Format =
    Format { has_reports: true, ..Format::new("mpip", "mpiP", Reader::Text { locate, read }) };

fn read(text: &[u8], &Job { report: wanted, control, .. }: &Job) -> Result<Run> {
    let mut problems = Problems::default();
    let (report, has_start) = outline::find(text, wanted, &mut problems)?;
    control.begin_stage(report.text.len() as u64);
    let sections = Sections::parse(&report, has_start, control, &mut problems)?;
    if !sections.has_end {
        let message =
            "The report stops before \"End of Report\". Whole rows up to here were read, so \
                       sums may be too small.";
        problems.add(Problem::CutShort, report.last_line(), message);
    }

    let mut run = Run::new(problems);
    let header = header::read(sections.header.clone(), !sections.is_empty(), &mut run, control)?;
    let times = TaskTimes::read(&sections, &header, &mut run, control)?;
    caveats::check(&sections, &header, &mut run);
    let mut rows = rows::Rows::derive(&sections, &times, control, &mut run.problems)?;
    rows.fill_bytes(&sections, control)?;
    sites::describe(&sections, &rows, &mut run);
    control.check()?;
    costs::store(&rows, sections.frames().unwrap_or_default(), &mut run.model);
    rows.store(&mut run);
    control.check()?;
    sections.store(&mut run);
    Ok(run)
}
