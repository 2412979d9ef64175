//! Entry points that analyse.

use crate::from_r::{element, number, reals, texts, Tables};
use crate::job::{guarded, malformed, Job};
use crate::model::load;
use crate::to_r::{data_frame, data_frames};
use extendr_api::prelude::*;
use mpiprof_core::analysis::{Grouping, Prediction, Study};
use mpiprof_core::base::table::Table;
use mpiprof_core::diagnosis::thresholds;
use mpiprof_core::model::mpi::Role;
use mpiprof_core::results::{Analysis, Options};

fn optional_strings(list: &Robj, name: &str) -> Vec<Option<String>> {
    let (codes, names) = element(list, name).and_then(|vector| texts(&vector)).unwrap_or_default();
    codes.into_iter().map(|code| names.get(code as usize).cloned()).collect()
}

fn strings(list: &Robj, name: &str) -> Vec<String> {
    optional_strings(list, name).into_iter().flatten().collect()
}

fn options_of(options: &Robj) -> Options {
    let speedups =
        element(options, "speedups").and_then(|factors| reals(&factors).map(<[f64]>::to_vec));
    Options {
        bins: number(options, "bins").unwrap_or(1.0) as usize,
        marker: strings(options, "marker").pop(),
        prediction: Prediction {
            has_ideal_network: number(options, "ideal") == Some(1.0),
            balance: strings(options, "balance"),
            speedups: strings(options, "sped_up")
                .into_iter()
                .zip(speedups.unwrap_or_default())
                .collect(),
        },
        grouping: strings(options, "by").pop().and_then(|name| Grouping::labelled(&name)),
    }
}

/// The tables of all the analyses that `names` lists.
#[extendr]
fn analyse_model(tables: Robj, names: Robj, options: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let wanted = names.as_str_iter().and_then(|names| names.map(Analysis::labelled).collect());
        let wanted: Vec<Analysis> = wanted.ok_or_else(malformed)?;
        let ranks = number(&options, "ranks").ok_or_else(malformed)?;
        let (hosts, is_whole) =
            (optional_strings(&options, "hosts"), number(&options, "whole") == Some(1.0));
        let (tables, options, job) = (Tables(tables), options_of(&options), Job::new(&settings));
        let model = if is_whole { load(&tables)?.whole_recording() } else { load(&tables)? };
        let results = job.run(|control| {
            let study = Study::new(&model, control).with_ranks(ranks).with_hosts(hosts);
            let study = if is_whole { study.of_whole_recording() } else { study };
            study.all_tables(wanted, &options)
        })?;
        job.room.make_for(results.iter().map(|(_, table)| table));
        data_frames(results, &job.control)
    })
}

/// What the named routines do, for the R side's small tables.
#[extendr]
fn routine_roles(routines: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (codes, names) = texts(&routines).ok_or_else(malformed)?;
        let role = |code: i32| names.get(code as usize).map_or(Role::Other, |name| Role::of(name));
        let roles: Vec<Role> = codes.into_iter().map(role).collect();
        let table = Table::of(&roles)
            .flag("Point.To.Point", |role| role.is_point_to_point())
            .flag("Outside", |role| matches!(role, Role::Init | Role::Finalize));
        data_frame(table.done(), &Job::new(&settings).control)
    })
}

/// The numbers that decide findings.
#[extendr]
fn diagnosis_thresholds(settings: Robj) -> Robj {
    guarded(|| data_frame(thresholds::table(), &Job::new(&settings).control))
}

extendr_module! {
    mod analyse;
    fn analyse_model;
    fn diagnosis_thresholds;
    fn routine_roles;
}
