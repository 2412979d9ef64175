//! Entry points that write Parquet. `target` has the folder's `path`, and for a worker its number
//! `worker` among `workers`. For a source it is also what the read wants. Workers that read only
//! their own ranks exchange files in the folder `mail`.

use crate::from_r::{number, Tables};
use crate::job::{guarded, malformed, Job, Outcome};
use crate::model::load;
use crate::read::{path, request, with_input};
use crate::to_r::{columns, data_frame, named_list, vector};
use extendr_api::prelude::*;
use mpiprof_core::base::table::{Column, NA_INT};
use mpiprof_core::base::Error;
use mpiprof_core::export::parquet::{complete, Writer};
use mpiprof_core::model::schema::Rows;
use mpiprof_core::model::{Chunk, Paths, RankShare, Run};
use mpiprof_core::read_in_parts;
use mpiprof_core::workers::{self, Exchange};
use std::path::PathBuf;

fn assignment(target: &Robj) -> Option<(PathBuf, RankShare)> {
    let [worker, workers] = ["worker", "workers"].map(|name| number(target, name));
    Some((
        path(target, "path")?,
        RankShare { worker: worker? as usize, workers: workers? as usize },
    ))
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

/// Returns the call `paths`, and the trace's `header` and `problems`.
#[extendr]
fn source_to_parquet(source: Robj, target: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (job, request) = (Job::new(&settings), request(&source, &target));
        let (folder, share) = assignment(&target).ok_or_else(malformed)?;
        let (run, paths) = with_input(&source, |input| {
            job.run(|control| {
                let mut writer =
                    Writer::afresh(&folder, share, control).map_err(Error::in_export)?;
                let mut add = |chunk: &Chunk| writer.add(chunk).map_err(Error::in_export);
                let run = read_in_parts(input, &request, control, &mut add)?;
                Ok((run, writer.finish().map_err(Error::in_export)?))
            })
        })?;
        written(run, paths, &job).map(named_list)
    })
}

fn written(run: Run, paths: Paths, job: &Job) -> Outcome<Vec<(&'static str, Robj)>> {
    let header = vec![
        ("profiler".to_owned(), Column::texts([Some(run.format)])),
        ("date".to_owned(), Column::texts([run.date])),
        ("processes".to_owned(), Column::ints(vec![run.processes.unwrap_or(NA_INT)])),
        ("time".to_owned(), Column::reals(vec![run.time])),
    ];
    Ok(vec![
        ("paths", data_frame(paths.into_table(), &job.control)?),
        ("header", columns(header, &job.control)?),
        ("problems", data_frame(run.problems.table(), &job.control)?),
    ])
}

/// Writes all but the messages of a worker's ranks. Returns what `source_to_parquet` does, and the
/// `extent` of these ranks in time.
#[extendr]
fn own_ranks_to_parquet(source: Robj, target: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (job, request) = (Job::new(&settings), request(&source, &target));
        let ((folder, share), mail) =
            assignment(&target).zip(path(&target, "mail")).ok_or_else(malformed)?;
        let (run, extent, paths) = with_input(&source, |input| {
            job.run(|control| {
                let own = workers::read_own_ranks(
                    (input, &request),
                    Exchange { folder: &mail, share },
                    control,
                    || Writer::afresh(&folder, share, control),
                    Writer::add_calls,
                )?;
                Ok((own.run, own.extent, own.value.finish()?))
            })
        })?;
        let mut entries = written(run, paths, &job)?;
        let extent = Column::reals(vec![extent.first, extent.last]);
        entries.push(("extent", vector(extent, &job.control)?));
        Ok(named_list(entries))
    })
}

/// Writes the messages that a worker's ranks sent. Returns whether it saw clocks disagree.
#[extendr]
fn own_messages_to_parquet(target: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let ((folder, share), mail) =
            assignment(&target).zip(path(&target, "mail")).ok_or_else(malformed)?;
        let job = Job::new(&settings);
        let do_clocks_disagree = job.run(|control| {
            let (mut writer, exchange) =
                (Writer::new(&folder, share, control)?, Exchange { folder: &mail, share });
            let found = workers::meet(exchange, control, |message| writer.add_message(message))?;
            writer.finish().map(|_| found)
        })?;
        vector(Column::Flag(vec![do_clocks_disagree]), &job.control)
    })
}

/// Returns whether a clock is to be moved.
#[extendr]
fn fit_workers_clocks(target: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (mail, count) =
            path(&target, "mail").zip(number(&target, "workers")).ok_or_else(malformed)?;
        let job = Job::new(&settings);
        let moves = job.run(|control| workers::fit_clocks(&mail, count as usize, control))?;
        vector(Column::Flag(vec![moves]), &job.control)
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
    fn own_ranks_to_parquet;
    fn own_messages_to_parquet;
    fn fit_workers_clocks;
    fn complete_parquet;
}
