//! IPM's XML log, with totals per rank, region and call, and its banner, with totals over ranks.

mod banner;
mod blocks;
mod calls;
mod element;
mod log;
mod peers;
mod same_run;
mod tables;
mod tasks;

use super::format::{Format, Job, Reader};
use crate::base::problems::Problems;
use crate::base::Result;
use crate::io::text::{Line, Report, Signature};
use crate::model::{Bias, Run, Topic};

const LOG: Signature =
    Signature { marker: "<ipm_job_profile", confirm: |_, after| after.ends_with(b">") };
const BANNER: Signature = Signature {
    marker: "##IPMv",
    confirm: |_, after| after.first().is_some_and(u8::is_ascii_digit) && after.ends_with(b"#"),
};

/// In a shorter run, the start of MPI can be a large part of the time.
const SHORT_RUN_SECONDS: f64 = 60.0;

pub const FORMAT: Format = Format {
    has_reports: true,
    sums_up: Some(same_run::is_banner_of),
    ..Format::new("ipm", "IPM", Reader::Text { locate, read })
};

fn locate(text: &[u8]) -> Option<usize> {
    [LOG, BANNER].iter().filter_map(|signature| signature.starts(text).next()).min()
}

fn read(text: &[u8], job: &Job) -> Result<Run> {
    let (is_log, mut problems) = (LOG.starts(text).next().is_some(), Problems::default());
    let report =
        Report::pick(text, if is_log { &LOG } else { &BANNER }, job.report, &mut problems)?;
    job.control.begin_stage(report.text.len() as u64);
    let mut run = Run::new(problems);
    if is_log {
        log::read(&report, job, &mut run)?;
    } else {
        banner::read(&report, job.control, &mut run)?;
    }
    Ok(run)
}

/// Whether someone left out lines here. A job's "Writing..." and IPM's own lines are no gaps.
fn is_gap(line: Line) -> bool {
    let raw = line.trimmed().strip_prefix(b"#").unwrap_or(line.raw).trim_ascii();
    let is_text = raw.first().is_some_and(u8::is_ascii_alphanumeric);
    !is_text && !raw.contains(&b'=') && !raw.contains(&b'/') && Line { raw, ..line }.is_ellipsis()
}

/// Version 0.98 starts its clock after `MPI_Init`, and counts bytes exactly.
fn is_first_generation(version: &str) -> bool {
    version.starts_with("0.")
}

fn describe_span(version: &str, run: &mut Run) {
    if is_first_generation(version) {
        return;
    }
    let message =
        "IPM 2 starts its clock before MPI_Init and does not time that call, so the start \
                   of MPI counts as useful time";
    if run.time < SHORT_RUN_SECONDS {
        let advice = "In a run this short, efficiency and balance may be far lower than they seem";
        run.bias(Bias::TooHigh, format!("{message}. {advice}."));
    } else {
        run.note(Topic::Span, format!("{message}."));
    }
}
