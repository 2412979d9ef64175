//! Entry points that read.

use crate::from_r::{element, number};
use crate::job::{guarded, malformed, Job, Outcome};
use crate::model::selection;
use crate::to_r::{all_data_frames, columns, data_frame, named_list, strings, vector};
use extendr_api::prelude::*;
use mpiprof_core::base::table::{Column, NA_INT};
use mpiprof_core::model::Run;
use mpiprof_core::{Input, Request, FORMATS};
use std::path::PathBuf;

/// Paths arrive as bytes, since a file's name need not be valid in any encoding.
pub fn path(list: &Robj, name: &str) -> Option<PathBuf> {
    let bytes = element(list, name)?.as_raw_slice()?.to_vec();
    #[cfg(unix)]
    return Some(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into());
    #[cfg(not(unix))]
    return Some(String::from_utf8(bytes).ok()?.into());
}

/// `source` has either a `path` or `bytes`.
pub fn with_input<T>(source: &Robj, read: impl FnOnce(Input) -> Outcome<T>) -> Outcome<T> {
    match (path(source, "path"), element(source, "bytes")) {
        (Some(path), _) => read(Input::Path(&path)),
        (None, bytes) => {
            read(Input::Bytes(bytes.as_ref().and_then(Robj::as_raw_slice).ok_or_else(malformed)?))
        }
    }
}

pub fn request(source: &Robj, wanted: &Robj) -> Request {
    Request {
        format: element(wanted, "type").and_then(|name| name.as_str().map(str::to_owned)),
        report: number(wanted, "report").map(|report| report as usize),
        selection: selection(wanted),
        share: None,
        name: path(source, "name")
            .map_or(String::new(), |name| name.to_string_lossy().into_owned()),
        spool: path(source, "spool"),
        align: element(wanted, "align").and_then(|flag| flag.as_bool()).unwrap_or(true),
        wants_totals: element(wanted, "totals").and_then(|flag| flag.as_bool()).unwrap_or(false),
        chunk_size: number(wanted, "portion_size")
            .map_or(Request::default().chunk_size, |size| size as usize),
    }
}

#[extendr]
fn read_run(source: Robj, wanted: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let request = request(&source, &wanted);
        let job = Job::new(&settings);
        let run = with_input(&source, |input| {
            job.run(|control| mpiprof_core::read(input, &request, control))
        })?;
        convert(run, &job)
    })
}

fn convert(run: Run, job: &Job) -> Outcome<Robj> {
    let (control, is_trace) = (&job.control, run.model.is_trace());
    let (states, facts) = run.model.into_tables();
    let frame = if is_trace { states } else { run.frame };
    job.room.make_for(run.tables.iter().chain(&facts).map(|(_, table)| table).chain([&frame]));
    let header = vec![
        ("date".to_owned(), Column::texts([run.date])),
        ("processes".to_owned(), Column::ints(vec![run.processes.unwrap_or(NA_INT)])),
        ("time".to_owned(), Column::reals(vec![run.time])),
        ("profiler".to_owned(), Column::texts([Some(run.format)])),
        ("basis".to_owned(), Column::texts([Some(if run.means { "mean" } else { "total" })])),
    ];
    let (fact_names, facts): (Vec<_>, Vec<_>) = facts.into_iter().unzip();
    let (table_names, tables): (Vec<_>, Vec<_>) = run.tables.into_iter().unzip();
    let main_columns = frame.columns.len();
    let all = [frame, run.problems.table()].into_iter().chain(facts).chain(tables);
    let (frames, fingerprints) = all_data_frames(all.collect(), main_columns, control)?;
    let mut frames = frames.into_iter();
    let mut entries: Vec<_> = ["frame", "problems"].into_iter().zip(&mut frames).collect();
    entries.extend([
        ("facts", named_list(fact_names.into_iter().zip(&mut frames))),
        ("tables", named_list(table_names.into_iter().zip(frames))),
        ("fingerprints", strings(&fingerprints)),
        ("header", columns(header, control)?),
        ("details", columns(run.details, control)?),
    ]);
    Ok(named_list(entries))
}

#[extendr]
fn read_lines(source: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let job = Job::new(&settings);
        let (lines, problems) = with_input(&source, |input| {
            job.run(|control| mpiprof_core::read_lines(input, control))
        })?;
        Ok(named_list([
            ("lines", vector(Column::texts(lines.into_iter().map(Some)), &job.control)?),
            ("problems", data_frame(problems.table(), &job.control)?),
        ]))
    })
}

#[extendr]
fn format_names(settings: Robj) -> Robj {
    let names = FORMATS.iter().map(|format| Some(format.name));
    guarded(|| vector(Column::texts(names), &Job::new(&settings).control))
}

extendr_module! {
    mod read;
    fn format_names;
    fn read_run;
    fn read_lines;
}
