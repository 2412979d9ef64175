//! The model and a selection, from and to R. `tables` is a named list of the model's tables.

use crate::from_r::reals;
use crate::from_r::{element, ints, number, Tables};
use crate::job::{guarded, malformed, Job, Outcome};
use crate::to_r::{data_frame, data_frames, named_list, vector};
use extendr_api::prelude::*;
use mpiprof_core::base::table::Column;
use mpiprof_core::base::Control;
use mpiprof_core::cost_frame;
use mpiprof_core::model::schema::link;
use mpiprof_core::model::schema::{index, Rows};
use mpiprof_core::model::{keep_paths, keep_stretches, Part, Stretches};
use mpiprof_core::model::{select, Model, Selection};

pub fn load(tables: &Tables) -> Outcome<Model<'_>> {
    Model::load(&tables).ok_or_else(malformed)
}

/// `wanted` may have `ranks`, `from` and `to`.
pub fn selection(wanted: &Robj) -> Selection {
    let ranks = element(wanted, "ranks").and_then(|ranks| ints(&ranks).map(<[i32]>::to_vec));
    let edge = |name, default| number(wanted, name).unwrap_or(default);
    Selection::new(ranks, edge("from", f64::NEG_INFINITY), edge("to", f64::INFINITY))
}

/// The selected `states`, the `rows` that they had, and the other tables as `facts`.
#[extendr]
fn select_model(tables: Robj, wanted: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (tables, job, selection) = (Tables(tables), Job::new(&settings), selection(&wanted));
        let model = load(&tables)?;
        let part = job.run(|control| select(model, &selection, control))?;
        part_list(part, &job.control)
    })
}

fn part_list(part: Part, control: &Control) -> mpiprof_core::base::Result<Robj> {
    let (states, facts) = part.model.into_tables();
    let rows = Column::ints(part.states.iter().map(|&row| link(row as usize)).collect());
    Ok(named_list([
        ("states", data_frame(states, control)?),
        ("rows", vector(rows, control)?),
        ("facts", data_frames(facts, control)?),
    ]))
}

/// Of a trace, keeps the stretches in `wanted` without its `marked` states, as `select_model` does.
/// Of a profile, keeps what is under the `marked` paths, and gives its `frame` and `facts`.
#[extendr]
fn focus_model(tables: Robj, wanted: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (tables, job) = (Tables(tables), Job::new(&settings));
        let model = load(&tables)?;
        let whole = |name| element(&wanted, name).and_then(|own| ints(&own)).unwrap_or_default();
        let real = |name| element(&wanted, name).and_then(|own| reals(&own)).unwrap_or_default();
        let mut is_marked =
            vec![false; if model.is_trace() { model.states.len() } else { model.paths.len() }];
        whole("marked").iter().filter_map(|&row| index(row)).for_each(|row| is_marked[row] = true);
        if model.is_trace() {
            let rows = whole("Rank").iter().zip(real("Start")).zip(real("End"));
            let stretches = Stretches::of(rows.map(|((&rank, &start), &end)| (rank, start, end)));
            return part_list(
                job.run(|_| Ok(keep_stretches(model, &stretches, &is_marked)))?,
                &job.control,
            );
        }
        let (frame, facts) = job.run(|control| {
            let part = keep_paths(model, &is_marked);
            Ok((cost_frame::by_path(&part, control)?, part.into_tables().1))
        })?;
        Ok(named_list([
            ("frame", data_frame(frame, &job.control)?),
            ("facts", data_frames(facts, &job.control)?),
        ]))
    })
}

#[extendr]
fn declared_tables(settings: Robj) -> Robj {
    guarded(|| {
        let control = Job::new(&settings).control;
        let (always, mut others) =
            (Model::default().into_tables().1, Model::with_every_table().into_tables().1);
        others.retain(|(name, _)| always.iter().all(|(known, _)| known != name));
        Ok(named_list([
            ("always", data_frames(always, &control)?),
            ("if_recorded", data_frames(others, &control)?),
        ]))
    })
}

extendr_module! {
    mod model;
    fn select_model;
    fn focus_model;
    fn declared_tables;
}
