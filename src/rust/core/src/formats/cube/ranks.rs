//! The run's time, and each rank's between `MPI_Init` and `MPI_Finalize`.

use super::metrics::{IDLE, TIME};
use super::system::Thread;
use super::tree::CallTree;
use super::values::Measurements;
use crate::base::table::{NA, NA_INT};
use crate::model::mpi::{Group, Role};
use crate::model::schema::Rows;
use crate::model::{Costs, RankTime, Run, Selection, Topic};
use rustc_hash::FxHashMap;

/// For each path, whether it is in `MPI_Init` or `MPI_Finalize`.
pub fn outside_span(tree: &CallTree) -> Vec<bool> {
    let paths = &tree.paths;
    tree.within(|path| {
        paths.group[path] == Group::Mpi
            && matches!(Role::of(paths.routine.text(path)), Role::Init | Role::Finalize)
    })
}

/// A remapped file charges an idle worker what its master did meanwhile. A master is never idle,
/// so its time survives the loss of that metric.
pub fn own_time(thread: &Thread, time: f64, idle: f64) -> f64 {
    if thread.number == 0 && idle.is_nan() {
        time
    } else {
        time - idle
    }
}

pub fn store(measured: &Measurements, selection: &Selection, run: &mut Run) {
    let threads = &measured.system.threads;
    let (time, idle) = (measured.named(TIME), measured.named(IDLE));
    let elapsed = |i: usize| {
        let idle = idle.map_or(0.0, |idle| idle.total_on(i));
        own_time(&threads[i], time.map_or(NA, |time| time.total_on(i)), idle)
    };
    run.time =
        (0..threads.len()).filter(|&i| threads[i].is_on_cpu()).map(elapsed).fold(NA, f64::max);

    let sums = sums_by_thread(measured.tree, &run.model.costs);
    let sums_of = |i: usize| sums.get(&(threads[i].rank, threads[i].number));
    let is_wanted = |thread: &Thread| thread.rank != NA_INT && selection.has_rank(thread.rank);
    let wanted: Vec<usize> =
        (0..threads.len()).filter(|&i| threads[i].is_on_cpu() && is_wanted(&threads[i])).collect();
    let rank_time = |own: &[usize]| {
        let calls_mpi = |&&i: &&usize| sums_of(i).is_some_and(|sums| sums.calls_mpi);
        let main = *own.iter().find(calls_mpi).unwrap_or(&own[0]);
        let (rank, is_known) =
            (threads[main].rank, !threads[main].is_merged() && !elapsed(main).is_nan());
        match sums_of(main).filter(|_| is_known) {
            Some(&Sums { time, mpi_time, profiler_time, .. }) => {
                RankTime { rank, time, mpi_time, profiler_time, ..RankTime::default() }
            }
            None => RankTime { rank, ..RankTime::default() },
        }
    };
    let by_rank = wanted.chunk_by(|&a, &b| threads[a].rank == threads[b].rank);
    run.model.ranks = Some(by_rank.map(rank_time).collect());
    let message =
        "MPI_Init and MPI_Finalize are left out, but a Cube report cannot leave out what \
                   comes before and after them.";
    run.note(Topic::Span, message);
}

#[derive(Default)]
struct Sums {
    time: f64,
    mpi_time: f64,
    profiler_time: f64,
    calls_mpi: bool,
}

/// Whatever happens inside an MPI call is that call's time.
fn sums_by_thread(tree: &CallTree, costs: &Costs) -> FxHashMap<(i32, i32), Sums> {
    let within = |group| tree.within(|path| tree.paths.group[path] == group);
    let (in_mpi, in_profiler, is_outside) =
        (within(Group::Mpi), within(Group::Profiler), outside_span(tree));
    let mut all: FxHashMap<(i32, i32), Sums> = FxHashMap::default();
    for cost in 0..costs.len() {
        let sums = all.entry((costs.rank[cost], costs.thread[cost])).or_default();
        let path = costs.path[cost] as usize - 1;
        let time = if is_outside[path] { 0.0 } else { costs.time[cost] };
        sums.calls_mpi |= in_mpi[path];
        sums.time += time;
        if in_mpi[path] {
            sums.mpi_time += time;
        } else if in_profiler[path] {
            sums.profiler_time += time;
        }
    }
    all
}
