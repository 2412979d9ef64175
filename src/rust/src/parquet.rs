//! Entry points that write Parquet. `target` has the folder's `path`, and for a writer its number
//! `writer` among `writers`. For a source it is also what the read wants.

use crate::from_r::{number, Tables};
use crate::job::{guarded, malformed, Job, Outcome};
use crate::model::load;
use crate::read::{path, request, with_input};
use crate::to_r::{columns, data_frame, named_list};
use extendr_api::prelude::*;
use mpiprof_core::base::table::{Column, NA_INT};
use mpiprof_core::base::{Error, ErrorKind, FilePosition};
use mpiprof_core::export::parquet::{complete, Share, Writer};
use mpiprof_core::model::schema::Rows;
use mpiprof_core::model::Chunk;
use mpiprof_core::read_in_parts;
use std::path::PathBuf;

fn assignment(target: &Robj) -> Option<(PathBuf, Share)> {
    let [writer, writers] = ["writer", "writers"].map(|name| number(target, name));
    Some((path(target, "path")?, Share { writer: writer? as usize, writers: writers? as usize }))
}

/// Returns the call `paths`.
#[extendr]
fn model_to_parquet(tables: Robj, target: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (tables, job) = (Tables(tables), Job::new(&settings));
        let (model, (folder, share)) = (load(&tables)?, assignment(&target).ok_or_else(malformed)?);
        let paths = job.run(|control| {
            let mut writer = Writer::new(&folder, share, control)?;
            writer.add(&Chunk::whole(model))?;
            writer.finish()
        })?;
        Ok(named_list([("paths", data_frame(paths.into_table(), &job.control)?)]))
    })
}

/// R takes a failure of a stream for one of reading the trace, unless it is marked so.
fn in_export(error: Error) -> Error {
    match error.kind {
        ErrorKind::Io => {
            Error::new(error.kind, error.to_string()).at(FilePosition::Named("the export".into()))
        }
        _ => error,
    }
}

/// Returns the call `paths`, and the trace's `header` and `problems`.
#[extendr]
fn source_to_parquet(source: Robj, target: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (job, request) = (Job::new(&settings), request(&source, &target));
        let (folder, share) = assignment(&target).ok_or_else(malformed)?;
        let (run, paths) = with_input(&source, |input| {
            job.run(|control| {
                let mut writer = Writer::new(&folder, share, control).map_err(in_export)?;
                let mut add = |chunk: &Chunk| writer.add(chunk).map_err(in_export);
                let run = read_in_parts(input, &request, control, &mut add)?;
                Ok((run, writer.finish().map_err(in_export)?))
            })
        })?;
        let header = vec![
            ("profiler".to_owned(), Column::texts([Some(run.format)])),
            ("date".to_owned(), Column::texts([run.date])),
            ("processes".to_owned(), Column::ints(vec![run.processes.unwrap_or(NA_INT)])),
            ("time".to_owned(), Column::reals(vec![run.time])),
        ];
        Ok(named_list([
            ("paths", data_frame(paths.into_table(), &job.control)?),
            ("header", columns(header, &job.control)?),
            ("problems", data_frame(run.problems.table(), &job.control)?),
        ]))
    })
}

/// `trees` has a list with the `paths` of each writer.
#[extendr]
fn complete_parquet(trees: Robj, target: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (trees, folder) = trees.as_list().zip(path(&target, "path")).ok_or_else(malformed)?;
        let tables: Vec<Tables> = trees.values().map(Tables).collect();
        let trees = tables.iter().map(|tables| Ok(load(tables)?.paths));
        let trees = trees.collect::<Outcome<Vec<_>>>()?;
        Job::new(&settings).run(|control| complete(&folder, &trees, control))?;
        Ok(().into())
    })
}

extendr_module! {
    mod parquet;
    fn model_to_parquet;
    fn source_to_parquet;
    fn complete_parquet;
}
