//! Runs every analysis on a run.

use super::shape::{check_table, check_times};
use mpiprof_core::analysis::Study;
use mpiprof_core::base::Control;
use mpiprof_core::model::Model;
use mpiprof_core::results::{Analysis, Options};

pub fn run_all(model: &Model) {
    let (control, options) = (Control::default(), Options { bins: 7, ..Options::default() });
    let study = Study::new(model, &control);
    for &analysis in Analysis::ALL {
        for (_, table) in study.tables(analysis, &options).unwrap() {
            check_table(&table);
            if model.is_trace() {
                check_times(&table);
            }
        }
    }
}
