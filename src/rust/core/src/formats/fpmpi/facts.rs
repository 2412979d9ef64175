//! The main frame, as printed, and the run's totals for the analyses.

use super::details::{or_absent, Routine};
use super::header::Header;
use super::phases::Phase;
use crate::base::problems::Problem;
use crate::base::table::{Names, Table, NA, NA_INT};
use crate::base::FilePosition;
use crate::model::mpi::{Group, Role};
use crate::model::schema::link;
use crate::model::{self, Bias, Run};
use crate::model::{Cost, CostWait, Extreme, Pair, Topic, TreeBuilder, WaitKind};
use std::collections::BTreeMap;

/// A routine's means per process, summed over the phases.
struct Means<'a> {
    name: &'a str,
    role: Role,
    blocks: Vec<&'a Routine>,
}

impl Means<'_> {
    fn sum(&self, value: impl Fn(&Routine) -> f64) -> f64 {
        self.blocks.iter().map(|block| value(block)).sum()
    }

    fn calls(&self) -> f64 {
        self.sum(|block| or_absent(&block.calls).mean)
    }

    fn time(&self) -> f64 {
        self.sum(|block| or_absent(&block.time).mean)
    }

    fn bytes(&self) -> f64 {
        self.sum(|block| block.mean_or_zero(&block.data_sent))
    }

    fn sync_time(&self) -> f64 {
        self.sum(|block| block.mean_or_zero(&block.sync_time))
    }

    /// The wait in the barrier that fpMPI puts before a collective. For point-to-point calls the
    /// sync time is a part of `Time` instead.
    fn added_sync_time(&self) -> f64 {
        if self.role.is_point_to_point() {
            0.0
        } else {
            self.sync_time()
        }
    }

    /// The maximum of a sum is not the sum of the maxima, so it is known only for a single term.
    fn slowest(&self) -> (f64, i32) {
        match self.blocks[..] {
            [block] if self.added_sync_time() == 0.0 => {
                (or_absent(&block.time).max, or_absent(&block.time).max_rank)
            }
            _ => (NA, NA_INT),
        }
    }
}

pub fn store(phases: &[Phase], header: &Header, run: &mut Run) {
    let mut names = Names::default();
    let mut routines: Vec<Means> = Vec::new();
    for block in phases.iter().flat_map(|phase| &phase.routines) {
        let index = names.code(&block.name) as usize;
        if index == routines.len() {
            routines.push(Means {
                name: &block.name,
                role: Role::of(&block.name),
                blocks: Vec::new(),
            });
        }
        routines[index].blocks.push(block);
    }
    for routine in routines.iter().filter(|routine| routine.bytes() < 0.0 || routine.calls() < 0.0)
    {
        let message = "A count passed 2^31 and wrapped inside fpMPI: the printed value is negative and wrong.";
        run.problems.add(Problem::Overflow, FilePosition::Named(routine.name.into()), message);
    }
    run.frame = Table::of(&routines)
        .text("Routine", |r| r.name)
        .real("Calls", Means::calls)
        .real("Time", Means::time)
        .real("Data.Sent", Means::bytes)
        .real("SyncTime", Means::sync_time)
        .int("Rank", |_| NA_INT)
        .group(|_| Group::Mpi)
        .done();

    let processes = run.processes.map_or(NA, f64::from);
    store_costs(&routines, processes, !phases.iter().any(Phase::may_lack_routines), run);
    store_traffic(phases, &routines, run);
    store_sizes(&routines, processes, run);
    if !header.enabled {
        run.bias(
            Bias::TooHigh,
            "fpMPI was switched off, so calls that carry data may count as useful time.",
        );
    }
}

fn store_costs(routines: &[Means], processes: f64, has_all: bool, run: &mut Run) {
    let total = |mean: f64| if mean < 0.0 { NA } else { mean * processes };
    let (model, mut tree) = (&mut run.model, TreeBuilder::default());
    for (row, routine) in routines.iter().enumerate() {
        model.costs.push(Cost {
            path: tree.path(NA_INT, routine.name, Group::Mpi),
            calls: total(routine.calls()),
            time: total(routine.time() + routine.added_sync_time()),
            bytes: if routine.role.sends_data() { total(routine.bytes()) } else { 0.0 },
            ..Cost::default()
        });
        let (time, rank) = routine.slowest();
        model.extremes.push(Extreme { routine: Some(routine.name.into()), time, rank });
        let time = total(routine.added_sync_time());
        if time > 0.0 {
            model.cost_waits.push(CostWait { cost: link(row), kind: WaitKind::AllToAll, time });
        }
    }
    model.paths = tree.finish();
    let mpi_time = routines.iter().map(|routine| routine.time() + routine.added_sync_time()).sum();
    run.set_mean_times(run.time, run.time, if has_all { mpi_time } else { NA });
    run.bias(
        Bias::TooHigh,
        "fpMPI's wall time includes MPI_Init, which therefore counts as useful time.",
    );
    let message =
        "fpMPI rounds its mean calls down, so Calls can be short by up to one per process.";
    run.note(Topic::Routines, message);
}

fn store_traffic(phases: &[Phase], routines: &[Means], run: &mut Run) {
    let mut volume: BTreeMap<(i32, i32), f64> = BTreeMap::new();
    for (&pair, &bytes) in phases.iter().flat_map(|phase| &phase.volume) {
        *volume.entry(pair).or_default() += if bytes < 0.0 { NA } else { bytes };
    }
    // With destinations switched off the table is there, but empty.
    let sent_anything =
        routines.iter().any(|routine| routine.role.sends_to_a_peer() && routine.bytes() != 0.0);
    if phases.iter().any(|phase| phase.has_volume) && !(volume.is_empty() && sent_anything) {
        let pair = |((from, to), bytes)| Pair { from, to, messages: NA, bytes };
        run.model.traffic = Some(volume.into_iter().map(pair).collect());
    }
}

#[derive(Default)]
struct SizeBin {
    upper: f64,
    fewest: f64,
    most: f64,
    bytes: f64,
}

fn store_sizes(routines: &[Means], processes: f64, run: &mut Run) {
    let mut bins: BTreeMap<u64, SizeBin> = BTreeMap::new();
    let senders = routines.iter().filter(|routine| routine.role.sends_to_a_peer());
    for block in senders.flat_map(|routine| &routine.blocks) {
        let bytes = or_absent(&block.data_sent).mean * processes;
        for (bin, (fewest, most)) in block.bins.iter().zip(count_bounds(block, processes)) {
            let sum = bins.entry(bin.lower as u64).or_default();
            (sum.upper, sum.fewest, sum.most) = (bin.upper, sum.fewest + fewest, sum.most + most);
            sum.bytes += if block.bins.len() == 1 && bytes >= 0.0 { bytes } else { NA };
        }
    }
    let bins: Vec<(u64, SizeBin)> = bins.into_iter().collect();
    if bins.iter().any(|(_, bin)| bin.fewest != bin.most) {
        let message =
            "fpMPI prints only the least and the most calls of one rank in each bin, so the true \
                       count lies between Messages and Messages.Max.";
        run.caveat(Topic::Sizes, message);
    }
    let row = |(lower, bin): (u64, SizeBin)| model::SizeBin {
        lower: lower as f64,
        upper: bin.upper,
        messages: bin.fewest,
        bytes: bin.bytes,
        most_messages: bin.most,
        ..Default::default()
    };
    run.model.sizes = Some(bins.into_iter().map(row).collect());
}

/// The fewest and the most calls that each bin can hold, over all ranks. The routine's mean calls,
/// rounded down, bound the bins' sum.
fn count_bounds(block: &Routine, processes: f64) -> Vec<(f64, f64)> {
    let own = |[least, most]: [f64; 2]| {
        if least == most {
            (most, most * processes)
        } else {
            (least + most, least + most * (processes - 1.0))
        }
    };
    let (all_fewest, all_most) =
        block.bins.iter().map(|bin| own(bin.calls)).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
    let total = or_absent(&block.calls).mean * processes;
    let narrow = |calls: [f64; 2]| {
        let (fewest, most) = own(calls);
        let narrowed = (
            fewest.max(total - (all_most - most)),
            most.min(total + processes - 1.0 - (all_fewest - fewest)),
        );
        // Ranks that agree on their count can only add whole multiples of it.
        let step = if calls[0] == calls[1] { calls[1].max(1.0) } else { 1.0 };
        let narrowed = ((narrowed.0 / step).ceil() * step, (narrowed.1 / step).floor() * step);
        if narrowed.0 <= narrowed.1 && !block.incomplete {
            narrowed
        } else {
            (fewest, most)
        }
    };
    block.bins.iter().map(|bin| narrow(bin.calls)).collect()
}
