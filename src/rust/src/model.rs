//! The model and a selection, from and to R. `tables` is a named list of the model's tables.

use crate::from_r::{element, ints, number, Tables};
use crate::job::{guarded, malformed, Job, Outcome};
use crate::to_r::{data_frame, data_frames, named_list, vector};
use extendr_api::prelude::*;
use mpiprof_core::base::table::Column;
use mpiprof_core::model::schema::link;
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
        let (states, facts) = part.model.into_tables();
        let rows = Column::ints(part.states.iter().map(|&row| link(row as usize)).collect());
        Ok(named_list([
            ("states", data_frame(states, &job.control)?),
            ("rows", vector(rows, &job.control)?),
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
    fn declared_tables;
}
