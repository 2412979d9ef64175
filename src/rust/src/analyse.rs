//! Entry points that analyse. `tables` is a named list of the main `frame` and the model's facts.

use crate::from_r::{ints, reals, texts, Tables};
use crate::job::{guarded, malformed, Job};
use crate::to_r::{data_frame, data_frames, vector};
use extendr_api::prelude::*;
use mpiprof_core::analysis::{self, fingerprint, Analysis, Costs, States, Trace};
use mpiprof_core::mpi::Role;
use mpiprof_core::table::{Column, Table};

#[extendr]
fn analyse_trace(tables: Robj, names: Robj, bins: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let named = |name: &str| match name {
            "rank_times" => Some(Analysis::RankTimes),
            "traffic" => Some(Analysis::Traffic),
            "activity" => Some(Analysis::Activity(*reals(&bins)?.first()? as usize)),
            "waits" => Some(Analysis::Waits),
            "critical_path" => Some(Analysis::CriticalPath),
            "diagnosis" => Some(Analysis::Diagnosis),
            _ => None,
        };
        let wanted: Vec<Analysis> = names
            .as_str_iter()
            .and_then(|names| names.map(named).collect())
            .ok_or_else(malformed)?;
        let (tables, job) = (Tables(tables), Job::new(&settings));
        let trace = Trace::load(&tables).ok_or_else(malformed)?;
        let results =
            job.run(|control| control.map(wanted, |one| analysis::analyse(&trace, one, control)))?;
        let results: Vec<_> = results.into_iter().flatten().collect();
        job.room.make_for(results.iter().map(|(_, table)| table));
        data_frames(results, &job.control)
    })
}

#[extendr]
fn routine_totals(tables: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (tables, job) = (Tables(tables), Job::new(&settings));
        let costs = Costs::load(&tables).ok_or_else(malformed)?;
        data_frame(job.run(|control| analysis::routine_totals(&costs, control))?, &job.control)
    })
}

#[extendr]
fn exclusive_times(tables: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (tables, job) = (Tables(tables), Job::new(&settings));
        let states = States::load(&tables).ok_or_else(malformed)?;
        let of_lane = |lane: &analysis::Lane| {
            Ok(mpiprof_core::exclusive_times(
                &states.start[lane.rows.clone()],
                &states.end[lane.rows.clone()],
            ))
        };
        let times = job.run(|control| control.map(states.lanes.iter().collect(), of_lane))?;
        vector(Column::reals(times.concat()), &job.control)
    })
}

/// What the named routines do, for the R side's small tables.
#[extendr]
fn routine_roles(routines: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (codes, names) = texts(&routines).ok_or_else(malformed)?;
        let distinct: Vec<Role> = names.iter().map(|name| Role::of(name)).collect();
        let roles: Vec<Role> = codes.into_iter().map(|code| distinct[code as usize]).collect();
        let table = Table::of(&roles)
            .flag("Sends", |role| role.sends_to_a_peer())
            .flag("Receives", |role| role.is_point_to_point() && !role.sends_to_a_peer())
            .flag("Point.To.Point", |role| role.is_point_to_point())
            .flag("Outside", |role| matches!(role, Role::Init | Role::Finalize));
        data_frame(table.done(), &Job::new(&settings).control)
    })
}

enum Borrowed<'a> {
    Reals(&'a [f64]),
    Ints(&'a [i32]),
    Texts(Vec<i32>, Vec<String>),
    Other,
}

/// One checksum for each element of a list.
#[extendr]
fn fingerprints(columns: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let borrow = |column: Robj| {
            let numbers =
                reals(&column).map(Borrowed::Reals).or_else(|| ints(&column).map(Borrowed::Ints));
            numbers
                .or_else(|| texts(&column).map(|(codes, names)| Borrowed::Texts(codes, names)))
                .unwrap_or(Borrowed::Other)
        };
        let borrowed: Vec<Borrowed> =
            columns.as_list().ok_or_else(malformed)?.values().map(borrow).collect();
        let control = Job::new(&settings).control;
        let sums = control.map(borrowed, |column| {
            Ok(match column {
                Borrowed::Reals(values) => fingerprint::of_reals(values),
                Borrowed::Ints(values) => fingerprint::of_ints(values),
                Borrowed::Texts(codes, names) => fingerprint::of_texts(codes.into_iter(), &names),
                Borrowed::Other => "other".to_owned(),
            })
        })?;
        vector(Column::texts(sums.into_iter().map(Some)), &control)
    })
}

extendr_module! {
    mod analyse;
    fn analyse_trace;
    fn routine_totals;
    fn exclusive_times;
    fn routine_roles;
    fn fingerprints;
}
