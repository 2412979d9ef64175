//! Runs every analysis that a run has the facts for.

use super::shape::check_table;
use mpiprof_core::analysis::{analyse, routine_totals, Analysis, Costs, Trace};
use mpiprof_core::{Control, Run};

const OF_TRACES: [Analysis; 6] = [
    Analysis::RankTimes,
    Analysis::Traffic,
    Analysis::Activity(7),
    Analysis::Waits,
    Analysis::CriticalPath,
    Analysis::Diagnosis,
];

pub fn run_all(run: &Run) {
    let control = Control::default();
    let costs = Costs::load(run).expect("every run has the standard columns");
    check_table(&routine_totals(&costs, &control).unwrap());
    if !super::is_trace(run) {
        return;
    }
    let trace = Trace::of_run(run).expect("a trace has the facts that analyses need");
    for analysis in OF_TRACES {
        for (_, table) in analyse(&trace, analysis, &control).unwrap() {
            check_table(&table);
            super::shape::check_times(&table);
        }
    }
}
