//! Seeded programs with a planted fault or none. The true gain is that of simulating the program
//! again without its fault.

use crate::base::table::NA_INT;
use crate::ingest::Process;
use crate::model::Run;
use crate::planted::{call, collective, receive, results, run_of, send};
use crate::results::Analysis;
use fastrand::Rng;

const SEEDS: u64 = 60;
const FUNCTIONS: [&str; 2] = ["radiation", "clouds"];
const LATENCY: f64 = 5e-6;

/// How the ranks end each step.
#[derive(Debug, Clone, Copy)]
enum Shape {
    Allreduce,
    /// Each rank sends to the next, and receives from the one before.
    Ring,
    /// A reduction and a broadcast, which the ranks relay along a binary tree.
    RelayedTree,
    /// A ring, and an `MPI_Allreduce` in every fifth step.
    RingWithChecks,
}

#[derive(Debug, Clone, Copy)]
struct Fault {
    rank: usize,
    function: usize,
    factor: f64,
    first_step: usize,
}

#[derive(Debug, Clone, Copy)]
struct Program {
    seed: u64,
    shape: Shape,
    ranks: usize,
    steps: usize,
    noise: f64,
    fault: Option<Fault>,
}

impl Program {
    fn draw(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let shapes = [Shape::Allreduce, Shape::Ring, Shape::RelayedTree, Shape::RingWithChecks];
        let (ranks, steps) = (rng.usize(3..=12), rng.usize(40..=80));
        let fault = Fault {
            rank: rng.usize(..ranks),
            function: rng.usize(..FUNCTIONS.len()),
            factor: 2.0 + 2.0 * rng.f64(),
            first_step: if rng.bool() { 0 } else { rng.usize(steps / 4..steps / 2) },
        };
        let (shape, fault) = (shapes[seed as usize % 4], (seed % 5 > 0).then_some(fault));
        Self { seed, shape, ranks, steps, noise: 0.04 * rng.f64(), fault }
    }

    /// Gives the trace, and the seconds that the run takes.
    fn simulate(&self) -> (Run, f64) {
        let (mut rng, mut clocks) = (Rng::with_seed(self.seed), vec![0.0; self.ranks]);
        let run = run_of(self.ranks as i32, |processes| {
            for step in 0..self.steps {
                for (rank, process) in processes.iter_mut().enumerate() {
                    for (function, name) in FUNCTIONS.iter().enumerate() {
                        let is_hit = |own: &Fault| {
                            (own.rank, own.function) == (rank, function) && step >= own.first_step
                        };
                        let factor = self.fault.filter(is_hit).map_or(1.0, |own| own.factor);
                        let end = clocks[rank] + 0.01 * factor * (1.0 + self.noise * rng.f64());
                        call(process, name, clocks[rank], end, |_| ());
                        clocks[rank] = end;
                    }
                }
                match self.shape {
                    Shape::Allreduce => allreduce(processes, &mut clocks),
                    Shape::Ring | Shape::RingWithChecks => ring(processes, &mut clocks),
                    Shape::RelayedTree => relayed_tree(processes, &mut clocks),
                }
                if matches!(self.shape, Shape::RingWithChecks) && step % 5 == 4 {
                    allreduce(processes, &mut clocks);
                }
            }
        });
        (run, latest(&clocks))
    }
}

fn latest(clocks: &[f64]) -> f64 {
    clocks.iter().copied().fold(0.0, f64::max)
}

fn allreduce(processes: &mut [Process], clocks: &mut [f64]) {
    let end = latest(clocks) + LATENCY;
    for (process, clock) in processes.iter_mut().zip(clocks) {
        collective(process, "MPI_Allreduce", NA_INT, std::mem::replace(clock, end), end);
    }
}

fn ring(processes: &mut [Process], clocks: &mut [f64]) {
    let (count, starts) = (clocks.len(), clocks.to_vec());
    for (rank, process) in processes.iter_mut().enumerate() {
        let (before, sent) = ((rank + count - 1) % count, starts[rank] + LATENCY / 5.0);
        send(process, ((rank + 1) % count) as i32, starts[rank], sent);
        clocks[rank] = sent.max(starts[before]) + LATENCY;
        receive(process, "MPI_Recv", &[before as i32], sent, clocks[rank]);
    }
}

fn relayed_tree(processes: &mut [Process], clocks: &mut [f64]) {
    for rank in (0..clocks.len()).rev() {
        let children = clocks.iter().skip(2 * rank + 1).take(2);
        let end = children.copied().fold(clocks[rank], f64::max) + LATENCY;
        collective(&mut processes[rank], "MPI_Reduce", 0, clocks[rank], end);
        clocks[rank] = end;
    }
    for rank in 0..clocks.len() {
        let end = clocks[rank].max(clocks[rank.saturating_sub(1) / 2]) + LATENCY;
        collective(&mut processes[rank], "MPI_Bcast", 0, clocks[rank], end);
        clocks[rank] = end;
    }
}

#[test]
fn a_planted_fault_is_the_only_finding_and_has_its_true_gain() {
    for program in (0..SEEDS).map(Program::draw) {
        // Shown only if the test fails.
        println!("{program:?}");
        let (run, seconds) = program.simulate();
        let found = results(&run, Analysis::Diagnosis, 1);
        let gains = found.reals("findings", "Gain").unwrap();
        assert_eq!(gains.len(), usize::from(program.fault.is_some()));
        let Some(fault) = program.fault else { continue };
        let true_gain = seconds - Program { fault: None, ..program }.simulate().1;
        assert!((gains[0] / true_gain - 1.0).abs() < 0.1, "{} is not {true_gain}", gains[0]);
        assert_eq!(found.words("finding_places", "Routine"), [FUNCTIONS[fault.function]]);
        assert_eq!(found.ints("finding_ranks", "Rank").unwrap(), [fault.rank as i32]);
        assert_eq!(found.ints("findings", "First").unwrap(), [fault.first_step as i32 + 1]);
    }
}
