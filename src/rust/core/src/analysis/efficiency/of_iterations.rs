//! The efficiency of each iteration.

use crate::analysis::iterations::Iterations;
use crate::analysis::workload::{Track, Workload};
use crate::base::table::{Table, NA, NA_INT};
use crate::model::Category;

/// A row for each iteration, with its efficiencies. `workload` has them as its bins.
pub fn table(iterations: &Iterations, workload: &Workload) -> Table {
    struct Row {
        number: i32,
        phase: i32,
        start: f64,
        end: f64,
        mean: f64,
        most: f64,
        slowest: i32,
    }
    let useful = |track: &Track, bin: usize| -> f64 {
        let of_segment = |segment: usize| match track.categories[segment] {
            Category::ThreadOverhead | Category::Waiting => {
                track.timeline.map_or(0.0, |timeline| timeline.length(segment))
            }
            Category::Computing | Category::Device => track.exact_time(segment),
            _ => 0.0,
        };
        track.segments_in(bin..bin + 1).map(of_segment).sum()
    };
    let mut rows = Vec::with_capacity(iterations.len());
    for (phase, own) in (1..).zip(workload.phases.loops()) {
        for (iteration, bin) in own.iterations.clone().zip(own.bins.clone()) {
            let (bounds, number) = (iterations.mean_bounds(iteration), iteration as i32 + 1);
            let (start, end) = (bounds.start, bounds.end);
            let mut row = Row { number, phase, start, end, mean: 0.0, most: 0.0, slowest: NA_INT };
            for rank in workload.rank_ids() {
                let time = useful(workload.main_track(rank), bin);
                row.mean += time / workload.ranks.len() as f64;
                if time > row.most {
                    (row.most, row.slowest) = (time, workload.ranks[rank].number);
                }
            }
            rows.push(row);
        }
    }
    let share = |part: f64, whole: f64| if whole > 0.0 { (part / whole).min(1.0) } else { NA };
    Table::of(&rows)
        .int("Iteration", |row| row.number)
        .int("Phase", |row| row.phase)
        .real("Start", |row| row.start)
        .real("End", |row| row.end)
        .real("Time", |row| row.end - row.start)
        .real("Load.Balance", |row| share(row.mean, row.most))
        // The busiest rank's iteration may be longer than the mean one.
        .real("Parallel", |row| share(row.mean, row.most.max(row.end - row.start)))
        .int("Slowest.Rank", |row| row.slowest)
        .done()
}
